//! Erasure and retention, a link's day at a time.

use hopline_resolve::LinkKey;
use hopline_store::sql::Sql;
use hopline_store::{Barrier, Store, Write, sql};

use super::summary::{Day, for_each_day};
use super::write::UNSUMMARISE;
use crate::{DAY_MINUTES, Result, Retention};

type Statements = fn(&Day) -> Vec<Sql>;

pub async fn erase(store: &Store, barriers: &[Barrier]) -> Result<()> {
    for chunk in barriers.chunks(50) {
        let mut write = store.write().await?;
        for Barrier { key, before_minute } in chunk {
            for table in ["click_totals", "click_samples"] {
                sql!(format!("DELETE FROM {table} WHERE ? AND minute < ?"), is(key), *before_minute)
                    .run(&mut write)
                    .await?;
            }
            let day = before_minute / DAY_MINUTES;
            sql!("DELETE FROM click_days WHERE ? AND day < ?", is(key), day).run(&mut write).await?;
            sql!(format!("UPDATE click_days SET {UNSUMMARISE} WHERE ? AND day = ?"), is(key), day)
                .run(&mut write)
                .await?;
        }
        write.commit().await?;
    }
    Ok(())
}

pub async fn thin(store: &Store, retention: Retention) -> Result<()> {
    let drop_all = |day: &Day| {
        vec![
            sql!("DELETE FROM click_days WHERE ?", day.row()),
            sql!("DELETE FROM click_totals WHERE ?", day.minutes()),
            sql!("DELETE FROM click_samples WHERE ?", day.minutes()),
        ]
    };
    let drop_details = |day: &Day| {
        vec![
            sql!(format!("UPDATE click_days SET thinned = 2, {UNSUMMARISE} WHERE ?"), day.row()),
            sql!("DELETE FROM click_samples WHERE ?", day.minutes()),
        ]
    };
    let drop_user_agents = |day: &Day| {
        vec![
            sql!("UPDATE click_days SET thinned = 1 WHERE ?", day.row()),
            sql!("UPDATE click_samples SET user_agent = '' WHERE ?", day.minutes()),
        ]
    };
    let passes: [(Sql, Statements); 3] = [
        (sql!("day < ?", retention.totals_from), drop_all),
        (sql!("thinned IN (0, 1) AND day < ?", retention.details_from), drop_details),
        (sql!("thinned = 0 AND day < ?", retention.user_agents_from), drop_user_agents),
    ];
    for (due, statements) in passes {
        for_each_day(store, due, |write, day| Box::pin(run_all(write, statements(&day)))).await?;
    }
    Ok(())
}

async fn run_all(write: &mut Write, statements: Vec<Sql>) -> Result<()> {
    for statement in statements {
        statement.run(write).await?;
    }
    Ok(())
}

pub(super) fn is(link: &LinkKey) -> Sql {
    sql!("code = ? AND domain = ?", &link.code, &link.domain)
}
