//! Counts visits that reach the origin directly, and writes them to the sink off the request's path.
//!
//! Each minute of each process is one "file". Its totals are running ones that replace the last, so a
//! failed write is simply made again, and a busy link still costs one row a minute.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use hopline_resolve::{LinkKey, Millis};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::sampling::FileId;
use crate::visitor::{self, Agent, Agents, Observed};
use crate::{Click, Event, Message, Minute, Result, Sampling, Sink, Total, Visitor, minute_of};

pub(crate) const FILE_PREFIX: &str = "origin-";
const GENERATION: i64 = 1;
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);
/// Writing a link costs the same for one click as for many, so a busy server pauses this many times as
/// long as it wrote.
const PAUSE_FACTOR: u32 = 10;
const LINKS_PER_WRITE: usize = 2_000;
/// Past this many unwritten samples, every click is sampled at the flat rate.
const SAMPLES_BEFORE_FLAT_RATE: usize = 100_000;
/// Past this many samples and tallies, the sink has long been down and clicks are dropped.
const MOST_HELD: usize = 1_000_000;

pub struct Visit<'a> {
    pub kv_key: &'a str,
    pub time: Millis,
    pub address: IpAddr,
    pub user_agent: &'a str,
    pub referrer: &'a str,
    /// Asked only for a click that keeps its details.
    pub country: &'a dyn Fn() -> String,
}

pub struct DirectClicks {
    sink: Sink,
    sampling: Sampling,
    agents: Agents,
    process: Uuid,
    held: Mutex<Held>,
    /// Messages that the sink has yet to take. Writers take turns on it, which keeps totals in order.
    unsent: tokio::sync::Mutex<Vec<Message>>,
}

#[derive(Default)]
struct Held {
    minutes: BTreeMap<Minute, File>,
    /// No click is filed before this minute, since earlier running totals are gone.
    open_from: Minute,
    samples: usize,
    tallies: usize,
    dropped: u64,
    /// Of those, the ones that the log has told of.
    reported: u64,
}

struct File {
    name: String,
    id: FileId,
    lines: u32,
    links: HashMap<Box<str>, Tally>,
}

#[derive(Default)]
struct Tally {
    clicks: [u32; 2],
    changed: bool,
    samples: Vec<Sample>,
}

struct Sample {
    line: u32,
    weight: u32,
    time: Millis,
    address: IpAddr,
    agent: Arc<Agent>,
    referrer: Box<str>,
    country: Box<str>,
}

impl DirectClicks {
    pub fn new(sink: Sink, sampling: Sampling) -> Self {
        let agents = Agents::default();
        // The first use compiles the bot patterns, which no visitor should wait for.
        std::thread::spawn(|| Agents::default().get(""));
        Self {
            sink,
            sampling,
            agents,
            process: Uuid::new_v4(),
            held: Mutex::default(),
            unsent: Default::default(),
        }
    }

    pub fn is_bot(&self, user_agent: &str) -> bool {
        self.agents.get(user_agent).is_bot
    }

    /// How many clicks there has been no room for.
    pub fn lost(&self) -> u64 {
        self.held().dropped
    }

    pub fn record(&self, visit: Visit) {
        let agent = self.agents.get(visit.user_agent);
        let held = &mut *self.held();
        if held.samples + held.tallies >= MOST_HELD {
            held.dropped += 1;
            return;
        }
        let time = visit.time.max(held.open_from * crate::MINUTE);
        let file = held.minutes.entry(minute_of(time)).or_insert_with_key(|minute| {
            let name = format!("{FILE_PREFIX}{}-{minute}", self.process.simple());
            File { id: FileId::of(&name), name, lines: 0, links: HashMap::default() }
        });
        file.lines += 1;
        let tally = match file.links.get_mut(visit.kv_key) {
            Some(tally) => tally,
            None => {
                held.tallies += 1;
                file.links.entry(visit.kv_key.into()).or_default()
            }
        };
        let clicks = &mut tally.clicks[usize::from(agent.is_bot)];
        let earlier = if held.samples < SAMPLES_BEFORE_FLAT_RATE { *clicks } else { u32::MAX };
        *clicks += 1;
        tally.changed = true;
        if let Some(weight) = self.sampling.weight(earlier, file.id, file.lines) {
            let referrer = visitor::cut(visit.referrer, visitor::LONGEST_REFERRER).into();
            tally.samples.push(Sample {
                line: file.lines,
                weight,
                time,
                address: visit.address,
                agent,
                referrer,
                country: (visit.country)().into(),
            });
            held.samples += 1;
        }
    }

