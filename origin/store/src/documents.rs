//! Small shared state, kept as named JSON.

use hopline_kv_sync::Document;
use sqlx::Executor;
use sqlx::types::Json;

use crate::sql::Db;
use crate::{Result, Store};

impl Store {
    pub async fn document<D: Document>(&self, name: &str) -> Result<D> {
        read(&self.readers, name).await
    }

    /// Applies `change` atomically, and writes only if it changed something.
    pub async fn update_document<D: Document, T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut D) -> T,
    ) -> Result<T> {
        let mut write = self.write().await?;
        let before: D = read(write.connection(), name).await?;
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after != before {
            sqlx::query("REPLACE INTO documents (name, body) VALUES (?, ?)")
                .bind(name)
                .bind(Json(after))
                .execute(write.connection())
                .await?;
        }
        // Even unchanged, what was read may belong to a group that has yet to commit.
        write.commit().await?;
        Ok(outcome)
    }
}

async fn read<D: Document>(from: impl Executor<'_, Database = Db>, name: &str) -> Result<D> {
    let body: Option<String> = sqlx::query_scalar("SELECT body FROM documents WHERE name = ?")
        .bind(name)
        .fetch_optional(from)
        .await?;
    body.map_or_else(|| Ok(D::default()), |body| serde_json::from_str(&body))
        .map_err(|error| crate::Error::new(format!("the stored document {name} is unreadable: {error}")))
}
