fn main() -> std::process::ExitCode {
    ridealong::cli::main()
}
