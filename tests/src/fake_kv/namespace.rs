//! KV's REST API as Cloudflare documents it. Where that is silent, it takes the worse reading.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::ops::Bound;
use std::sync::{Arc, Mutex};

use hopline_kv_sync::client::{Reply, Request};
use hopline_resolve::Millis;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::Account;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Every other key is left out, under 200 and `success: true`.
    SomeUnsuccessful,
    /// The same under 500 and `success: false`.
    SomeFailed,
    NoSuccessUnder200,
    Throttled {
        seconds: u32,
    },
    ThrottledUnder200 {
        seconds: u32,
    },
    HtmlError,
    /// The request takes effect all the same.
    HtmlErrorAfterWriting,
    BadToken,
    EmptyPage,
}

#[derive(Default)]
pub struct FakeKv {
    pub values: BTreeMap<String, String>,
    pub account: Arc<Mutex<Account>>,
    /// Every call and read fails.
    pub down: bool,
    pub deleted: bool,
    /// Each of the next calls suffers one.
    pub faults: VecDeque<Fault>,
    /// A write that holds one of these keys is rejected whole.
    pub rejected_keys: BTreeSet<String>,
    /// What the API's reads and lists show in place of the values, as when KV lags.
    pub lagging_view: Option<BTreeMap<String, String>>,
    /// Writes that were refused for following another within a second.
    pub writes_too_soon: usize,
    /// The keys of each bulk write, in order.
    pub writes: Vec<Vec<String>>,
    /// The keys that a Worker has asked for, with the query it sent.
    pub reads: Vec<String>,
    written_at: HashMap<String, Millis>,
}

impl FakeKv {
    pub fn of(account: &Arc<Mutex<Account>>) -> Self {
        Self { account: Arc::clone(account), ..Self::default() }
    }

    pub fn answer(&mut self, request: &Request, now: Millis) -> Reply {
        if let Some(seconds) = self.account.lock().unwrap().call(now) {
            return throttled(429, seconds);
        }
        let fault = self.faults.pop_front();
        match fault {
            _ if self.down => return html_error(),
            _ if self.deleted => return failure(404, 10013, "namespace not found"),
            Some(Fault::HtmlError) => return html_error(),
            Some(Fault::BadToken) => return failure(400, 10000, "Authentication error"),
            Some(Fault::NoSuccessUnder200) => return failure(200, 10001, "service temporarily unavailable"),
            Some(Fault::Throttled { seconds } | Fault::ThrottledUnder200 { seconds }) => {
                self.account.lock().unwrap().lock(now + Millis::from(seconds) * 1_000);
                return throttled(
                    if fault == Some(Fault::Throttled { seconds }) { 429 } else { 200 },
                    seconds,
                );
            }
            _ => {}
        }
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let items = body.as_array().into_iter().flatten();
        let reply = match (request.method.as_str(), path) {
            ("PUT", "bulk") => self.change(
                items.map(|pair| (text(&pair["key"]), Some(text(&pair["value"])))).collect(),
                fault,
                now,
            ),
            ("POST", "bulk/delete") => self.change(items.map(|key| (text(key), None)).collect(), fault, now),
            ("POST", "bulk/get") => self.read(body["keys"].as_array().unwrap().iter().map(text).collect()),
            ("GET", "keys") => self.list(query, fault),
            _ => panic!("KV has no {} {path}", request.method),
        };
        if fault == Some(Fault::HtmlErrorAfterWriting) { html_error() } else { reply }
    }

