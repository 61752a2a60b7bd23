//! Small shared state, kept as named JSON.

use hopline_kv_sync::Document;
use uuid::Uuid;

use crate::sql::{OnConflict, Target};
use crate::{Error, Result, Store, columns, sql};

const IDENTITY: &str = "identity";

impl Store {
    pub async fn document<D: Document>(&self, name: &str) -> Result<D> {
        read(self.into(), name).await
    }

    /// Applies `change` atomically, and writes only if it changed something.
    pub async fn update_document<D: Document, T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut D) -> T,
    ) -> Result<T> {
        let mut write = self.write().await?;
        write.lock("documents", vec![columns! { name: name }]).await?;
        let before: D = read((&mut write).into(), name).await?;
        let mut after = before.clone();
        let outcome = change(&mut after);
        if after != before {
            let row = columns! { name: name, body: sql::json(&after) };
            write.insert("documents", vec![row], OnConflict::Overwrite(&["body"])).await?;
        }
        // Even unchanged, what was read may belong to a group that has yet to commit.
        write.commit().await?;
        Ok(outcome)
    }

    /// Tells this store's copies in a shared cache from another's, and from its own before a restore.
    pub async fn identity(&self) -> Result<Uuid> {
        self.update_document(IDENTITY, |known: &mut Option<Uuid>| *known.get_or_insert_with(Uuid::new_v4))
            .await
    }

    pub async fn renew_identity(&self) -> Result<()> {
        self.update_document(IDENTITY, |known| *known = Some(Uuid::new_v4())).await
    }
}

async fn read<D: Document>(from: Target<'_>, name: &str) -> Result<D> {
    let query = sql!("SELECT body FROM documents WHERE name = ?", name);
    let body = query.optional(from, |row| row.get::<Option<String>>(0)).await?.flatten();
    body.map_or_else(|| Ok(D::default()), |body| serde_json::from_str(&body))
        .map_err(|error| Error::new(format!("the stored document {name} is unreadable: {error}")))
}
