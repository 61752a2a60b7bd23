//! Where a link comes from when this process does not have it. Only the primary can say that there is none.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::Context;
use hopline_resolve::{LinkKey, Millis, Record};
use hopline_settings::CacheSettings;
use hopline_store::{Change, Error, Link, Replica, Result, Stage, Store, now};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::recent::{HORIZON, OVERLAP};
use crate::observe::{COUNTERS, Tier};
use crate::valkey::Valkey;

pub(super) const CHANGES_CHANNEL: &str = "changes";
const REPLICA_TIMEOUT: Duration = Duration::from_millis(500);
const REPLICA_REST: Millis = 2_000;
const PRIMARY_TIMEOUT: Duration = Duration::from_secs(5);

/// Never puts an older version over a newer one. A value is its version, a space, and the entry.
const PUT: &str = "local held = tonumber(string.match(redis.call('GET', KEYS[1]) or '0', '^%d+')) or 0
if held <= tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[1] .. ' ' .. ARGV[2], 'PX', ARGV[3]) end";

/// What a visit needs of a link.
#[derive(Clone)]
pub struct Cached {
    pub record: Record,
    pub password_hash: Option<String>,
    pub is_limited: bool,
    pub(super) version: i64,
    /// When it was last known to be right.
    pub(super) as_of: Millis,
}

/// As the shared cache holds it. An entry that is not understood is a miss.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Shared {
    record: String,
    password_hash: Option<String>,
    is_limited: bool,
    as_of: Millis,
}

impl Cached {
    fn of(link: &Link, as_of: Millis) -> Self {
        let (password_hash, is_limited) =
            (link.content.password_hash.clone(), link.content.max_clicks.is_some());
        Self { record: link.unguarded_record(), password_hash, is_limited, version: link.version, as_of }
    }

    fn from_shared(text: &str) -> Option<Self> {
        let (version, entry) = text.split_once(' ')?;
        let Shared { record, password_hash, is_limited, as_of } = serde_json::from_str(entry).ok()?;
        Some(Self {
            record: Record::from_json(&record)?,
            password_hash,
            is_limited,
            version: version.parse().ok()?,
            as_of,
        })
    }

    fn to_shared(&self) -> String {
        let Self { record, password_hash, is_limited, as_of, .. } = self.clone();
        hopline_store::sql::json(&Shared { record: record.to_json(), password_hash, is_limited, as_of })
    }
}

pub struct Sources {
    pub(super) store: Store,
    pub valkey: Option<Arc<Valkey>>,
    pub(super) replica: Option<Replica>,
    replica_rests_until: AtomicI64,
}

impl Sources {
    pub fn primary(store: Store) -> Self {
        Self { store, valkey: None, replica: None, replica_rests_until: AtomicI64::new(0) }
    }

    pub async fn open(
        store: &Store,
        settings: &CacheSettings,
        replica: Option<&url::Url>,
    ) -> anyhow::Result<Self> {
        let replica = replica.map(Replica::new).transpose().context("cannot use `replica_url`")?;
        Ok(Self { valkey: Valkey::open(settings, store).await?, replica, ..Self::primary(store.clone()) })
    }

    pub(super) async fn find(
        &self,
        key: &LinkKey,
        is_current: impl Fn(&Cached) -> bool,
    ) -> Result<Option<Cached>> {
        if let Some(valkey) = &self.valkey
            && let Some(shared) =
                COUNTERS.looked_up(Tier::Shared, in_shared_cache(valkey, key).await.filter(&is_current))
        {
            return Ok(Some(shared));
        }
        let on_replica = self.on_replica(key).await.filter(&is_current);
        let found = match self.replica.as_ref().and_then(|_| COUNTERS.looked_up(Tier::Replica, on_replica)) {
            Some(found) => Some(found),
            None => {
                let asked_at = now();
                let link = timeout(PRIMARY_TIMEOUT, self.store.link(key)).await.map_err(Error::new)??;
                COUNTERS.looked_up(Tier::Primary, link).map(|link| Cached::of(&link, asked_at))
            }
        };
        if let (Some(found), Some(_)) = (&found, &self.valkey) {
            self.put(key, found.version, &found.to_shared(), found.as_of).await;
        }
        Ok(found)
    }

    async fn on_replica(&self, key: &LinkKey) -> Option<Cached> {
        let replica =
            self.replica.as_ref().filter(|_| self.replica_rests_until.load(Ordering::Relaxed) <= now())?;
        match timeout(REPLICA_TIMEOUT, replica.link(key)).await.map_err(Error::new).flatten() {
            Ok(found) => found.map(|(link, as_of)| Cached::of(&link, as_of)),
            Err(error) => {
                if self.replica_rests_until.swap(now() + REPLICA_REST, Ordering::Relaxed) <= now() {
                    tracing::warn!("reading from the primary, because the replica failed: {error}");
                }
                None
            }
        }
    }

    /// Puts a link that was just written, or read from the primary at `as_of`, in the shared cache, and
    /// tells the other instances of any change. `false` if the cache failed.
    pub async fn share(&self, link: &Link, as_of: Millis) -> bool {
        let Some(valkey) = &self.valkey else { return true };
        // An entry that nobody understands stands for a reclaimed code.
        let entry =
            if link.stage < Stage::Retiring { Cached::of(link, as_of).to_shared() } else { String::new() };
        let change = Change { key: link.key.clone(), version: link.version, at: link.updated_at };
        let mut publish = redis::cmd("PUBLISH");
        publish.arg(valkey.name(CHANGES_CHANNEL)).arg(hopline_store::sql::json(&change));
        self.put(&link.key, link.version, &entry, as_of).await
            && (link.version == 1 || valkey.ask::<()>(&publish).await.is_some())
    }

    /// An entry lives as long as it could be believed.
    async fn put(&self, key: &LinkKey, version: i64, entry: &str, as_of: Millis) -> bool {
        let Some(valkey) = &self.valkey else { return true };
        let life = (as_of + HORIZON - OVERLAP - now()).max(1);
        let mut put = redis::cmd("EVAL");
        put.arg(PUT).arg(1).arg(entry_name(valkey, key)).arg(version).arg(entry).arg(life);
        valkey.ask::<()>(&put).await.is_some()
    }
}

async fn in_shared_cache(valkey: &Valkey, key: &LinkKey) -> Option<Cached> {
    Cached::from_shared(&valkey.ask::<Option<String>>(redis::cmd("GET").arg(entry_name(valkey, key))).await??)
}

fn entry_name(valkey: &Valkey, key: &LinkKey) -> String {
    valkey.name(&format!("link:{}", key.kv_key()))
}
