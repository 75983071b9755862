fn main() -> std::process::ExitCode {
    umpire_cli::main()
}
