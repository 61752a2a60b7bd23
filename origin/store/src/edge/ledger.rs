use hopline_kv_sync::{Current, Document, KeyFilter, KeyState, Ledger, LedgerError, Priority, QueueLine};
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
        Ok(self.register_namespace(namespace).await?)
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

    async fn key_states(&self, namespace: &str, keys: &[LinkKey]) -> Result<Vec<KeyState>> {
        let mut states = Vec::with_capacity(keys.len());
        for chunk in keys.chunks(sql::CHUNK_ROWS) {
            let known = super::keys::read(self.into(), namespace, chunk).await?;
            states.extend(chunk.iter().map(|key| known.get(key).cloned().unwrap_or_default()));
        }
        Ok(states)
    }

    async fn find_keys(&self, namespace: &str, filter: KeyFilter, limit: usize) -> Result<Vec<LinkKey>> {
        Ok(self.matching_keys(namespace, filter, limit).await?)
    }

    async fn queue(&self, namespace: &str) -> Result<Vec<QueueLine>> {
        Ok(self.queue_lines(namespace).await?)
    }

    async fn links_after(
        &self,
        after: Option<&LinkKey>,
        only_gone: bool,
        limit: usize,
    ) -> Result<Vec<LinkKey>> {
        Ok(self.link_keys_after(after, only_gone, limit).await?)
    }

    async fn count_links(&self) -> Result<u64> {
        Ok(self.link_count().await?)
    }

    async fn current(&self, keys: &[LinkKey]) -> Result<Vec<Option<Current>>> {
        let links = self.links(keys).await?;
        let current = |key| {
            links.get(key).map(|link| Current {
                version: link.version,
                changed_at: link.updated_at,
                record: link.record(),
            })
        };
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
