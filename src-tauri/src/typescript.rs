//! Writes the page's types from the commands and events, and checks that the stored copy is current.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

use crate::{commands, events};

pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    commands: String,
    events: String,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() {
            let docs = T::docs().unwrap_or_default();
            let (name, text) = (T::ident(&self.config), format!("{docs}export {}\n", T::decl(&self.config)));
            if let Some(earlier) = self.types.insert(name.clone(), text.clone()) {
                return assert_eq!(earlier, text, "two types are named {name}");
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

impl Declarations {
    pub fn name<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    pub fn command(&mut self, name: &str, arguments: &[String], gives: &str) {
        let takes =
            if arguments.is_empty() { "null".into() } else { format!("{{ {} }}", arguments.join("; ")) };
        self.commands += &format!("  {name}: {{ takes: {takes}; gives: {gives} }};\n");
    }

    fn event<Payload: TS + 'static>(&mut self, event: events::Event<Payload>) {
        let payload = self.name::<Payload>();
        self.events += &format!("  {}: {payload};\n", event.name);
    }
}

fn generated() -> String {
    let config = Config::new().with_large_int("number");
    let mut all =
        Declarations { config, types: BTreeMap::new(), commands: String::new(), events: String::new() };
    all.visit::<umpire_engine::Error>();
    commands::GROUPS.iter().for_each(|group| (group.declare)(&mut all));
    all.event(events::FEED);
    all.event(events::CLOSING);
    all.event(events::OPEN);
    let types = all.types.into_values().collect::<Vec<_>>().join("\n").replace(" \n", "\n");
    format!(
        "// Generated from the Rust types by `{REWRITE}`.\n\n{types}\n\
         export interface Commands {{\n{}}}\n\nexport interface Events {{\n{}}}\n",
        all.commands, all.events
    )
}

const REWRITE: &str = "UMPIRE_WRITE_TYPES=1 cargo test -p umpire-desktop";

#[test]
fn the_generated_types_are_current() {
    let file = Path::new("../ui/src/generated/engine.ts");
    if std::env::var_os("UMPIRE_WRITE_TYPES").is_some() {
        std::fs::write(file, generated()).unwrap();
    }
    let stored = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(stored == generated(), "{} is out of date. Run `{REWRITE}`.", file.display());
}
