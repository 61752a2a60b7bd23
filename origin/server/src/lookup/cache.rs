//! The process cache: bounded, with one query for concurrent misses, and never holding a miss.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use hopline_resolve::{LinkKey, Millis, Record, kv_key};
use hopline_store::{Bans, Change, Domains, Error, Link, Result};
use opentelemetry::trace::FutureExt as _;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use super::recent::Recent;
use super::{Cached, Sources};

/// A backstop for a change that polling missed. An older entry still serves while the store is down.
const REREAD_AFTER: Millis = 600_000;
const RETRY_AFTER: Millis = 5_000;
const ENTRY_OVERHEAD_BYTES: usize = 320;
const TYPICAL_ENTRY_BYTES: u64 = 400;

/// A link, and when to read it again.
type Entry = (Arc<Cached>, Millis);
type Lookup = Result<Option<Arc<Cached>>>;

struct Flight {
    id: u64,
    lookup: Shared<BoxFuture<'static, Lookup>>,
}

#[derive(Default)]
struct Flights {
    by_key: HashMap<String, Flight>,
    started: u64,
}

pub struct LinkCache {
    pub sources: Sources,
    recent: Mutex<Recent>,
    domains: RwLock<Arc<Domains>>,
    bans: RwLock<Arc<Bans>>,
    entries: Cache<String, Entry, Bytes>,
    /// Entries are added and dropped only under this lock, which orders slow reads against changes.
    flights: Mutex<Flights>,
}

impl LinkCache {
    pub async fn new(sources: Sources, capacity_bytes: u64) -> Result<Self> {
        let store = &sources.store;
        let entries =
            Cache::with_weighter((capacity_bytes / TYPICAL_ENTRY_BYTES) as usize, capacity_bytes, Bytes);
        Ok(Self {
            domains: RwLock::new(store.domains().await?.into()),
            bans: RwLock::new(store.bans().await?.into()),
            sources,
            recent: Mutex::new(Recent::new()),
            entries,
            flights: Mutex::default(),
        })
    }

    pub fn domain_of(&self, host: &str) -> String {
        self.domains.read().unwrap_or_else(PoisonError::into_inner).domain_of(host).to_owned()
    }

