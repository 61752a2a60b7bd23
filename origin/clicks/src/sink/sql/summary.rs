//! Summarises each link's finished days, so that a year of stats reads 365 rows.

use std::time::{Duration, Instant};

use hopline_resolve::LinkKey;
use hopline_store::Store;
use hopline_store::sql::{self, Connection};
use sqlx::Row;

use super::read::Reader;
use crate::stats::{Counts, Details, QUARTER_MINUTES, Scope, Sums};
use crate::{DAY_MINUTES, Error, Minute, Result, minute_of};

const LONGEST_TRANSACTION: Duration = Duration::from_millis(20);

/// The quarter's number within its day, its clicks, and its bots' clicks.
type Quarter = (i64, u64, u64);

pub async fn summarise(store: &Store) -> Result<()> {
    let today = minute_of(hopline_store::now()) / DAY_MINUTES;
    loop {
        let query = sqlx::query(
            "SELECT code, domain, day FROM click_days WHERE clicks IS NULL AND day < ? LIMIT 100",
        );
        let days = query.bind(today).try_map(|row: sql::Row| Ok((sql::key_of(&row)?, row.try_get("day")?)));
        let days: Vec<(LinkKey, i64)> = days.fetch_all(store.readers()).await?;
        if days.is_empty() {
            return Ok(());
        }
        let mut write = store.write().await?;
        let started = Instant::now();
        for (link, day) in days {
            summarise_day(write.connection(), link, day).await?;
            if started.elapsed() > LONGEST_TRANSACTION {
                break;
            }
        }
        write.commit().await?;
        // Leaves gaps in which another process can get the lock.
        tokio::time::sleep(started.elapsed() / 2).await;
    }
}

async fn summarise_day(connection: &mut Connection, link: LinkKey, day: i64) -> Result<()> {
    let start = day * DAY_MINUTES;
    let reader =
        Reader { scope: &Scope::Link(link.clone()), minutes: start..start + DAY_MINUTES, summarised: 0..0 };
    let (mut sums, mut bot_details) = (Sums::default(), Details::default());
    reader.add_totals(connection, QUARTER_MINUTES, &mut sums).await?;
    reader.add_samples(connection, false, &mut sums.details).await?;
    reader.add_samples(connection, true, &mut bot_details).await?;
    let quarter = |(minute, counts): (&Minute, &Counts)| {
        ((minute - start) / QUARTER_MINUTES, counts.clicks, counts.bot_clicks)
    };
    let quarters: Vec<Quarter> = sums.by_time.iter().map(quarter).collect();
    sqlx::query(
        "UPDATE click_days SET clicks = ?, quarters = ?, details = ?, bot_details = ?
         WHERE code = ? AND domain = ? AND day = ?",
    )
    .bind(sums.total().clicks as i64)
    .bind(postcard::to_stdvec(&quarters).map_err(Error::new)?)
    .bind(sums.details.to_bytes()?)
    .bind(bot_details.to_bytes()?)
    .bind(link.code)
    .bind(link.domain)
    .bind(day)
    .execute(connection)
    .await?;
    Ok(())
}

pub(super) fn quarters(day: i64, bytes: &[u8]) -> Result<impl Iterator<Item = (Minute, Counts)> + use<>> {
    let quarters: Vec<Quarter> = postcard::from_bytes(bytes).map_err(Error::new)?;
    Ok(quarters.into_iter().map(move |(number, clicks, bot_clicks)| {
        (day * DAY_MINUTES + number * QUARTER_MINUTES, Counts { clicks, bot_clicks })
    }))
}
