//! Sums come from summaries for whole days that have one, and from the raw rows for the rest.

use std::collections::HashMap;
use std::ops::Range;

use futures_util::TryStreamExt;
use hopline_resolve::LinkKey;
use hopline_store::Store;
use hopline_store::sql::{self, Connection, Query};
use sqlx::Row;

use super::summary;
use crate::stats::{Counts, Details, Dimension, Question, Scope, Sums, Weights};
use crate::{DAY_MINUTES, Minute, Result};

/// Left open for a further condition on the link.
const HAS_LINK: &str = " AND EXISTS (SELECT 1 FROM links l WHERE l.code = d.code AND l.domain = d.domain";

pub async fn sums(store: &Store, question: &Question) -> Result<Sums> {
    let Range { start, end } = question.minutes;
    let summarised =
        if question.by_minute { 0..0 } else { (start + DAY_MINUTES - 1) / DAY_MINUTES..end / DAY_MINUTES };
    let reader = Reader { scope: &question.scope, minutes: start..end, summarised };
    // One snapshot, or a day summarised between the queries would count twice or not at all.
    let mut snapshot = store.readers().begin().await?;
    let mut sums = Sums::default();
    reader.add_summaries(&mut snapshot, question.bots, &mut sums).await?;
    reader.add_totals(&mut snapshot, question.step(), &mut sums).await?;
    reader.add_samples(&mut snapshot, question.bots, &mut sums.details).await?;
    Ok(sums)
}

pub(super) struct Reader<'a> {
    pub scope: &'a Scope,
    pub minutes: Range<Minute>,
    /// The days whose summaries may be used.
    pub summarised: Range<i64>,
}

impl Reader<'_> {
    async fn add_summaries(&self, connection: &mut Connection, bots: bool, sums: &mut Sums) -> Result<()> {
        let details = if bots { "bot_details" } else { "details" };
        let mut query =
            Query::new(format!("SELECT code, domain, day, quarters, {details} FROM click_days d WHERE "));
        self.push_has_summary(&mut query);
        self.push_scope(&mut query);
        let mut rows = query.build().fetch(connection);
        while let Some(row) = rows.try_next().await? {
            let (link, day) = (sql::key_of(&row)?, row.try_get(2)?);
            sums.add_totals(link, summary::quarters(day, row.try_get(3)?)?);
            sums.details.add_bytes(row.try_get(4)?)?;
        }
        Ok(())
    }

    pub async fn add_totals(&self, connection: &mut Connection, step: Minute, sums: &mut Sums) -> Result<()> {
        let columns =
            format!("d.code, d.domain, r.minute / {step} * {step}, SUM(r.clicks), SUM(r.bot_clicks)");
        let mut query = self.raw(&columns, "click_totals");
        let mut rows = query.push(" GROUP BY 1, 2, 3").build().fetch(connection);
        while let Some(row) = rows.try_next().await? {
            let counts = Counts { clicks: row.try_get(3)?, bot_clicks: row.try_get(4)? };
            sums.add_totals(sql::key_of(&row)?, [(row.try_get(2)?, counts)]);
        }
        Ok(())
    }

    pub async fn add_samples(
        &self,
        connection: &mut Connection,
        bots: bool,
        details: &mut Details,
    ) -> Result<()> {
        let mut query = self.raw(&format!("COUNT(*), weight, {}", Dimension::COLUMNS), "click_samples");
        query
            .push(" AND bot = ")
            .push_bind(bots)
            .push(format_args!(" GROUP BY weight, {}", Dimension::COLUMNS));
        let mut rows = query.build().fetch(connection);
        while let Some(row) = rows.try_next().await? {
            let weights = Weights::of(row.try_get(0)?, row.try_get(1)?);
            for dimension in 0..Dimension::ALL.len() {
                details.add(dimension, row.try_get(2 + dimension)?, weights);
            }
        }
        Ok(())
    }

    /// The rows of `table`, as `r`, that no usable summary covers.
    fn raw(&self, columns: &str, table: &str) -> Query {
        let Range { start, end } = self.minutes;
        // CROSS JOIN fixes the order: days first, so that raw rows are read only for the days that need them.
        let mut query = Query::new(format!(
            "SELECT {columns} FROM click_days d CROSS JOIN {table} r ON r.code = d.code AND r.domain = d.domain"
        ));
        query.push(format_args!(" AND r.minute >= MAX(d.day * {DAY_MINUTES}, ")).push_bind(start);
        query.push(format_args!(") AND r.minute < MIN((d.day + 1) * {DAY_MINUTES}, ")).push_bind(end);
        query
            .push(") WHERE d.day BETWEEN ")
            .push_bind(start / DAY_MINUTES)
            .push(" AND ")
            .push_bind(end / DAY_MINUTES);
        self.push_has_summary(query.push(" AND NOT "));
        self.push_scope(&mut query);
        query
    }

    fn push_has_summary(&self, query: &mut Query) {
        query.push("(d.clicks IS NOT NULL AND d.day >= ").push_bind(self.summarised.start);
        query.push(" AND d.day < ").push_bind(self.summarised.end).push(")");
    }

    fn push_scope(&self, query: &mut Query) {
        match self.scope {
            Scope::Link(link) => query
                .push(" AND d.code = ")
                .push_bind(&link.code)
                .push(" AND d.domain = ")
                .push_bind(&link.domain),
            Scope::Owner(owner) => query.push(HAS_LINK).push(" AND l.owner = ").push_bind(owner).push(")"),
            Scope::Everyone => query.push(HAS_LINK).push(")"),
        };
    }
}

pub async fn clicks(store: &Store, links: &[LinkKey]) -> Result<HashMap<LinkKey, u64>> {
    let mut query = clicks_by_link();
    sql::push_keys(&mut query, links);
    let rows =
        query.push(" GROUP BY code, domain").build().try_map(|row| Ok((sql::key_of(&row)?, row.try_get(2)?)));
    Ok(rows.fetch_all(store.readers()).await?.into_iter().collect())
}

pub async fn hottest(store: &Store, first_day: i64, limit: i64) -> Result<Vec<LinkKey>> {
    let mut query = clicks_by_link();
    // The plus keeps the planner from walking all history in the order of the groups.
    query
        .push(" day >= ")
        .push_bind(first_day)
        .push(HAS_LINK)
        .push(") GROUP BY +code, domain HAVING total > 0");
    query.push(" ORDER BY total DESC, code, domain LIMIT ").push_bind(limit);
    Ok(query.build().try_map(|row| sql::key_of(&row)).fetch_all(store.readers()).await?)
}

fn clicks_by_link() -> Query {
    Query::new(format!(
        "SELECT code, domain, SUM(COALESCE(clicks, (
             SELECT SUM(r.clicks) FROM click_totals r WHERE r.code = d.code AND r.domain = d.domain
                 AND r.minute >= d.day * {DAY_MINUTES} AND r.minute < (d.day + 1) * {DAY_MINUTES}
         ), 0)) AS total FROM click_days d WHERE"
    ))
}
