fn main() -> std::process::ExitCode {
    umpire_runners::stand_in_if_asked();
    // Scripts compare this program's version, so it prints the bare number.
    if std::env::args_os().nth(1).is_some_and(|flag| flag == "-V" || flag == "--version") {
        umpire_cli::output::say(env!("CARGO_PKG_VERSION"));
        return std::process::ExitCode::SUCCESS;
    }
    umpire_cli::main()
}
