//! The servers that Hopline talks to.

mod broker;
mod bucket;
mod clickhouse;
mod mysql;
mod valkey;

pub use broker::{Broker, CLICKS, DEAD_LETTERS, EU_CLICKS, LINKS, TOTALS};
pub use bucket::{Bucket, Uploader};
pub use clickhouse::ClickHouse;
pub use mysql::{MYSQL_VARIABLE, MySql, new_database};
pub use valkey::Valkey;
