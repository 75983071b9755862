//! Turns shell text into its commands, and names all syntax that is not known to be harmless.

use tree_sitter::{Node, Parser};

use super::word::{Certainty, Word};
use super::{MAX_NESTING, TooComplex};

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub text: String,
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Substitution,
    Redirection,
    ControlFlow,
    Unparsed,
}

#[derive(Debug, Default)]
pub struct Script {
    /// Every command, also those inside substitutions, loops and functions, in the order written.
    pub commands: Vec<Command>,
    pub obstacles: Vec<(Obstacle, String)>,
    /// Whether anything but `&&` joins the commands, so that a `cd` may not hold for what follows it.
    pub branches: bool,
}

impl Script {
    pub fn has(&self, obstacle: Obstacle) -> bool {
        self.obstacles.iter().any(|(found, _)| *found == obstacle)
    }
}

pub fn parse(source: &str) -> Result<Script, TooComplex> {
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(source, None));
    let mut reader = Reader { source, script: Script::default(), misread: true };
    if let Some(tree) = &tree {
        let root = tree.root_node();
        // The grammar takes a carriage return or a form feed for a blank, and shells do not.
        reader.misread = root.has_error()
            || source.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
            || !is_blank(&source[..root.start_byte()])
            || !is_blank(&source[root.end_byte()..]);
        reader.walk(root)?;
    }
    if reader.misread {
        reader.script.obstacles.insert(0, (Obstacle::Unparsed, source.to_owned()));
    }
    Ok(reader.script)
}

struct Reader<'a> {
    source: &'a str,
    script: Script,
    misread: bool,
}

impl<'a> Reader<'a> {
    /// `plain` holds until the walk enters a word or an obstacle. Below that, only commands are collected.
    fn walk(&mut self, root: Node) -> Result<(), TooComplex> {
        let mut pending = vec![(root, 0, true)];
        while let Some((node, depth, plain)) = pending.pop() {
            if depth > MAX_NESTING {
                return Err(TooComplex);
            }
            let children: Vec<Node> = node.children(&mut node.walk()).collect();
            let is_command = matches!(node.kind(), "command" | "declaration_command" | "unset_command");
            if is_command {
                self.command(node, &children, plain);
            }
            let plain = plain && !is_command && self.structure(node, &children);
            let nests = matches!(
                node.kind(),
                "subshell"
                    | "compound_statement"
                    | "command_substitution"
                    | "process_substitution"
                    | "do_group"
            );
            pending.extend(children.iter().rev().map(|child| (*child, depth + usize::from(nests), plain)));
        }
        Ok(())
    }

    /// Takes note of a node between commands. True if it merely groups or joins them.
    fn structure(&mut self, node: Node, children: &[Node]) -> bool {
        let is_group = matches!(node.kind(), "subshell" | "compound_statement");
        let is_arithmetic = is_group && self.text(node).starts_with("((");
        match node.kind() {
            "program"
            | "list"
            | "redirected_statement"
            | "pipeline"
            | "subshell"
            | "negated_command"
            | "compound_statement"
                if !is_arithmetic =>
            {
                let statements =
                    children.iter().filter(|child| child.is_named() && !child.is_extra()).count();
                self.script.branches |= node.kind() == "program" && statements > 1;
                self.misread |= !self.gaps(node, children).into_iter().all(is_blank);
                return true;
            }
            "&&" => {}
            ";" | "&" | "||" | "|" | "|&" | "(" | ")" | "}" => self.script.branches = true,
            "{" | "!" => {
                self.script.branches = true;
                // With no blank after it, a shell takes this for the start of a program's name.
                self.misread |= !self.source[node.end_byte()..].starts_with([' ', '\t', '\n']);
            }
            "comment" => {
                let before = &self.source[..node.start_byte()];
                let starts_word = before.is_empty() || before.ends_with([' ', '\t', '\n', ';']);
                self.misread |= !starts_word || before.ends_with("\\\n");
            }
            "variable_assignment" => self.command(node, &[node], true),
            "variable_assignments" => self.command(node, children, true),
            "file_redirect" | "heredoc_redirect" | "herestring_redirect" => {
                // The grammar hands a redirection the arguments that follow its target.
                let strays: Vec<Word> = node
                    .children_by_field_name("destination", &mut node.walk())
                    .skip(1)
                    .map(|stray| Word::read(self.text(stray)))
                    .collect();
                if let Some(command) = self.script.commands.last_mut() {
                    command.words.extend(strays);
                }
                self.redirection(node);
            }
            ";;" | "ERROR" => self.misread = true,
            _ => {
                self.note_substitution_in(node);
                self.note(Obstacle::ControlFlow, node);
            }
        }
        false
    }

    fn command(&mut self, node: Node, children: &[Node], plain: bool) {
        let mut command = Command { text: self.text(node).to_owned(), ..Command::default() };
        for child in children {
            if child.kind().ends_with("_redirect") {
                self.redirection(*child);
                continue;
            }
            let word = Word::read(self.text(*child));
            match word.certainty {
                Certainty::Substitutes if plain => self.note(Obstacle::Substitution, *child),
                Certainty::Misread if plain => self.misread = true,
                _ => {}
            }
            if child.kind() == "variable_assignment" && command.words.is_empty() {
                command.assignments.push(word);
            } else {
                command.words.push(word);
            }
        }
        if plain && let [_, between @ .., _] = &self.gaps(node, children)[..] {
            self.misread |= !between.iter().all(|gap| separates_words(gap));
        }
        self.script.commands.push(command);
    }

    fn redirection(&mut self, node: Node) {
        if is_harmless_redirection(self.text(node)) {
            // Glued to a longer word, `2>&1` or `/dev/null` is only the start of another target.
            let after = &self.source[node.end_byte()..];
            self.misread |= !after.is_empty() && !after.starts_with([' ', '\t', '\n', ';', '&', '|', ')']);
        } else {
            self.note_substitution_in(node);
            self.note(Obstacle::Redirection, node);
        }
    }

    fn note_substitution_in(&mut self, node: Node) {
        let text = self.text(node);
        if text.contains(['$', '`']) || text.contains("<(") || text.contains(">(") {
            self.note(Obstacle::Substitution, node);
        }
    }

    fn note(&mut self, obstacle: Obstacle, node: Node) {
        let text = self.text(node).to_owned();
        if self.script.obstacles.last().is_none_or(|(_, last)| *last != text) {
            self.script.obstacles.push((obstacle, text));
        }
    }

    fn text(&self, node: Node) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    /// What the grammar skipped before, between and after the children.
    fn gaps(&self, node: Node, children: &[Node]) -> Vec<&'a str> {
        let starts = [node.start_byte()].into_iter().chain(children.iter().map(Node::end_byte));
        let ends = children.iter().map(Node::start_byte).chain([node.end_byte()]);
        starts.zip(ends).map(|(start, end)| self.source.get(start..end).unwrap_or_default()).collect()
    }
}

fn is_blank(gap: &str) -> bool {
    gap.replace("\\\n", "").chars().all(|c| matches!(c, ' ' | '\t' | '\n'))
}

fn separates_words(gap: &str) -> bool {
    let gap = gap.replace("\\\n", "");
    !gap.is_empty() && gap.chars().all(|c| matches!(c, ' ' | '\t'))
}

fn is_harmless_redirection(text: &str) -> bool {
    let operator = text.strip_suffix("/dev/null").map(|operator| operator.trim_end_matches([' ', '\t']));
    matches!(text, "2>&1" | "1>&2" | ">&2")
        || matches!(operator, Some(">" | "1>" | "2>" | "&>" | ">>" | "1>>" | "2>>" | "<"))
}
