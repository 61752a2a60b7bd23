//! Valkey or Redis, which must never slow a request by more than one short timeout.
//!
//! The breaker is the connection itself: a failure drops it, calls without one fail at once, and only a
//! background task makes a new one.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use hopline_settings::CacheSettings;
use hopline_store::Store;
use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::{Client, Cmd, FromRedisValue, RedisResult};
use tokio::time::{sleep, timeout};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

pub struct Valkey {
    nodes: Vec<Client>,
    cluster: Option<ClusterClient>,
    connection: RwLock<Option<Connection>>,
    timeout: Duration,
    prefix: String,
}

impl Valkey {
    /// `None` if there is none in the settings. One that is down is no error.
    pub async fn open(settings: &CacheSettings, store: &Store) -> Result<Option<Arc<Self>>> {
        let urls: Vec<_> = settings.cache_url.iter().map(url::Url::as_str).collect();
        anyhow::ensure!(
            urls.len() <= 1 || settings.cache_cluster,
            "several `cache_url`s need `cache_cluster`"
        );
        if urls.is_empty() {
            return Ok(None);
        }
        let valkey = Arc::new(Self {
            nodes: urls.iter().map(|url| Client::open(*url)).collect::<Result<_, _>>()?,
            cluster: settings.cache_cluster.then(|| ClusterClient::new(urls)).transpose()?,
            connection: RwLock::default(),
            timeout: Duration::from_millis(settings.cache_timeout_ms.into()),
            prefix: format!("hopline:{:.12}:", store.identity().await?.simple().to_string()),
        });
        if let Err(error) = valkey.connect().await {
            tracing::warn!("going on without the shared cache for now: {error}");
        }
        Ok(Some(valkey))
    }

    /// The name that this store uses for a key or a channel.
    pub fn name(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    /// `None` if it fails, or failed a moment ago.
    pub async fn ask<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let mut connection = self.connection()?;
        let failure = match timeout(self.timeout, connection.ask(command)).await {
            Ok(Ok(answer)) => return Some(answer),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer within {:?}", self.timeout),
        };
        if self.connection.write().unwrap_or_else(PoisonError::into_inner).take().is_some() {
            tracing::warn!("going on without the shared cache for now: {failure}");
        }
        None
    }

    /// Gives the reason if it cannot be used.
    pub async fn probe(&self) -> Result<()> {
        self.connect().await?;
        let mut script = redis::cmd("EVAL");
        script.arg("return redis.call('SET', KEYS[1], '', 'PX', 1000)").arg(1).arg(self.name("doctor"));
        let mut connection = self.connection().context("the connection is lost")?;
        Ok(timeout(CONNECT_TIMEOUT, connection.ask(&script)).await??)
    }

    /// Reconnects whenever needed, and hands on what is published on the channel meanwhile.
    pub async fn maintain(&self, channel: &str, hear: impl Fn(&[u8])) {
        for node in self.nodes.iter().cycle() {
            if self.connection().is_none() && self.connect().await.is_ok() {
                tracing::info!("the shared cache is back");
            }
            let listen = async {
                let mut listener = timeout(CONNECT_TIMEOUT, node.get_async_pubsub()).await.ok()?.ok()?;
                listener.subscribe(self.name(channel)).await.ok()?;
                let mut messages = listener.into_on_message();
                while let Some(message) = messages.next().await {
                    hear(message.get_payload_bytes());
                }
                Some(())
            };
            let is_up = async {
                while self.ask::<()>(&redis::cmd("PING")).await.is_some() {
                    sleep(RECONNECT_PAUSE).await;
                }
            };
            tokio::select! { _ = listen => {} () = is_up => {} }
            sleep(RECONNECT_PAUSE).await;
        }
    }

    fn connection(&self) -> Option<Connection> {
        self.connection.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    async fn connect(&self) -> Result<()> {
        let connect = async {
            let mut connection = match &self.cluster {
                Some(cluster) => Connection::Cluster(cluster.get_async_connection().await?),
                None => Connection::Single(self.nodes[0].get_multiplexed_async_connection().await?),
            };
            connection.ask::<()>(&redis::cmd("PING")).await.map(|()| connection)
        };
        let connection = timeout(CONNECT_TIMEOUT, connect).await??;
        *self.connection.write().unwrap_or_else(PoisonError::into_inner) = Some(connection);
        Ok(())
    }
}

impl Connection {
    async fn ask<T: FromRedisValue>(&mut self, command: &Cmd) -> RedisResult<T> {
        match self {
            Self::Single(connection) => command.query_async(connection).await,
            Self::Cluster(connection) => command.query_async(connection).await,
        }
    }
}
