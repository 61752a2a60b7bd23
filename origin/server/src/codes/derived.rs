//! Ids and codes that follow from what a link is, so that importing it again finds it again.

use hopline_store::{Result, Store};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::{base62_char, base62_digits, counter, words};

const CODE_CHARS: u32 = 7;

/// Keyed by the store's secret, so that nobody can work a code out from its destination.
#[derive(Clone)]
pub struct Deriver([u8; 32]);

impl Deriver {
    pub async fn open(store: &Store) -> Result<Self> {
        Ok(Self(counter::key(store).await?))
    }

    pub fn id(&self, parts: &[&str]) -> Uuid {
        Uuid::from_u128(self.number(parts.iter().map(|part| part.as_bytes())))
    }

    /// The codes that the link with this id tries, in order, until one is free or its own.
    pub fn code(&self, id: Uuid, attempt: usize) -> String {
        (0u64..)
            .map(|turn| self.number([&id.as_bytes()[..], &turn.to_le_bytes()]))
            .map(|number| base62_digits(number, CODE_CHARS).map(base62_char).collect::<String>())
            .filter(|code| !words::is_reserved(code) && !words::is_offensive(code))
            .nth(attempt)
            .expect("the turns do not run out")
    }

    fn number<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
        let mut hash = Sha256::new_with_prefix(self.0);
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        hash.finalize().iter().take(16).fold(0, |number, byte| number << 8 | u128::from(*byte))
    }
}
