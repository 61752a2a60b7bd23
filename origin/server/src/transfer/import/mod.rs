//! Brings a file's links into the store, a batch at a time.

mod batch;
mod carried;
mod dry_run;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use hopline_clicks::Sink;
use hopline_store::{Link, Stage, State, Store};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use self::batch::{Batch, Item};
use self::carried::Carried;
use super::candidate::Verdict;
use super::rejects::Rejects;
use super::summary::Notes;
use super::survey::Plan;
use super::windows::Windows;
use super::{ImportOptions, Summary};
use crate::http::Problem;
use crate::keys::Caller;
use crate::links::Links;

const BATCH_ROWS: usize = 4_096;
/// Between batches, the store is left to other writers for this long. SQLite makes them poll for it.
const GAP: Duration = Duration::from_millis(30);
const SCREENED_AT_ONCE: usize = 16;

/// Rows that fail go to the CSV file `rejects`, which is made only if one does. `progress` gets the rows done
/// and their total.
pub async fn import(
    links: &Links,
    sink: &Sink,
    caller: &Caller,
    file: &Path,
    rejects: &Path,
    options: &ImportOptions,
    progress: impl Fn(u64, u64) + Send + Sync,
) -> Result<Summary, Problem> {
    let plan = Plan::of(links, caller, file, options).await?;
    let mut rejects = Rejects::new(rejects, file, &plan.names)?;
    let mut run = Run {
        links,
        sink,
        caller,
        plan: &plan,
        summary: Summary { dry_run: options.dry_run, warnings: plan.warnings.clone(), ..Summary::default() },
        notes: Notes::default(),
        reasons: Vec::new(),
        rehearsed: HashMap::new(),
        last_write: Instant::now(),
    };
    let work = run.all_rows(&mut rejects, progress);
    if options.dry_run || plan.rows <= BATCH_ROWS as u64 {
        work.await?;
    } else {
        putting_off_tidying(&links.store, work).await?;
    }
    let mut summary = Summary { rejected: rejects.count, rejections: rejects.first, ..run.summary };
    summary.warnings.extend(run.notes.warnings());
    if options.dry_run {
        summary.kv = Some(dry_run::estimate(&links.store, summary.created).await?);
    }
    Ok(summary)
}

/// Holds that job's lease, if it is free. The job would summarise each carried click total as it arrives, and
/// take most of the store's time from the import.
async fn putting_off_tidying<T>(store: &Store, work: impl Future<Output = T>) -> T {
    let done = CancellationToken::new();
    let hold = store.alone("tidy", done.cancelled().map(Ok::<_, hopline_store::Error>));
    // Without the lease, the import is only slower.
    let (outcome, _) = tokio::join!(work.inspect(|_| done.cancel()), hold);
    outcome
}

struct Run<'a> {
    links: &'a Links,
    sink: &'a Sink,
    caller: &'a Caller,
    plan: &'a Plan,
    summary: Summary,
    notes: Notes,
    /// For the rejected rows of the present window, by their places in it.
    reasons: Vec<(usize, String)>,
    /// A dry run's stand-in for the store: from a hash of each new link's key to one of its destination.
    rehearsed: HashMap<u64, u64>,
    last_write: Instant,
}

