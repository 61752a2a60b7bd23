//! Keeps Workers KV equal to the database.
//!
//! This crate knows no SQL: it reads its work through [`Ledger`]. Every decision is a pure method on a
//! small state ([`KeyState`], [`Budget`], [`Lease`]) that the ledger only has to change atomically.

mod budget;
pub mod client;
mod key_state;
mod lease;
mod ledger;
mod namespace;
mod publisher;

pub use budget::Budget;
pub use key_state::{KeyState, Priority, Queued};
pub use lease::Lease;
pub use ledger::{Current, Document, Ledger, LedgerError};
pub use namespace::Namespace;
pub use publisher::{Options, Publisher};
