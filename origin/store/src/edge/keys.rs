//! Loading and saving each namespace's key states.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopline_kv_sync::{KeyState, Priority, Queued, Wish};
use hopline_resolve::LinkKey;

use crate::sql::{Columns, OnConflict, Row, Target};
use crate::{Result, Store, columns, sql};

const SHARDS_AT_ONCE: usize = 4;
const KEY_COLUMNS: usize = 3;

impl Store {
    pub(super) async fn due_keys(
        &self,
        namespace: &str,
        priority: Priority,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let text = "SELECT code, domain FROM kv_keys WHERE namespace = ? AND priority = ? AND due_at <= ? ORDER BY due_at LIMIT ?";
        sql!(text, namespace, priority as i64, crate::now(), limit).all(self, Row::key).await
    }

    pub(super) async fn update_key_states(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        change: impl FnMut(usize, &mut KeyState) + Send,
    ) -> Result<()> {
        let change = &Mutex::new(change);
        let groups = stream::iter(self.by_shard(keys.iter().cloned().enumerate(), |(_, key)| &key.code));
        let update = |group: Vec<(usize, LinkKey)>| async move {
            let distinct: BTreeSet<_> = group.iter().map(|(_, key)| key).collect();
            let mut write = self.write().await?;
            write.lock("kv_keys", distinct.iter().map(|key| key_columns(namespace, key)).collect()).await?;
            let before = read((&mut write).into(), namespace, distinct).await?;
            let mut states = before.clone();
            for (index, key) in &group {
                change.lock().unwrap_or_else(PoisonError::into_inner)(
                    *index,
                    states.entry(key.clone()).or_default(),
                );
            }
            let idle: Vec<_> = before.keys().filter(|key| states[*key].is_idle()).collect();
            if !idle.is_empty() {
                sql!("DELETE FROM kv_keys WHERE namespace = ? AND ?", namespace, sql::keys(idle))
                    .run(&mut write)
                    .await?;
            }
            let changed =
                states.iter().filter(|(key, state)| !state.is_idle() && before.get(*key) != Some(*state));
            let rows: Vec<_> = changed.map(|(key, state)| row_of(namespace, key, state)).collect();
            let names: Vec<_> =
                rows.iter().take(1).flatten().skip(KEY_COLUMNS).map(|(name, _)| *name).collect();
            write.insert("kv_keys", rows, OnConflict::Overwrite(&names)).await?;
            write.commit().await
        };
        groups.map(update).buffered(SHARDS_AT_ONCE).boxed().try_collect().await
    }
}

pub(super) async fn read<'a>(
    from: Target<'_>,
    namespace: &str,
    keys: impl IntoIterator<Item = &'a LinkKey>,
) -> Result<HashMap<LinkKey, KeyState>> {
    let query = sql!("SELECT * FROM kv_keys WHERE namespace = ? AND ?", namespace, sql::keys(keys));
    Ok(query.all(from, |row| Ok((row.key()?, state_of(row)?))).await?.into_iter().collect())
}

pub(super) fn priority_of(row: &Row) -> Result<Option<Priority>> {
    let priority: Option<i64> = row.get("priority")?;
    Ok(Priority::ALL.into_iter().find(|known| Some(*known as i64) == priority))
}

fn state_of(row: &Row) -> Result<KeyState> {
    let wish: i64 = row.get("wish")?;
    let queued = match priority_of(row)? {
        Some(priority) => Some(Queued { priority, since: row.get("queued_at")?, due_at: row.get("due_at")? }),
        None => None,
    };
    Ok(KeyState {
        queued,
        requeued: row.get("requeued")?,
        open_attempt: row.get("open_attempt")?,
        attempted_at: row.get("attempted_at")?,
        touched_at: row.get("touched_at")?,
        settles_at: row.get("settles_at")?,
        published_version: row.get("published_version")?,
        wish: [Wish::Keep, Wish::Remove].into_iter().find(|known| *known as i64 == wish).unwrap_or_default(),
        failures: row.get("failures")?,
    })
}

fn key_columns(namespace: &str, key: &LinkKey) -> Columns<'static> {
    columns! { namespace: namespace, code: &key.code, domain: &key.domain }
}

fn row_of(namespace: &str, key: &LinkKey, state: &KeyState) -> Columns<'static> {
    let mut row = key_columns(namespace, key);
    row.extend(columns! {
        priority: state.queued.map(|queued| queued.priority as i64), queued_at: state.queued.map(|queued| queued.since),
        due_at: state.queued.map(|queued| queued.due_at), requeued: state.requeued, open_attempt: state.open_attempt,
        attempted_at: state.attempted_at, touched_at: state.touched_at, settles_at: state.settles_at,
        published_version: state.published_version, wish: state.wish as i64, failures: state.failures,
    });
    row
}
