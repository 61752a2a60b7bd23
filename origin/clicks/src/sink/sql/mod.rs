//! Clicks in the SQL store. The tables are explained in their migration.

mod read;
mod remove;
mod summary;
mod write;

pub use read::{busiest, clicks, daily_clicks, hottest, sums};
pub use remove::{erase, thin};
pub use summary::summarise;
pub use write::write;
