//! Claims on idempotency keys. A claim and its links live on different shards, so they never share a
//! transaction.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use uuid::Uuid;

use crate::{Result, Store, sql};

/// Where one item of a request goes. Only a link with this id is that item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub code: String,
    pub domain: String,
    pub id: Uuid,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Claim {
    pub owner: String,
    pub idempotency_key: String,
    pub body_hash: Vec<u8>,
    #[sqlx(json)]
    pub plan: Vec<Option<Slot>>,
    pub holder: Uuid,
    pub leased_until: Millis,
    pub response: Option<String>,
    pub created_at: Millis,
}

impl Claim {
    pub const LIFE: Millis = 24 * 3_600_000;
}

impl Store {
    pub async fn claim(&self, owner: &str, idempotency_key: &str) -> Result<Option<Claim>> {
        let query =
            sqlx::query_as("SELECT * FROM idempotency_claims WHERE owner = ? AND idempotency_key = ?");
        Ok(query.bind(owner).bind(idempotency_key).fetch_optional(&self.readers).await?)
    }

    /// `false` if the key is claimed already.
    pub async fn insert_claim(&self, claim: &Claim) -> Result<bool> {
        let query = bound(
            "INSERT INTO idempotency_claims
                 (body_hash, plan, holder, leased_until, response, created_at, owner, idempotency_key)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            claim,
        );
        let mut write = self.write().await?;
        let inserted = sql::inserted(query.execute(write.connection()).await)?;
        write.commit().await?;
        Ok(inserted)
    }

    /// Stores `claim` only if the stored one is still `expected`.
    pub async fn replace_claim(&self, expected: &Claim, claim: &Claim) -> Result<bool> {
        let query = bound(
            "UPDATE idempotency_claims
             SET body_hash = ?, plan = ?, holder = ?, leased_until = ?, response = ?, created_at = ?
             WHERE owner = ? AND idempotency_key = ?
                 AND holder = ? AND leased_until = ? AND (response IS NULL) = ?",
            claim,
        );
        let query = query.bind(expected.holder).bind(expected.leased_until).bind(expected.response.is_none());
        let mut write = self.write().await?;
        let replaced = query.execute(write.connection()).await?.rows_affected() == 1;
        write.commit().await?;
        Ok(replaced)
    }

    pub async fn release_claim(&self, claim: &Claim) -> Result<()> {
        let mut write = self.write().await?;
        sqlx::query("DELETE FROM idempotency_claims WHERE owner = ? AND idempotency_key = ? AND holder = ?")
            .bind(&claim.owner)
            .bind(&claim.idempotency_key)
            .bind(claim.holder)
            .execute(write.connection())
            .await?;
        write.commit().await
    }
}

fn bound<'a>(statement: &'static str, claim: &'a Claim) -> sql::Statement<'a> {
    sqlx::query(statement)
        .bind(&claim.body_hash)
        .bind(Json(&claim.plan))
        .bind(claim.holder)
        .bind(claim.leased_until)
        .bind(&claim.response)
        .bind(claim.created_at)
        .bind(&claim.owner)
        .bind(&claim.idempotency_key)
}
