//! Sends link events to the operator's webhooks, signed as Standard Webhooks specifies.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::future::join_all;
use hopline_settings::LifeSettings;
use hopline_store::{LinkEvent, Store, now};
use standardwebhooks::Webhook;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(500);
const NAME_PREFIX: &str = "webhook-";

pub struct Webhooks(Vec<Endpoint>);

struct Endpoint {
    /// Its name as a subscriber. It leaves out the path, which may be a secret.
    name: String,
    url: Url,
    client: reqwest::Client,
    signers: Vec<Webhook>,
}

impl Webhooks {
    pub fn new(settings: &LifeSettings) -> Result<Self> {
        let endpoint = |url: &Url| {
            let signers: Result<Vec<_>, _> =
                settings.webhook_secret.iter().map(|secret| Webhook::new(secret.trim())).collect();
            let signers = signers.ok().filter(|signers| !signers.is_empty());
            let signers = signers.context("`webhook_url` needs a `webhook_secret`: whsec_ and base64, as from `openssl rand -base64 32`")?;
            ensure!(
                settings.webhook_secret.iter().all(|secret| secret.len() >= 32),
                "a `webhook_secret` has at least 24 bytes"
            );
            let hash = xxhash_rust::xxh64::xxh64(url.as_str().as_bytes(), 0) as u32;
            let name = format!("{NAME_PREFIX}{}-{hash:08x}", url.host_str().unwrap_or_default());
            Ok(Endpoint { name, url: url.clone(), client: crate::http::outbound(TIMEOUT)?, signers })
        };
        settings.webhook_url.iter().map(endpoint).collect::<Result<_>>().map(Self)
    }

    pub async fn subscribe(&self, store: &Store) -> Result<()> {
        for endpoint in &self.0 {
            store.subscribe(&endpoint.name).await?;
        }
        for name in store.subscribers().await?.iter().filter(|name| name.starts_with(NAME_PREFIX)) {
            if self.0.iter().all(|endpoint| endpoint.name != *name) {
                tracing::warn!(
                    "events are kept for a webhook that `webhook_url` does not name. If it is gone, run: hopline events forget {name}"
                );
            }
        }
        Ok(())
    }

    /// Gives how many events got through.
    pub async fn deliver(&self, store: &Store) -> Result<u64> {
        join_all(self.0.iter().map(|endpoint| endpoint.deliver(store))).await.into_iter().sum()
    }

    /// Each at its own pace, so that one that hangs delays no other.
    pub async fn deliver_for_ever(&self, store: &Store) {
        let each = async |endpoint: &Endpoint| {
            loop {
                if let Err(error) = endpoint.deliver(store).await {
                    tracing::warn!("{error:#}");
                }
                tokio::time::sleep(PAUSE).await;
            }
        };
        join_all(self.0.iter().map(each).collect::<Vec<_>>()).await;
    }
}

impl Endpoint {
    async fn deliver(&self, store: &Store) -> Result<u64> {
        if store.links_with_events(&self.name, now()).await?.is_empty() {
            return Ok(0);
        }
        let relay = store.relay(&self.name, |event| self.send(event));
        let (delivered, held_up) = store.alone(&self.name, relay).await?.unwrap_or_default();
        ensure!(held_up == 0, "{} refused some events, which will be sent again", self.name);
        Ok(delivered)
    }

    async fn send(&self, event: LinkEvent) -> bool {
        let timestamp = now() / 1_000;
        let signatures =
            self.signers.iter().flat_map(|signer| signer.sign(&event.id, timestamp, event.body.as_bytes()));
        let request = self
            .client
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("webhook-id", &event.id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", signatures.collect::<Vec<_>>().join(" "));
        let failure = match request.body(event.body).send().await {
            Ok(response) if response.status().is_success() => return true,
            Ok(response) => response.status().to_string(),
            Err(error) => format!("{:#}", anyhow::Error::from(error.without_url())),
        };
        tracing::warn!("{} did not take an event: {failure}", self.name);
        false
    }
}
