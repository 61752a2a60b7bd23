//! Checks a deployment from the origin's side. Each failure says what to change.

mod edge;

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use hopline_kv_sync::client::Https;
use hopline_kv_sync::{Mirror, Status};
use hopline_resolve::LinkKey;
use hopline_settings::{
    LinkSettings, PublishingSettings, Report, ServerSettings, SinkSettings, StoreSettings,
};
use hopline_store::{Replica, Store};

use self::edge::Edge;
use crate::http::Arrival;
use crate::valkey::Valkey;

#[derive(clap::Args)]
pub struct Doctor {
    /// How long the canary link may take to be published, and then to be served from KV
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    wait: u16,
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    links: LinkSettings,
    #[command(flatten)]
    publishing: PublishingSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Doctor {
    pub async fn examine(self, location: &StoreSettings, mut report: Report) -> Result<()> {
        if let Some(store) = report.database(location).await {
            self.check_services(&store, &mut report).await;
            self.check_edge(&store, &mut report).await;
            store.close().await;
        }
        report.conclude()
    }

    async fn check_services(&self, store: &Store, report: &mut Report) {
        if let Some(url) = &self.server.replica_url {
            let read = async { Replica::new(url)?.link(&LinkKey::new("-", "")).await };
            let advice =
                |error| anyhow!("{error}; check `replica_url`, and that replication has brought the tables");
            report.check("replica", async { read.await.map(|_| "it answers".into()).map_err(advice) }).await;
        }
        match Valkey::open(&self.links.cache, store).await.transpose() {
            None => report.skip("cache", "`cache_url` is not set"),
            Some(valkey) => {
                let advice = |error| {
                    anyhow!(
                        "{error:#}; check `cache_url` and `cache_cluster`, and that the user may run EVAL and SET"
                    )
                };
                let probe =
                    async { valkey?.probe().await.map_err(advice).map(|()| "it takes writes".into()) };
                report.check("cache", probe).await;
            }
        }
        report.sink(&self.sink.open(store)).await;
    }

    async fn check_edge(&self, store: &Store, report: &mut Report) {
        let publishes = !self.publishing.kv_url.is_empty();
        let has_kv = publishes && report.check("KV", self.namespaces(store)).await;
        if !publishes {
            report.skip("KV", "`kv_url` is not set");
        }
        let edge = match Edge::new(store, &self.links).await {
            Ok(edge) => edge,
            Err(error) => return report.note("public URL", Err(error)),
        };
        let mut arrival = None;
        report.check("public URL", async { edge.arrival(&mut arrival).await }).await;
        let expects_worker = publishes || !self.server.edge_secrets().is_empty();
        match arrival {
            None => report.skip("edge secret", "it needs the public URL"),
            Some(Arrival::Direct) if !expects_worker => report.skip("edge secret", "there is no Worker"),
            Some(arrival) => report.note("edge secret", edge.judge(arrival)),
        }
        if has_kv && arrival.is_some_and(|arrival| arrival != Arrival::Direct) {
            edge.check_canary(Duration::from_secs(self.wait.into()), report).await;
        } else {
            report.skip("canary", "it needs KV and the Worker");
        }
    }

    async fn namespaces(&self, store: &Store) -> Result<String> {
        let mirrors: Vec<Mirror<Store, Https>> = self.publishing.mirrors(store)?;
        for mirror in &mirrors {
            let id = mirror.id();
            mirror.probe().await.with_context(|| format!("cannot use the namespace {id} of `kv_url`"))?;
            ensure!(
                Status::of(store, id).await?.has_publisher,
                "nothing publishes to {id}; start `hopline serve` with this `kv_url`"
            );
        }
        let ids: Vec<_> = mirrors.iter().map(Mirror::id).collect();
        Ok(format!("the token reads {}, and a server publishes there", ids.join(", ")))
    }
}
