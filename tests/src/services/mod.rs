//! The servers that the click pipeline talks to.

mod broker;
mod bucket;
mod clickhouse;

pub use broker::{Broker, CLICKS, DEAD_LETTERS, TOTALS};
pub use bucket::Bucket;
pub use clickhouse::ClickHouse;
