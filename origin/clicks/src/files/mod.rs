//! Counts one log file exactly once, whoever else is trying and whatever crashes.
//!
//! Each attempt claims the file in the ledger under a new generation, and the file is finished only when
//! every message is acknowledged. Since a higher generation replaces a lower one whole, doing a file
//! again is always safe; the lease only saves the work.

mod ledger;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use hopline_store::Store;
pub use ledger::{Ledger, LogFile, Redo, SetAside, Standing, Status};

use serde::Serialize;

use self::ledger::Claim;
use crate::logpush::{Digest, EdgeTraffic, FileError, LineCounts, Parser};
use crate::{Error, Event, Message, Result, Sampling, Sink};

const BATCH_MESSAGES: usize = 5_000;
const LEASE_RENEWAL: Duration = Duration::from_secs(2);

/// Where messages go: a sink, or Kafka.
pub trait Output: Sync {
    /// Returns once the messages are durable.
    fn deliver(&self, messages: &[Message]) -> impl Future<Output = Result<()>> + Send;
}

impl Output for Sink {
    async fn deliver(&self, messages: &[Message]) -> Result<()> {
        self.write(messages).await
    }
}

#[derive(Debug)]
pub enum Outcome {
    Counted(LineCounts, EdgeTraffic),
    SetAside(String),
    /// The ledger says that the file is not for this attempt.
    Left(Standing),
}

/// What a run over several files came to.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub files_counted: u64,
    pub files_not_counted: u64,
    pub lines: LineCounts,
    /// Whether some file may have failed before the ledger heard of it.
    #[serde(skip)]
    pub had_errors: bool,
}

impl Summary {
    /// Logs the reason if the file was not counted.
    pub fn add(&mut self, file: &LogFile, outcome: &Result<Outcome>) {
        let reason = match outcome {
            Ok(Outcome::Counted(lines, _)) => {
                self.files_counted += 1;
                return self.lines.add(lines);
            }
            Ok(Outcome::SetAside(reason)) => format!("is set aside: {reason}"),
            Ok(Outcome::Left(Standing::NameTaken(other))) => {
                format!(
                    "is not counted, because {other} has its name. If it is no copy of that file, rename it"
                )
            }
            Ok(Outcome::Left(_)) => return,
            Err(error) => format!("could not be counted: {error}"),
        };
        self.had_errors |= outcome.is_err();
        self.files_not_counted += 1;
        tracing::error!("{} {reason}", file.location);
    }
}

impl std::fmt::Display for Summary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Files counted: {}, with {}", self.files_counted, self.lines)
    }
}

pub struct Counter<O> {
    store: Store,
    pub ledger: Ledger,
    parser: Arc<Parser>,
    output: O,
}

impl<O: Output> Counter<O> {
    pub fn new(store: Store, sampling: Sampling, output: O) -> Self {
        Self { ledger: Ledger::new(store.clone()), store, parser: Arc::new(Parser::new(sampling)), output }
    }

    /// `open` runs only if the file is claimed. After an `Err` the file is free to be tried again.
    pub async fn count(
        &self,
        file: &LogFile,
        redo: Redo,
        open: impl Future<Output = Result<File, FileError>>,
    ) -> Result<Outcome> {
        let claim = match self.ledger.claim(file, redo).await? {
            Ok(claim) => claim,
            Err(standing) => return Ok(Outcome::Left(standing)),
        };
        let outcome = tokio::select! {
            outcome = self.read_and_deliver(&claim, open) => outcome,
            never = self.keep_lease(&claim) => never,
        };
        self.ledger.finish(&claim, outcome.as_ref().ok()).await?;
        outcome
    }

    async fn keep_lease(&self, claim: &Claim) -> ! {
        loop {
            tokio::time::sleep(LEASE_RENEWAL).await;
            if let Err(error) = self.ledger.renew(claim).await {
                tracing::warn!(file = claim.file.name, "cannot renew the lease on a file: {error}");
            }
        }
    }

    async fn read_and_deliver(
        &self,
        claim: &Claim,
        open: impl Future<Output = Result<File, FileError>>,
    ) -> Result<Outcome> {
        let (parser, name, domains) =
            (Arc::clone(&self.parser), claim.file.name.clone(), self.store.domains().await?);
        let digest = async {
            let content = open.await?;
            let digest = tokio::task::spawn_blocking(move || parser.digest(&name, content, &domains));
            digest.await.map_err(std::io::Error::other)?
        };
        match digest.await {
            Ok(mut digest) => {
                let traffic = std::mem::take(&mut digest.traffic);
                Ok(Outcome::Counted(self.deliver(claim, digest).await?, traffic))
            }
            Err(FileError::Unusable(reason)) => Ok(Outcome::SetAside(reason)),
            Err(FileError::Io(error)) => Err(Error::new(error)),
        }
    }

    async fn deliver(&self, claim: &Claim, digest: Digest) -> Result<LineCounts> {
        let counts = digest.counts.clone();
        let marker = (claim.replaces && counts.sampled == 0).then_some(Ok(Event::File));
        let events = marker.into_iter().chain(digest.into_events().map_err(Error::new)?);
        let mut messages =
            events.map(|event| event.map(|event| Message::new(&claim.file.name, claim.generation, event)));
        loop {
            let batch: Vec<_> =
                messages.by_ref().take(BATCH_MESSAGES).collect::<Result<_, _>>().map_err(Error::new)?;
            if batch.is_empty() {
                return Ok(counts);
            }
            self.output.deliver(&batch).await?;
        }
    }
}
