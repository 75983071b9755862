//! Splits imports by name, so that sorting or merging them is no change.

use super::Node;
use super::idioms::{arguments, call_path, is_call};

/// For each name that the statement binds, a node of two leaves: the module, and the name in it.
pub fn imported(node: &Node) -> Option<Vec<(String, Node)>> {
    let mut found = Found { line: node.line, names: vec![] };
    match node.kind {
        "import_statement" if node.get("source").is_some() => found.javascript(node)?,
        "import_statement" | "import_from_statement" | "future_import_statement" => found.python(node),
        "lexical_declaration" | "variable_declaration" => found.required(node)?,
        "use_declaration" => found.rust("", node.get("argument")?),
        "extern_crate_declaration" => found.add(node.names().last()?, node.names().next()?, ""),
        "import_declaration" => found.go_or_java(node),
        _ => return None,
    }
    Some(found.names)
}

struct Found {
    line: u32,
    names: Vec<(String, Node)>,
}

impl Found {
    fn add(&mut self, binding: &str, module: &str, member: &str) {
        let leaves = [module, member].map(|text| Node::leaf("path", text, self.line));
        let binding = if binding == "*" { format!("{module}.*") } else { binding.to_owned() };
        self.names.push((binding, Node::branch("import", leaves.into(), self.line, self.line)));
    }

    fn python(&mut self, node: &Node) {
        let from = node.get("module_name").map(Node::spelling);
        for item in node.children.iter().filter(|item| item.field == "name" || item.kind == "wildcard_import")
        {
            let name = item.get("name").unwrap_or(item).spelling();
            let binding = item.get("alias").map_or_else(|| name.clone(), Node::spelling);
            match &from {
                Some(module) => self.add(&binding, module, &name),
                None => self.add(&binding, &name, ""),
            }
        }
    }

    fn javascript(&mut self, node: &Node) -> Option<()> {
        let module = node.get("source")?.text.trim_start_matches("node:");
        let Some(clause) = node.child("import_clause") else {
            self.add("*", module, "*");
            return Some(());
        };
        for part in clause.operands() {
            if part.kind != "named_imports" {
                self.add(part.names().next()?, module, "");
            }
            for specifier in part.children.iter().filter(|item| item.kind == "import_specifier") {
                let name = specifier.get("name")?;
                self.add(&specifier.get("alias").unwrap_or(name).text, module, &name.text);
            }
        }
        Some(())
    }

    fn required(&mut self, node: &Node) -> Option<()> {
        for declarator in node.operands() {
            let value = declarator.get("value")?;
            let call = value.get("object").unwrap_or(value);
            if !is_call(call) || call_path(call) != ["require"] {
                return None;
            }
            let module = arguments(call).next()?.text.trim_start_matches("node:");
            let pattern = declarator.get("name")?;
            if pattern.is_name() {
                self.add(&pattern.text, module, value.get("property").map_or("", |member| &member.text));
            }
            for part in pattern.operands() {
                // A default value is code, not an import.
                if part.kind == "object_assignment_pattern" {
                    return None;
                }
                self.add(part.names().last()?, module, part.names().next()?);
            }
        }
        Some(())
    }

    fn rust(&mut self, prefix: &str, tree: &Node) {
        match (tree.kind, tree.get("list")) {
            ("scoped_use_list", Some(list)) => {
                let path = tree.get("path").map(Node::spelling).unwrap_or_default();
                self.rust(&format!("{prefix}{path}::"), list);
            }
            ("use_list", _) => tree.operands().for_each(|item| self.rust(prefix, item)),
            _ => {
                let alias = tree.get("alias");
                let path = alias.and(tree.get("path")).unwrap_or(tree).spelling();
                let path = format!("{prefix}{path}");
                let path = path.trim_end_matches("::self");
                let (module, name) = path.rsplit_once("::").unwrap_or(("", path));
                self.add(alias.map_or(name, |alias| &alias.text), module, name);
            }
        }
    }

    fn go_or_java(&mut self, node: &Node) {
        for spec in node.walk().filter(|spec| spec.kind == "import_spec") {
            let path = spec.get("path").map_or("", |path| &path.text);
            let alias = spec.get("name").map(Node::spelling).filter(|alias| alias != "_" && alias != ".");
            let is_version =
                |part: &&str| part.strip_prefix('v').is_some_and(|rest| rest.parse::<u32>().is_ok());
            let package = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
            self.add(alias.as_deref().unwrap_or(package), path, "");
        }
        if let Some(path) = node.child("scoped_identifier").map(Node::spelling) {
            match path.rsplit_once('.').filter(|_| node.child("asterisk").is_none()) {
                Some((package, name)) => self.add(name, package, name),
                None => self.add("*", &path, "*"),
            }
        }
    }
}