impl Run<'_> {
    async fn all_rows(
        &mut self,
        rejects: &mut Rejects<'_>,
        progress: impl Fn(u64, u64),
    ) -> Result<(), Problem> {
        let mut windows = Windows::open(self.plan);
        progress(0, self.plan.rows);
        while let Some(window) = windows.next().await? {
            let mut ready = Batch::default();
            // Each batch is validated while the store takes the one before. The last turn only writes.
            for (number, rows) in window.chunks(BATCH_ROWS).chain([&[][..]]).enumerate() {
                let next = Batch::of(rows, number * BATCH_ROWS, self.links, self.plan, self.caller);
                self.reasons.extend(ready.reasons);
                self.summary.rows += ready.rows as u64;
                (_, ready) = tokio::try_join!(self.settle(ready.items), next.map(Ok))?;
                progress(self.summary.rows, self.plan.rows);
            }
            rejects.add(&window, std::mem::take(&mut self.reasons))?;
        }
        Ok(())
    }

    /// Looking first only saves work: the primary key decides, and a link that loses there is judged again.
    async fn settle(&mut self, mut batch: Vec<Item>) -> Result<(), Problem> {
        while !batch.is_empty() {
            let keys: Vec<_> = batch.iter().map(|item| item.candidate.link.key.clone()).collect();
            let holders = self.links.store.past_and_present(&keys).await?;
            let (mut vacant, mut again, mut carried, mut claimed) =
                (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
            for (mut item, key) in batch.into_iter().zip(&keys) {
                let holder = holders.get(key);
                match item.candidate.verdict(holder, self.caller) {
                    Verdict::Vacant if claimed.insert(key) => vacant.push(item),
                    Verdict::Vacant => again.push(item),
                    Verdict::TryAnotherCode => {
                        item.candidate.take_next_code(&self.plan.reading.deriver);
                        again.push(item);
                    }
                    Verdict::Taken(reason) => self.reasons.push((item.place, reason)),
                    verdict @ (Verdict::ImportedBefore | Verdict::Present) => {
                        self.summary.unchanged += 1;
                        if holder.is_some_and(Link::is_deleted) {
                            self.notes.deleted.count_if(!item.candidate.link.is_deleted(), item.line);
                        } else if matches!(verdict, Verdict::ImportedBefore) {
                            carried.extend(holder.and_then(|holder| Carried::of(holder, &item)));
                        }
                    }
                }
            }
            let vacant = self.screened(vacant).await;
            if self.summary.dry_run {
                vacant.into_iter().for_each(|item| self.rehearse(item));
            } else {
                let carried = carried::still_owed(self.sink, carried).await?;
                again.extend(self.write(vacant, carried).await?);
            }
            batch = again;
        }
        Ok(())
    }

    async fn screened(&mut self, items: Vec<Item>) -> Vec<Item> {
        let (screen, mut passed) = (&self.links.screen, Vec::with_capacity(items.len()));
        let review = |item: Item| async move {
            let link = &item.candidate.link;
            let can_be_visited =
                matches!(link.state, State::Active | State::Paused) && link.stage < Stage::Purged;
            let outcome =
                screen.review(&Vec::from_iter(link.content.urls().filter(|_| can_be_visited))).await;
            (item, outcome)
        };
        let mut reviews = stream::iter(items).map(review).buffered(SCREENED_AT_ONCE).boxed();
        while let Some((mut item, outcome)) = reviews.next().await {
            match outcome {
                Ok(hold) => {
                    if let Some(reason) = hold.filter(|reason| !item.candidate.link.is_pardoned_for(reason)) {
                        item.candidate.link.restrain(State::Held, &reason);
                    }
                    passed.push(item);
                }
                Err(refusal) => self.reasons.push((item.place, refusal.detail)),
            }
        }
        passed
    }

    /// Gives back those whose code another writer has just taken.
    async fn write(&mut self, items: Vec<Item>, mut carried: Vec<Carried>) -> Result<Vec<Item>, Problem> {
        let mut beaten = Vec::new();
        if items.is_empty() && carried.is_empty() {
            return Ok(beaten);
        }
        if let Some(owner) = self.caller.confined_to() {
            self.links.charge(owner, items.len()).await?;
        }
        let new = items.iter().map(|item| item.candidate.link.clone()).collect();
        sleep_until(self.last_write + GAP).await;
        for (holder, item) in self.links.store.import_links(new).await?.into_iter().zip(items) {
            if holder.id != item.candidate.link.id {
                beaten.push(item);
                continue;
            }
            // A reclaimed code's earlier link may still be cached.
            if holder.version > 1 {
                self.links.cache.written(&holder).await;
            }
            self.count_new(&item);
            carried.extend(Carried::of(&holder, &item));
        }
        self.sink.write(&carried.into_iter().map(Carried::message).collect::<Vec<_>>()).await?;
        self.last_write = Instant::now();
        Ok(beaten)
    }

    fn count_new(&mut self, item: &Item) {
        self.summary.created += 1;
        self.notes.cut_titles.count_if(item.candidate.is_title_cut, item.line);
        self.notes.held.count_if(item.candidate.link.state == State::Held, item.line);
    }
}
