//! Copies of a test, each with one input changed a little.

use std::collections::HashSet;

use crate::change::Version;
use crate::syntax::claims::{self, Claim, names_expectation};
use crate::syntax::idioms::{call_path, is_assertion, is_call};
use crate::syntax::literals::{self, is_base_case, mentions};
use crate::syntax::{Kind, Node, Splice, Unit, UnitKind, spliced};

const MOST_COPIES: usize = 24;
const MARK: &str = "umpire_nearby";

/// One assertion of a test, or one row that it is given.
pub struct Case<'a> {
    file: &'a Version,
    test: &'a Unit,
    pub inputs: Vec<&'a Node>,
    pub expected: Vec<&'a Node>,
    /// The row's cell that the claim compares with as it stands.
    pub expected_cell: Option<&'a Node>,
    /// The parts of the test that the inputs stand in.
    holders: Vec<&'a Node>,
    row: Option<Row<'a>>,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    /// The test itself, or what else declares the table.
    unit: &'a Unit,
    table: &'a Node,
    node: &'a Node,
}

/// A copy of the test.
pub struct Copy<'a> {
    pub name: String,
    /// The input that it changes. The first two copies change nothing, and one that grows a list has none.
    pub input: Option<&'a Node>,
    /// The changed text still holds all of the input.
    pub holds_input: bool,
    pub is_longer: bool,
    /// Only the last of its decimals differs.
    pub is_tiny: bool,
}

impl Copy<'_> {
    pub fn changes(&self, input: &Node) -> bool {
        self.input.is_some_and(|own| own.span == input.span)
    }
}

impl<'a> Case<'a> {
    /// `failure` is what the runner said when the claim failed, which tells the row.
    pub fn of(file: &'a Version, test: &'a Unit, claim: &Claim<'a>, failure: &str) -> Case<'a> {
        let sides = claim.equality();
        let actual = match &sides {
            Some(sides) => sides.actual.iter().chain(claim.node.get("initializer")).collect(),
            None => vec![enclosing_statement(test, claim.node)],
        };
        let mut holders = claims::with_variables(actual, test);
        holders.extend(steps_before(test, claim, &holders));
        let wanted = claims::with_variables(sides.iter().flat_map(|sides| sides.expected).collect(), test);
        let mut expected: Vec<_> = wanted.iter().flat_map(|node| node.literals()).collect();
        let row = failing_row(file, test, failure)
            .filter(|_| expected.is_empty() || holders.iter().all(|node| node.literals().all(is_base_case)));
        let mut expected_cell = None;
        if let Some(row) = row {
            let (inputs, answers, are_named) = columns(file, test, row, &holders, &wanted);
            let is_plain = sides
                .iter()
                .flat_map(|sides| sides.expected)
                .flat_map(Node::walk)
                .all(|part| matches!(part.kind, Kind::Name | Kind::Member | Kind::Symbol));
            expected_cell = answers
                .first()
                .copied()
                .filter(|_| are_named && is_plain && answers.len() == 1 && expected.is_empty());
            holders.retain(|node| !node.span.contains(&row.table.span.start));
            holders.extend(inputs);
            expected.extend(answers.iter().flat_map(|node| node.literals()));
        }
        let mut inputs: Vec<_> = holders
            .iter()
            .flat_map(|node| literals::values(node))
            .filter(|input| !is_base_case(input))
            .collect();
        inputs.sort_by_key(|input| input.span.start);
        inputs.dedup_by_key(|input| input.span.start);
        Case { file, test, inputs, expected, expected_cell, holders, row }
    }

    /// The call that holds `input`, if the claim calls that function elsewhere too, as in `f(2) + f(3)`.
    pub fn one_of_several_calls(&self, input: &Node) -> Option<&'a Node> {
        let calls = || self.holders.iter().flat_map(|node| node.walk()).filter(|node| is_call(node));
        let holds = |call: &Node, node: &Node| call.span.contains(&node.span.start);
        calls().filter(|call| holds(call, input)).find(|call| {
            calls().any(|other| {
                call_path(other) == call_path(call) && !holds(call, other) && !holds(other, call)
            })
        })
    }