    pub fn domains(&self) -> Arc<Domains> {
        Arc::clone(&self.domains.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn bans(&self) -> Arc<Bans> {
        Arc::clone(&self.bans.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Reads the domains and the bans again.
    pub async fn reload_rules(&self) -> Result<()> {
        let store = &self.sources.store;
        let (domains, bans) = (store.domains().await?.into(), store.bans().await?.into());
        *self.domains.write().unwrap_or_else(PoisonError::into_inner) = domains;
        *self.bans.write().unwrap_or_else(PoisonError::into_inner) = bans;
        Ok(())
    }

    /// The link, if it is in memory.
    pub fn peek(self: &Arc<Self>, code: &str, domain: &str, now: Millis) -> Option<Arc<Cached>> {
        let name = kv_key(code, domain);
        let (cached, reread_at) = self.entries.get(&*name)?;
        if reread_at <= now {
            // The flight runs by itself; this visit does not wait for it.
            drop(self.flight(&name, code, domain));
        }
        Some(cached)
    }

    pub async fn get(self: &Arc<Self>, code: &str, domain: &str) -> Lookup {
        if let Some(cached) = self.peek(code, domain, hopline_store::now()) {
            return Ok(Some(cached));
        }
        let name = kv_key(code, domain);
        let (lookup, joined) = self.flight(&name, code, domain);
        match lookup.await {
            // That query began before this visit did, perhaps before the link was minted.
            Ok(None) if joined => self.flight(&name, code, domain).0.await,
            outcome => outcome,
        }
    }

    /// Makes a change by this process show here at once, and elsewhere sooner.
    pub async fn written(&self, link: &Link) {
        if link.version > 1 {
            self.forget_older(&Change { key: link.key.clone(), version: link.version, at: link.updated_at });
        }
        self.sources.share(link, link.updated_at).await;
    }

    pub(super) fn start_over(&self, known_since: Millis) {
        let mut flights = self.flights();
        self.recent().knows_since(known_since);
        flights.by_key.clear();
        self.entries.clear();
    }

    pub(super) fn recent(&self) -> MutexGuard<'_, Recent> {
        self.recent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Drops any older version of the link, and disowns a query that may have read one.
    pub(super) fn forget_older(&self, change: &Change) {
        let name = change.key.kv_key();
        let mut flights = self.flights();
        // Polls overlap, and hearing of a change again must not undo the query that has followed it.
        let is_news = self.recent().note(&name, change.version, change.at);
        if is_news && self.entries.peek(&name).is_none_or(|(cached, _)| cached.version < change.version) {
            flights.by_key.remove(&name);
            self.entries.remove(&name);
        }
    }

    /// Also says whether the query was under way already.
    fn flight(
        self: &Arc<Self>,
        name: &str,
        code: &str,
        domain: &str,
    ) -> (Shared<BoxFuture<'static, Lookup>>, bool) {
        let mut flights = self.flights();
        if let Some(flight) = flights.by_key.get(name) {
            return (flight.lookup.clone(), true);
        }
        // A flight may have landed since the caller looked.
        if let Some((cached, _)) =
            self.entries.peek(name).filter(|(_, reread_at)| *reread_at > hopline_store::now())
        {
            return (std::future::ready(Ok(Some(cached))).boxed().shared(), false);
        }
        flights.started += 1;
        let id = flights.started;
        let task = tokio::spawn(Arc::clone(self).load(LinkKey::new(code, domain), id).with_current_context());
        let lookup = task.map(|joined| joined.map_err(Error::new)?).boxed().shared();
        flights.by_key.insert(name.to_owned(), Flight { id, lookup: lookup.clone() });
        (lookup, false)
    }

    async fn load(self: Arc<Self>, key: LinkKey, flight: u64) -> Lookup {
        let name = key.kv_key();
        let is_current = |copy: &Cached| self.recent().vouches_for(&name, copy.version, copy.as_of);
        let lookup = self.sources.find(&key, is_current).await.map(|found| found.map(Arc::new));
        self.land(name, flight, &lookup);
        lookup
    }

    fn land(&self, name: String, flight: u64, lookup: &Lookup) {
        let mut flights = self.flights();
        if flights.by_key.get(&name).is_none_or(|current| current.id != flight) {
            return;
        }
        flights.by_key.remove(&name);
        match lookup {
            Ok(Some(cached)) => {
                self.entries.insert(name, (Arc::clone(cached), hopline_store::now() + REREAD_AFTER))
            }
            Ok(None) => drop(self.entries.remove(&name)),
            Err(_) => {
                if let Some((old, _)) = self.entries.peek(&name) {
                    self.entries.insert(name, (old, hopline_store::now() + RETRY_AFTER));
                }
            }
        }
    }

    fn flights(&self) -> MutexGuard<'_, Flights> {
        self.flights.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
struct Bytes;

impl Weighter<String, Entry> for Bytes {
    fn weight(&self, name: &String, (cached, _): &Entry) -> u64 {
        let destination = if let Record::Link(link) = &cached.record {
            link.destination.len()
                + link.routing.urls().map(|url| url.len() + ENTRY_OVERHEAD_BYTES).sum::<usize>()
        } else {
            0
        };
        (name.len() + destination + ENTRY_OVERHEAD_BYTES) as u64
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use hopline_store::{Content, Store};
    use uuid::Uuid;

    use super::*;

    async fn cache_over_one_link() -> (Arc<LinkCache>, tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("db")).await.unwrap();
        let link = Link::new(LinkKey::new("abc", ""), Uuid::now_v7(), "me".into(), Content::default(), 0);
        store.insert_links(vec![link]).await.unwrap();
        (Arc::new(LinkCache::new(Sources::primary(store), 1 << 20).await.unwrap()), folder)
    }

    #[tokio::test]
    async fn concurrent_misses_share_one_query() {
        let (cache, _folder) = cache_over_one_link().await;
        let found = join_all((0..1_000).map(|_| cache.get("abc", ""))).await;
        assert!(found.iter().all(|link| matches!(link, Ok(Some(_)))));
        assert_eq!(cache.flights().started, 1);
    }

    #[tokio::test]
    async fn a_read_overtaken_by_a_change_is_not_kept() {
        let (cache, _folder) = cache_over_one_link().await;
        let (slow_read, _) = cache.flight("abc", "abc", "");
        cache.forget_older(&Change { key: LinkKey::new("abc", ""), version: 2, at: 0 });
        assert_eq!(slow_read.await.unwrap().unwrap().version, 1);
        assert!(cache.entries.is_empty());
    }

    #[tokio::test]
    async fn with_the_store_down_cached_links_answer_and_others_fail() {
        let (cache, _folder) = cache_over_one_link().await;
        cache.get("abc", "").await.unwrap();
        cache.sources.store.close().await;
        cache.entries.insert("abc".into(), (cache.entries.peek("abc").unwrap().0, 0));
        assert!(cache.flight("abc", "abc", "").0.await.is_err());
        assert!(matches!(cache.get("abc", "").await, Ok(Some(_))));
        assert!(cache.get("other", "").await.is_err());
    }
}
