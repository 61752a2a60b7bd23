use std::time::Duration;

use sqlx::mysql::{MySqlConnectOptions, MySqlPoolOptions};
use sqlx::{ConnectOptions, Connection};
use url::Url;

use super::{Migrate, must_migrate};
use crate::sql::{Pools, Target};
use crate::{Error, Result};

const CONNECTIONS_PER_POOL: u32 = 16;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// MySQL allows 16,382 prepared statements across all connections.
const PREPARED_PER_CONNECTION: usize = 32;
/// sqlx ignores any other, and a mistyped `ssl-mode` would then mean no TLS.
const URL_OPTIONS: [&str; 5] = ["ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket"];

pub async fn open(url: &Url, migrate: Migrate) -> Result<Pools> {
    let options = options(url)?;
    let connecting = tokio::time::timeout(CONNECT_TIMEOUT, options.connect());
    let mut connection = connecting.await.map_err(|_| Error::new("it did not answer within 10 s"))??;
    let mut migrations = sqlx::migrate!("migrations/mysql");
    if must_migrate(Target::MySql(&mut connection), &migrations, migrate).await? {
        migrations.set_locking(migrate == Migrate::AtStart);
        migrations.run_direct(None, &mut connection, false).await.map_err(Error::new)?;
    }
    connection.close().await?;
    // With no gap locks, writers of different links never wait for each other.
    let writers = pool().after_connect(|connection, _| {
        let statement = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
        Box::pin(async move { sqlx::raw_sql(statement).execute(connection).await.map(drop) })
    });
    Ok(Pools::MySql {
        readers: pool().connect_lazy_with(options.clone()),
        writers: writers.connect_lazy_with(options),
    })
}

pub fn options(url: &Url) -> Result<MySqlConnectOptions> {
    if let Some((name, _)) = url.query_pairs().find(|(name, _)| !URL_OPTIONS.contains(&&**name)) {
        return Err(Error::new(format!("the URL takes only {}, not {name}", URL_OPTIONS.join(", "))));
    }
    if url.path().len() < 2 {
        return Err(Error::new("the URL must end with a database's name"));
    }
    // Vitess refuses the `sql_mode` that sqlx would set for these two.
    let options = MySqlConnectOptions::from_url(url)?.pipes_as_concat(false).no_engine_substitution(false);
    Ok(options.statement_cache_capacity(PREPARED_PER_CONNECTION).disable_statement_logging())
}

/// Only a connection that has been idle is tested, so a busy one costs no extra round trip.
pub fn pool() -> MySqlPoolOptions {
    MySqlPoolOptions::new()
        .max_connections(CONNECTIONS_PER_POOL)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(false)
        .before_acquire(|connection, facts| {
            Box::pin(
                async move { Ok(facts.idle_for < Duration::from_secs(1) || connection.ping().await.is_ok()) },
            )
        })
}
