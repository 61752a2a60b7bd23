//! Stands in for Logpush: one line for each answer that the edge gave, delivered in files.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use hopline_store::now;
use hopline_tests::logs::{click, gzip, key_at, ndjson, with};
use hopline_tests::services::Uploader;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

const PAUSE: Duration = Duration::from_secs(2);
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Logpush {
    waiting: Mutex<Vec<Value>>,
    clicks: Mutex<HashMap<String, u64>>,
}

impl Logpush {
    pub fn record(&self, method: &Method, path: &str, status: u16) {
        let answer = json!({
            "ClientRequestMethod": method.as_str(),
            "ClientRequestPath": path,
            "EdgeResponseStatus": status,
        });
        self.waiting.lock().unwrap().push(with(click("", now()), answer));
        if method == Method::GET && status == 302 {
            *self.clicks.lock().unwrap().entry(path[1..].into()).or_default() += 1;
        }
    }

    /// How many lines are clicks on this code.
    pub fn clicks(&self, code: &str) -> u64 {
        self.clicks.lock().unwrap().get(code).copied().unwrap_or_default()
    }

    /// Goes on until every line from before `stop` is in the bucket, and gives the number of files.
    pub async fn deliver(&self, bucket: &Uploader, stop: &CancellationToken) -> u32 {
        let mut files = 0;
        loop {
            let is_last = stop.run_until_cancelled(sleep(PAUSE)).await.is_none();
            let lines = std::mem::take(&mut *self.waiting.lock().unwrap());
            if !lines.is_empty() {
                files += 1;
                // Under the same name each time, since an upload that timed out may have landed.
                let file = (key_at(now(), files), gzip(ndjson(&lines)));
                let upload = || bucket.request(file.clone()).timeout(UPLOAD_TIMEOUT).send();
                while !upload().await.is_ok_and(|reply| reply.status() == 200) {
                    sleep(PAUSE).await;
                }
            }
            if is_last {
                return files;
            }
        }
    }
}