    /// A value of `None` deletes.
    fn change(&mut self, changes: Vec<(String, Option<String>)>, fault: Option<Fault>, now: Millis) -> Reply {
        let keys: BTreeSet<_> = changes.iter().map(|(key, _)| key).collect();
        let is_invalid = |(key, value): &(String, Option<_>)| {
            !is_valid(key) || (value.is_some() && self.rejected_keys.contains(key))
        };
        if changes.len() > 10_000 || keys.len() < changes.len() || changes.iter().any(is_invalid) {
            return failure(400, 10001, "a key is invalid");
        }
        self.writes
            .push(changes.iter().filter(|(_, value)| value.is_some()).map(|(key, _)| key.clone()).collect());
        let mut unsuccessful = Vec::new();
        for (index, (key, value)) in changes.into_iter().enumerate() {
            let too_soon = self.written_at.get(&key).is_some_and(|at| now - at < 1_000);
            self.writes_too_soon += usize::from(too_soon);
            if too_soon
                || (matches!(fault, Some(Fault::SomeUnsuccessful | Fault::SomeFailed)) && index % 2 == 0)
            {
                unsuccessful.push(key);
                continue;
            }
            // The keys before this one stay written.
            if !self.account.lock().unwrap().spend(value.is_none(), now) {
                return failure(
                    429,
                    10048,
                    "your account has reached the free usage limit for this operation for today",
                );
            }
            self.written_at.insert(key.clone(), now);
            match value {
                Some(value) => self.values.insert(key, value),
                None => self.values.remove(&key),
            };
        }
        let success = fault != Some(Fault::SomeFailed) || unsuccessful.is_empty();
        let body =
            json!({ "success": success, "errors": [], "result": { "unsuccessful_keys": unsuccessful } });
        reply(if success { 200 } else { 500 }, body)
    }

    fn read(&self, keys: Vec<String>) -> Reply {
        if !(1..=100).contains(&keys.len()) || !keys.iter().all(|key| is_valid(key)) {
            return failure(400, 10001, "give 1 to 100 valid keys");
        }
        let values: Value = keys.iter().map(|key| (key, json!(self.visible().get(key)))).collect();
        reply(200, json!({ "success": true, "errors": [], "result": { "values": values } }))
    }

    /// A cursor is `+/` and the last name, so that a client which fails to encode it is caught.
    fn list(&self, query: &str, fault: Option<Fault>) -> Reply {
        let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
        let cursor = percent_decode_str(&parameter("cursor=").unwrap_or("%2B/").replace('+', " "))
            .decode_utf8_lossy()
            .into_owned();
        let after = cursor.strip_prefix("+/").expect("the cursor came back as it was given");
        let limit = if fault == Some(Fault::EmptyPage) {
            0
        } else {
            parameter("limit=").unwrap().parse::<usize>().unwrap().min(1_000)
        };
        let mut rest = self
            .visible()
            .range::<str, _>((Bound::Excluded(after), Bound::Unbounded))
            .map(|(name, _)| name.as_str());
        let names: Vec<_> = rest.by_ref().take(limit).collect();
        let cursor = rest.next().map_or(String::new(), |_| format!("+/{}", names.last().unwrap_or(&after)));
        let result: Vec<_> = names.iter().map(|name| json!({ "name": name })).collect();
        reply(
            200,
            json!({ "success": true, "errors": [], "result": result, "result_info": { "cursor": cursor } }),
        )
    }

    fn visible(&self) -> &BTreeMap<String, String> {
        self.lagging_view.as_ref().unwrap_or(&self.values)
    }
}

fn is_valid(key: &str) -> bool {
    key.len() <= 512 && !["", ".", ".."].contains(&key)
}

fn reply(status: u16, body: Value) -> Reply {
    Reply { status, retry_after_seconds: None, body: body.to_string().into() }
}

pub(super) fn failure(status: u16, code: u32, message: &str) -> Reply {
    reply(
        status,
        json!({ "success": false, "errors": [{ "code": code, "message": message }], "result": null }),
    )
}

fn throttled(status: u16, seconds: u32) -> Reply {
    Reply {
        retry_after_seconds: Some(seconds),
        ..failure(status, 971, "Please wait and consider throttling your request speed")
    }
}

fn html_error() -> Reply {
    Reply { status: 502, retry_after_seconds: None, body: "<html>Bad gateway</html>".into() }
}
