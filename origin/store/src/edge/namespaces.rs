//! The namespaces that changes are queued for. One stays until it is forgotten, even if no server names
//! it: a Worker may still be reading it, and a change that skipped it would be lost there for good.

use hopline_kv_sync::Standing;

use crate::{Result, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Registered {
    pub id: String,
    /// Whether a link's `edge` state takes it into account.
    pub in_use: bool,
}

impl Store {
    pub async fn namespaces(&self) -> Result<Vec<Registered>> {
        Ok(sqlx::query_as("SELECT * FROM kv_namespaces ORDER BY id").fetch_all(&self.readers).await?)
    }

    pub(super) async fn register_namespace(&self, id: &str) -> Result<()> {
        self.execute_for("REPLACE INTO kv_namespaces (id, in_use) VALUES (?, TRUE)", id).await.map(drop)
    }

    pub async fn mark_namespace_unused(&self, id: &str) -> Result<()> {
        self.execute_for("UPDATE kv_namespaces SET in_use = FALSE WHERE id = ?", id).await.map(drop)
    }

    /// Drops the namespace's queue and all that is known of it. KV itself is not touched.
    pub async fn forget_namespace(&self, id: &str) -> Result<()> {
        self.mark_namespace_unused(id).await?;
        let some_keys = "DELETE FROM kv_keys WHERE (namespace, code, domain) IN
            (SELECT namespace, code, domain FROM kv_keys WHERE namespace = ? LIMIT 5000)";
        // Unregistered last, so that an interrupted run can be made again; then once more for late arrivals.
        while self.execute_for(some_keys, id).await? > 0 {}
        self.execute_for("DELETE FROM documents WHERE name = ?", &Standing::document(id)).await?;
        self.execute_for("DELETE FROM kv_namespaces WHERE id = ?", id).await?;
        self.execute_for(some_keys, id).await.map(drop)
    }

    async fn execute_for(&self, statement: &'static str, id: &str) -> Result<u64> {
        let mut write = self.write().await?;
        let rows = sqlx::query(statement).bind(id).execute(write.connection()).await?.rows_affected();
        write.commit().await?;
        Ok(rows)
    }
}