    /// The file's text with the copies after the test.
    pub fn copies(&self) -> Option<(String, Vec<Copy<'a>>)> {
        let text = &self.file.text;
        let title = title_of(self.test)?;
        let lists = self.holders.iter().flat_map(|node| node.walk()).filter(|node| node.kind == Kind::List);
        let grown = lists.filter_map(|list| list.operands().next_back()).take(2).map(|last| {
            (None, Splice::new(last.span.end..last.span.end, format!(", {}", &text[last.span.clone()])))
        });
        let share = (MOST_COPIES / self.inputs.len().max(1)).max(2);
        let near = self.inputs.iter().flat_map(|input| {
            literals::near(input, text).into_iter().take(share).map(|other| (Some(*input), other))
        });
        let changes =
            std::iter::repeat_n((None, Splice::new(0..0, "")), 2).chain(near.take(MOST_COPIES)).chain(grown);

        let (mut added, mut copies) = (vec![], vec![]);
        for (index, (input, change)) in changes.enumerate() {
            let name = if title.is_name() && title.field == "name" {
                format!("{}_{MARK}_{index}", title.text)
            } else {
                format!("{MARK}_{index}")
            };
            let written = if title.field == "name" { name.clone() } else { format!("\"{name}\"") };
            let mut splices = vec![Splice::new(title.span.clone(), written)];
            if let Some(Row { unit, table, node }) = self.row {
                let rows = table.operands().next()?.span.start..table.operands().next_back()?.span.end;
                splices
                    .push(Splice::new(rows, spliced(text, node.span.clone(), std::slice::from_ref(&change))));
                if !std::ptr::eq(unit, self.test) {
                    let uses = unit
                        .node
                        .walk()
                        .chain(self.test.node.walk())
                        .filter(|used| used.is_name() && used.text == unit.name);
                    splices.extend(
                        uses.map(|used| {
                            Splice::new(used.span.clone(), format!("{}_{MARK}_{index}", unit.name))
                        }),
                    );
                    added.push((unit, spliced(text, unit.node.span.clone(), &splices)));
                }
            }
            let holds_input =
                input.is_some_and(|input| input.kind == Kind::Text && change.text.contains(&input.text));
            let is_tiny = input.is_some_and(|input| {
                input.kind == Kind::Number
                    && change.text.len() > 4
                    && text[input.span.clone()].starts_with(&change.text[..change.text.len() - 1])
                    && change.text.contains('.')
            });
            let is_longer =
                input.is_some_and(|input| input.kind == Kind::Text && change.text.len() > input.span.len());
            splices.push(change);
            added.push((self.test, spliced(text, self.test.node.span.clone(), &splices)));
            copies.push(Copy { name, input, holds_input, is_longer, is_tiny });
        }
        let after = |(unit, copy): (&Unit, String)| {
            let (start, end) = (unit.node.span.start, unit.node.span.end);
            let line = &text[text[..start].rfind('\n').map_or(0, |at| at + 1)..start];
            Splice::new(end..end, format!("\n{}{copy}\n", &line[..line.len() - line.trim_start().len()]))
        };
        Some((spliced(text, 0..text.len(), &added.into_iter().map(after).collect::<Vec<_>>()), copies))
    }
}

pub fn title_of(test: &Unit) -> Option<&Node> {
    let titles = test
        .node
        .walk()
        .filter(|node| is_call(node))
        .filter_map(|call| call.get("arguments")?.operands().next());
    let mut names = test.definition().get("name").into_iter().chain(titles);
    names.find(|title| test.kind == UnitKind::Test && title.spelling() == test.name)
}

/// For `with raises(...)`, the block too.
fn enclosing_statement<'a>(test: &'a Unit, claim: &'a Node) -> &'a Node {
    let opens_with_it = |node: &&Node| {
        node.kind == Kind::With
            && node.operands().next().is_some_and(|head| head.span.contains(&claim.span.start))
    };
    let block = test.node.walk().find(opens_with_it).and_then(|with| with.get("body"));
    block.or(claim.get("condition")).unwrap_or(claim)
}

