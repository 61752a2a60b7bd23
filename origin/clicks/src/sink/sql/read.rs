//! Sums come from summaries for whole days that have one, and from the raw rows for the rest.

use std::collections::HashMap;
use std::ops::Range;

use hopline_resolve::LinkKey;
use hopline_store::sql::{Row, Sql};
use hopline_store::{Store, Write, sql};

use super::summary;
use crate::stats::{Counts, Details, Dimension, Question, Scope, Sums, Weights};
use crate::{DAY_MINUTES, Minute, Result};

pub async fn sums(store: &Store, question: &Question) -> Result<Sums> {
    let Range { start, end } = question.minutes;
    let summarised =
        if question.by_minute { 0..0 } else { (start + DAY_MINUTES - 1) / DAY_MINUTES..end / DAY_MINUTES };
    let reader = Reader { scope: &question.scope, minutes: start..end, summarised };
    // One snapshot, or a day summarised between the queries would count twice or not at all.
    let mut snapshot = store.snapshot().await?;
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
    async fn add_summaries(&self, write: &mut Write, bots: bool, sums: &mut Sums) -> Result<()> {
        let details = if bots { "bot_details" } else { "details" };
        let text = format!("SELECT code, domain, day, quarters, {details} FROM click_days d WHERE ? AND ?");
        let add = |row: &Row| {
            sums.add_totals(row.key()?, summary::quarters(row.get(2)?, row.get(3)?)?);
            sums.details.add_bytes(row.get(4)?)
        };
        sql!(text, self.has_summary(), in_scope(self.scope)).each(write, add).await
    }

    pub async fn add_totals(&self, write: &mut Write, step: Minute, sums: &mut Sums) -> Result<()> {
        let text = format!(
            "SELECT d.code AS code, d.domain AS domain, r.minute - r.minute % {step},
             CAST(SUM(r.clicks) AS SIGNED), CAST(SUM(r.bot_clicks) AS SIGNED) FROM ? GROUP BY 1, 2, 3"
        );
        let add = |row: &Row| {
            sums.add_totals(
                row.key()?,
                [(row.get(2)?, Counts { clicks: row.get(3)?, bot_clicks: row.get(4)? })],
            );
            Ok(())
        };
        sql!(text, self.raw("click_totals")).each(write, add).await
    }

    pub async fn add_samples(&self, write: &mut Write, bots: bool, details: &mut Details) -> Result<()> {
        let text = format!(
            "SELECT COUNT(*), weight, {0} FROM ? AND bot = ? GROUP BY weight, {0}",
            Dimension::COLUMNS
        );
        let add = |row: &Row| {
            let weights = Weights::of(row.get(0)?, row.get(1)?);
            for dimension in 0..Dimension::ALL.len() {
                details.add(dimension, row.get(2 + dimension)?, weights);
            }
            Ok(())
        };
        sql!(text, self.raw("click_samples"), bots).each(write, add).await
    }

    /// The rows of `table`, as `r`, that no usable summary covers. It ends in a condition.
    fn raw(&self, table: &str) -> Sql {
        let Range { start, end } = self.minutes;
        // CROSS JOIN fixes the order: days first, so that raw rows are read only for the days that need them.
        let text = format!(
            "click_days d CROSS JOIN {table} r ON r.code = d.code AND r.domain = d.domain
             AND r.minute >= d.day * {DAY_MINUTES} AND r.minute < (d.day + 1) * {DAY_MINUTES}
             WHERE +r.minute >= ? AND +r.minute < ? AND d.day BETWEEN ? AND ? AND NOT ? AND ?"
        );
        sql!(
            text,
            start,
            end,
            start / DAY_MINUTES,
            end / DAY_MINUTES,
            self.has_summary(),
            in_scope(self.scope)
        )
    }

    fn has_summary(&self) -> Sql {
        sql!(
            "(d.clicks IS NOT NULL AND d.day >= ? AND d.day < ?)",
            self.summarised.start,
            self.summarised.end
        )
    }
}

fn in_scope(scope: &Scope) -> Sql {
    let has_link = "EXISTS (SELECT 1 FROM links l WHERE l.code = d.code AND l.domain = d.domain AND ?)";
    match scope {
        Scope::Link(link) => sql!("d.code = ? AND d.domain = ?", &link.code, &link.domain),
        Scope::Owner(owner) => sql!(has_link, sql!("l.owner = ?", owner)),
        Scope::Everyone => sql!(has_link, sql!("l.owner <> ''")),
    }
}

pub async fn clicks(store: &Store, links: &[LinkKey]) -> Result<HashMap<LinkKey, u64>> {
    let query = sql!("? ? GROUP BY code, domain", clicks_by_link(), sql::keys(links));
    Ok(query.all(store, |row| Ok((row.key()?, row.get(2)?))).await?.into_iter().collect())
}

pub async fn daily_clicks(
    store: &Store,
    links: &[LinkKey],
    first_day: i64,
) -> Result<HashMap<(LinkKey, i64), u64>> {
    let query =
        sql!("? ? AND +day >= ? GROUP BY code, domain, day", clicks_by_link(), sql::keys(links), first_day);
    Ok(query.all(store, |row| Ok(((row.key()?, row.get(3)?), row.get(2)?))).await?.into_iter().collect())
}

pub async fn hottest(store: &Store, first_day: i64, limit: i64) -> Result<Vec<LinkKey>> {
    // The plus keeps the planner from walking all history in the order of the groups.
    let text =
        "? day >= ? AND ? GROUP BY +code, domain HAVING total > 0 ORDER BY total DESC, code, domain LIMIT ?";
    sql!(text, clicks_by_link(), first_day, in_scope(&Scope::Everyone), limit).all(store, Row::key).await
}

/// The links with the most people's clicks from this minute on, and how many.
pub async fn busiest(store: &Store, since: Minute, limit: i64) -> Result<Vec<(LinkKey, u64)>> {
    // A subquery, since grouping would sort every recent total in memory, where this holds only `limit` rows.
    let text = "SELECT code, domain, (
            SELECT CAST(SUM(r.clicks) AS SIGNED) FROM click_totals r
            WHERE r.code = d.code AND r.domain = d.domain AND r.minute >= ?
        ) AS total FROM click_days d WHERE day >= ? ORDER BY total DESC, code, domain LIMIT ?";
    let mut days = sql!(text, since, since / DAY_MINUTES, limit)
        .all(store, |row| Ok((row.key()?, row.get::<Option<u64>>(2)?)))
        .await?;
    // Just after midnight, a link has two days.
    days.dedup();
    Ok(days.into_iter().filter_map(|(link, clicks)| Some((link, clicks?))).collect())
}

fn clicks_by_link() -> Sql {
    sql!(format!(
        "SELECT code, domain, CAST(SUM(COALESCE(clicks, (
             SELECT SUM(r.clicks) FROM click_totals r WHERE r.code = d.code AND r.domain = d.domain
             AND r.minute >= d.day * {DAY_MINUTES} AND r.minute < (d.day + 1) * {DAY_MINUTES}
         ), 0)) AS SIGNED) AS total, MAX(day) FROM click_days d WHERE"
    ))
}
