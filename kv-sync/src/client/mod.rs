//! Cloudflare's REST API for KV, which `wrangler dev` serves too.

mod reply;
mod transport;

use http::Method;
use serde::Serialize;

pub use reply::KvError;
pub use transport::{Https, Reply, Request, Transport};

/// The most keys that one bulk write or delete may carry.
pub const MAX_BULK_KEYS: usize = 10_000;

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

    async fn send(&self, method: Method, path: &str, body: impl Serialize) -> Result<Reply, KvError> {
        let body = serde_json::to_vec(&body).expect("strings always serialise");
        self.transport.send(Request { method, path: path.into(), body }).await
    }
}
