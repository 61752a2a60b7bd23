//! Puts the server together, and takes it apart in order.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use hopline_clicks::direct::DirectClicks;
use hopline_kv_sync::Publisher;
use hopline_settings::metrics::MetricsSettings;
use hopline_settings::{
    AnonymousSettings, LifeSettings, LimitSettings, LinkSettings, OidcSettings, PublishingSettings,
    SamplingSettings, ServerSettings, SinkSettings, StoreSettings, TraceSettings,
};
use hopline_store::Store;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::app::App;
use crate::dashboard::Oidc;
use crate::http::Door;
use crate::life::Life;
use crate::limits::Limits;
use crate::links::{Anonymous, Links, PUBLIC_URL_DOCUMENT};
use crate::lookup::{LinkCache, Sources};
use crate::observe::{Gauges, Tracing};
use crate::redirect::Redirector;
use crate::stats::Clicks;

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
    life: LifeSettings,
    #[command(flatten)]
    oidc: OidcSettings,
    #[command(flatten)]
    sampling: SamplingSettings,
    #[command(flatten)]
    sink: SinkSettings,
    #[command(flatten)]
    metrics: MetricsSettings,
    #[command(flatten)]
    traces: TraceSettings,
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
        let sources = Sources::open(store, &self.links.cache, self.server.replica_url.as_ref()).await?;
        let limits = Arc::new(Limits::new(self.limits, sources.valkey.clone()));
        let cache = Arc::new(LinkCache::new(sources, u64::from(self.server.cache_megabytes) << 20).await?);
        let sink = self.sink.open(store);
        let direct = Arc::new(DirectClicks::new(sink.clone(), self.sampling.sampling()));
        let door = Door::new(&self.server, &public_url)?;
        let links = Arc::new(
            Links::open(
                store.clone(),
                Arc::clone(&cache),
                Arc::clone(&limits),
                self.links,
                public_url.clone(),
            )
            .await?,
        );
        let app = Arc::new(App {
            store: store.clone(),
            store_tag: crate::http::store_tag(store).await?,
            tracing: Tracing::start(&self.traces)?,
            life: Life::new(Arc::clone(&links), sink.clone(), self.life)?,
            redirector: Redirector::new(
                store.clone(),
                cache,
                Arc::clone(&direct),
                Arc::clone(&limits),
                &self.server,
            )?,
            clicks: Clicks { sink: sink.clone(), direct: Arc::clone(&direct) },
            oidc: Oidc::new(self.oidc, &public_url)?,
            anonymous: Anonymous::new(self.anonymous)?,
            links,
            limits,
        });

        app.life.webhooks.subscribe(store).await?;
        app.links.policy().check_public_url()?;
        store.update_document(PUBLIC_URL_DOCUMENT, |stored| *stored = Some(public_url.clone())).await?;

        let gauges = Gauges::register(Arc::clone(&app));
        let scraped = Arc::clone(&gauges);
        let metrics = self.metrics.serve(move || Arc::clone(&scraped).refresh()).await?;

        let stop_jobs = CancellationToken::new();
        let mut jobs = JoinSet::new();
        jobs.spawn(direct.run(stop_jobs.clone()));
        for mirror in mirrors {
            jobs.spawn(Publisher::new(mirror, sink.clone()).run(stop_jobs.clone()));
        }
        let mut upkeep = JoinSet::new();
        let (cache, for_jobs) = (Arc::clone(&app.links.cache), Arc::clone(&app));
        upkeep.spawn(async move { cache.follow_changes().await });
        upkeep.spawn(Arc::clone(&app.links.screen).follow_files());
        if metrics.is_some() {
            upkeep.spawn(gauges.watch_for_surges());
        }
        if self.server.jobs {
            upkeep.spawn(async move { crate::jobs::run_all(&for_jobs.life).await });
        }

        tracing::info!("listening on http://{address}, with the dashboard at /admin");
        tracing::info!("short URLs start with {public_url}; the store is {}", location.location()?);
        if store.api_keys().await?.iter().all(|key| key.revoked_at.is_some()) {
            let store_flag = location.as_flag();
            tracing::info!(
                "there is no API key yet. Make one with: hopline key create me --scope admin{store_flag}"
            );
        }
        crate::http::serve(listener, door, Arc::clone(&app), stop_serving).await;

        upkeep.shutdown().await;
        stop_jobs.cancel();
        tokio::join!(jobs.join_all(), app.tracing.stop());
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
