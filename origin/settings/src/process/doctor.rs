//! What both doctors share: running checks, and telling how they went.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use hopline_clicks::Sink;
use hopline_store::{Location, Store};
use serde::Serialize;

use crate::StoreSettings;

/// For any one service to answer.
const PATIENCE: Duration = Duration::from_secs(40);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Ok,
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    outcome: Outcome,
    detail: String,
}

#[derive(Serialize)]
pub struct Report {
    #[serde(skip)]
    as_json: bool,
    checks: Vec<Check>,
}

impl Report {
    pub fn new(as_json: bool) -> Self {
        Self { as_json, checks: Vec::new() }
    }

    /// Runs a check that says what it found, or else what to change. Gives whether it passed.
    pub async fn check(&mut self, name: &'static str, check: impl Future<Output = Result<String>>) -> bool {
        let late = |_| anyhow!("no answer within {PATIENCE:?}; check its address, and any firewall");
        let finding = tokio::time::timeout(PATIENCE, check).await.map_err(late).flatten();
        let passed = finding.is_ok();
        self.note(name, finding);
        passed
    }

    pub fn note(&mut self, name: &'static str, finding: Result<String>) {
        match finding {
            Ok(detail) => self.add(name, Outcome::Ok, detail),
            Err(error) => self.add(name, Outcome::Failed, format!("{error:#}")),
        }
    }

    pub fn skip(&mut self, name: &'static str, reason: &str) {
        self.add(name, Outcome::Skipped, reason.into());
    }

    pub fn warn(&mut self, name: &'static str, advice: String) {
        self.add(name, Outcome::Warning, advice);
    }

    /// Checks the database, and gives the store if it can be used.
    pub async fn database(&mut self, settings: &StoreSettings) -> Option<Store> {
        let mut usable = None;
        let check = async {
            let location = settings.location()?;
            // Opening would make one, and a wrong path would then pass for an empty store.
            ensure!(
                !matches!(&location, Location::Sqlite(file) if !file.exists()),
                "there is no store at {location}; give the server's `data` or `database_url`, or start it once"
            );
            let advice = "check `database_url` or `data`, the right to write, and the free space";
            let open_and_write = async {
                let store = settings.open().await?;
                store.update_document("doctor", |last| *last = hopline_store::now()).await?;
                anyhow::Ok(store)
            };
            usable = Some(open_and_write.await.map_err(|error| anyhow!("{error:#}; {advice}"))?);
            Ok(format!("{location} takes writes, and its schema is current"))
        };
        self.check("database", check).await;
        usable
    }

    pub async fn sink(&mut self, sink: &Sink) {
        let advice =
            |error| anyhow!("{error}; check `clickhouse_url`, and that its user may create and read tables");
        self.check("sink", async { Ok(format!("clicks go to {}", sink.probe().await.map_err(advice)?)) })
            .await;
    }

    /// An error if any check failed.
    pub fn conclude(self) -> Result<()> {
        if self.as_json {
            writeln!(std::io::stdout(), "{}", serde_json::to_string(&self)?)?;
        }
        let failed = self.checks.iter().filter(|check| check.outcome == Outcome::Failed);
        let failed: Vec<_> = failed.map(|check| check.name).collect();
        ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
        Ok(())
    }

    fn add(&mut self, name: &'static str, outcome: Outcome, detail: String) {
        if !self.as_json {
            // The exit status still tells, if nobody reads this.
            let _ = writeln!(std::io::stdout(), "{:8} {name:13} {detail}", hopline_store::sql::name(outcome));
        }
        self.checks.push(Check { name, outcome, detail });
    }
}
