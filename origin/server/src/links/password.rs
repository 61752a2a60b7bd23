//! Link passwords, hashed with Argon2id at its recommended cost.

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

use crate::http::Problem;

pub const LONGEST: usize = 256;

/// Each hash takes 19 MB and a core, and redirects must keep theirs.
static HASHERS: Semaphore = Semaphore::const_new(2);

pub async fn hash(password: String) -> Result<String, Problem> {
    if !(1..=LONGEST).contains(&password.len()) {
        let detail = format!("A password is 1 to {LONGEST} bytes; null removes it.");
        return Err(Problem::invalid("invalid_password", "password", detail));
    }
    let hash = move || {
        let salt = SaltString::encode_b64(&rand::random::<[u8; 16]>()).ok()?;
        Some(Argon2::default().hash_password(password.as_bytes(), &salt).ok()?.to_string())
    };
    in_turn(hash).await.ok_or_else(|| Problem::unavailable("a password could not be hashed"))
}

pub async fn matches(password: String, hash: String) -> bool {
    in_turn(move || {
        Argon2::default().verify_password(password.as_bytes(), &PasswordHash::new(&hash).ok()?).ok()
    })
    .await
    .is_some()
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Option<T> + Send + 'static) -> Option<T> {
    let turn = HASHERS.acquire().await.ok()?;
    // The turn goes along, since the work goes on even if its visitor hangs up.
    tokio::task::spawn_blocking(move || (work(), turn).0).await.ok()?
}
