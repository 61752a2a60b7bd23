//! The commands on the life cycle: jobs, erasure and events.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use hopline_settings::{LifeSettings, LinkSettings, SinkSettings};
use hopline_store::Store;
use serde_json::json;
use uuid::Uuid;

use super::Output;
use crate::jobs::Job;
use crate::keys::Caller;
use crate::life::{ErasureOrder, ErasureStatus, Life};
use crate::links::Links;
use crate::time::Time;

const LEASE_WAIT: Duration = Duration::from_millis(500);

#[derive(Args)]
struct Settings {
    #[command(flatten)]
    links: LinkSettings,
    #[command(flatten)]
    life: LifeSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Settings {
    async fn open(self, store: &Store) -> Result<Life> {
        Life::new(Arc::new(Links::without_server(store, self.links).await?), self.sink.open(store), self.life)
    }
}

#[derive(Args)]
pub struct RunJob {
    job: Job,
    #[command(flatten)]
    settings: Settings,
}

impl RunJob {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let life = self.settings.open(store).await?;
        if self.job == Job::Webhooks {
            life.webhooks.subscribe(store).await?;
        }
        let count = in_turn(self.job, &life).await?;
        output.print(json!({ "count": count }), format_args!("Done: {count}"))
    }
}

async fn in_turn(job: Job, life: &Life) -> Result<u64> {
    loop {
        match job.run(life).await? {
            Some(count) => return Ok(count),
            None => tokio::time::sleep(LEASE_WAIT).await,
        }
    }
}

#[derive(Args)]
pub struct Erase {
    #[command(flatten)]
    order: ErasureOrder,
    /// Only show how far the erasure with this id has come
    #[arg(long, value_name = "ID", conflicts_with_all = ["code", "domain", "owner"])]
    status: Option<Uuid>,
    #[command(flatten)]
    settings: Settings,
}

impl Erase {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let life = self.settings.open(store).await?;
        let id = match self.status {
            Some(id) => id,
            None => life.order_erasure(&Caller::command_line(""), self.order).await?,
        };
        let status = life.erasure_status(id).await?.context("no erasure has that id")?;
        output.print(&status, describe(&status))
    }
}

fn describe(status: &ErasureStatus) -> String {
    let tiers = [
        ("Database", status.database),
        ("Caches", status.caches),
        ("KV", status.kv),
        ("Clicks", status.clicks),
    ];
    let line = |(tier, done): (&str, Option<Time>)| {
        format!("  {tier:10}{}\n", done.map_or("pending".into(), |at| format!("done at {at}")))
    };
    let ErasureStatus { id, links, logs_expire_at, kafka_expires_at, .. } = status;
    let next = if status.done {
        String::new()
    } else {
        format!("A server, or `hopline job erase`, does the rest. See: hopline erase --status {id}")
    };
    format!(
        "Erasure {id}\n  Links     {links}\n{}  Logs      expire by {logs_expire_at}\n  Kafka     expires by {kafka_expires_at}\n{next}",
        tiers.map(line).concat()
    )
}

#[derive(Subcommand)]
pub enum Events {
    /// Show how many events wait for each subscriber
    Status,
    /// Stop keeping events for a subscriber that is gone, and drop its backlog
    Forget { subscriber: String },
}

impl Events {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        match self {
            Self::Status => {
                let backlogs = store.backlogs().await?;
                let lines: String = backlogs
                    .iter()
                    .map(|line| format!("{}: {} waiting\n", line.subscriber, line.events))
                    .collect();
                output
                    .print(&backlogs, if lines.is_empty() { "Nothing subscribes to events." } else { &lines })
            }
            Self::Forget { subscriber } => {
                ensure!(
                    store.unsubscribe(&subscriber).await?,
                    "there is no such subscriber; `hopline events status` lists them"
                );
                output.print(json!({ "forgotten": subscriber }), format_args!("Forgot {subscriber}"))
            }
        }
    }
}
