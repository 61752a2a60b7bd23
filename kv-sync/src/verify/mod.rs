//! Compares KV with the database: first the value of every link that should be there, then every name
//! that is there.

mod background;
mod judge;

use std::collections::HashMap;

pub(crate) use background::Audit;
pub use background::Pass;
use hopline_resolve::{LinkKey, Millis};
use serde::{Deserialize, Serialize};

use self::judge::{Sighting, Verdict};
use crate::client::{KvError, MAX_READ_KEYS, Transport};
use crate::mirror::{key_named, name_in_kv, sleep};
use crate::{KeyFilter, Ledger, LedgerError, Mirror, Wish};

/// Checks leave this many calls in the bucket, so that a live change never waits for one.
const SPARE_CALLS: i64 = 4;
const TRIES: u32 = 5;
const MOST_NAMED: usize = 20;
const MOST_SECOND_LOOKS: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kv(#[from] KvError),
    #[error(transparent)]
    Ledger(#[from] LedgerError),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mend {
    pub stale: bool,
    /// Missing keys that were once published.
    pub lost: bool,
    /// Missing keys that never were.
    pub unpublished: bool,
    pub unknown: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Findings {
    pub checked: u64,
    pub missing: Finding,
    pub stale: Finding,
    pub unknown: Finding,
    /// Keys that differ but changed too recently to be judged.
    pub in_flight: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub count: u64,
    /// The first few.
    pub keys: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Cursor {
    /// After this code and domain.
    Links(Option<LinkKey>),
    /// KV's own cursor.
    Names(String),
}

impl Default for Cursor {
    fn default() -> Self {
        Self::Links(None)
    }
}

/// A verification under way.
#[derive(Default)]
struct Check {
    mend: Mend,
    findings: Findings,
    doubtful: Vec<LinkKey>,
    is_second_look: bool,
}

impl<L: Ledger, T: Transport> Mirror<L, T> {
    /// Checks every key, and queues what `mend` asks for. `report` hears how many keys have been checked,
    /// and whether the check is now waiting out KV's lag.
    pub async fn verify(
        &self,
        mend: Mend,
        mut report: impl FnMut(u64, bool) + Send,
    ) -> Result<Findings, Error> {
        let (mut check, mut cursor) = (Check { mend, ..Check::default() }, Some(Cursor::default()));
        while let Some(at) = cursor {
            cursor = self.step(at, &mut check).await?;
            report(check.findings.checked, false);
        }
        if !check.doubtful.is_empty() {
            report(check.findings.checked, true);
            sleep(self.options.lag).await;
            let doubtful = std::mem::take(&mut check.doubtful);
            check.findings.in_flight -= doubtful.len() as u64;
            check.is_second_look = true;
            self.compare(&doubtful, &mut check).await?;
        }
        Ok(check.findings)
    }

    /// Whether the namespace exists and takes the token.
    pub async fn probe(&self) -> Result<(), Error> {
        self.patiently(|| self.client.list("")).await.map(drop)
    }

    /// Checks one page, and gives the next; `None` at the end.
    async fn step(&self, cursor: Cursor, check: &mut Check) -> Result<Option<Cursor>, Error> {
        let policy = self.standing().await?.policy;
        match cursor {
            Cursor::Links(after) => {
                let keys = match policy.hot_keys {
                    Some(_) => {
                        self.ledger.find_keys(self.id(), KeyFilter::Kept(after), MAX_READ_KEYS).await?
                    }
                    None => self.ledger.links_after(after.as_ref(), false, MAX_READ_KEYS).await?,
                };
                self.compare(&keys, check).await?;
                let last = keys.into_iter().nth(MAX_READ_KEYS - 1);
                Ok(Some(last.map_or(Cursor::Names(String::new()), |last| Cursor::Links(Some(last)))))
            }
            Cursor::Names(cursor) => {
                let page = self.patiently(|| self.client.list(&cursor)).await?;
                let keys: Vec<_> = page.names.iter().map(|name| key_named(name)).collect();
                let (links, states) =
                    (self.ledger.current(&keys).await?, self.ledger.key_states(self.id(), &keys).await?);
                let unexpected = keys.into_iter().zip(links.iter().zip(&states));
                let unexpected =
                    unexpected.filter(|(_, (link, state))| link.is_none() || !policy.wants(state));
                self.compare(&unexpected.map(|(key, _)| key).collect::<Vec<_>>(), check).await?;
                Ok(page.cursor.map(Cursor::Names))
            }
        }
    }

    async fn compare(&self, keys: &[LinkKey], check: &mut Check) -> Result<(), Error> {
        for keys in keys.chunks(MAX_READ_KEYS) {
            let names: Vec<_> = keys.iter().map(name_in_kv).collect();
            let read = || async { Ok((self.ledger.now(), self.client.read(&names).await?)) };
            let (read_at, values) = self.patiently(read).await?;
            let verdicts =
                self.judge(keys, &values, read_at - self.options.lag, check.is_second_look).await?;
            let mut to_mend = Vec::new();
            for (key, verdict) in keys.iter().zip(verdicts) {
                if check.note(key, verdict) {
                    to_mend.push((key.clone(), verdict));
                }
            }
            self.mend(to_mend).await?;
        }
        Ok(())
    }

    /// The database is read after KV, so a change made in between shows as recent rather than as drift.
    async fn judge(
        &self,
        keys: &[LinkKey],
        values: &HashMap<String, String>,
        visible_until: Millis,
        is_second_look: bool,
    ) -> Result<Vec<Verdict>, LedgerError> {
        let (links, states) =
            (self.ledger.current(keys).await?, self.ledger.key_states(self.id(), keys).await?);
        let standing = self.standing().await?;
        let deleted_recently = !is_second_look && standing.last_delete_at > visible_until;
        let sightings = keys.iter().zip(&links).zip(&states).map(|((key, link), state)| Sighting {
            value: values.get(&name_in_kv(key)).map(String::as_str),
            link: link.as_ref(),
            state,
        });
        Ok(sightings
            .map(|sighting| sighting.verdict(&standing.policy, visible_until, deleted_recently))
            .collect())
    }

    async fn mend(&self, found: Vec<(LinkKey, Verdict)>) -> Result<(), LedgerError> {
        let (keys, verdicts): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        let now = self.ledger.now();
        self.ledger
            .update_keys(self.id(), &keys, |index, state| match verdicts[index] {
                // A link of that name has been made since.
                Verdict::Unknown if state.published_version > Some(0) || state.queued.is_some() => {}
                Verdict::Unknown => {
                    state.wish = Wish::Remove;
                    state.distrust(true, now);
                }
                verdict => state.distrust(verdict == Verdict::Stale, now),
            })
            .await
    }

    /// Makes a call within the budget, and again after a failure that may pass.
    async fn patiently<O, F: Future<Output = Result<O, KvError>>>(
        &self,
        call: impl Fn() -> F,
    ) -> Result<O, Error> {
        let mut tries = 0;
        loop {
            while let Err(wait) = self.update_budget(|budget, now| budget.take_call(SPARE_CALLS, now)).await?
            {
                sleep(wait).await;
            }
            let error = match call().await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            self.heed(&error).await?;
            tries += 1;
            if tries == TRIES
                || error.needs_an_operator()
                || matches!(error, KvError::QuotaSpent | KvError::Rejected(_))
            {
                return Err(error.into());
            }
            sleep(250 << tries).await;
        }
    }
}

impl Check {
    /// Counts the verdict, and says whether to mend the key.
    fn note(&mut self, key: &LinkKey, verdict: Verdict) -> bool {
        let Self { findings, mend, .. } = self;
        findings.checked += u64::from(!self.is_second_look);
        let (finding, to_mend) = match verdict {
            Verdict::Right => return false,
            Verdict::TooRecent => {
                findings.in_flight += 1;
                if self.doubtful.len() < MOST_SECOND_LOOKS {
                    self.doubtful.push(key.clone());
                }
                return false;
            }
            Verdict::Lost => (&mut findings.missing, mend.lost),
            Verdict::Unpublished => (&mut findings.missing, mend.unpublished),
            Verdict::Stale => (&mut findings.stale, mend.stale),
            Verdict::Unknown => (&mut findings.unknown, mend.unknown),
        };
        finding.count += 1;
        if finding.keys.len() < MOST_NAMED {
            finding.keys.push(name_in_kv(key));
        }
        to_mend
    }
}
