//! Finds top-level modules that use each other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

use crate::modules::{Module, modules};

const ROOT: &str = "lib";

type Uses = BTreeMap<String, BTreeSet<String>>;

/// The shortest circle through each top-level module of the library in `src` that is on one. Each module of
/// a circle uses the next, and the last uses the first.
///
/// The root is called `lib` and uses every module, so a name that is taken from it makes a circle too.
pub fn circles(src: &Path) -> Vec<Vec<String>> {
    let uses = uses(&modules(src));
    let circles: BTreeSet<_> = uses.keys().filter_map(|start| shortest_circle(&uses, start)).collect();
    circles.into_iter().collect()
}

fn uses(modules: &[Module]) -> Uses {
    let tops: BTreeSet<_> = modules.iter().filter_map(|module| module.path.first().cloned()).collect();
    let mut uses = Uses::from([(ROOT.to_owned(), tops.clone())]);
    for Module { path, code } in modules {
        let Some(top) = path.first() else { continue };
        let mut names = Vec::new();
        names_from_root(code.clone(), path.len(), &mut names);
        let owners = names.into_iter().map(|name| if tops.contains(&name) { name } else { ROOT.to_owned() });
        uses.entry(top.clone()).or_default().extend(owners.filter(|owner| owner != top));
    }
    uses
}

/// Adds the name that follows the root in each path that gets there. The code is `depth` modules below it.
fn names_from_root(code: TokenStream, depth: usize, names: &mut Vec<String>) {
    let code: Vec<_> = code.into_iter().collect();
    for (at, token) in code.iter().enumerate() {
        match token {
            TokenTree::Group(group) => names_from_root(group.stream(), depth, names),
            TokenTree::Ident(word) if word == "crate" || word == "super" => follow(&code[at..], depth, names),
            _ => {}
        }
    }
}

fn follow(path: &[TokenTree], depth: usize, names: &mut Vec<String>) {
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    match path {
        [TokenTree::Group(branches), ..] => {
            let branches: Vec<_> = branches.stream().into_iter().collect();
            branches.split(|token| is(token, ',')).for_each(|branch| follow(branch, depth, names));
        }
        [name, ..] if depth == 0 => names.push(name.to_string()),
        [TokenTree::Ident(word), colon, _, rest @ ..] if is(colon, ':') => match word.to_string().as_str() {
            "crate" => follow(rest, 0, names),
            "super" => follow(rest, depth - 1, names),
            _ => {}
        },
        _ => {}
    }
}

/// It starts at its first name in the alphabet, so that a circle reads the same from each of its modules.
fn shortest_circle(uses: &Uses, start: &String) -> Option<Vec<String>> {
    let (mut ways, mut reached) = (VecDeque::from([vec![start.clone()]]), BTreeSet::new());
    while let Some(mut way) = ways.pop_front() {
        let used = &uses[way.last()?];
        if used.contains(start) {
            let first = (0..way.len()).min_by_key(|&at| &way[at])?;
            way.rotate_left(first);
            return Some(way);
        }
        for next in used.iter().filter(|next| reached.insert(*next)) {
            ways.push_back(way.iter().chain([next]).cloned().collect());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a` uses `b`, which uses `c`. `inner` is the code of `c::inner`.
    fn circles_with(inner: &str) -> Vec<String> {
        let src = tempfile::tempdir().unwrap();
        std::fs::create_dir(src.path().join("c")).unwrap();
        for (file, code) in [
            ("lib.rs", "mod a; mod b; pub mod c; pub use a::A;"),
            ("a.rs", "use crate::b::B;"),
            ("b.rs", "use super::c::C;"),
            ("c/mod.rs", "mod inner;"),
            ("c/inner.rs", inner),
        ] {
            std::fs::write(src.path().join(file), code).unwrap();
        }
        circles(src.path()).iter().map(|circle| circle.join(" ")).collect()
    }

    #[test]
    fn a_circle_is_found_however_its_path_is_written() {
        for inner in [
            "use crate::a::A;",
            "use crate::{c::{C, b}, a::{self, A}};",
            "use super::super::a;",
            "use super::{C, super::a::A};",
            "fn f() { println!(\"{}\", crate::a::A); }",
            "mod deep { use super::super::super::a::A; }",
            "#[cfg(test)] mod tests; use crate::a::A;",
        ] {
            assert_eq!(circles_with(inner), ["a b c"], "{inner}");
        }
    }

    #[test]
    fn a_name_from_the_root_makes_a_circle() {
        for inner in ["use crate::A;", "use crate::*;"] {
            assert!(circles_with(inner).contains(&"c lib".to_owned()), "{inner}");
        }
    }

    #[test]
    fn comments_strings_tests_and_nearer_names_make_none() {
        for inner in [
            "/// [`crate::a::A`]\npub(crate) struct S(pub(super) u8); // crate::a",
            "const S: &str = \"crate::a::A\";",
            "#[cfg(test)] mod tests { use crate::a::A; }",
            "use super::a; use crate::c::b;",
            "mod deep { use super::super::a; }",
        ] {
            assert_eq!(circles_with(inner), [""; 0], "{inner}");
        }
    }
}
