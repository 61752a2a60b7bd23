//! Looks at the deployment as a visitor would, through the public URL.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use hopline_kv_sync::{KeyFilter, Ledger, Status};
use hopline_resolve::header::ANSWERED_BY;
use hopline_resolve::{LinkKey, Millis, Record};
use hopline_settings::{LinkSettings, Report};
use hopline_store::{Content, EdgeState, Link, State, Store, now};
use http::header::LOCATION;
use uuid::Uuid;

use crate::http::{Arrival, EdgeView, outbound, store_tag};
use crate::links::public_url;

const OWNER: &str = "hopline-doctor";
const CANARY_HOST: &str = "example.com";
/// In case the doctor is stopped before it deletes the link.
const CANARY_LIFE: Millis = 24 * 3_600_000;
const PAUSE: Duration = Duration::from_millis(500);

pub struct Edge<'a> {
    store: &'a Store,
    url: String,
    client: reqwest::Client,
}

impl<'a> Edge<'a> {
    pub async fn new(store: &'a Store, settings: &LinkSettings) -> Result<Self> {
        Ok(Self {
            store,
            url: public_url(store, settings).await?,
            client: outbound(Duration::from_secs(20))?,
        })
    }

    /// Checks that the public URL leads to a server on this store, and notes by which way.
    pub async fn arrival(&self, arrival: &mut Option<Arrival>) -> Result<String> {
        let url = &self.url;
        let reply = self.client.get(format!("{url}/-/edge")).send().await.map_err(|error| {
            anyhow!("{:#}; check `public_url`, its DNS record, and that the server runs", anyhow!(error))
        })?;
        let status = reply.status();
        ensure!(
            !status.is_server_error(),
            "{url} answers {status}; check that the server runs, and that the Worker's ORIGIN_URL leads to it"
        );
        let Ok(view) = reply.json::<EdgeView>().await else {
            bail!(
                "{url}/-/edge answers {status}, and not as Hopline does; check `public_url` and any WAF rule"
            )
        };
        ensure!(
            view.store == store_tag(self.store).await?,
            "{url} leads to a Hopline with another store; check `public_url` and the Worker's ORIGIN_URL"
        );
        *arrival = Some(view.arrival);
        Ok(format!("{url} leads to a server on this store"))
    }

    pub fn judge(&self, arrival: Arrival) -> Result<String> {
        match arrival {
            Arrival::Edge => Ok("the Worker and the server share it".into()),
            Arrival::Unverified => bail!(
                "the Worker's secret is missing or not the server's; give `edge_secret` and the Worker's \
                 EDGE_SECRET (`wrangler secret put EDGE_SECRET`) the same value"
            ),
            Arrival::Direct => bail!(
                "{} reaches the server with no Worker before it; set `public_url` to the Worker's host, and \
                 check its route and that the DNS record is proxied",
                self.url
            ),
        }
    }

    pub async fn check_canary(&self, wait: Duration, report: &mut Report) {
        let finding = match crate::kv::publishes_new_links(self.store).await {
            Ok(true) => self.follow_new_link(wait).await,
            Ok(false) => match self.hot_link().await.transpose() {
                Some(link) => async { self.await_answer_from_kv(&link?, wait).await }.await,
                None => return report.skip("canary", "only hot links are published, and none is yet"),
            },
            Err(error) => Err(error.into()),
        };
        report.note("canary", finding);
    }

    /// Goes round the rules for destinations, which are not what is being checked.
    async fn follow_new_link(&self, wait: Duration) -> Result<String> {
        let content = Content {
            long_url: format!("https://{CANARY_HOST}/{OWNER}"),
            host: CANARY_HOST.into(),
            expires_at: Some(now() + CANARY_LIFE),
            ..Content::default()
        };
        let key = LinkKey::new(crate::codes::unguessable(), "");
        let link = Link::new(key, Uuid::now_v7(), OWNER.into(), content, now());
        self.store.insert_links(vec![link.clone()]).await?;
        // An earlier visit would make the edge remember that there is no such key.
        let finding = async {
            self.await_publishing(&link, wait).await?;
            self.await_answer_from_kv(&link, wait).await
        }
        .await;
        let delete = |link: &mut Link| {
            link.choose(State::Deleted);
            Ok::<_, hopline_store::Error>(serde_json::json!({}))
        };
        self.store.change_link(&link.key, OWNER, delete).await?;
        finding
    }

    async fn await_publishing(&self, link: &Link, wait: Duration) -> Result<()> {
        let started = Instant::now();
        while self.store.edge_states(std::slice::from_ref(link)).await? != [EdgeState::Published] {
            for namespace in self.store.namespaces().await?.iter().filter(|namespace| namespace.in_use) {
                let failure = Status::of(self.store, &namespace.id).await?.last_failure;
                if let Some(failure) =
                    failure.filter(|failure| failure.pauses && failure.at >= link.created_at)
                {
                    bail!("the server cannot publish: {}", failure.message);
                }
            }
            ensure!(
                started.elapsed() < wait,
                "it was not published within {wait:?}; `hopline kv status` says why"
            );
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    }

    async fn hot_link(&self) -> Result<Option<Link>> {
        let Some(namespace) = self.store.namespaces().await?.into_iter().find(|namespace| namespace.in_use)
        else {
            return Ok(None);
        };
        let keys = self.store.find_keys(&namespace.id, KeyFilter::Kept(None), 100).await?;
        let is_plain = |link: &Link| {
            let is_plain =
                matches!(link.record(), Record::Link(record) if record.routing.urls().next().is_none());
            is_plain && link.key.domain.is_empty() && link.status(now()) == hopline_store::Status::Active
        };
        Ok(self.store.links(&keys).await?.into_values().find(is_plain))
    }

    /// With HEAD, which is no click.
    async fn await_answer_from_kv(&self, link: &Link, wait: Duration) -> Result<String> {
        let (url, started) = (format!("{}/{}", self.url, link.key.path_segment()), Instant::now());
        loop {
            let reply = self.client.head(&url).send().await.context("the edge did not answer")?;
            let is_from_origin = reply.headers().contains_key(ANSWERED_BY);
            if !is_from_origin && reply.headers().get(LOCATION).is_some_and(|to| *to == link.content.long_url)
            {
                return Ok("the edge serves a published link from KV".into());
            }
            if started.elapsed() >= wait {
                ensure!(
                    is_from_origin,
                    "the edge answers {} and not the link; run `hopline kv verify`",
                    reply.status()
                );
                bail!(
                    "a published link still falls through to the origin; bind the Worker's URL_MAP to the \
                     namespace in `kv_url`, and put the public URL's host in its DEFAULT_HOSTS"
                );
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}
