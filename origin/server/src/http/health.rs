use std::sync::Arc;

use axum::{Extension, Json};
use hopline_store::Store;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Arrival, Client, Problem};
use crate::app::{App, AppState};

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(ready)).routes(routes!(edge))
}

/// Whether the process is alive
#[utoipa::path(get, path = "/-/health", tag = "Service", security(), responses((status = 200, body = Health)))]
async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Whether the store answers
#[utoipa::path(get, path = "/-/ready", tag = "Service", security(), responses((status = 200, body = Health)))]
async fn ready(app: AppState) -> Result<Json<Health>, Problem> {
    app.store.ping().await?;
    Ok(health().await)
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct EdgeView {
    pub arrival: Arrival,
    /// Tells this server's store from another's.
    pub store: String,
}

/// How this request arrived
///
/// `hopline doctor` asks it through the public URL.
#[utoipa::path(get, path = "/-/edge", tag = "Service", security(), responses((status = 200, body = EdgeView)))]
async fn edge(app: AppState, Extension(client): Extension<Client>) -> Json<EdgeView> {
    Json(EdgeView { arrival: client.arrival, store: app.store_tag.clone() })
}

pub async fn store_tag(store: &Store) -> hopline_store::Result<String> {
    Ok(format!("{:08x}", xxhash_rust::xxh64::xxh64(store.identity().await?.as_bytes(), 0) as u32))
}
