//! Cloudflare's REST API for KV, which `wrangler dev` serves too.

mod reply;
mod transport;

use std::collections::HashMap;

use http::Method;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;

pub use reply::{KvError, Page};
pub use transport::{Https, Reply, Request, Transport};

/// The most keys that one bulk write or delete may carry.
pub const MAX_BULK_KEYS: usize = 10_000;
/// The most keys that one bulk read may ask for.
pub const MAX_READ_KEYS: usize = 100;

#[derive(Clone, Debug, Serialize)]
pub struct Pair {
    pub key: String,
    pub value: String,
}

#[derive(Clone)]
pub struct Client<T> {
    transport: T,
}

impl<T: Transport> Client<T> {
    pub fn new(transport: T) -> Self {
        Self { transport }
    }

    /// Gives the keys that KV did not write.
    pub async fn write(&self, pairs: &[Pair]) -> Result<Vec<String>, KvError> {
        reply::unsuccessful_keys(&self.send(Method::PUT, "bulk", pairs).await?)
    }

    /// Gives the keys that KV did not delete.
    pub async fn delete(&self, keys: &[String]) -> Result<Vec<String>, KvError> {
        reply::unsuccessful_keys(&self.send(Method::POST, "bulk/delete", keys).await?)
    }

    /// The values of those keys that exist.
    pub async fn read(&self, keys: &[String]) -> Result<HashMap<String, String>, KvError> {
        reply::values(&self.send(Method::POST, "bulk/get", serde_json::json!({ "keys": keys })).await?)
    }

    /// The first page has the empty cursor.
    pub async fn list(&self, cursor: &str) -> Result<Page, KvError> {
        let mut path = "keys?limit=1000".to_owned();
        if !cursor.is_empty() {
            path += &format!("&cursor={}", utf8_percent_encode(cursor, NON_ALPHANUMERIC));
        }
        reply::page(&self.transport.send(Request { method: Method::GET, path, body: Vec::new() }).await?)
    }

    async fn send(&self, method: Method, path: &str, body: impl Serialize) -> Result<Reply, KvError> {
        let body = serde_json::to_vec(&body).expect("strings always serialise");
        self.transport.send(Request { method, path: path.into(), body }).await
    }
}
