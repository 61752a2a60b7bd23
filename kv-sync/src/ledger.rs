//! What publishing needs from the database.

use hopline_resolve::{LinkKey, Millis, Record};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{KeyState, Priority};

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct LedgerError(pub Box<dyn std::error::Error + Send + Sync>);

/// A link as it is now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Current {
    pub version: i64,
    pub record: Record,
}

/// A small piece of named state that every process shares. An absent one reads as its default.
pub trait Document: Default + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync {}
impl<T: Default + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync> Document for T {}

pub(crate) type Result<T> = std::result::Result<T, LedgerError>;

pub trait Ledger: Clone + Send + Sync + 'static {
    fn now(&self) -> Millis;

    /// From now on, every change is queued for this namespace too.
    fn register(&self, namespace: &str) -> impl Future<Output = Result<()>> + Send;

    /// Moves up to `limit` committed changes into every registered namespace's queue.
    fn dispatch(&self, limit: usize) -> impl Future<Output = Result<usize>> + Send;

    /// Keys of one priority whose time has come, longest due first.
    fn due(
        &self,
        namespace: &str,
        priority: Priority,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<LinkKey>>> + Send;

    /// Applies `change` to each key's state, atomically per key. It gets the key's index in `keys`.
    fn update_keys(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        change: impl FnMut(usize, &mut KeyState) + Send,
    ) -> impl Future<Output = Result<()>> + Send;

    /// One entry per key, in order; `None` where there is no such link.
    fn current(&self, keys: &[LinkKey]) -> impl Future<Output = Result<Vec<Option<Current>>>> + Send;

    fn document<D: Document>(&self, name: &str) -> impl Future<Output = Result<D>> + Send;

    /// Applies `change` atomically.
    fn update_document<D: Document, T: Send>(
        &self,
        name: &str,
        change: impl FnOnce(&mut D) -> T + Send,
    ) -> impl Future<Output = Result<T>> + Send;
}