    /// Writes in the background until `stop`, and once more after it.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        // On a thread of its own: preparing a write takes milliseconds, which no visit should queue behind.
        let runtime = tokio::runtime::Handle::current();
        let _ = tokio::task::spawn_blocking(move || runtime.block_on(self.write_until(stop))).await;
    }

    async fn write_until(&self, stop: CancellationToken) {
        let mut pause = SHORTEST_PAUSE;
        loop {
            let stopping = stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_none();
            let started = Instant::now();
            if let Err(error) = self.flush_all().await {
                tracing::error!("clicks wait in memory, because the sink failed: {error}");
            }
            if stopping {
                return;
            }
            pause = (started.elapsed() * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        }
    }

    pub async fn flush_all(&self) -> Result<()> {
        let mut names = self.held().changed_links();
        // In key order, each write touches few of the sink's pages.
        names.sort_unstable();
        self.flush::<&str>(&[]).await?;
        for chunk in names.chunks(LINKS_PER_WRITE) {
            self.flush(chunk).await?;
        }
        self.held().close_minutes_before(minute_of(hopline_store::now()));
        Ok(())
    }

    /// Writes these links' clicks now, so that a reader sees them however busy the server is.
    pub async fn flush<Name: AsRef<str>>(&self, kv_keys: &[Name]) -> Result<()> {
        let mut unsent = self.unsent.lock().await;
        self.send(&mut unsent).await?;
        let taken = self.held().take(kv_keys);
        unsent.extend(taken.into_iter().flat_map(Taken::into_messages));
        self.send(&mut unsent).await
    }

    async fn send(&self, unsent: &mut Vec<Message>) -> Result<()> {
        if !unsent.is_empty() {
            self.sink.write(unsent).await?;
            *unsent = Vec::new();
        }
        Ok(())
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One link's part of one file, on its way to the sink.
struct Taken {
    file: String,
    minute: Minute,
    link: LinkKey,
    clicks: [u32; 2],
    samples: Vec<Sample>,
}

impl Held {
    fn changed_links(&self) -> Vec<Box<str>> {
        let tallies = self.minutes.values().flat_map(|file| &file.links);
        tallies.filter(|(_, tally)| tally.changed).map(|(name, _)| name.clone()).collect()
    }

    fn take(&mut self, kv_keys: &[impl AsRef<str>]) -> Vec<Taken> {
        let mut taken = Vec::new();
        for name in kv_keys.iter().map(AsRef::as_ref) {
            for (&minute, file) in &mut self.minutes {
                let Some(tally) = file.links.get_mut(name).filter(|tally| tally.changed) else { continue };
                let samples = std::mem::take(&mut tally.samples);
                tally.changed = false;
                self.samples -= samples.len();
                let part =
                    |link| Taken { file: file.name.clone(), minute, link, clicks: tally.clicks, samples };
                taken.extend(LinkKey::from_kv_key(name).map(part));
            }
        }
        taken
    }

    fn close_minutes_before(&mut self, current: Minute) {
        self.open_from = self.open_from.max(current);
        self.minutes
            .retain(|minute, file| *minute >= current || file.links.values().any(|tally| tally.changed));
        self.tallies = self.minutes.values().map(|file| file.links.len()).sum();
        if let clicks @ 1.. = self.dropped - std::mem::replace(&mut self.reported, self.dropped) {
            tracing::error!(clicks, "clicks were lost while the sink was behind");
        }
    }
}

impl Taken {
    fn into_messages(self) -> impl Iterator<Item = Message> {
        let total = Event::Total(Total::new(self.link.clone(), self.minute, self.clicks));
        let clicks = self.samples.into_iter().map(move |sample| {
            let observed = Observed {
                address: Some(sample.address),
                referrer: &sample.referrer,
                country: &sample.country,
                ..Observed::default()
            };
            Event::Click(Box::new(Click {
                code: self.link.code.clone(),
                domain: self.link.domain.clone(),
                line: sample.line,
                time: Timestamp::from_millisecond(sample.time).unwrap_or_default(),
                weight: sample.weight,
                bot: sample.agent.is_bot,
                visitor: Visitor::new(observed, &sample.agent),
            }))
        });
        clicks.chain([total]).map(move |event| Message::new(&self.file, GENERATION, event))
    }
}
