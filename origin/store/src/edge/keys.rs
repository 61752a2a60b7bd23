//! Loading and saving each namespace's key states.

use std::collections::HashMap;

use hopline_kv_sync::{KeyState, Priority, Queued, Wish};
use hopline_resolve::LinkKey;
use sqlx::{Executor, Row};

use crate::sql::{self, Connection, Db, Query};
use crate::{Result, Store};

impl Store {
    pub(super) async fn due_keys(
        &self,
        namespace: &str,
        priority: Priority,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let query = sqlx::query(
            "SELECT code, domain FROM kv_keys WHERE namespace = ? AND priority = ? AND due_at <= ?
             ORDER BY due_at LIMIT ?",
        );
        let query = query.bind(namespace).bind(priority as i64).bind(crate::now()).bind(limit as i64);
        Ok(query.try_map(|row| sql::key_of(&row)).fetch_all(&self.readers).await?)
    }

    pub(super) async fn update_key_states(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        mut change: impl FnMut(usize, &mut KeyState),
    ) -> Result<()> {
        for (number, chunk) in keys.chunks(sql::CHUNK_ROWS).enumerate() {
            let mut write = self.write().await?;
            let mut states = read(write.connection(), namespace, chunk).await?;
            let before = states.clone();
            for (index, key) in chunk.iter().enumerate() {
                change(number * sql::CHUNK_ROWS + index, states.entry(key.clone()).or_default());
            }
            states.retain(|key, state| before.get(key).map_or(!state.is_idle(), |old| old != state));
            save(write.connection(), namespace, states).await?;
            write.commit().await?;
        }
        Ok(())
    }
}

pub(super) async fn read(
    from: impl Executor<'_, Database = Db>,
    namespace: &str,
    keys: &[LinkKey],
) -> Result<HashMap<LinkKey, KeyState>> {
    let mut query = Query::new("SELECT * FROM kv_keys WHERE namespace = ");
    sql::push_keys(query.push_bind(namespace).push(" AND"), keys);
    let rows = query.build().try_map(|row| Ok((sql::key_of(&row)?, state_of(&row)?))).fetch_all(from).await?;
    Ok(rows.into_iter().collect())
}

pub(super) fn priority_of(row: &sql::Row) -> sqlx::Result<Option<Priority>> {
    let priority: Option<i64> = row.try_get("priority")?;
    Ok(Priority::ALL.into_iter().find(|known| Some(*known as i64) == priority))
}

fn state_of(row: &sql::Row) -> sqlx::Result<KeyState> {
    let wish: i64 = row.try_get("wish")?;
    let queued = match priority_of(row)? {
        Some(priority) => {
            Some(Queued { priority, since: row.try_get("queued_at")?, due_at: row.try_get("due_at")? })
        }
        None => None,
    };
    Ok(KeyState {
        queued,
        requeued: row.try_get("requeued")?,
        open_attempt: row.try_get("open_attempt")?,
        attempted_at: row.try_get("attempted_at")?,
        touched_at: row.try_get("touched_at")?,
        settles_at: row.try_get("settles_at")?,
        published_version: row.try_get("published_version")?,
        wish: [Wish::Keep, Wish::Remove].into_iter().find(|known| *known as i64 == wish).unwrap_or_default(),
        failures: row.try_get("failures")?,
    })
}

async fn save(
    connection: &mut Connection,
    namespace: &str,
    states: HashMap<LinkKey, KeyState>,
) -> Result<()> {
    let (idle, kept): (Vec<_>, Vec<_>) = states.iter().partition(|(_, state)| state.is_idle());
    if !idle.is_empty() {
        let mut query = Query::new("DELETE FROM kv_keys WHERE namespace = ");
        sql::push_keys(query.push_bind(namespace).push(" AND"), idle.into_iter().map(|(key, _)| key));
        query.build().execute(&mut *connection).await?;
    }
    if !kept.is_empty() {
        let mut query = Query::new(
            "REPLACE INTO kv_keys (namespace, code, domain, priority, queued_at, due_at, requeued, open_attempt,
                 attempted_at, touched_at, settles_at, published_version, wish, failures) ",
        );
        query.push_values(kept, |mut row, (key, state)| {
            row.push_bind(namespace)
                .push_bind(&key.code)
                .push_bind(&key.domain)
                .push_bind(state.queued.map(|queued| queued.priority as i64))
                .push_bind(state.queued.map(|queued| queued.since))
                .push_bind(state.queued.map(|queued| queued.due_at))
                .push_bind(state.requeued)
                .push_bind(state.open_attempt)
                .push_bind(state.attempted_at)
                .push_bind(state.touched_at)
                .push_bind(state.settles_at)
                .push_bind(state.published_version)
                .push_bind(state.wish as i64)
                .push_bind(state.failures);
        });
        query.build().execute(connection).await?;
    }
    Ok(())
}
