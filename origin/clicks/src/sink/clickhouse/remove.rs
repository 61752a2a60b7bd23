//! Erasure and retention. A mutation rewrites whole parts, so none is made unless a row matches.

use clickhouse::query::Query;
use hopline_store::Barrier;

use super::ClickHouse;
use crate::{Result, Retention};

const BARRIERS_PER_QUERY: usize = 250;

impl ClickHouse {
    pub async fn erase(&self, barriers: &[Barrier]) -> Result<()> {
        for chunk in barriers.chunks(BARRIERS_PER_QUERY) {
            let condition =
                vec!["(code = ? AND domain = ? AND toUInt32(minute) / 60 < ?)"; chunk.len()].join(" OR ");
            let bind = |query| {
                chunk.iter().fold(query, |query: Query, barrier| {
                    query.bind(&barrier.key.code).bind(&barrier.key.domain).bind(barrier.before_minute)
                })
            };
            for table in ["click_totals_raw", "click_samples_raw"] {
                self.mutate(table, "DELETE", &condition, bind).await?;
            }
        }
        Ok(())
    }

    pub async fn thin(&self, retention: Retention) -> Result<()> {
        for (table, action, condition, first_day) in [
            ("click_totals_raw", "DELETE", "minute < ?", retention.totals_from),
            ("click_samples_raw", "DELETE", "minute < ?", retention.details_from),
            (
                "click_samples_raw",
                "UPDATE user_agent = ''",
                "minute < ? AND user_agent != ''",
                retention.user_agents_from,
            ),
        ] {
            self.mutate(table, action, condition, |query| query.bind(first_day * 86_400)).await?;
        }
        Ok(())
    }

    /// One that outlasts the time limit goes on in ClickHouse, and the next attempt finds nothing left.
    async fn mutate(
        &self,
        table: &str,
        action: &str,
        condition: &str,
        bind: impl Fn(Query) -> Query,
    ) -> Result<()> {
        let find =
            bind(self.client.query(&format!("SELECT toUInt8(1) FROM {table} WHERE {condition} LIMIT 1")));
        if self.run(find.fetch_optional::<u8>()).await?.is_none() {
            return Ok(());
        }
        let statement = format!("ALTER TABLE {table} {action} WHERE {condition} SETTINGS mutations_sync = 2");
        self.run(bind(self.client.query(&statement)).execute()).await
    }
}
