fn main() -> std::process::ExitCode {
    toolcrib::run()
}
