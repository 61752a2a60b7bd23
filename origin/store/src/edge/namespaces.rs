//! The namespaces that changes are queued for. One stays until it is forgotten, even if no server names
//! it: a Worker may still be reading it, and a change that skipped it would be lost there for good.

use hopline_kv_sync::Standing;

use crate::sql::{OnConflict, Row};
use crate::{Result, Store, columns, sql};

#[derive(Clone, Debug)]
pub struct Registered {
    pub id: String,
    /// Whether a link's `edge` state takes it into account.
    pub in_use: bool,
}

impl Store {
    pub async fn namespaces(&self) -> Result<Vec<Registered>> {
        let read = |row: &Row| Ok(Registered { id: row.get("id")?, in_use: row.get("in_use")? });
        sql!("SELECT * FROM kv_namespaces ORDER BY id").all(self, read).await
    }

    pub(super) async fn register_namespace(&self, id: &str) -> Result<()> {
        let insert = sql::insert("kv_namespaces", [columns! { id: id, in_use: true }]);
        self.run(insert.on_conflict(OnConflict::Overwrite(&["in_use"]))).await.map(drop)
    }

    pub async fn mark_namespace_unused(&self, id: &str) -> Result<()> {
        self.run(sql!("UPDATE kv_namespaces SET in_use = FALSE WHERE id = ?", id)).await.map(drop)
    }

    /// Drops the namespace's queue and all that is known of it. KV itself is not touched.
    pub async fn forget_namespace(&self, id: &str) -> Result<()> {
        self.mark_namespace_unused(id).await?;
        // Unregistered last, so that an interrupted run can be made again; then once more for late arrivals.
        self.forget_keys(id).await?;
        self.run(sql!("DELETE FROM documents WHERE name = ?", Standing::document(id))).await?;
        self.run(sql!("DELETE FROM kv_namespaces WHERE id = ?", id)).await?;
        self.forget_keys(id).await
    }

    async fn forget_keys(&self, id: &str) -> Result<()> {
        loop {
            let keys = sql!("SELECT code, domain FROM kv_keys WHERE namespace = ? LIMIT 2000", id)
                .all(self, Row::key)
                .await?;
            if keys.is_empty() {
                return Ok(());
            }
            self.run(sql!("DELETE FROM kv_keys WHERE namespace = ? AND ?", id, sql::keys(&keys))).await?;
        }
    }
}
