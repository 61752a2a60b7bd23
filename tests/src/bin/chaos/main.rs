//! The whole stack under steady load, while each part in turn is killed, frozen and brought back.
//! `docs/faults.md` says what a run shows and what it cannot.

mod faults;
mod links;
mod load;
mod logpush;
mod relay;
mod sabotage;
mod stack;
mod verdict;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::faults::Fault;
use crate::load::Load;
use crate::stack::{Part, Stack};

/// For starting and for the verdict, on top of the faults' own bounds.
const MARGIN: Duration = Duration::from_secs(420);

/// Kills and freezes each part of a local stack under load, and checks that nothing was lost
#[derive(Parser)]
#[command(name = "chaos", bin_name = "./x chaos")]
struct Options {
    /// The parts to break; all of them by default
    parts: Vec<Part>,
    /// Decides the order of the faults and the load's choices
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long a part stays frozen
    #[arg(long, default_value_t = 12, value_parser = clap::value_parser!(u64).range(1..=40))]
    freeze_seconds: u64,
    /// In place of faults, do damage that every check must notice
    #[arg(long, conflicts_with = "parts")]
    sabotage: bool,
    /// Be the KV API's process: the address to listen on, and the one to pass requests to
    #[arg(long, hide = true, num_args = 2)]
    relay: Vec<SocketAddr>,
}

#[tokio::main]
async fn main() -> ExitCode {
    let options = Options::parse();
    if let [listen, target] = options.relay[..] {
        relay::serve(listen, target).await;
    }
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    let faults = faults::plan(parts, Duration::from_secs(options.freeze_seconds), options.seed);
    let limit = MARGIN + faults.iter().map(Fault::longest).sum();

    // The servers have process groups of their own, so only dropping the run ends them.
    let [mut interrupt, mut terminate, mut hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()]
            .map(|kind| signal(kind).unwrap());
    let reason = tokio::select! {
        passed = run(&options, &faults) => return if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE },
        () = tokio::time::sleep(limit) => "it took too long",
        _ = interrupt.recv() => "interrupted",
        _ = terminate.recv() => "terminated",
        _ = hangup.recv() => "the terminal closed",
    };
    eprintln!("The run has stopped with no verdict: {reason}.");
    ExitCode::FAILURE
}

async fn run(options: &Options, faults: &[Fault]) -> bool {
    eprintln!("Starting the stack. The seed is {}.", options.seed);
    let mut stack = Stack::start(Duration::from_secs(options.freeze_seconds)).await;
    let load = Load::new(&stack, options.seed).await;
    let (stop_load, stop_logs) = (CancellationToken::new(), CancellationToken::new());
    let uploader = stack.bucket.uploader.clone();

    let traffic = async {
        // Spawned, so that the load goes on while the harness blocks on a command.
        let running = tokio::spawn(load.clone().run(stop_load.clone()));
        if options.sabotage {
            sabotage::everything(&mut stack, &load).await;
        } else {
            faults::inflict(faults, &mut stack, &load).await;
        }
        stop_load.cancel();
        running.await.unwrap();
        verdict::check_links(&stack, &load).await;
        stop_logs.cancel();
    };
    let ((), files) = tokio::join!(traffic, load.logpush.deliver(&uploader, &stop_logs));
    verdict::check_clicks(&stack, &load, files).await;

    let failed = verdict::report(&load, files);
    eprintln!("The servers' logs are in {}", stack.log_folder.display());
    if options.sabotage {
        println!("{failed} of {} checks noticed the sabotage.", verdict::CHECKS.len());
        return failed == verdict::CHECKS.len();
    }
    failed == 0
}
