fn main() -> std::process::ExitCode {
    linkdoc::main()
}
