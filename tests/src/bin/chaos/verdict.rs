//! The checks, those that wait for the load to end, and the report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use hopline_store::sql;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::links::{Destination, Link};
use crate::load::{Kind, Load};
use crate::stack::Stack;

/// Past the publisher's longest back-off and the isolate cache, and far short of KV's settling time.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_secs(1);
const LINKS_AT_ONCE: usize = 8;
const FINDINGS_SHOWN: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    Recovery,
    HonestFailure,
    OwnDestination,
    FreshOrigin,
    Latest,
    MintedOnce,
    Kv,
    Clicks,
}

pub const CHECKS: [(Check, &str); 8] = [
    (Check::Recovery, "the stack works again after each fault"),
    (Check::HonestFailure, "no failure was answered 404, or without Retry-After"),
    (Check::OwnDestination, "no visit got a destination that its link never had"),
    (Check::FreshOrigin, "the origin never went back on an acknowledged change"),
    (Check::Latest, "every acknowledged link resolves to its latest destination"),
    (Check::MintedOnce, "each idempotency key made one link"),
    (Check::Kv, "KV equals the database"),
    (Check::Clicks, "each link's click total equals its log lines"),
];

#[derive(Default)]
pub struct Findings(Mutex<BTreeMap<Check, Vec<String>>>);

impl Findings {
    pub fn add(&self, check: Check, finding: String) {
        self.0.lock().unwrap().entry(check).or_default().push(finding);
    }
}

/// Copies may lag, so a link that differs is looked at again for a while.
pub async fn check_links(stack: &Stack, load: &Load) {
    let (mut suspects, started) = (load.links(), Instant::now());
    while !suspects.is_empty() {
        let is_last = started.elapsed() > PATIENCE;
        let look = async |link: Arc<Link>| (differences(stack, load, &link).await, link);
        let looks: Vec<_> =
            stream::iter(suspects.split_off(0)).map(look).buffered(LINKS_AT_ONCE).collect().await;
        for (differences, link) in looks {
            if is_last {
                differences.into_iter().for_each(|(check, finding)| load.findings.add(check, finding));
            } else if !differences.is_empty() {
                suspects.push(link);
            }
        }
        sleep(POLL).await;
    }

    let store = stack.origin.store().await;
    let stored = sql!("SELECT code FROM links").all(&store, |row| row.get::<String>(0_usize)).await.unwrap();
    let acknowledged: BTreeSet<_> = load.links().iter().map(|link| link.code.clone()).collect();
    for code in stored.iter().filter(|code| !acknowledged.contains(*code)) {
        load.findings.add(Check::MintedOnce, format!("no mint was answered with {code}"));
    }
    for key in stack.kv.kv().values.keys().filter(|key| !stored.contains(key)) {
        load.findings.add(Check::Kv, format!("the key {key} is no link's"));
    }
}

async fn differences(stack: &Stack, load: &Load, link: &Link) -> Vec<(Check, String)> {
    let (code, history) = (&link.code, link.history());
    let reply = stack.origin.api.get(&format!("urls/{code}")).await;
    if reply.status != 200 {
        return vec![(Check::Latest, format!("the API answers {} for {code}", reply.status))];
    }
    let view = reply.json();
    let stored: Destination =
        view["longUrl"].as_str().filter(|_| view["status"] != "deleted").map(Into::into);

    let mut differences = Vec::new();
    if !history.may_be_latest().contains(&stored) {
        differences.push((Check::Latest, format!("{code} is {stored:?}, not {:?}", history.may_be_latest())));
    }
    let places = [(Kind::EdgeVisit, "edge"), (Kind::OriginVisit, "origin")];
    for (kind, place) in places.into_iter().filter(|(kind, _)| *kind == Kind::EdgeVisit || !link.is_limited) {
        let given = load.visit(kind, link).await;
        if given.as_ref() != Some(&stored) {
            differences
                .push((Check::Latest, format!("{code} is {stored:?}, but the {place} gives {given:?}")));
        }
    }
    // Spelled out, so that the publisher's own encoder is not the judge.
    let record = match &stored {
        None => json!({ "v": 1, "gone": true }),
        Some(_) if link.is_limited => json!({ "v": 1, "origin": true }),
        Some(url) => json!({ "v": 1, "url": url }),
    };
    let held: Value = stack.kv.value(code).map_or(Value::Null, |text| serde_json::from_str(&text).unwrap());
    if held != record {
        differences.push((Check::Kv, format!("{code} should be {record}, but is {held}")));
    }
    differences
}

/// Looks once, when nothing is left to count, so that a duplicate still on its way cannot hide.
pub async fn check_clicks(stack: &Stack, load: &Load, files: u32) {
    let is_drained = || {
        let status: Value = serde_json::from_str(&stack.origin.run(&["clicks", "status", "--json"])).unwrap();
        status["filesCounted"].as_u64() >= Some(files.into()) && stack.broker.is_consumed()
    };
    let started = Instant::now();
    while !is_drained() {
        if started.elapsed() > PATIENCE {
            load.findings.add(Check::Clicks, "some files were never counted or consumed".into());
            break;
        }
        sleep(POLL).await;
    }
    let compare = async |link: Arc<Link>| {
        let (code, lines) = (&link.code, load.logpush.clicks(&link.code));
        let counted = &stack.origin.api.get(&format!("urls/{code}")).await.json()["clicks"];
        if *counted != lines {
            load.findings.add(Check::Clicks, format!("{code} has {counted} clicks for {lines} lines"));
        }
    };
    stream::iter(load.links()).for_each_concurrent(LINKS_AT_ONCE, compare).await;
}

/// Gives the number of checks that failed.
pub fn report(load: &Load, files: u32) -> usize {
    let links = load.links();
    let [edge, origin, mints, changes] =
        [Kind::EdgeVisit, Kind::OriginVisit, Kind::Mint, Kind::Change].map(|kind| load.tally(kind));
    let clicks: Vec<_> = links.iter().map(|link| load.logpush.clicks(&link.code)).collect();
    let replays = load.replays.load(Ordering::Relaxed);
    println!();
    println!("Links     {}, from {} tries; {replays} were replays", links.len(), mints.sent);
    println!("Changes   {}; {} were not acknowledged", changes.sent, changes.failed);
    println!(
        "Visits    {} at the edge, {} failed; {} at the origin, {} failed",
        edge.sent, edge.failed, origin.sent, origin.failed
    );
    println!("Clicks    {} in {files} files; {} on the hot link", clicks.iter().sum::<u64>(), clicks[0]);
    println!();

    let findings = load.findings.0.lock().unwrap();
    for (check, claim) in CHECKS {
        let Some(found) = findings.get(&check) else {
            println!("ok      {claim}");
            continue;
        };
        println!("FAILED  {claim} (findings: {})", found.len());
        found.iter().take(FINDINGS_SHOWN).for_each(|finding| println!("          {finding}"));
    }
    findings.len()
}
