//! One fault at a time, each followed by a wait until the whole stack works again.

use std::time::Duration;

use clap::ValueEnum;
use nix::sys::signal::Signal;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use reqwest::Method;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout};

use crate::load::{Kind, Load};
use crate::stack::{Part, Stack, consumer_session};
use crate::verdict::Check;

const DEAD_FOR: Duration = Duration::from_secs(3);
const RECOVERY_PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(200);

pub struct Fault {
    part: Part,
    is_freeze: bool,
    duration: Duration,
}

impl Fault {
    pub fn longest(&self) -> Duration {
        self.duration + RECOVERY_PATIENCE
    }
}

pub fn plan(parts: &[Part], frozen_for: Duration, seed: u64) -> Vec<Fault> {
    let both = |&part| {
        // If a member joins before the dead one's session ends, Tansu gives it no partition, for good.
        let dead_for =
            if part == Part::Consumer { consumer_session(frozen_for) + DEAD_FOR } else { DEAD_FOR };
        [(false, dead_for), (true, frozen_for)].map(|(is_freeze, duration)| Fault {
            part,
            is_freeze,
            duration,
        })
    };
    let mut faults: Vec<_> = parts.iter().flat_map(both).collect();
    faults.shuffle(&mut StdRng::seed_from_u64(seed));
    faults
}

/// Stops at the first fault that the stack does not get over.
pub async fn inflict(faults: &[Fault], stack: &mut Stack, load: &Load) {
    if !recovers(stack, load, "starting", RECOVERY_PATIENCE).await {
        return;
    }
    let failures =
        || [Kind::EdgeVisit, Kind::OriginVisit, Kind::Mint, Kind::Change].map(|kind| load.tally(kind).failed);
    println!("{:18}{:>10}   failed: edge visits  origin visits  mints  changes", "", "whole in");
    for &Fault { part, is_freeze, duration } in faults {
        let before = failures();
        if is_freeze {
            stack.process(part).signal(Signal::SIGSTOP);
            sleep(duration).await;
            stack.process(part).signal(Signal::SIGCONT);
        } else {
            stack.kill(part);
            sleep(duration).await;
            stack.restart(part).await;
        }
        let name = format!("{} {}", if is_freeze { "freezing" } else { "killing" }, part.name());
        let back_at = Instant::now();
        if !recovers(stack, load, &name, RECOVERY_PATIENCE).await {
            return;
        }
        let (seconds, after) = (back_at.elapsed().as_secs_f64(), failures());
        let [edge, origin, mints, changes] = std::array::from_fn(|index| after[index] - before[index]);
        println!("{name:18}{seconds:8.1} s{edge:22}{origin:15}{mints:7}{changes:9}");
    }
}

/// Whether a new link reaches KV and a click on it reaches its total, which takes every part but the cache.
pub async fn recovers(stack: &mut Stack, load: &Load, after: &str, patience: Duration) -> bool {
    // Outside the timeout: a mint that is cut off may leave a link that nobody was told of.
    let Some(link) = load.mint(false).await else { return false };
    let mut missing = "a new link did not redirect";
    let probe = async {
        while load.visit(Kind::EdgeVisit, &link).await.is_none() {
            sleep(POLL).await;
        }
        missing = "a new link did not reach KV";
        while stack.kv.value(&link.code).is_none() {
            sleep(POLL).await;
        }
        missing = "a click was not counted";
        // The load may have deleted the link before that visit.
        while load.logpush.clicks(&link.code) > 0 && counted(stack, &link.code).await.unwrap_or(0) == 0 {
            sleep(POLL).await;
        }
    };
    let mut problems = Vec::new();
    if timeout(patience, probe).await.is_err() {
        problems.push(format!("{missing} within {patience:?}"));
    }
    let ended = Part::value_variants().iter().filter(|part| !stack.process(**part).is_running());
    problems.extend(ended.map(|part| format!("{} has ended", part.name())));
    problems
        .iter()
        .for_each(|problem| load.findings.add(Check::Recovery, format!("after {after}, {problem}")));
    problems.is_empty()
}

async fn counted(stack: &Stack, code: &str) -> Option<u64> {
    let response = stack.origin.api.request(Method::GET, &format!("urls/{code}")).send().await.ok()?;
    response.json::<Value>().await.ok()?["clicks"].as_u64()
}
