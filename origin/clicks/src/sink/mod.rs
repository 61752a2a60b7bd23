//! Where clicks are kept: the SQL store or ClickHouse. Each only stores and sums; everything that is
//! decided from the sums is in `stats`, so the two give the same answers.

mod clickhouse;
mod sql;
mod surge;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use hopline_kv_sync::{LedgerError, Traffic};
use hopline_resolve::{LinkKey, Millis};
use hopline_store::{Barrier, Store};
use url::Url;

use self::clickhouse::ClickHouse;
pub use self::surge::Surge;
use crate::stats::{Question, Sums};
use crate::{DAY_MINUTES, MINUTE, Message, Minute, Result, direct};

const LOGS_THROUGH_DOCUMENT: &str = "clicks/logs-through";

#[derive(Clone)]
pub struct Sink {
    store: Store,
    clickhouse: Option<Arc<ClickHouse>>,
    /// Takes the sampled clicks from the EU in place of the main one.
    eu: Option<Arc<ClickHouse>>,
}

/// The first days, counted from the Unix epoch, for which each is still kept.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub user_agents_from: i64,
    pub details_from: i64,
    pub totals_from: i64,
}

impl Sink {
    pub fn sql(store: Store) -> Self {
        Self::new(store, None, None)
    }

    /// Connects, and makes its tables, on first use, so that links work while ClickHouse is down.
    pub fn new(store: Store, clickhouse: Option<&Url>, eu: Option<&Url>) -> Self {
        let [clickhouse, eu] = [clickhouse, eu].map(|url| url.map(ClickHouse::new).map(Arc::new));
        Self { store, clickhouse, eu }
    }

    /// Says where clicks go, once that place has answered.
    pub async fn probe(&self) -> Result<&'static str> {
        for clickhouse in self.clickhouse.iter().chain(&self.eu) {
            clickhouse.clicks(&[LinkKey::new("-", "")]).await?;
        }
        Ok(if self.clickhouse.is_some() { "ClickHouse" } else { "the store" })
    }

    /// Writing a message again, or one of a superseded generation or an erased link, changes nothing.
    pub async fn write(&self, messages: &[Message]) -> Result<()> {
        let keys: BTreeSet<_> = messages.iter().filter_map(Message::place).map(|(link, _)| link).collect();
        let keys = Vec::from_iter(keys);
        let barriers = self.store.barriers(&keys).await?;
        let barred: HashMap<_, _> =
            barriers.iter().map(|barrier| (&barrier.key, barrier.before_minute)).collect();
        let is_kept = |message: &Message| {
            barred.is_empty()
                || message
                    .place()
                    .is_none_or(|(link, minute)| barred.get(&link).is_none_or(|first| minute >= *first))
        };
        let for_main =
            only(messages, |message| is_kept(message) && !(self.eu.is_some() && message.is_eu_click()));
        match &self.clickhouse {
            Some(clickhouse) => clickhouse.write(&self.store, &for_main).await?,
            None => sql::write(&self.store, &for_main).await?,
        }
        if let Some(eu) = &self.eu {
            eu.write(&self.store, &only(messages, |message| is_kept(message) && message.is_eu_click()))
                .await?;
        }
        // An erasure may have come and gone while this was being written.
        let mut raised = self.store.barriers(&keys).await?;
        raised.retain(|barrier| barred.get(&barrier.key) != Some(&barrier.before_minute));
        self.erase(&raised).await?;
        self.note_progress(messages).await
    }

    async fn note_progress(&self, messages: &[Message]) -> Result<()> {
        let from_logs = messages.iter().filter(|message| !message.file.starts_with(direct::FILE_PREFIX));
        let Some(latest) = from_logs.filter_map(Message::place).map(|(_, minute)| minute).max() else {
            return Ok(());
        };
        let latest = Some(latest.min(crate::minute_of(hopline_store::now())));
        self.store
            .update_document(LOGS_THROUGH_DOCUMENT, |known: &mut Option<Minute>| *known = latest.max(*known))
            .await
    }

    /// Removes the clicks that these barriers forbid.
    pub async fn erase(&self, barriers: &[Barrier]) -> Result<()> {
        if barriers.is_empty() {
            return Ok(());
        }
        // Whichever sink is in use, since the store may hold clicks from before ClickHouse.
        sql::erase(&self.store, barriers).await?;
        for clickhouse in self.clickhouse.iter().chain(&self.eu) {
            clickhouse.erase(barriers).await?;
        }
        Ok(())
    }

    /// Removes what is older than it may be.
    pub async fn thin(&self, retention: Retention) -> Result<()> {
        sql::thin(&self.store, retention).await?;
        for clickhouse in self.clickhouse.iter().chain(&self.eu) {
            clickhouse.thin(retention).await?;
        }
        Ok(())
    }

    /// The end of the latest minute that a log file has given clicks for, if any has.
    pub async fn logs_through(&self) -> Result<Option<Millis>> {
        let latest: Option<Minute> = self.store.document(LOGS_THROUGH_DOCUMENT).await?;
        Ok(latest.map(|minute| (minute + 1) * MINUTE))
    }

    pub(crate) async fn sums(&self, question: &Question) -> Result<Sums> {
        let mut sums = match &self.clickhouse {
            Some(clickhouse) => clickhouse.sums(question).await?,
            None => sql::sums(&self.store, question).await?,
        };
        if let Some(eu) = &self.eu {
            sums.details.add_bytes(&eu.sums(question).await?.details.to_bytes()?)?;
        }
        Ok(sums)
    }

    /// People's clicks of all time. A link with none may be left out.
    pub async fn clicks(&self, links: &[LinkKey]) -> Result<HashMap<LinkKey, u64>> {
        match &self.clickhouse {
            _ if links.is_empty() => Ok(HashMap::new()),
            Some(clickhouse) => clickhouse.clicks(links).await,
            None => sql::clicks(&self.store, links).await,
        }
    }

    /// People's clicks by link and UTC day. A day with none may be left out.
    pub async fn daily_clicks(
        &self,
        links: &[LinkKey],
        first_day: i64,
    ) -> Result<HashMap<(LinkKey, i64), u64>> {
        match &self.clickhouse {
            _ if links.is_empty() => Ok(HashMap::new()),
            Some(clickhouse) => clickhouse.daily_clicks(links, first_day).await,
            None => sql::daily_clicks(&self.store, links, first_day).await,
        }
    }

    /// Summarises the days that are over. It makes stats faster and changes no answer.
    pub async fn summarise(&self) -> Result<()> {
        match &self.clickhouse {
            Some(_) => Ok(()),
            None => sql::summarise(&self.store).await,
        }
    }
}

/// The messages that pass, and the generations of the others, which must still replace earlier ones.
fn only(messages: &[Message], passes: impl Fn(&Message) -> bool) -> Cow<'_, [Message]> {
    if messages.iter().all(&passes) {
        return messages.into();
    }
    messages
        .iter()
        .filter(|message| passes(message))
        .cloned()
        .chain(Message::generations_of(messages))
        .collect()
}

impl Traffic for Sink {
    async fn hottest(&self, limit: usize) -> Result<Vec<LinkKey>, LedgerError> {
        // Whole days, so that summaries serve.
        let first_day = crate::minute_of(hopline_store::now()) / DAY_MINUTES - 7;
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        Ok(match &self.clickhouse {
            Some(clickhouse) => clickhouse.hottest(first_day, limit).await?,
            None => sql::hottest(&self.store, first_day, limit).await?,
        })
    }
}
