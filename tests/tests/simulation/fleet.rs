//! Two namespaces on one account, each with two publishers that compete for its lease.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use hopline_kv_sync::{Mirror, Options, Order, Policy, Publisher, Status};
use hopline_resolve::{LinkKey, Millis};
use hopline_tests::fake_kv::{Account, FakeKv};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::database::Database;
use crate::world::{LATEST_LANDING, Network, World};

pub struct Fleet {
    pub world: World,
    pub database: Database,
    pub account: Arc<Mutex<Account>>,
    pub mirrors: Vec<(Mirror<Database, Network>, Network)>,
    /// Publisher `n` serves mirror `n % 2`.
    publishers: Vec<(CancellationToken, AbortOnDropHandle<()>)>,
}

/// The usual times, shortened so that a run is brief.
pub fn options() -> Options {
    Options {
        settling_time: LATEST_LANDING * 3 / 2,
        lag: 2_000,
        idle_poll: 1_000,
        live_gap: 1_000,
        quota_retry: 15_000,
        hot_interval: 10_000,
        check_interval: None,
    }
}

pub fn link(number: usize) -> LinkKey {
    LinkKey::new(format!("link-{number}"), "")
}

impl Fleet {
    /// The first few links are older than the namespaces, so only a backfill publishes them.
    pub async fn start(seed: u64, options: Options, policy: Policy, old_links: usize) -> Self {
        let (world, account) = (World::new(seed), Arc::default());
        let database = Database::new(&world);
        (0..old_links).for_each(|number| database.change(&link(number), false));
        let mut fleet = Self { world, database, account, mirrors: Vec::new(), publishers: Vec::new() };
        for id in ["one", "two"] {
            let network = Network::new(&fleet.world, FakeKv::of(&fleet.account));
            let namespace =
                format!("http://kv.invalid/accounts/a/storage/kv/namespaces/{id}").parse().unwrap();
            let mirror = Mirror::new(fleet.database.clone(), network.clone(), namespace, options.clone());
            mirror.register(Some(policy)).await.unwrap();
            fleet.mirrors.push((mirror, network));
        }
        fleet.publishers = (0..4).map(|number| fleet.publisher(number)).collect();
        fleet
    }

    fn publisher(&self, number: usize) -> (CancellationToken, AbortOnDropHandle<()>) {
        let (stop, mirror) = (CancellationToken::new(), self.mirrors[number % 2].0.clone());
        (
            stop.clone(),
            AbortOnDropHandle::new(tokio::spawn(Publisher::new(mirror, self.database.clone()).run(stop))),
        )
    }

    /// Replaces a publisher, which either dies on the spot or hands its lease over.
    pub fn replace_publisher(&mut self, number: usize, gracefully: bool) {
        let fresh = self.publisher(number);
        let (stop, task) = std::mem::replace(&mut self.publishers[number], fresh);
        if gracefully {
            stop.cancel();
            drop(task.detach());
        }
    }

    /// Insists, as an operator would, until the database has taken the order.
    pub async fn backfill(&self, mirror: usize, order: Order, afresh: bool) {
        while self.mirrors[mirror].0.order_backfill(order, afresh, &self.database).await.is_err() {}
    }

    pub async fn status(&self, mirror: usize) -> Status {
        Status::of(&self.database, self.mirrors[mirror].0.id()).await.unwrap()
    }

    /// Waits until no request can be under way and no work is left. `false` if that takes an hour.
    pub async fn quiet(&self) -> bool {
        self.pause(LATEST_LANDING).await;
        for _ in 0..1_200 {
            if self.database.is_quiet()
                && self.status(0).await.is_done_up_to(self.world.now())
                && self.status(1).await.is_done_up_to(self.world.now())
            {
                return true;
            }
            self.pause(3_000).await;
        }
        false
    }

    pub async fn pause(&self, millis: Millis) {
        self.world.sleep_within(millis..millis + 1).await;
    }

    pub fn values(&self, mirror: usize) -> BTreeMap<String, String> {
        self.mirrors[mirror].1.kv().values.clone()
    }

    /// What KV should hold if all links are published.
    pub fn expected(&self) -> BTreeMap<String, String> {
        self.database.tables().links.iter().map(|(key, link)| (key.kv_key(), link.record.to_json())).collect()
    }
}