/// Such as `cart.add(3)`, before a claim about `cart`.
fn steps_before<'a>(test: &'a Unit, claim: &Claim, used: &[&'a Node]) -> Vec<&'a Node> {
    let names: HashSet<_> = used.iter().flat_map(|node| node.names()).collect();
    let steps =
        test.node.walk().filter(|node| node.kind == Kind::Wrapper && node.span.end <= claim.node.span.start);
    let acts_on_one = |step: &&Node| {
        step.children.iter().all(is_call) && step.names().next().is_some_and(|name| names.contains(name))
    };
    steps.filter(|step| !step.walk().any(is_assertion)).filter(acts_on_one).collect()
}

fn failing_row<'a>(file: &'a Version, test: &'a Unit, failure: &str) -> Option<Row<'a>> {
    fn tables<'a>(node: &'a Node, found: &mut Vec<&'a Node>) {
        match node.kind {
            Kind::List | Kind::Map if node.literals().next().is_some() => found.push(node),
            _ if is_assertion(node) => {}
            _ => node.children.iter().for_each(|child| tables(child, found)),
        }
    }
    let source = file.source.as_ref()?;
    let feeds = crate::syntax::growth::tables(source);
    let is_used = |unit: &&Unit| unit.kind == UnitKind::Binding && test.uses(unit);
    let mut rows = vec![];
    for unit in source.test_code().filter(is_used).chain([test]) {
        let mut found = vec![];
        let holders = unit.node.walk().flat_map(|parent| {
            let declared = crate::syntax::idioms::binding(parent)
                .filter(|(name, _)| feeds.contains(name.text.as_str()))
                .map(|(_, value)| value);
            parent
                .children
                .iter()
                .filter(move |child| crate::syntax::growth::holds_cases(parent, child))
                .chain(declared)
        });
        holders.for_each(|holder| tables(holder, &mut found));
        rows.extend(
            found.into_iter().flat_map(|table| table.operands().map(move |node| Row { unit, table, node })),
        );
    }
    // A row without a name is labelled with its place in the table.
    let place = failure.lines().next().and_then(|label| label.strip_prefix('#')?.parse::<usize>().ok());
    let is_one_table = rows.windows(2).all(|pair| std::ptr::eq(pair[0].table, pair[1].table));
    if let Some(row) = place.filter(|_| is_one_table).and_then(|place| rows.get(place)) {
        return Some(*row);
    }
    let likeness = |row: &Row| {
        let weight = |literal: &Node| literal.text.len().min(12) as isize + 2;
        row.node
            .literals()
            .map(|literal| if mentions(failure, &literal.text) { weight(literal) } else { -1 })
            .sum::<isize>()
    };
    rows.into_iter().filter(|row| likeness(row) > 0).max_by_key(likeness)
}

/// The cells of a row that are inputs, those that are expected, and whether their names say so.
fn columns<'a>(
    file: &'a Version,
    test: &'a Unit,
    row: Row<'a>,
    actual: &[&Node],
    wanted: &[&Node],
) -> (Vec<&'a Node>, Vec<&'a Node>, bool) {
    let uses =
        |side: &[&Node], name: &str| side.iter().flat_map(|node| node.names()).any(|used| used == name);
    let mut inner = row.node;
    let names_its_cells = |value: &Node| {
        let keys =
            value.operands().filter(|cell| cell.kind == Kind::Pair).filter_map(|cell| cell.children.first());
        keys.map(Node::spelling).any(|key| uses(actual, &key) || uses(wanted, &key))
    };
    // As in `"title": {in: 1, want: 2}`, `Case{..}` and `param(1, 2)`.
    while let Some(body) = inner
        .get("body")
        .or(inner.get("arguments"))
        .or(inner.children.last().filter(|value| inner.kind == Kind::Pair && names_its_cells(value)))
    {
        inner = body;
    }
    let cells: Vec<_> = if matches!(inner.kind, Kind::List | Kind::Map | Kind::Pair | Kind::Arguments) {
        inner.operands().collect()
    } else {
        vec![inner]
    };
    let keys: Option<Vec<_>> = cells
        .iter()
        .map(|cell| Some(cell.children.first().filter(|_| cell.kind == Kind::Pair)?.spelling()))
        .collect();
    let types =
        file.source.iter().flat_map(|source| &source.units).filter(|unit| unit.kind == UnitKind::Type);
    let mut heads = [test, row.unit].into_iter().chain(types).flat_map(|unit| unit.node.walk()).map(|node| {
        match node.kind {
            Kind::Text => node.text.split(',').map(|name| name.trim().to_owned()).collect(),
            Kind::Parameters if node.operands().any(|part| part.get("name").is_some()) => node
                .walk()
                .filter(|part| part.field == "name" && part.is_name())
                .map(|name| name.text.clone())
                .collect(),
            Kind::Parameters => node.names().map(str::to_owned).collect(),
            _ => crate::syntax::idioms::bound_names(node).map(str::to_owned).collect::<Vec<_>>(),
        }
    });
    let names = keys.or_else(|| {
        heads.find(|names| names.len() == cells.len() && names.iter().any(|name| uses(actual, name)))
    });
    let Some(names) = names else {
        let (inputs, last) = cells.split_at(cells.len() - usize::from(cells.len() > 1));
        return (inputs.to_vec(), last.to_vec(), false);
    };
    let picked = |keep: &dyn Fn(&str) -> bool| {
        cells.iter().zip(&names).filter(|(_, name)| keep(name)).map(|(cell, _)| *cell).collect()
    };
    let is_input = |name: &str| uses(actual, name) && !names_expectation(name);
    (picked(&is_input), picked(&|name| !is_input(name) && uses(wanted, name)), true)
}
