//! API keys: making them, and who a request's key says it is.

mod auth;

pub use auth::{Admin, Caller, Reader, Writer};
use hopline_store::{ApiKey, Result, Scope, Store};
use sha2::{Digest, Sha256};

use crate::codes;
use crate::http::Problem;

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

pub async fn find(store: &Store, secret: &str) -> Result<ApiKey, Problem> {
    let unknown = || {
        Problem::new(
            http::StatusCode::UNAUTHORIZED,
            "unauthorized",
            "This API key is unknown or has been revoked.",
        )
    };
    store.active_api_key(hash(secret)).await?.ok_or_else(unknown)
}

/// A key's or an owner's name.
pub fn name(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    if (1..=128).contains(&text.len()) && !text.contains(char::is_control) {
        Ok(text.into())
    } else {
        Err("give 1 to 128 bytes on one line")
    }
}

/// A fast hash is enough: a key holds 128 random bits, so there is nothing to guess.
pub fn hash(secret: &str) -> [u8; 32] {
    Sha256::digest(secret).into()
}
