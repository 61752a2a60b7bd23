use hopline_resolve::Millis;
use serde::Serialize;

use crate::{Result, Store};

/// Each scope includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, sqlx::Type)]
#[serde(rename_all = "lowercase")]
#[sqlx(rename_all = "lowercase")]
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

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct ApiKey {
    pub id: String,
    pub name: String,
    pub owner: String,
    pub scope: Scope,
    pub created_at: Millis,
    pub revoked_at: Option<Millis>,
}

impl Store {
    pub async fn insert_api_key(&self, hash: &[u8], key: &ApiKey) -> Result<()> {
        let mut write = self.write().await?;
        sqlx::query(
            "INSERT INTO api_keys (hash, id, name, owner, scope, created_at) VALUES (?, ?, ?, ?, ?, ?)",
        )
        .bind(hash)
        .bind(&key.id)
        .bind(&key.name)
        .bind(&key.owner)
        .bind(key.scope)
        .bind(key.created_at)
        .execute(write.connection())
        .await?;
        write.commit().await
    }

    pub async fn active_api_key(&self, hash: &[u8]) -> Result<Option<ApiKey>> {
        let query = sqlx::query_as("SELECT * FROM api_keys WHERE hash = ? AND revoked_at IS NULL");
        Ok(query.bind(hash).fetch_optional(&self.readers).await?)
    }

    pub async fn api_keys(&self) -> Result<Vec<ApiKey>> {
        Ok(sqlx::query_as("SELECT * FROM api_keys ORDER BY created_at, id").fetch_all(&self.readers).await?)
    }

    pub async fn revoke_api_key(&self, id: &str) -> Result<()> {
        let mut write = self.write().await?;
        sqlx::query("UPDATE api_keys SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL")
            .bind(crate::now())
            .bind(id)
            .execute(write.connection())
            .await?;
        write.commit().await
    }
}
