//! Keeps Workers KV equal to the database.
//!
//! This crate knows no SQL: it reads its work through [`Ledger`]. Every decision is a pure method on a
//! small state ([`KeyState`], [`Budget`], [`Lease`]) that the ledger only has to change atomically.
//! Only the [`Publisher`] writes KV; backfill, repair and the choice of hot links only queue keys.

mod backfill;
mod budget;
pub mod client;
mod hot;
mod key_state;
mod lease;
mod ledger;
mod mirror;
mod namespace;
mod policy;
mod publisher;
mod status;
pub mod verify;

pub use backfill::{Estimate, Order, Progress};
pub use budget::Budget;
pub use key_state::{KeyState, Priority, Queued, Wish};
pub use lease::Lease;
pub use ledger::{Current, Document, KeyFilter, Ledger, LedgerError, QueueLine, Traffic};
pub use mirror::{Failure, Mirror, Options, Standing};
pub use namespace::Namespace;
pub use policy::Policy;
pub use publisher::Publisher;
pub use status::Status;
