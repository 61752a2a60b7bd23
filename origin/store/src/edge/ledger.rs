use hopline_kv_sync::{Current, Document, KeyState, Ledger, LedgerError, Priority};
use hopline_resolve::{LinkKey, Millis};

use crate::{Error, Store, sql};

type Result<T> = std::result::Result<T, LedgerError>;

impl From<Error> for LedgerError {
    fn from(error: Error) -> Self {
        Self(Box::new(error))
    }
}

impl Ledger for Store {
    fn now(&self) -> Millis {
        crate::now()
    }

    async fn register(&self, namespace: &str) -> Result<()> {
        let mut write = self.write().await?;
        let insert = sqlx::query("INSERT INTO kv_namespaces (id) VALUES (?)").bind(namespace);
        sql::inserted(insert.execute(write.connection()).await)?;
        Ok(write.commit().await?)
    }

    async fn dispatch(&self, limit: usize) -> Result<usize> {
        Ok(self.dispatch_outbox(limit).await?)
    }

    async fn due(&self, namespace: &str, priority: Priority, limit: usize) -> Result<Vec<LinkKey>> {
        Ok(self.due_keys(namespace, priority, limit).await?)
    }

    async fn update_keys(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        change: impl FnMut(usize, &mut KeyState) + Send,
    ) -> Result<()> {
        Ok(self.update_key_states(namespace, keys, change).await?)
    }

    async fn current(&self, keys: &[LinkKey]) -> Result<Vec<Option<Current>>> {
        let links = self.links(keys).await?;
        let current =
            |key| links.get(key).map(|link| Current { version: link.version, record: link.record() });
        Ok(keys.iter().map(current).collect())
    }

    async fn document<D: Document>(&self, name: &str) -> Result<D> {
        Ok(Store::document(self, name).await?)
    }

    async fn update_document<D: Document, T: Send>(
        &self,
        name: &str,
        change: impl FnOnce(&mut D) -> T + Send,
    ) -> Result<T> {
        Ok(Store::update_document(self, name, change).await?)
    }
}
