//! The program: the command line, which opens the window if it is given no command.

use std::process::ExitCode;

#[cfg(feature = "gui")]
fn main() -> ExitCode {
    ridgehop::cli::main(ridgehop::ui::open)
}

#[cfg(not(feature = "gui"))]
fn main() -> ExitCode {
    let refusal = "this build has no window; see ridgehop --help for the commands";
    ridgehop::cli::main(|_| Err(ridgehop::error::Error::Failed(refusal.into())))
}
