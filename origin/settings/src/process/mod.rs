//! What each binary does around its commands: settings, logs, metrics, signals and the exit status.

mod doctor;
mod logs;
pub mod metrics;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser};
pub use doctor::Report;
pub(crate) use logs::LogSettings;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// Parses the settings and runs `command`. An error goes to stderr as one line with its causes.
pub fn run<Cli: Parser>(command: impl AsyncFnOnce(Cli) -> Result<()>) -> ExitCode {
    let mut logs = LogSettings::default();
    let outcome = crate::file::parse().and_then(|(cli, chosen)| {
        logs = chosen;
        logs.start();
        tokio::runtime::Runtime::new()?.block_on(command(cli))
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader of our output, such as `head`, has had enough.
        Err(error) if error.downcast_ref().map(std::io::Error::kind) == Some(ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            logs.last_words(&error);
            ExitCode::FAILURE
        }
    }
}

/// A token that SIGINT or SIGTERM cancels.
pub fn stop_signal() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signal, stop) = (signal(kind)?, stop.clone());
        tokio::spawn(async move {
            signal.recv().await;
            stop.cancel();
        });
    }
    Ok(stop)
}

#[derive(Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn print<Cli: CommandFactory>(self) -> Result<()> {
        let (mut command, mut script) = (crate::file::command::<Cli>(), Vec::new());
        let name = command.get_name().to_owned();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
