use std::sync::Arc;

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Problem;
use crate::app::{App, AppState};

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(ready))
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
