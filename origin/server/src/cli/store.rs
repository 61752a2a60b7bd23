//! The commands on the store as a whole. Each opens it in its own way.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use hopline_resolve::Millis;
use hopline_settings::{StoreSettings, mysql_url};
use hopline_store::{Location, Migrate, Store};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::Output;
use crate::codes;

#[derive(Subcommand)]
pub enum StoreCommand {
    /// Bring the schema up to date. Run one at a time
    Migrate,
    /// Copy the SQLite store into an empty MySQL database, and verify the copy. Stop the server first
    Copy {
        /// The database, as mysql://USER:PASSWORD@HOST:PORT/NAME
        #[arg(long, value_name = "URL", value_parser = mysql_url)]
        to: url::Url,
    },
    /// Write the SQLite store to a new file, even while a server runs
    Backup { file: PathBuf },
    /// Make a backup the SQLite store. Stop the server first; a former store is kept beside it
    Restore { file: PathBuf },
}

impl StoreCommand {
    pub(super) async fn run(self, settings: &StoreSettings, output: Output) -> Result<()> {
        let location = settings.location()?;
        match (self, &location) {
            (Self::Migrate, _) => {
                Store::connect(&location, Migrate::ByCommand).await?.close().await;
                output.print(json!({ "migrated": true }), format_args!("{location} is up to date"))
            }
            (_, Location::MySql(_)) => {
                bail!("this works on a SQLite store, and {location} is MySQL, which has its own tools")
            }
            (Self::Restore { file }, Location::Sqlite(store)) => restore(&file, store, output).await,
            (_, Location::Sqlite(store)) if !store.exists() => {
                bail!("there is no store at {location}; name its folder with --data")
            }
            (Self::Copy { to }, Location::Sqlite(store)) => copy(store, Location::MySql(to), output).await,
            (Self::Backup { file }, Location::Sqlite(store)) => {
                Store::back_up(store, &file)
                    .await
                    .with_context(|| format!("cannot back up to {}", file.display()))?;
                output.print(json!({ "backup": file }), format_args!("Backed up to {}", file.display()))
            }
        }
    }
}

async fn copy(source: &Path, target: Location, output: Output) -> Result<()> {
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{spinner} {msg}: {human_pos} rows")?);
    let report = |table: &str, rows| {
        bar.set_message(table.to_owned());
        bar.set_position(rows);
    };
    let copied = Store::copy(source, &Store::connect(&target, Migrate::ByCommand).await?, report).await;
    bar.finish_and_clear();
    let tables = copied?;
    let lines: String = tables.iter().map(|copy| format!("  {:20}{:12}\n", copy.table, copy.rows)).collect();
    output.print(
        &tables,
        format_args!("Copied and verified these rows:\n{lines}Now set `database_url` to {target}."),
    )
}

async fn restore(backup: &Path, store: &Path, output: Output) -> Result<()> {
    // The store may be lost or broken, which is what a restore is for.
    let mut issued = 0;
    if store.exists()
        && let Ok(former) = Store::open(store).await
    {
        issued = codes::ids_issued(&former).await.unwrap_or_default();
        former.close().await;
    }
    let prepare = async |restored: &Store| leave_lost_writes_behind(restored, issued).await;
    let former = Store::restore(backup, store, prepare).await.context("nothing was restored")?;
    let kept = former
        .as_ref()
        .map(|path| format!(" The former store is kept as {}.", path.display()))
        .unwrap_or_default();
    let advice = "If you use the edge, run `hopline kv verify` before starting the server: it reports the links that only KV still has.";
    output.print(
        json!({ "restored": store, "former": former }),
        format_args!("Restored {}.{kept}\n{advice}", store.display()),
    )
}

/// For a store that has gone back in time: what it has forgotten may be printed, or in a cache.
pub(super) async fn leave_lost_writes_behind(store: &Store, known_issued: u64) -> hopline_store::Result<()> {
    let newest = store.list_links(&Default::default(), 1).await?;
    let age: Millis = newest.first().map_or(0, |link| hopline_store::now() - link.created_at);
    codes::jump_past_lost_ids(store, known_issued, age).await?;
    store.restart_cooldowns().await?;
    store.renew_identity().await
}
