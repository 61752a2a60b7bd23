//! The real publisher, client and backfill, against a fake KV and database, in simulated time.
//!
//! A seed decides everything, so a failure can be run again: `SIMULATION_SEEDS=41..42`.

mod database;
mod fleet;
mod scenarios;
mod world;

use std::num::NonZeroU32;
use std::ops::Range;

use hopline_kv_sync::verify::Mend;
use hopline_kv_sync::{Options, Order, Policy};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::fleet::{Fleet, link, options};

const LINKS: usize = 16;
const HOT_KEYS: usize = 5;
const TROUBLE_MILLIS: i64 = 45_000;

fn seeds() -> Range<u64> {
    let range = std::env::var("SIMULATION_SEEDS").unwrap_or("0..300".into());
    let (first, end) = range.split_once("..").expect("SIMULATION_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn simulate(seed: u64, options: Options) -> Result<(), String> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let policy = match seed % 4 {
            0 => Policy { hot_keys: Some(HOT_KEYS), daily_writes: Some(80) },
            _ => Policy::default(),
        };
        let mut fleet = Fleet::start(seed, options, policy, 4).await;
        make_trouble(&mut fleet, seed).await;
        check(&fleet, policy).await.map_err(|failure| format!("seed {seed}: {failure}"))
    })
}

async fn make_trouble(fleet: &mut Fleet, seed: u64) {
    let world = fleet.world.clone();
    fleet.account.lock().unwrap().daily_quota = seed.is_multiple_of(5).then_some(30);
    world.set_troubled(true);
    for mirror in 0..2 {
        fleet.backfill(mirror, Order::default(), false).await;
    }
    while world.elapsed() < TROUBLE_MILLIS {
        let (key, mirror) = (link(world.roll(LINKS)), world.roll(2));
        let network = fleet.mirrors[mirror].1.clone();
        match world.roll(100) {
            0..68 => fleet.database.change(&key, false),
            68..74 => fleet.database.change(&key, true),
            74..80 => fleet.replace_publisher(world.roll(4), false),
            80..84 => fleet.replace_publisher(world.roll(4), true),
            84..88 => {
                let order = Order { top: None, rate: NonZeroU32::new(world.roll(4) as u32) };
                fleet.backfill(mirror, order, world.roll(2) == 0).await;
            }
            88..91 => drop(network.kv().rejected_keys.insert(key.kv_key())),
            91 => network.kv().deleted = true,
            92..95 => recreate_if_deleted(fleet, mirror).await,
            _ => {
                let mut tables = fleet.database.tables();
                tables.ranking = tables.links.keys().cloned().collect();
                tables.ranking.shuffle(&mut StdRng::seed_from_u64(world.roll(1_000) as u64));
            }
        }
        world.sleep_within(0..900).await;
    }
    world.set_troubled(false);
    fleet.account.lock().unwrap().daily_quota = None;
    for mirror in 0..2 {
        fleet.mirrors[mirror].1.kv().rejected_keys.clear();
        recreate_if_deleted(fleet, mirror).await;
    }
}

/// Under the same id, which is the harder case: what the database believes of it is now wrong.
async fn recreate_if_deleted(fleet: &Fleet, mirror: usize) {
    let network = &fleet.mirrors[mirror].1;
    if std::mem::take(&mut network.kv().deleted) {
        network.kv().values.clear();
        fleet.backfill(mirror, Order::default(), true).await;
    }
}

async fn check(fleet: &Fleet, policy: Policy) -> Result<(), String> {
    // Hot links take three rounds: the last choice, cold links leaving, and others taking their room.
    for _ in 0..3 {
        if !fleet.quiet().await {
            return Err("the queue never emptied".into());
        }
    }
    if fleet.account.lock().unwrap().was_overrun() {
        return Err("the API budget was overrun".into());
    }
    for (number, (mirror, _)) in fleet.mirrors.iter().enumerate() {
        let (values, mut expected) = (fleet.values(number), fleet.expected());
        if policy.hot_keys.is_some() {
            let tables = fleet.database.tables();
            let hottest = tables.ranking.first().map(|key| key.kv_key());
            if values.len() != HOT_KEYS.min(tables.ranking.len())
                || hottest.is_some_and(|key| !values.contains_key(&key))
            {
                return Err(format!("KV holds {:?} for the ranking {:?}", values.keys(), tables.ranking));
            }
            expected.retain(|key, _| values.contains_key(key));
        }
        if let Some((key, value)) = expected.iter().find(|(key, value)| values.get(*key) != Some(value)) {
            return Err(format!("KV differs: {key} is {:?}, not {value}", values.get(key)));
        }
        let found = mirror.verify(Mend::default(), |_, _| {}).await.map_err(|error| error.to_string())?;
        if values.len() != expected.len() || found.missing.count + found.stale.count + found.unknown.count > 0
        {
            return Err(format!("verify finds {found:?}"));
        }
    }
    Ok(())
}

#[test]
fn once_it_is_quiet_kv_equals_the_database() {
    let failures: Vec<_> = seeds().filter_map(|seed| simulate(seed, options()).err()).collect();
    assert!(
        failures.is_empty(),
        "{} seeds failed, among them:\n{}",
        failures.len(),
        failures[..failures.len().min(5)].join("\n")
    );
}

/// Shows that the simulation can fail, and that the safeguard is what keeps it from failing.
#[test]
fn without_the_rewrite_after_settling_late_writes_leave_kv_stale() {
    // Just long enough that publishing goes on, and far shorter than a stray request can take.
    let careless = Options { settling_time: 1_000, ..options() };
    let failures: Vec<_> = (0..60).filter_map(|seed| simulate(seed, careless.clone()).err()).collect();
    let stale = failures.iter().filter(|failure| failure.contains("KV differs")).count();
    println!("{stale} of 60 seeds end with a stale key");
    assert!(stale > 0, "{failures:?}");
}
