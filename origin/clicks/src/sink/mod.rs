//! Where clicks are kept: the SQL store or ClickHouse. Each only stores and sums; everything that is
//! decided from the sums is in `stats`, so the two give the same answers.

mod clickhouse;
mod sql;

use std::collections::HashMap;
use std::sync::Arc;

use hopline_kv_sync::{LedgerError, Traffic};
use hopline_resolve::{LinkKey, Millis};
use hopline_store::Store;

use self::clickhouse::ClickHouse;
use crate::stats::{Question, Sums};
use crate::{DAY_MINUTES, MINUTE, Message, Minute, Result, direct};

const LOGS_THROUGH_DOCUMENT: &str = "clicks/logs-through";

#[derive(Clone)]
pub struct Sink {
    store: Store,
    clickhouse: Option<Arc<ClickHouse>>,
}

impl Sink {
    pub fn sql(store: Store) -> Self {
        Self { store, clickhouse: None }
    }

    /// Connects, and makes its tables, on first use, so that links work while ClickHouse is down.
    pub fn clickhouse(store: Store, url: &url::Url) -> Self {
        Self { store, clickhouse: Some(Arc::new(ClickHouse::new(url))) }
    }

    /// Writing a message again, or one of a superseded generation, changes nothing.
    pub async fn write(&self, messages: &[Message]) -> Result<()> {
        match &self.clickhouse {
            Some(clickhouse) => clickhouse.write(&self.store, messages).await?,
            None => sql::write(&self.store, messages).await?,
        }
        let from_logs = messages.iter().filter(|message| !message.file.starts_with(direct::FILE_PREFIX));
        if let Some(latest) = from_logs.filter_map(Message::place).map(|(_, minute)| minute).max() {
            let latest = Some(latest.min(crate::minute_of(hopline_store::now())));
            self.store
                .update_document(LOGS_THROUGH_DOCUMENT, |known: &mut Option<Minute>| {
                    *known = latest.max(*known)
                })
                .await?;
        }
        Ok(())
    }

    /// The end of the latest minute that a log file has given clicks for, if any has.
    pub(crate) async fn logs_through(&self) -> Result<Option<Millis>> {
        let latest: Option<Minute> = self.store.document(LOGS_THROUGH_DOCUMENT).await?;
        Ok(latest.map(|minute| (minute + 1) * MINUTE))
    }

    pub(crate) async fn sums(&self, question: &Question) -> Result<Sums> {
        match &self.clickhouse {
            Some(clickhouse) => clickhouse.sums(question).await,
            None => sql::sums(&self.store, question).await,
        }
    }

    /// People's clicks of all time. A link with none may be left out.
    pub async fn clicks(&self, links: &[LinkKey]) -> Result<HashMap<LinkKey, u64>> {
        match &self.clickhouse {
            _ if links.is_empty() => Ok(HashMap::new()),
            Some(clickhouse) => clickhouse.clicks(links).await,
            None => sql::clicks(&self.store, links).await,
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
