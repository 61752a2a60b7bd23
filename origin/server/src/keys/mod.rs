//! API keys: making them, and who a request's key says it is.

mod auth;

use anyhow::Result;
pub use auth::{Admin, Caller, Reader, Writer};
use hopline_store::{ApiKey, Scope, Store};
use sha2::{Digest, Sha256};

use crate::codes;

const PREFIX: &str = "hl_";
const ID_CHARS: usize = 8;

/// Gives the key, which is not kept. Its first characters are its id, so a leaked key can be traced.
pub async fn create(store: &Store, name: String, owner: String, scope: Scope) -> Result<String> {
    let id = format!("{PREFIX}{}", &codes::unguessable()[..ID_CHARS]);
    let secret = format!("{id}{}", codes::unguessable());
    let key = ApiKey { id, name, owner, scope, created_at: hopline_store::now(), revoked_at: None };
    store.insert_api_key(&hash(&secret), &key).await?;
    Ok(secret)
}

/// A fast hash is enough: a key holds 128 random bits, so there is nothing to guess.
fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}
