//! The `wgpu-barrier` command, which finds races in WGSL compute shaders.
//!
//! Text goes to standard error, as a compiler's does, and JSON to standard output.

#![forbid(unsafe_code)]

// Each module uses only those above it.
mod arguments;

mod files;

mod check;

mod run_time;
mod tally;

mod json;

mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use arguments::{Arguments, CheckArguments, Task};
use tally::Tally;

/// The status when the command could not do what was asked. clap uses it too.
const MISUSE: u8 = 2;

fn main() -> ExitCode {
    let Task::Check(arguments) = Arguments::parse().task;
    run(&arguments).unwrap_or_else(|error| {
        // If this cannot be written either, the status is all that is left to say it with.
        let _ = print_text(&text::failure(&format!("cannot write the results: {error}")));
        ExitCode::from(MISUSE)
    })
}

fn run(arguments: &CheckArguments) -> io::Result<ExitCode> {
    if let Some(folder) = arguments.paths.iter().find(|path| files::has_none(path)) {
        print_text(&text::failure(&format!("there is no `*.wgsl` in `{}`", folder.display())))?;
        return Ok(ExitCode::from(MISUSE));
    }
    let mut tally = Tally::default();
    for file_text in arguments.paths.iter().flat_map(|path| files::read_all(path)) {
        let file = check::check(file_text, arguments);
        tally.add(&file);
        if arguments.json {
            print(io::stdout(), &json::lines(&file)?)?;
        } else {
            print_text(&text::diagnostics(&file))?;
            print_text(&text::proofs(&file))?;
        }
        print_text(&text::flat_axes(&file))?;
    }

    if let Some(message) = tally.unknown_entry(&arguments.entries) {
        print_text(&text::failure(&message))?;
        return Ok(ExitCode::from(MISUSE));
    }
    print_text(&format!("{tally}\n"))?;
    Ok(if tally.has_errors() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Keeps the colours only on a terminal.
fn print_text(text: &str) -> io::Result<()> {
    print(anstream::stderr(), text)
}

/// A reader that has gone, as `head` does, is no failure. The check goes on for its status.
fn print(mut stream: impl Write, text: &str) -> io::Result<()> {
    match stream.write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
