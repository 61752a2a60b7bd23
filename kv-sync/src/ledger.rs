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
    pub changed_at: Millis,
    pub record: Record,
}

/// The queued keys of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueLine {
    pub priority: Priority,
    pub set_aside: bool,
    pub keys: u64,
    /// The earliest `since` among them.
    pub oldest: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KeyFilter {
    /// Chosen as hot, in order, after this key.
    Kept(Option<LinkKey>),
    /// Present, but not chosen as hot.
    Surplus,
    SetAside,
}

/// Knows which links are clicked.
pub trait Traffic: Send + Sync + 'static {
    /// The existing links with the most clicks in the last seven days, hottest first.
    fn hottest(&self, limit: usize) -> impl Future<Output = Result<Vec<LinkKey>>> + Send;
}

/// A small piece of named state that every process shares. An absent one reads as its default.
pub trait Document:
    Default + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
}
impl<T: Default + Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Document for T {}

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

    /// Applies `change` to each key's state, atomically per key and in any order. It gets the key's index in `keys`.
    fn update_keys(
        &self,
        namespace: &str,
        keys: &[LinkKey],
        change: impl FnMut(usize, &mut KeyState) + Send,
    ) -> impl Future<Output = Result<()>> + Send;

    /// One state per key, in order.
    fn key_states(
        &self,
        namespace: &str,
        keys: &[LinkKey],
    ) -> impl Future<Output = Result<Vec<KeyState>>> + Send;

    fn find_keys(
        &self,
        namespace: &str,
        filter: KeyFilter,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<LinkKey>>> + Send;

    /// Includes the changes that are yet to be dispatched.
    fn queue(&self, namespace: &str) -> impl Future<Output = Result<Vec<QueueLine>>> + Send;

    /// Links in the order of their keys.
    fn links_after(
        &self,
        after: Option<&LinkKey>,
        only_gone: bool,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<LinkKey>>> + Send;

    fn count_links(&self) -> impl Future<Output = Result<u64>> + Send;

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
