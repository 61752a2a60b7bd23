//! A ledger in memory. Like a real database it is sometimes slow, sometimes fails, and sometimes commits
//! and then reports a failure.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use hopline_kv_sync::{
    Current, Document, KeyFilter, KeyState, Ledger, LedgerError, Priority, QueueLine, Traffic, Wish,
};
use hopline_resolve::{Link, LinkKey, Millis, Record};

use crate::world::World;

type Result<T> = std::result::Result<T, LedgerError>;

#[derive(Default)]
pub struct Tables {
    pub links: BTreeMap<LinkKey, Current>,
    /// Hottest first.
    pub ranking: Vec<LinkKey>,
    outbox: Vec<(LinkKey, Current)>,
    namespaces: BTreeMap<String, BTreeMap<LinkKey, KeyState>>,
    documents: HashMap<String, Box<dyn Any + Send>>,
}

#[derive(Clone)]
pub struct Database {
    world: World,
    tables: Arc<Mutex<Tables>>,
}

impl Database {
    pub fn new(world: &World) -> Self {
        Self { world: world.clone(), tables: Arc::default() }
    }

    pub fn tables(&self) -> MutexGuard<'_, Tables> {
        self.tables.lock().unwrap()
    }

    /// Makes or edits the link, or deletes it. A deleted link stays deleted.
    pub fn change(&self, key: &LinkKey, delete: bool) {
        let mut tables = self.tables();
        let version = match tables.links.get(key) {
            Some(link) if link.record == Record::Gone => return,
            link => link.map_or(1, |link| link.version + 1),
        };
        let live =
            Record::Link(Link { destination: format!("https://example.com/{version}"), ..Link::default() });
        let link =
            Current { version, changed_at: self.now(), record: if delete { Record::Gone } else { live } };
        tables.links.insert(key.clone(), link.clone());
        if !tables.namespaces.is_empty() {
            tables.outbox.push((key.clone(), link));
        }
    }

    pub fn is_quiet(&self) -> bool {
        let tables = self.tables();
        let mut states = tables.namespaces.values().flat_map(BTreeMap::values);
        tables.outbox.is_empty() && states.all(|state| state.queued.is_none())
    }

    async fn query<T>(&self, work: impl FnOnce(&mut Tables) -> T) -> Result<T> {
        self.mishap().await?;
        let outcome = work(&mut self.tables());
        self.mishap().await.map(|()| outcome)
    }

    async fn mishap(&self) -> Result<()> {
        match self.world.trouble(2_000) {
            Some(0..4) => return Err(LedgerError("the database is down".into())),
            // Long enough to lose the lease.
            Some(4) => self.world.sleep_within(6_000..9_000).await,
            Some(5..60) => self.world.sleep_within(1..300).await,
            _ => {}
        }
        Ok(())
    }

    async fn states<T>(
        &self,
        namespace: &str,
        work: impl FnOnce(&mut BTreeMap<LinkKey, KeyState>) -> T,
    ) -> Result<T> {
        self.query(|tables| work(tables.namespaces.get_mut(namespace).unwrap())).await
    }
}

impl Traffic for Database {
    async fn hottest(&self, limit: usize) -> Result<Vec<LinkKey>> {
        self.query(|tables| tables.ranking.iter().take(limit).cloned().collect()).await
    }
}

impl Ledger for Database {
    fn now(&self) -> Millis {
        self.world.now()
    }

    async fn register(&self, namespace: &str) -> Result<()> {
        self.query(|tables| _ = tables.namespaces.entry(namespace.into()).or_default()).await
    }

    async fn dispatch(&self, _: usize) -> Result<usize> {
        let changes = self.query(|tables| tables.outbox.clone()).await?;
        if changes.is_empty() {
            return Ok(0);
        }
        self.query(|tables| {
            for states in tables.namespaces.values_mut() {
                for (key, link) in &changes {
                    states
                        .entry(key.clone())
                        .or_default()
                        .change(link.record == Record::Gone, link.changed_at);
                }
            }
        })
        .await?;
        self.query(|tables| tables.outbox.retain(|change| !changes.contains(change))).await?;
        Ok(changes.len())
    }

