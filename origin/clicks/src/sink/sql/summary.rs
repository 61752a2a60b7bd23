//! Summarises each link's finished days, so that a year of stats reads 365 rows.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use hopline_resolve::LinkKey;
use hopline_store::sql::Sql;
use hopline_store::{Store, Write, sql};

use super::read::Reader;
use super::remove::is;
use crate::stats::{Counts, Details, QUARTER_MINUTES, Scope, Sums};
use crate::{DAY_MINUTES, Error, Minute, Result, minute_of};

const LONGEST_TRANSACTION: Duration = Duration::from_millis(20);

/// The quarter's number within its day, its clicks, and its bots' clicks.
type Quarter = (i64, u64, u64);

/// One link's day.
pub(super) struct Day(LinkKey, i64);

impl Day {
    /// A condition on `click_days`.
    pub fn row(&self) -> Sql {
        sql!("? AND day = ?", is(&self.0), self.1)
    }

    /// A condition on the totals or the samples.
    pub fn minutes(&self) -> Sql {
        sql!(
            "? AND minute >= ? AND minute < ?",
            is(&self.0),
            self.1 * DAY_MINUTES,
            (self.1 + 1) * DAY_MINUTES
        )
    }
}

pub async fn summarise(store: &Store) -> Result<()> {
    let today = minute_of(hopline_store::now()) / DAY_MINUTES;
    for_each_day(store, sql!("clicks IS NULL AND day < ?", today), |write, day| {
        Box::pin(summarise_day(write, day))
    })
    .await
}

/// Works, in short transactions, until no row of `click_days` is `due`.
pub(super) async fn for_each_day(
    store: &Store,
    due: Sql,
    work: impl Fn(&mut Write, Day) -> BoxFuture<'_, Result<()>>,
) -> Result<()> {
    loop {
        let query = sql!("SELECT code, domain, day FROM click_days WHERE ? LIMIT 100", due.clone());
        let mut days = query.all(store, |row| Ok((row.key()?, row.get("day")?))).await?;
        if days.is_empty() {
            return Ok(());
        }
        // In the order in which other writers lock them.
        days.sort();
        let mut write = store.write().await?;
        let started = Instant::now();
        for (link, day) in days {
            work(&mut write, Day(link, day)).await?;
            if started.elapsed() > LONGEST_TRANSACTION {
                break;
            }
        }
        write.commit().await?;
        // Leaves gaps in which another process can get the lock.
        tokio::time::sleep(started.elapsed() / 2).await;
    }
}

async fn summarise_day(write: &mut Write, day: Day) -> Result<()> {
    sql!("SELECT 1 FROM click_days WHERE ?", day.row()).for_update().number(&mut *write).await?;
    let start = day.1 * DAY_MINUTES;
    let reader =
        Reader { scope: &Scope::Link(day.0.clone()), minutes: start..start + DAY_MINUTES, summarised: 0..0 };
    let (mut sums, mut bot_details) = (Sums::default(), Details::default());
    reader.add_totals(write, QUARTER_MINUTES, &mut sums).await?;
    reader.add_samples(write, false, &mut sums.details).await?;
    reader.add_samples(write, true, &mut bot_details).await?;
    let quarter = |(minute, counts): (&Minute, &Counts)| {
        ((minute - start) / QUARTER_MINUTES, counts.clicks, counts.bot_clicks)
    };
    let quarters: Vec<Quarter> = sums.by_time.iter().map(quarter).collect();
    let summary = hopline_store::columns! {
        clicks: sums.total().clicks as i64, quarters: postcard::to_stdvec(&quarters).map_err(Error::new)?,
        details: sums.details.to_bytes()?, bot_details: bot_details.to_bytes()?,
    };
    sql!("UPDATE click_days SET ? WHERE ?", sql::assignments(summary), day.row()).run(write).await.map(drop)
}

pub(super) fn quarters(day: i64, bytes: &[u8]) -> Result<impl Iterator<Item = (Minute, Counts)> + use<>> {
    let quarters: Vec<Quarter> = postcard::from_bytes(bytes).map_err(Error::new)?;
    Ok(quarters.into_iter().map(move |(number, clicks, bot_clicks)| {
        (day * DAY_MINUTES + number * QUARTER_MINUTES, Counts { clicks, bot_clicks })
    }))
}
