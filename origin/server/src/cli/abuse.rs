use std::fmt::Write;

use anyhow::Result;
use clap::{Args, Subcommand};
use hopline_settings::{LinkSettings, SinkSettings};
use hopline_store::Store;
use serde_json::json;

use super::Output;
use crate::abuse::{self, Queue, Target};
use crate::keys::Caller;
use crate::links::Links;
use crate::stats::Clicks;

#[derive(Subcommand)]
pub enum Abuse {
    /// Show reported links, held links and bans
    Queue {
        #[command(flatten)]
        settings: LinkSettings,
        #[command(flatten)]
        sink: SinkSettings,
    },
    /// Take down a link, or all links to a domain or of an owner
    Takedown(Order),
    /// Release a held or blocked link, or lift a ban
    Release(Order),
    /// Dismiss a link's reports
    Dismiss {
        /// Its short URL, or its code on the default domain
        link: String,
        #[command(flatten)]
        settings: LinkSettings,
    },
}

#[derive(Args)]
pub struct Order {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    settings: LinkSettings,
}

impl Abuse {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let admin = Caller::command_line("");
        // These commands make no link, and a broken list must not hold a takedown up.
        let open = |mut settings: LinkSettings| {
            settings.screening.block_lists.clear();
            settings.screening.allow_lists.clear();
            Links::without_server(store, settings)
        };
        match self {
            Self::Queue { settings, sink } => {
                let queue = abuse::queue(&open(settings).await?, &Clicks::of(sink.open(store))).await?;
                output.print(&queue, describe(&queue)?)
            }
            Self::Takedown(Order { target, settings }) => {
                let count = abuse::take_down(&open(settings).await?, &admin, target).await?;
                output.print(json!({ "links": count }), format_args!("Links taken down: {count}"))
            }
            Self::Release(Order { target, settings }) => {
                let count =
                    abuse::release(&Links::without_server(store, settings).await?, &admin, target).await?;
                output.print(json!({ "links": count }), format_args!("Links released: {count}"))
            }
            Self::Dismiss { link, settings } => {
                let count = store.dismiss_reports(&open(settings).await?.key_of_short_url(&link)?).await?;
                output.print(json!({ "reports": count }), format_args!("Reports dismissed: {count}"))
            }
        }
    }
}

fn describe(queue: &Queue) -> Result<String> {
    let mut text = format!("Reported links: {}\n", queue.reported.len());
    for reported in &queue.reported {
        writeln!(text, "  {} -> {}", reported.link.short_url, reported.link.long_url)?;
        for report in &reported.reports {
            writeln!(
                text,
                "    {} {}: {:?} {}",
                report.created_at, report.reason, report.details, report.contact
            )?;
        }
    }
    writeln!(text, "Held links: {}", queue.held.len())?;
    for link in &queue.held {
        let reason = link.status_reason.as_deref().unwrap_or_default();
        writeln!(text, "  {} -> {}\n    {reason}", link.short_url, link.long_url)?;
    }
    writeln!(text, "Bans: {}", queue.bans.len())?;
    for ban in &queue.bans {
        writeln!(text, "  {} {}  {}", ban.kind.name(), ban.name, ban.reason)?;
    }
    Ok(text)
}
