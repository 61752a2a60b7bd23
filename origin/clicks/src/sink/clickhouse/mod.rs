//! Clicks in ClickHouse. It has no transactions, so counting never deletes or updates: engines merge
//! repeated rows, and views hide superseded generations.

mod read;
mod remove;
mod write;

use std::time::Duration;

use clickhouse::Client;
use percent_encoding::percent_decode_str;
use tokio::sync::OnceCell;
use url::{Position, Url};

use crate::{Error, Result};

const SCHEMA: &str = include_str!("schema.sql");
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct ClickHouse {
    client: Client,
    schema: OnceCell<()>,
}

impl ClickHouse {
    /// From `http(s)://USER:PASSWORD@HOST:PORT/DATABASE`, in which all but the host is optional.
    pub fn new(url: &Url) -> Self {
        let decoded =
            |text| Some(percent_decode_str(text).decode_utf8_lossy()).filter(|text| !text.is_empty());
        let address = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort]);
        // Years of logs in one file may span more months than an insert is allowed by default.
        let mut client =
            Client::default().with_url(address).with_setting("max_partitions_per_insert_block", "0");
        if let Some(user) = decoded(url.username()) {
            client = client.with_user(user);
        }
        if let Some(password) = url.password().and_then(decoded) {
            client = client.with_password(password);
        }
        if let Some(database) = decoded(url.path().trim_matches('/')) {
            client = client.with_database(database);
        }
        Self { client, schema: OnceCell::new() }
    }

    /// Runs `work` once the tables exist, within a time limit.
    async fn run<T>(&self, work: impl Future<Output = clickhouse::error::Result<T>>) -> Result<T> {
        let create_tables = async || {
            for statement in SCHEMA.split_terminator(";\n") {
                self.client.query(statement).execute().await?;
            }
            Ok::<_, clickhouse::error::Error>(())
        };
        let all = async {
            self.schema.get_or_try_init(create_tables).await?;
            work.await
        };
        let outcome =
            tokio::time::timeout(TIMEOUT, all).await.unwrap_or(Err(clickhouse::error::Error::TimedOut));
        outcome.map_err(|error| Error::new(format!("ClickHouse: {error}")))
    }
}
