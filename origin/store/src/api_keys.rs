use std::collections::{HashMap, HashSet};

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use crate::sql::Row;
use crate::{Result, Store, columns, sql};

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Read,
    Write,
    Admin,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Admin];

    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Admin => "admin",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ApiKey {
    pub id: String,
    pub name: String,
    pub owner: String,
    pub scope: Scope,
    pub created_at: Millis,
    pub revoked_at: Option<Millis>,
}

impl ApiKey {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            owner: row.get("owner")?,
            scope: row.named("scope")?,
            created_at: row.get("created_at")?,
            revoked_at: row.get("revoked_at")?,
        })
    }
}

impl Store {
    pub async fn insert_api_key(&self, hash: &[u8], key: &ApiKey) -> Result<()> {
        let row = columns! {
            hash: hash, id: &key.id, name: &key.name, owner: &key.owner, scope: key.scope.name(), created_at: key.created_at,
        };
        self.run(sql::insert("api_keys", [row])).await.map(drop)
    }

    /// Never from a cache, so that revoking a key takes effect at once.
    pub async fn active_api_key(&self, hash: [u8; 32]) -> Result<Option<ApiKey>> {
        self.key_lookups.call(self, hash, Self::active_api_keys).await
    }

    async fn active_api_keys(self, hashes: Vec<[u8; 32]>) -> Result<Vec<Option<ApiKey>>> {
        let mut found = HashMap::new();
        for hash in HashSet::<_>::from_iter(&hashes) {
            let query = sql!("SELECT * FROM api_keys WHERE hash = ? AND revoked_at IS NULL", &hash[..]);
            found.insert(hash, query.optional(&self, ApiKey::from_row).await?);
        }
        Ok(hashes.iter().map(|hash| found[hash].clone()).collect())
    }

    pub async fn api_keys(&self) -> Result<Vec<ApiKey>> {
        sql!("SELECT * FROM api_keys ORDER BY created_at, id").all(self, ApiKey::from_row).await
    }

    pub async fn revoke_api_key(&self, id: &str) -> Result<()> {
        self.run(sql!(
            "UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL",
            crate::now(),
            id
        ))
        .await
        .map(drop)
    }
}
