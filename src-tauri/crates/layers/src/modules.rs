//! Follows a crate's `mod` declarations.

use std::path::Path;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

/// One module's own code, without its comments, its tests and the modules inside it.
pub struct Module {
    /// Empty for the crate's root.
    pub path: Vec<String>,
    pub code: TokenStream,
}

/// Every module of the library in `src` that is not only for tests.
pub fn modules(src: &Path) -> Vec<Module> {
    let mut found = Vec::new();
    add(src, Vec::new(), tokens(&src.join("lib.rs")), &mut found);
    found
}

fn add(src: &Path, path: Vec<String>, code: TokenStream, found: &mut Vec<Module>) {
    let code = own_code(src, &path, code, found);
    found.push(Module { path, code });
}

fn own_code(src: &Path, path: &[String], code: TokenStream, found: &mut Vec<Module>) -> TokenStream {
    let (mut code, mut own) = (code.into_iter().peekable(), Vec::new());
    while let Some(token) = code.next() {
        match token {
            TokenTree::Group(group) if is_attribute(&group, "doc=") => {}
            TokenTree::Group(group)
                if is_attribute(&group, "cfg(test)") || is_attribute(&group, "cfg(all(test,") =>
            {
                code.find(ends_item);
            }
            TokenTree::Group(group) => {
                own.push(Group::new(group.delimiter(), own_code(src, path, group.stream(), found)).into());
            }
            TokenTree::Ident(word) if word == "mod" && matches!(code.peek(), Some(TokenTree::Ident(_))) => {
                let path: Vec<_> =
                    path.iter().cloned().chain(code.next().map(|name| name.to_string())).collect();
                let body = match code.next() {
                    Some(TokenTree::Group(body)) => body.stream(),
                    _ => {
                        let place = src.join(path.join("/"));
                        let file = place.with_extension("rs");
                        tokens(&if file.exists() { file } else { place.join("mod.rs") })
                    }
                };
                add(src, path, body, found);
            }
            other => own.push(other),
        }
    }
    own.into_iter().collect()
}

fn is_attribute(group: &Group, start: &str) -> bool {
    group.delimiter() == Delimiter::Bracket && group.stream().to_string().replace(' ', "").starts_with(start)
}

fn ends_item(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        TokenTree::Punct(mark) => mark.as_char() == ';',
        _ => false,
    }
}

fn tokens(file: &Path) -> TokenStream {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    text.parse().unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}
