//! Paced mints, edits, deletes and visits, each judged as its answer comes.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use hopline_tests::logs::CHROME;
use hopline_tests::{Api, Reply, client};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, sleep};
use tokio_util::sync::CancellationToken;

use crate::links::{Destination, Link};
use crate::logpush::Logpush;
use crate::stack::Stack;
use crate::verdict::{Check, Findings};

const FIRST_LINKS: usize = 50;
/// The first link is visited this many times as often as each other one.
const HOT_WEIGHT: usize = 100;
/// Changes go to the newest links, so that they meet each other and the first publishing.
const CHANGING_LINKS: usize = 20;
/// Shorter than a freeze, so that answers are lost.
const API_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than the Worker waits for the origin.
const VISIT_TIMEOUT: Duration = Duration::from_secs(15);
const MINT_PATIENCE: Duration = Duration::from_secs(100);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    EdgeVisit,
    /// A `HEAD`, which is no click.
    OriginVisit,
    Mint,
    Change,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub sent: u64,
    /// Answered 503 or 409, or not at all.
    pub failed: u64,
}

pub struct Load {
    pub logpush: Logpush,
    pub findings: Findings,
    /// Mints that were answered with the link that an earlier try had made.
    pub replays: AtomicU64,
    links: Mutex<Vec<Arc<Link>>>,
    tallies: Mutex<BTreeMap<Kind, Tally>>,
    next_number: AtomicU64,
    random: Mutex<StdRng>,
    client: Client,
    /// Through the edge.
    api: Api,
    origin_url: String,
}

impl Load {
    pub async fn new(stack: &Stack, seed: u64) -> Arc<Self> {
        let load = Self {
            logpush: Logpush::default(),
            findings: Findings::default(),
            replays: AtomicU64::new(0),
            links: Mutex::default(),
            tallies: Mutex::default(),
            next_number: AtomicU64::new(0),
            random: Mutex::new(StdRng::seed_from_u64(seed)),
            client: client(),
            api: Api::new(&stack.edge.url, &stack.origin.api.key),
            origin_url: stack.origin.url.clone(),
        };
        for _ in 0..FIRST_LINKS {
            load.mint(false).await.expect("a sound stack mints");
        }
        Arc::new(load)
    }

    pub fn links(&self) -> Vec<Arc<Link>> {
        self.links.lock().unwrap().clone()
    }

    pub fn tally(&self, kind: Kind) -> Tally {
        self.tallies.lock().unwrap().get(&kind).copied().unwrap_or_default()
    }

    /// After `stop`, it waits for the requests that are under way.
    pub async fn run(self: Arc<Self>, stop: CancellationToken) {
        let paced = |kind, per_second, at_once| self.clone().paced(kind, per_second, at_once, &stop);
        tokio::join!(
            paced(Kind::EdgeVisit, 30, 200),
            paced(Kind::OriginVisit, 5, 50),
            paced(Kind::Mint, 2, 12),
            paced(Kind::Change, 3, 12)
        );
    }

    /// A request that hangs holds back no other, up to `at_once`. Unbounded retries would swamp a debug build.
    async fn paced(self: Arc<Self>, kind: Kind, per_second: u32, at_once: usize, stop: &CancellationToken) {
        let (mut ticks, mut running) =
            (tokio::time::interval(Duration::from_secs(1) / per_second), JoinSet::new());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        while stop.run_until_cancelled(ticks.tick()).await.is_some() {
            while let Some(outcome) = running.try_join_next() {
                outcome.unwrap();
            }
            if running.len() < at_once {
                running.spawn(self.clone().act(kind));
            }
        }
        running.join_all().await;
    }

    async fn act(self: Arc<Self>, kind: Kind) {
        let one_in_ten = self.random.lock().unwrap().random_ratio(1, 10);
        match kind {
            Kind::EdgeVisit | Kind::OriginVisit => drop(self.visit(kind, &self.link_to_visit()).await),
            Kind::Mint => {
                if let Some(link) = self.mint(one_in_ten).await {
                    // Before it is published.
                    self.visit(Kind::EdgeVisit, &link).await;
                }
            }
            Kind::Change => {
                let (link, is_hot) = self.link_to_change();
                self.change(&link, (is_hot || !one_in_ten).then(|| self.new_destination())).await;
                self.visit(Kind::OriginVisit, &link).await;
            }
        }
    }

    fn link_to_visit(&self) -> Arc<Link> {
        let links = self.links.lock().unwrap();
        let draw = self.random.lock().unwrap().random_range(1..links.len() + HOT_WEIGHT);
        links[draw.saturating_sub(HOT_WEIGHT)].clone()
    }

