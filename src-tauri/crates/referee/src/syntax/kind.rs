//! The one vocabulary into which each language translates its grammar.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    // Leaves.
    /// A keyword, an operator or punctuation.
    Symbol,
    Name,
    /// The object of a method, where that is a keyword.
    Receiver,
    Text,
    /// Text with code in it.
    Template,
    /// The pattern of a regular expression, where the language has a literal for one.
    Regex,
    Number,
    /// True, false or nothing.
    Constant,
    /// It speaks to the compiler or the runner.
    Directive,

    // Definitions.
    Function,
    /// Those of a function, or the fields of a type.
    Parameters,
    /// A class or a module.
    Container,
    Type,
    /// A decorator or an attribute.
    Mark,
    /// Marks, and then the definition that they are on.
    Marked,
    Import,
    Export,

    // Expressions.
    Call,
    Arguments,
    /// A macro's arguments, which have no structure but their brackets.
    Tokens,
    Member,
    Index,
    Unary,
    Binary,
    Conditional,
    /// A condition that binds names.
    Pattern,
    Parentheses,
    Await,
    Yield,
    /// It passes an error on to the caller.
    Propagate,
    List,
    Map,
    /// A key or a name, with its value.
    Pair,
    /// One or more values side by side, which are no list.
    Values,

    // Statements.
    Block,
    /// An expression in the place of a statement.
    Wrapper,
    Assign,
    /// An assignment with an operator.
    Update,
    /// It holds declarators.
    Declaration,
    /// A new name with its value.
    Declarator,
    If,
    /// A later part of an `if` or a `try`.
    Clause,
    Case,
    Loop,
    Try,
    Catch,
    With,
    Return,
    /// To the end of a loop, or its next round.
    Jump,
    Raise,
    Assert,

    Other,
}
