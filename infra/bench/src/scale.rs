//! The same work on a table of a million links and on one of ten million, in turns.

use std::time::Instant;

use hopline_resolve::LinkKey;
use hopline_store::{Content, DAY, Link, Stage, State, now};
use hopline_tests::{Origin, client, send};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use uuid::Uuid;

use crate::load::{Contender, compare};
use crate::machine::{median, megabytes};
use crate::origin::minting;

const SIZES: [u64; 2] = [1_000_000, 10_000_000];
const CACHE_MEGABYTES: &str = "16";
const ROUNDS: u64 = 201;
const PURGED: u64 = 10_000;
const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const CODES: u64 = 62_u64.pow(7);

/// From a link's number and the table's size.
type PathFor = fn(u64, u64) -> String;

/// Spread evenly over all codes, and rising, so that filling the table takes minutes rather than hours.
fn code(number: u64, size: u64) -> String {
    let position = number * (CODES / size);
    (0..7).rev().map(|place| char::from(DIGITS[(position / 62_u64.pow(place) % 62) as usize])).collect()
}

pub async fn run() {
    let tables = [filled(SIZES[0]).await, filled(SIZES[1]).await];
    println!("\nAt {} and at {} links: the median time of a request", SIZES[0], SIZES[1]);
    let mut random = StdRng::seed_from_u64(1);
    let requests: [(_, PathFor); 5] = [
        ("Redirect, not cached", code),
        ("List an owner's links", |number, _| format!("api/v1/urls?owner=owner{}", number % 100)),
        ("Search by a code's start", |number, size| format!("api/v1/urls?q={}", &code(number, size)[..5])),
        ("Search by a host's start", |number, _| format!("api/v1/urls?q=site{}.e", number / 20)),
        ("Search with many matches", |_, _| "api/v1/urls?q=site".into()),
    ];
    let admins = tables.each_ref().map(|origin| origin.api_for("staff", "admin"));
    let client = client();
    for (name, path) in requests {
        let mut millis = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for ((admin, size), millis) in admins.iter().zip(SIZES).zip(&mut millis) {
                let url = format!("{}/{}", admin.base_url, path(random.random_range(0..size) | 1, size));
                let started = Instant::now();
                let reply = send(client.get(url).bearer_auth(&admin.key)).await;
                millis.push(started.elapsed().as_secs_f64() * 1_000.0);
                assert!(reply.status == 302 || reply.body.contains("shortCode"), "{name}: {reply:?}");
            }
        }
        report(name, millis.map(median));
    }
    report(
        &format!("Purge {PURGED} links"),
        tables.each_ref().map(|origin| {
            let started = Instant::now();
            assert_eq!(origin.run(&["job", "purge"]), format!("Done: {PURGED}"));
            started.elapsed().as_secs_f64() * 1_000.0
        }),
    );
    compare("Visits to links at random", &[0, 1].map(|index| visiting(&tables[index], SIZES[index])));
    let [small, large] = tables.each_ref().map(|origin| megabytes(&origin.process));
    println!("  Memory with `cache_megabytes` at {CACHE_MEGABYTES}: {small} MB and {large} MB");
    compare(
        "Minting over HTTP",
        &[minting("The smaller table", &tables[0]), minting("The larger table", &tables[1])],
    );
}

fn report(name: &str, [small, large]: [f64; 2]) {
    println!("  {name:28} {small:9.2} ms {large:9.2} ms {:6.2} times", large / small);
}

fn visiting(origin: &Origin, size: u64) -> Contender<'_> {
    let (script, step, digits) =
        (origin.folder.path().join("visits.lua"), CODES / size, str::from_utf8(DIGITS).unwrap());
    let source = format!(
        r#"math.randomseed(os.time())
        function request()
            local position, path = (2 * math.random(0, {size} / 2 - 1) + 1) * {step}, ""
            for _ = 1, 7 do
                path = string.sub("{digits}", position % 62 + 1, position % 62 + 1) .. path
                position = math.floor(position / 62)
            end
            return wrk.format("GET", "/" .. path)
        end"#
    );
    std::fs::write(&script, source).unwrap();
    let name = if size == SIZES[0] { "The smaller table" } else { "The larger table" };
    Contender {
        name,
        server: &origin.process,
        url: origin.url.clone(),
        arguments: vec!["-s".into(), script.display().to_string()],
        finish: None,
    }
}

/// Links with even numbers include the ones that are due for a purge; the odd ones all redirect.
async fn filled(size: u64) -> Origin {
    let settings = [
        ("HOPLINE_JOBS", "off"),
        ("HOPLINE_CACHE_MEGABYTES", CACHE_MEGABYTES),
        ("TOKIO_WORKER_THREADS", "1"),
    ];
    let origin = Origin::start(&settings).await;
    let (store, first_made) = (origin.store().await, now() - 100 * DAY);
    let link = |number: u64| {
        let host = format!("site{}.example", number / 20);
        let content = Content {
            long_url: format!("https://{host}/a/long/address/{number}"),
            host,
            ..Content::default()
        };
        let (key, owner) = (LinkKey::new(code(number, size), ""), format!("owner{}", number % 100));
        let link = Link::new(key, Uuid::now_v7(), owner, content, first_made + number as i64);
        match number % (size / PURGED) {
            0 => Link { state: State::Deleted, stage: Stage::Ended, stage_at: first_made, ..link },
            _ => link,
        }
    };
    for first in (0..size).step_by(100_000) {
        let batches = (first..first + 100_000)
            .step_by(25_000)
            .map(|first| store.insert_links((first..first + 25_000).map(link).collect()));
        futures_util::future::try_join_all(batches).await.unwrap();
        store.prune(now()).await.unwrap();
    }
    store.close().await;
    origin
}
