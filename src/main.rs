fn main() -> std::process::ExitCode {
    ridgehop::cli::main(|_| {
        Err(ridgehop::error::Error::Failed("this build has no window; see ridgehop --help for the commands".into()))
    })
}
