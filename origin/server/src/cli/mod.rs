//! The `hopline` command. Results go to stdout; logs and progress go to stderr.

mod abuse;
mod clicks;
mod domain;
mod key;
mod kv;
mod life;
mod serve;
mod shorten;
mod store;
mod transfer;

use std::io::Write;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use hopline_settings::{Completions, InForce, Report, StoreSettings};
use serde::Serialize;

use crate::doctor::Doctor;

/// An edge-first URL shortener
#[derive(Parser)]
#[command(name = "hopline", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    store: StoreSettings,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    InStore(Box<InStore>),
    #[command(flatten)]
    OnStore(store::StoreCommand),
    /// Check the database, the cache, KV and the edge, and say what to change
    Doctor(Box<Doctor>),
    /// Print the settings in force and where each comes from, with secrets hidden
    Config(InForce),
    /// Print a shell's completion script
    Completions(Completions),
}

#[derive(Subcommand)]
enum InStore {
    /// Run the server
    Serve(Box<serve::Serve>),
    /// Manage API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Make a link and print its short URL
    Shorten(shorten::Shorten),
    /// Bring links in from a CSV file, JSON or a list of URLs
    Import(Box<transfer::Import>),
    /// Write every link to stdout
    Export(transfer::Export),
    /// Manage domains
    Domain(domain::Domain),
    /// Review reports, and take links down
    #[command(subcommand)]
    Abuse(abuse::Abuse),
    /// Operate the copy of the links in Workers KV
    #[command(subcommand)]
    Kv(kv::Kv),
    /// Count clicks from log files
    #[command(subcommand)]
    Clicks(clicks::Clicks),
    /// Run one of the server's background jobs, once
    Job(life::RunJob),
    /// Erase a link or an owner, for good
    Erase(life::Erase),
    /// Look after the subscribers to link events
    #[command(subcommand)]
    Events(life::Events),
    /// Make generated codes 8 characters long from now on
    LengthenCodes,
    /// After MySQL has lost commits in a restore or a failover, move past every code that they may have held
    SkipCodes,
}

pub async fn run(cli: Cli) -> Result<()> {
    let output = Output { json: cli.json };
    let command = match cli.command {
        Command::OnStore(command) => return command.run(&cli.store, output).await,
        Command::Doctor(doctor) => return doctor.examine(&cli.store, Report::new(cli.json)).await,
        Command::Config(settings) => return output.print(&settings, &settings),
        Command::Completions(completions) => return completions.print::<Cli>(),
        Command::InStore(command) => *command,
    };
    let store = cli.store.open().await?;
    let outcome = match command {
        InStore::Serve(serve) => serve.run(&store, &cli.store).await,
        InStore::Clicks(clicks) => clicks.run(&store, output).await,
        InStore::Abuse(abuse) => abuse.run(&store, output).await,
        InStore::Kv(kv) => kv.run(&store, output).await,
        InStore::Domain(domain) => domain.run(&store, output).await,
        InStore::Key(key) => key.run(&store, output).await,
        InStore::Shorten(shorten) => shorten.run(&store, output).await,
        InStore::Import(import) => import.run(&store, output).await,
        InStore::Export(export) => export.run(&store).await,
        InStore::Job(job) => job.run(&store, output).await,
        InStore::Erase(erase) => erase.run(&store, output).await,
        InStore::Events(events) => events.run(&store, output).await,
        InStore::LengthenCodes => lengthen_codes(&store, output).await,
        InStore::SkipCodes => skip_codes(&store, output).await,
    };
    store.close().await;
    outcome
}

async fn lengthen_codes(store: &hopline_store::Store, output: Output) -> Result<()> {
    let changed = crate::codes::lengthen(store).await?;
    let text = if changed {
        "New codes have 8 characters from now on."
    } else {
        "New codes have 8 characters already."
    };
    output.print(serde_json::json!({ "changed": changed }), text)
}

async fn skip_codes(store: &hopline_store::Store, output: Output) -> Result<()> {
    store::leave_lost_writes_behind(store, 0).await?;
    let text = "No lost code will be given out again. Start the servers, or restart them.";
    output.print(serde_json::json!({ "skipped": true }), text)
}

#[derive(Clone, Copy)]
struct Output {
    json: bool,
}

impl Output {
    fn print(self, for_programs: impl Serialize, for_people: impl std::fmt::Display) -> Result<()> {
        let text = if self.json { serde_json::to_string(&for_programs)? } else { for_people.to_string() };
        Ok(writeln!(std::io::stdout(), "{}", text.trim_end())?)
    }
}

#[derive(Args)]
struct Owner {
    /// Whose it is
    #[arg(long, default_value = "default", value_parser = crate::keys::name)]
    owner: String,
}