    async fn due(&self, namespace: &str, priority: Priority, limit: usize) -> Result<Vec<LinkKey>> {
        self.states(namespace, |states| {
            let now = self.now();
            let queued = states.iter().filter_map(|(key, state)| Some((state.queued?, key)));
            let due = queued.filter(|(queued, _)| queued.priority == priority && queued.due_at <= now);
            let in_order: BTreeSet<_> = due.map(|(queued, key)| (queued.due_at, key)).collect();
            in_order.into_iter().take(limit).map(|(_, key)| key.clone()).collect()
        })
        .await
    }

    async fn update_keys(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        mut change: impl FnMut(usize, &mut KeyState) + Send,
    ) -> Result<()> {
        // Only each key is atomic, so a batch may stop part of the way.
        for (index, key) in keys.iter().enumerate() {
            self.states(namespace, |states| {
                change(index, states.entry(key.clone()).or_default());
                if states[key].is_idle() {
                    states.remove(key);
                }
            })
            .await?;
        }
        Ok(())
    }

    async fn key_states(&self, namespace: &str, keys: &[LinkKey]) -> Result<Vec<KeyState>> {
        self.states(namespace, |states| {
            keys.iter().map(|key| states.get(key).cloned().unwrap_or_default()).collect()
        })
        .await
    }

    async fn find_keys(&self, namespace: &str, filter: KeyFilter, limit: usize) -> Result<Vec<LinkKey>> {
        let matches = |(key, state): &(&LinkKey, &KeyState)| match &filter {
            KeyFilter::Kept(after) => state.wish == Wish::Keep && Some(*key) > after.as_ref(),
            KeyFilter::Surplus => state.wish == Wish::Usual && state.is_present(),
            KeyFilter::SetAside => state.queued.is_some() && state.failures >= KeyState::SET_ASIDE_AFTER,
        };
        self.states(namespace, |states| {
            states.iter().filter(matches).take(limit).map(|(key, _)| key.clone()).collect()
        })
        .await
    }

    async fn queue(&self, namespace: &str) -> Result<Vec<QueueLine>> {
        let line = |state: &KeyState| {
            let (queued, set_aside) = (state.queued?, state.failures >= KeyState::SET_ASIDE_AFTER);
            Some(QueueLine { priority: queued.priority, set_aside, keys: 1, oldest: queued.since })
        };
        self.states(namespace, |states| states.values().filter_map(line).collect()).await
    }

    async fn links_after(
        &self,
        after: Option<&LinkKey>,
        only_gone: bool,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        let wanted = |(key, link): &(&LinkKey, &Current)| {
            Some(*key) > after && (!only_gone || link.record == Record::Gone)
        };
        self.query(|tables| {
            tables.links.iter().filter(wanted).take(limit).map(|(key, _)| key.clone()).collect()
        })
        .await
    }

    async fn count_links(&self) -> Result<u64> {
        self.query(|tables| tables.links.len() as u64).await
    }

    async fn current(&self, keys: &[LinkKey]) -> Result<Vec<Option<Current>>> {
        self.query(|tables| keys.iter().map(|key| tables.links.get(key).cloned()).collect()).await
    }

    async fn document<D: Document>(&self, name: &str) -> Result<D> {
        self.query(|tables| {
            tables.documents.get(name).and_then(|stored| stored.downcast_ref().cloned()).unwrap_or_default()
        })
        .await
    }

    async fn update_document<D: Document, T: Send>(
        &self,
        name: &str,
        change: impl FnOnce(&mut D) -> T + Send,
    ) -> Result<T> {
        self.query(|tables| {
            let stored = tables.documents.entry(name.into()).or_insert_with(|| Box::new(D::default()));
            change(stored.downcast_mut().unwrap())
        })
        .await
    }
}
