use std::collections::HashMap;

use clickhouse::query::Query;
use hopline_resolve::LinkKey;

use super::ClickHouse;
use crate::stats::{Counts, Dimension, Question, Scope, Sums, Weights};
use crate::{Minute, Result};

const LINKS_PER_QUERY: usize = 250;

impl ClickHouse {
    pub async fn sums(&self, question: &Question) -> Result<Sums> {
        let (step, bots) = (question.step(), question.bots);
        let by_time = self.select(
            &format!(
                "toInt64(intDiv(toUInt32(minute), 60 * {step}) * {step}) AS at,
                 sum(clicks), sum(bot_clicks) FROM click_totals"
            ),
            question,
            "GROUP BY at",
        );
        let by_link = self.select(
            "code, domain, sum(clicks), sum(bot_clicks) FROM click_totals",
            question,
            "GROUP BY code, domain",
        );
        let columns = Dimension::COLUMNS;
        let sets =
            columns.split(", ").map(|column| format!("({column}, weight)")).collect::<Vec<_>>().join(", ");
        // One pass gives all dimensions. In each set the other columns are empty, and its own bit is clear.
        let details = self.select(
            &format!("toUInt8(bitNot(grouping({columns})) % 128), concat({columns}), weight, count() FROM click_samples"),
            question,
            &format!("AND bot = {bots} GROUP BY GROUPING SETS ({sets})"),
        );
        self.run(async {
            let mut sums = Sums::default();
            let by_link = async {
                match question.scope {
                    Scope::Link(_) => Ok(Vec::new()),
                    _ => by_link.fetch_all::<(String, String, u64, u64)>().await,
                }
            };
            let (by_time, by_link, details) = tokio::try_join!(
                by_time.fetch_all::<(i64, u64, u64)>(),
                by_link,
                details.fetch_all::<(u8, String, u32, u64)>()
            )?;
            sums.by_time.extend(
                by_time.into_iter().map(|(at, clicks, bot_clicks)| (at, Counts { clicks, bot_clicks })),
            );
            for (code, domain, clicks, bot_clicks) in by_link {
                sums.by_link.insert(LinkKey { code, domain }, Counts { clicks, bot_clicks });
            }
            for (bit, value, weight, count) in details {
                let dimension = Dimension::ALL.len() - 1 - bit.trailing_zeros() as usize;
                sums.details.add(dimension, &value, Weights::of(count, weight));
            }
            Ok(sums)
        })
        .await
    }

    fn select(&self, head: &str, question: &Question, tail: &str) -> Query {
        let (condition, values) = match &question.scope {
            Scope::Link(link) => ("code = ? AND domain = ?", vec![&link.code, &link.domain]),
            Scope::Owner(owner) => ("owner = ?", vec![owner]),
            Scope::Everyone => ("owner != ''", vec![]),
        };
        let statement = format!("SELECT {head} WHERE minute >= ? AND minute < ? AND {condition} {tail}");
        let query =
            self.client.query(&statement).bind(question.minutes.start * 60).bind(question.minutes.end * 60);
        values.into_iter().fold(query, Query::bind)
    }

    pub async fn hottest(&self, first_day: i64, limit: i64) -> Result<Vec<LinkKey>> {
        let query = self.client.query(
            "SELECT code, domain FROM click_totals WHERE minute >= ? AND owner != ''
             GROUP BY code, domain HAVING sum(clicks) > 0 ORDER BY sum(clicks) DESC, code, domain LIMIT ?",
        );
        let rows =
            self.run(query.bind(first_day * 86_400).bind(limit).fetch_all::<(String, String)>()).await?;
        Ok(rows.into_iter().map(|(code, domain)| LinkKey { code, domain }).collect())
    }

    pub async fn busiest(&self, since: Minute, limit: i64) -> Result<Vec<(LinkKey, u64)>> {
        let query = self.client.query(
            "SELECT code, domain, sum(clicks) AS total FROM click_totals WHERE minute >= ?
             GROUP BY code, domain ORDER BY total DESC LIMIT ?",
        );
        let rows = self.run(query.bind(since * 60).bind(limit).fetch_all::<(String, String, u64)>()).await?;
        Ok(rows.into_iter().map(|(code, domain, clicks)| (LinkKey { code, domain }, clicks)).collect())
    }

    pub async fn daily_clicks(
        &self,
        links: &[LinkKey],
        first_day: i64,
    ) -> Result<HashMap<(LinkKey, i64), u64>> {
        let query = self.client.query(
            "SELECT code, domain, toInt64(intDiv(toUInt32(minute), 86400)) AS day, sum(clicks) FROM click_totals
             WHERE code IN ? AND minute >= ? GROUP BY code, domain, day",
        );
        let query =
            query.bind(links.iter().map(|link| &link.code).collect::<Vec<_>>()).bind(first_day * 86_400);
        let rows = self.run(query.fetch_all::<(String, String, i64, u64)>()).await?;
        Ok(rows
            .into_iter()
            .map(|(code, domain, day, clicks)| ((LinkKey { code, domain }, day), clicks))
            .collect())
    }

    pub async fn clicks(&self, links: &[LinkKey]) -> Result<HashMap<LinkKey, u64>> {
        let mut clicks = HashMap::new();
        for chunk in links.chunks(LINKS_PER_QUERY) {
            let statement =
                "SELECT code, domain, sum(clicks) FROM click_totals WHERE code IN ? GROUP BY code, domain";
            let query =
                self.client.query(statement).bind(chunk.iter().map(|link| &link.code).collect::<Vec<_>>());
            let rows = self.run(query.fetch_all::<(String, String, u64)>()).await?;
            clicks.extend(rows.into_iter().map(|(code, domain, count)| (LinkKey { code, domain }, count)));
        }
        Ok(clicks)
    }
}
