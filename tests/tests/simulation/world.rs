//! The simulation's clock and dice, and the network between a publisher and the fake KV.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use hopline_kv_sync::client::{KvError, Reply, Request, Transport};
use hopline_resolve::Millis;
use hopline_tests::fake_kv::{FakeKv, Fault};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::time::Instant;

/// A minute before a midnight, so that daily quotas reset during a run.
const START: Millis = 20_000 * 86_400_000 - 60_000;
/// The longest that a request can be under way.
pub const LATEST_LANDING: Millis = 20_000;

const FAULTS: [Fault; 9] = [
    Fault::SomeUnsuccessful,
    Fault::SomeFailed,
    Fault::NoSuccessUnder200,
    Fault::Throttled { seconds: 3 },
    Fault::ThrottledUnder200 { seconds: 2 },
    Fault::HtmlError,
    Fault::HtmlErrorAfterWriting,
    Fault::BadToken,
    Fault::EmptyPage,
];

#[derive(Clone)]
pub struct World {
    started: Instant,
    dice: Arc<Mutex<StdRng>>,
    troubled: Arc<AtomicBool>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            started: Instant::now(),
            dice: Arc::new(Mutex::new(StdRng::seed_from_u64(seed))),
            troubled: Arc::default(),
        }
    }

    pub fn now(&self) -> Millis {
        START + self.elapsed()
    }

    pub fn elapsed(&self) -> Millis {
        self.started.elapsed().as_millis() as Millis
    }

    pub fn roll(&self, sides: usize) -> usize {
        self.dice.lock().unwrap().random_range(0..sides)
    }

    pub fn set_troubled(&self, troubled: bool) {
        self.troubled.store(troubled, Ordering::Relaxed);
    }

    /// A roll while things may go wrong, and `None` while they may not.
    pub fn trouble(&self, sides: usize) -> Option<usize> {
        self.troubled.load(Ordering::Relaxed).then(|| self.roll(sides))
    }

    pub async fn sleep_within(&self, millis: Range<Millis>) {
        let millis = self.dice.lock().unwrap().random_range(millis);
        tokio::time::sleep(Duration::from_millis(millis.unsigned_abs())).await;
    }
}

#[derive(Clone)]
pub struct Network {
    world: World,
    kv: Arc<Mutex<FakeKv>>,
}

impl Network {
    pub fn new(world: &World, kv: FakeKv) -> Self {
        Self { world: world.clone(), kv: Arc::new(Mutex::new(kv)) }
    }

    pub fn kv(&self) -> MutexGuard<'_, FakeKv> {
        self.kv.lock().unwrap()
    }

    /// In a task of its own, so that it lands even if its sender dies.
    fn deliver(&self, request: Request, delay: Range<Millis>) -> tokio::task::JoinHandle<Reply> {
        let network = self.clone();
        tokio::spawn(async move {
            network.world.sleep_within(delay).await;
            let fault = network.world.trouble(4 * FAULTS.len()).and_then(|roll| FAULTS.get(roll));
            let mut kv = network.kv();
            kv.faults.extend(fault);
            kv.answer(&request, network.world.now())
        })
    }
}

impl Transport for Network {
    async fn send(&self, request: Request) -> Result<Reply, KvError> {
        match self.world.trouble(20) {
            Some(0) => Err(KvError::Unreachable("connection refused".into())),
            Some(1 | 2) => {
                drop(self.deliver(request, 1_000..LATEST_LANDING));
                self.world.sleep_within(500..2_000).await;
                Err(KvError::Unanswered("timed out".into()))
            }
            Some(3) => Ok(self.deliver(request, 1_000..LATEST_LANDING / 2).await.unwrap()),
            _ => Ok(self.deliver(request, 10..300).await.unwrap()),
        }
    }
}
