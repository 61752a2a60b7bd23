//! The `hopline` command. Results go to stdout; logs and progress go to stderr.

mod abuse;
mod clicks;
mod domain;
mod key;
mod kv;
mod serve;
mod shorten;

use std::io::Write;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use hopline_settings::StoreSettings;
use serde::Serialize;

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
    /// Run the server
    Serve(serve::Serve),
    /// Manage API keys
    #[command(subcommand)]
    Key(key::Key),
    /// Make a link and print its short URL
    Shorten(shorten::Shorten),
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
}

pub async fn run(cli: Cli) -> Result<()> {
    let store = cli.store.open().await?;
    let output = Output { json: cli.json };
    let outcome = match cli.command {
        Command::Serve(serve) => serve.run(&store, &cli.store).await,
        Command::Clicks(clicks) => clicks.run(&store, output).await,
        Command::Abuse(abuse) => abuse.run(&store, output).await,
        Command::Kv(kv) => kv.run(&store, output).await,
        Command::Domain(domain) => domain.run(&store, output).await,
        Command::Key(key) => key.run(&store, output).await,
        Command::Shorten(shorten) => shorten.run(&store, output).await,
    };
    store.close().await;
    outcome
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
    #[arg(long, default_value = "default", value_parser = name)]
    owner: String,
}

fn name(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if (1..=128).contains(&text.len()) && !text.contains(char::is_control) {
        Ok(text.into())
    } else {
        Err("give 1 to 128 bytes on one line")
    }
}
