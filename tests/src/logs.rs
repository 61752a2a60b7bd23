//! Logpush files with a known answer.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hopline_resolve::Millis;
use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

pub const CHROME: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36";
pub const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 \
    (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
pub const MASTODON: &str = "http.rb/5.1.1 (Mastodon/4.2.1; +https://social.example/)";
/// The visitors' addresses, which must appear nowhere but in the files.
pub const ADDRESSES: [&str; 2] = ["203.0.113.77", "2001:db8:1:2::77"];

/// A person's click.
pub fn click(code: &str, time: Millis) -> Value {
    json!({
        "ClientCity": "Wellington",
        "ClientCountry": "nz",
        "ClientIP": ADDRESSES[0],
        "ClientRequestHost": "go.example",
        "ClientRequestMethod": "GET",
        "ClientRequestPath": format!("/{code}"),
        "ClientRequestReferer": "https://news.example/item?id=1",
        "ClientRequestSource": "eyeball",
        "ClientRequestUserAgent": CHROME,
        "EdgeColoCode": "AKL",
        "EdgeResponseStatus": 302,
        "EdgeStartTimestamp": time * 1_000_000,
        "RayID": "8f00000000000000",
        "WorkerScriptName": "hopline",
    })
}

/// Sets fields of a line; null removes one.
pub fn with(mut line: Value, fields: Value) -> Value {
    let object = line.as_object_mut().unwrap();
    object.extend(fields.as_object().unwrap().clone());
    object.retain(|_, value| !value.is_null());
    line
}

pub fn ndjson<'a>(lines: impl IntoIterator<Item = &'a Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// The key that Logpush gives the file that starts at `time`.
pub fn key_at(time: Millis, hash: u32) -> String {
    let stamp = |time| Timestamp::from_millisecond(time).unwrap().strftime("%Y%m%dT%H%M%SZ").to_string();
    format!("{}/{}_{}_{hash:08x}.log.gz", &stamp(time)[..8], stamp(time), stamp(time + 30_000))
}

/// Makes up traffic, and keeps count of what in it is a click.
pub struct Traffic {
    codes: Vec<String>,
    pub random: StdRng,
    /// People's and bots' clicks by code.
    pub truth: BTreeMap<String, [u64; 2]>,
}

impl Traffic {
    pub fn new(codes: &[String]) -> Self {
        Self { codes: codes.to_vec(), random: StdRng::seed_from_u64(1), truth: BTreeMap::new() }
    }

    /// A key and its gzipped content.
    pub fn file(&mut self, time: Millis, lines: usize) -> (String, Vec<u8>) {
        let lines: Vec<_> = (0..lines).map(|_| self.line(time)).collect();
        (key_at(time, self.random.random()), gzip(ndjson(&lines)))
    }

    pub fn line(&mut self, time: Millis) -> Value {
        let random = &mut self.random;
        // Each tenfold range of ranks is about as popular as the last: close to Zipf's law.
        let rank = ((self.codes.len() + 1) as f64).powf(random.random()) as usize - 1;
        let (code, is_bot) = (&self.codes[rank], random.random_bool(0.1));
        let visitor = json!({
            "ClientIP": ADDRESSES.choose(random),
            "ClientCountry": (["nz", "us", "us", "de", "jp"].choose(random)),
            "ClientRequestUserAgent": if is_bot { MASTODON } else { [CHROME, IPHONE].choose(random).unwrap() },
            "RayID": format!("{:016x}", random.random::<u64>()),
        });
        let line = with(click(code, time + random.random_range(0..90_000)), visitor);
        match random.random_range(0..20) {
            0 => with(line, json!({ "ClientRequestSource": "edgeWorkerFetch" })),
            1 => with(line, json!({ "ClientRequestMethod": "HEAD" })),
            2 => with(line, json!({ "EdgeResponseStatus": 404 })),
            _ => {
                self.truth.entry(code.clone()).or_default()[usize::from(is_bot)] += 1;
                line
            }
        }
    }
}
