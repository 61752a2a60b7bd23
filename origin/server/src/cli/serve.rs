//! Puts the server together, and takes it apart in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use hopline_clicks::Sink;
use hopline_clicks::direct::DirectClicks;
use hopline_kv_sync::Publisher;
use hopline_settings::{
    AnonymousSettings, LimitSettings, LinkSettings, PublishingSettings, SamplingSettings, ServerSettings,
    SinkSettings, StoreSettings,
};
use hopline_store::Store;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::http::Door;
use crate::limits::Limits;
use crate::links::{Anonymous, Links, PUBLIC_URL_DOCUMENT};
use crate::redirect::{LinkCache, Redirector, follow_changes};
use crate::stats::Clicks;

const TIDY_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    server: ServerSettings,
    #[command(flatten)]
    links: LinkSettings,
    #[command(flatten)]
    publishing: PublishingSettings,
    #[command(flatten)]
    anonymous: AnonymousSettings,
    #[command(flatten)]
    limits: LimitSettings,
    #[command(flatten)]
    sampling: SamplingSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Serve {
    pub(super) async fn run(self, store: &Store, location: &StoreSettings) -> Result<()> {
        let stop_serving = hopline_settings::stop_signal()?;
        let listener = TcpListener::bind(self.server.listen).await.with_context(|| {
            format!("cannot listen on {}; choose another address with --listen", self.server.listen)
        })?;
        let address = listener.local_addr()?;
        let public_url = self.links.public_url.clone().unwrap_or_else(|| url_of(address));

        let mirrors = crate::kv::adopt_mirrors(store, &self.publishing).await?;
        let cache =
            Arc::new(LinkCache::new(store.clone(), u64::from(self.server.cache_megabytes) << 20).await?);
        let sink = self.sink.open(store);
        let direct = Arc::new(DirectClicks::new(sink.clone(), self.sampling.sampling()));
        let (limits, door) = (Arc::new(Limits::new(self.limits)), Door::new(&self.server, &public_url)?);
        let app = Arc::new(App {
            store: store.clone(),
            links: Links::open(
                store.clone(),
                Arc::clone(&cache),
                Arc::clone(&limits),
                self.links,
                public_url.clone(),
            )
            .await?,
            redirector: Redirector::new(
                store.clone(),
                Arc::clone(&cache),
                Arc::clone(&direct),
                Arc::clone(&limits),
                &self.server,
            )?,
            clicks: Clicks { sink: sink.clone(), direct: Arc::clone(&direct) },
            anonymous: Anonymous::new(self.anonymous)?,
            limits,
        });

        app.links.policy().check_public_url()?;
        store.update_document(PUBLIC_URL_DOCUMENT, |stored| *stored = Some(public_url.clone())).await?;

        let stop_jobs = CancellationToken::new();
        let mut jobs = JoinSet::new();
        jobs.spawn(direct.run(stop_jobs.clone()));
        for mirror in mirrors {
            jobs.spawn(Publisher::new(mirror, sink.clone()).run(stop_jobs.clone()));
        }
        let upkeep = futures_util::future::join4(
            follow_changes(store.clone(), cache),
            tidy(store.clone(), sink),
            Arc::clone(&app.links.screen).follow_files(),
            sweep(Arc::clone(&app)),
        );
        let upkeep = tokio::spawn(upkeep);

        tracing::info!("listening on http://{address}");
        tracing::info!("short URLs start with {public_url}; the store is {}", location.file()?.display());
        if store.api_keys().await?.iter().all(|key| key.revoked_at.is_some()) {
            let store_flag = location.as_flag();
            tracing::info!(
                "there is no API key yet. Make one with: hopline key create me --scope admin{store_flag}"
            );
        }
        crate::http::serve(listener, door, app, stop_serving).await;

        upkeep.abort();
        stop_jobs.cancel();
        jobs.join_all().await;
        Ok(())
    }
}

fn url_of(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("http://localhost:{}", address.port())
    } else {
        format!("http://{address}")
    }
}

async fn tidy(store: Store, sink: Sink) {
    loop {
        if let Err(error) = store.prune(hopline_store::now()).await {
            tracing::warn!("cannot remove old bookkeeping rows: {error}");
        }
        if let Err(error) = sink.summarise().await {
            tracing::warn!("cannot summarise past days' clicks: {error}");
        }
        tokio::time::sleep(TIDY_INTERVAL).await;
    }
}

async fn sweep(app: Arc<App>) {
    loop {
        let swept = async {
            if crate::abuse::sweep_is_due(&app.links).await? {
                crate::jobs::alone(&app.store, "sweep", async { Ok(crate::abuse::sweep(&app.links).await?) })
                    .await?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = swept.await {
            tracing::warn!("cannot check links against the block lists: {error}");
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
}
