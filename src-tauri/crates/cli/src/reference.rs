//! Keeps docs/commands.md equal to the commands' own help.

use clap::CommandFactory;

use crate::args::Args;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/commands.md");
const INTRODUCTION: &str = "# Commands

Generated from `--help`; `UMPIRE_BLESS=1 cargo test -p umpire-cli reference` writes it anew. `hermes-coding` \
takes the same commands. Each also takes `--workspace DIR` and `--json`.
";

fn describe(command: &clap::Command, page: &mut String) {
    let hide_common =
        |arg: clap::Arg| if arg.is_global_set() || arg.get_id() == "help" { arg.hide(true) } else { arg };
    for command in
        command.get_subcommands().filter(|command| command.get_name() != "help" && !command.is_hide_set())
    {
        let help = command.clone().mut_args(hide_common).term_width(100).render_help().to_string();
        let help: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
        page.push_str(&format!(
            "\n## {}\n\n```text\n{}\n```\n",
            command.get_bin_name().unwrap(),
            help.join("\n")
        ));
        describe(command, page);
    }
}

#[test]
fn the_reference_is_current() {
    let mut command = Args::command().bin_name("umpire");
    command.build();
    let mut page = INTRODUCTION.to_owned();
    describe(&command, &mut page);
    if std::env::var_os("UMPIRE_BLESS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let stored = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    assert!(stored == page, "docs/commands.md is stale. Its first lines say how to write it anew.");
}
