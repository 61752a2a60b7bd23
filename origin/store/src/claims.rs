//! Claims on idempotency keys. A claim and its links live on different shards, so they never share a
//! transaction.

use hopline_resolve::{LinkKey, Millis};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::sql::{Columns, Row, Sql};
use crate::{Result, Store, columns, sql};

/// Where one item of a request goes. Only a link with this id is that item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub code: String,
    pub domain: String,
    pub id: Uuid,
}

impl Slot {
    pub fn key(&self) -> LinkKey {
        LinkKey::new(&self.code, &self.domain)
    }
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub owner: String,
    pub idempotency_key: String,
    pub body_hash: Vec<u8>,
    pub plan: Vec<Option<Slot>>,
    pub holder: Uuid,
    pub leased_until: Millis,
    pub response: Option<String>,
    pub created_at: Millis,
}

impl Claim {
    pub const LIFE: Millis = crate::DAY;

    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            owner: row.get("owner")?,
            idempotency_key: row.get("idempotency_key")?,
            body_hash: row.get("body_hash")?,
            plan: row.json("plan")?,
            holder: row.id("holder")?,
            leased_until: row.get("leased_until")?,
            response: row.get("response")?,
            created_at: row.get("created_at")?,
        })
    }

    fn changing_columns(&self) -> Columns<'static> {
        columns! {
            body_hash: &self.body_hash[..], plan: sql::json(&self.plan), holder: self.holder,
            leased_until: self.leased_until, response: self.response.as_ref(), created_at: self.created_at,
        }
    }

    fn is_still_held(&self) -> Sql {
        sql!(
            "owner = ? AND idempotency_key = ? AND holder = ?",
            &self.owner,
            &self.idempotency_key,
            self.holder
        )
    }
}

impl Store {
    pub async fn claim(&self, owner: &str, idempotency_key: &str) -> Result<Option<Claim>> {
        let query = sql!(
            "SELECT * FROM idempotency_claims WHERE owner = ? AND idempotency_key = ?",
            owner,
            idempotency_key
        );
        query.optional(self, Claim::from_row).await
    }

    /// `false` if the key is claimed already.
    pub async fn insert_claim(&self, claim: &Claim) -> Result<bool> {
        let mut row = columns! { owner: &claim.owner, idempotency_key: &claim.idempotency_key };
        row.extend(claim.changing_columns());
        let mut write = self.write().await?;
        let inserted = sql::insert("idempotency_claims", [row]).inserted(&mut write).await?;
        write.commit().await.map(|()| inserted)
    }

    /// Stores `claim` only if the stored one is still `expected`.
    pub async fn replace_claim(&self, expected: &Claim, claim: &Claim) -> Result<bool> {
        let update = sql!(
            "UPDATE idempotency_claims SET ? WHERE ? AND leased_until = ? AND (response IS NULL) = ?",
            sql::assignments(claim.changing_columns()),
            expected.is_still_held(),
            expected.leased_until,
            expected.response.is_none(),
        );
        Ok(self.run(update).await? == 1)
    }

    pub async fn release_claim(&self, claim: &Claim) -> Result<()> {
        self.run(sql!("DELETE FROM idempotency_claims WHERE ?", claim.is_still_held())).await.map(drop)
    }
}
