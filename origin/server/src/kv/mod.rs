//! The edge copy, as the server and its operators see it.

mod status;

use std::sync::Arc;

use axum::Json;
use hopline_kv_sync::client::Https;
use hopline_kv_sync::{Mirror, Standing};
use hopline_settings::PublishingSettings;
use hopline_store::Store;
pub use status::{Activity, KvStatus, NamespaceStatus};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::{App, AppState};
use crate::http::Problem;
use crate::keys::Admin;

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(kv_status))
}

/// How publishing to Workers KV stands
///
/// Needs a key with scope admin.
#[utoipa::path(get, path = "/api/v1/kv/status", tag = "Admin", responses((status = 200, body = KvStatus)))]
async fn kv_status(app: AppState, _: Admin) -> Result<Json<KvStatus>, Problem> {
    KvStatus::of(&app.store).await.map(Json).map_err(Problem::unavailable)
}

/// Makes the server's settings the store's, and warns of whatever they leave behind.
pub async fn adopt_mirrors(
    store: &Store,
    settings: &PublishingSettings,
) -> anyhow::Result<Vec<Mirror<Store, Https>>> {
    let (mirrors, policy, known) =
        (settings.mirrors(store)?, settings.policy()?.unwrap_or_default(), store.namespaces().await?);
    for mirror in &mirrors {
        let is_new = known.iter().all(|namespace| namespace.id != mirror.id());
        if is_new && policy.hot_keys.is_none() && !store.list_links(&Default::default(), 1).await?.is_empty()
        {
            tracing::info!(
                "the namespace {} is new; `hopline kv backfill` publishes the earlier links",
                mirror.id()
            );
        }
        mirror.register(Some(policy)).await?;
    }
    for id in known
        .iter()
        .map(|namespace| &namespace.id)
        .filter(|id| mirrors.iter().all(|mirror| mirror.id() != *id))
    {
        tracing::warn!(
            "changes are queued for the namespace {id}, which `kv_url` does not name. \
             If no Worker reads it any more, run: hopline kv forget {id}"
        );
        // A server with no namespace at all may be one that leaves publishing to another.
        if !mirrors.is_empty() {
            store.mark_namespace_unused(id).await?;
        }
    }
    Ok(mirrors)
}

pub async fn publishes_new_links(store: &Store) -> hopline_store::Result<bool> {
    for namespace in store.namespaces().await?.iter().filter(|namespace| namespace.in_use) {
        if store.document::<Standing>(&Standing::document(&namespace.id)).await?.policy.hot_keys.is_none() {
            return Ok(true);
        }
    }
    Ok(false)
}