    fn link_to_change(&self) -> (Arc<Link>, bool) {
        let links = self.links.lock().unwrap();
        let newest = links.iter().rev().filter(|link| link.history().may_change()).take(CHANGING_LINKS);
        let candidates: Vec<_> = newest.chain([&links[0]]).collect();
        let link = *candidates.choose(&mut *self.random.lock().unwrap()).unwrap();
        (link.clone(), Arc::ptr_eq(link, &links[0]))
    }

    pub fn new_destination(&self) -> String {
        format!("https://example.com/{}", self.next_number.fetch_add(1, Ordering::Relaxed))
    }

    /// Tries again under the same idempotency key until it has a link.
    pub async fn mint(&self, is_limited: bool) -> Option<Arc<Link>> {
        let (destination, started) = (self.new_destination(), Instant::now());
        let mut body = json!({ "longUrl": destination });
        if is_limited {
            body["maxClicks"] = 1_000_000.into();
        }
        while started.elapsed() < MINT_PATIENCE {
            let request = self.api.request(Method::POST, "shorten").header("idempotency-key", &destination);
            if let Some(reply) = self.send(Kind::Mint, request.json(&body), &[201]).await {
                self.replays
                    .fetch_add((reply.header("idempotency-replayed") == "true").into(), Ordering::Relaxed);
                let code = reply.json()["shortCode"].as_str().unwrap().into();
                let link = Arc::new(Link::new(code, destination, is_limited));
                self.links.lock().unwrap().push(link.clone());
                return Some(link);
            }
            sleep(Duration::from_secs(1)).await;
        }
        self.findings.add(Check::Recovery, format!("the mint of {destination} was never acknowledged"));
        None
    }

    /// Tries once, so that a change may land with no answer.
    pub async fn change(&self, link: &Link, to: Destination) {
        if !link.begin_change(&to) {
            return;
        }
        let path = format!("urls/{}", link.code);
        let request = match to {
            Some(url) => self.api.request(Method::PATCH, &path).json(&json!({ "longUrl": url })),
            None => self.api.request(Method::DELETE, &path),
        };
        if self.send(Kind::Change, request, &[200, 204]).await.is_some() {
            link.acknowledge_change();
        }
    }

    /// Gives where the visit was sent, unless it failed.
    pub async fn visit(&self, kind: Kind, link: &Link) -> Option<Destination> {
        let (code, acknowledged) = (&link.code, link.history().acknowledged);
        let request = match kind {
            // A `HEAD` is not told a limited link's destination.
            Kind::OriginVisit if link.is_limited => return None,
            Kind::OriginVisit => self.client.head(format!("{}/{code}", self.origin_url)),
            _ => self.client.get(format!("{}/{code}", self.api.base_url)).header("user-agent", CHROME),
        };
        let reply = self.send(kind, request, &[302, 410]).await?;
        let given = (reply.status == 302).then(|| reply.header("location").to_owned());
        match link.history().asked_for.iter().position(|destination| *destination == given) {
            None => self.findings.add(Check::OwnDestination, format!("{code} gave {given:?}")),
            Some(index) if kind == Kind::OriginVisit && index < acknowledged => {
                self.findings.add(Check::FreshOrigin, format!("{code} gave {given:?} after a later change"))
            }
            Some(_) => {}
        }
        Some(given)
    }

    /// Gives the reply if it has one of the `wanted` statuses.
    async fn send(&self, kind: Kind, request: RequestBuilder, wanted: &[u16]) -> Option<Reply> {
        let timeout = if matches!(kind, Kind::Mint | Kind::Change) { API_TIMEOUT } else { VISIT_TIMEOUT };
        let request = request.timeout(timeout).build().unwrap();
        let (method, path) = (request.method().clone(), request.url().path().to_owned());
        let exchange = async {
            let response = self.client.execute(request).await.ok()?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            if kind != Kind::OriginVisit {
                self.logpush.record(&method, &path, status);
            }
            let is_honest_failure = (status == 503 || (status == 409 && kind == Kind::Mint))
                && headers.contains_key("retry-after");
            if !wanted.contains(&status) && !is_honest_failure {
                self.findings.add(Check::HonestFailure, format!("{method} {path} was answered {status}"));
            }
            Some(Reply { status, headers, body: response.text().await.ok()? })
        };
        let reply = exchange.await.filter(|reply| wanted.contains(&reply.status));
        let mut tallies = self.tallies.lock().unwrap();
        let tally = tallies.entry(kind).or_default();
        tally.sent += 1;
        tally.failed += u64::from(reply.is_none());
        reply
    }
}
