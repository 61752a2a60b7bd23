use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{Domain, SETTINGS_BYTES, Settings};
use crate::app::{App, AppState};
use crate::http::{Code, Problem, decode, read_json};
use crate::keys::{Admin, Reader};

#[derive(Serialize, ToSchema)]
struct DomainList {
    items: Vec<Domain>,
}

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(list_domains)).routes(routes!(set_domain, remove_domain))
}

/// List the domains
#[utoipa::path(get, path = "/api/v1/domains", tag = "Domains", responses((status = 200, body = DomainList)))]
async fn list_domains(app: AppState, _: Reader) -> Result<Json<DomainList>, Problem> {
    Ok(Json(DomainList { items: super::list(&app.links).await? }))
}

/// Add a domain, or replace its settings
///
/// Needs a key with scope admin. The host `default` is the default domain.
#[utoipa::path(
    put, path = "/api/v1/domains/{host}", tag = "Domains", params(("host" = String, Path)),
    request_body = Settings, responses((status = 200, body = Domain)),
)]
async fn set_domain(
    app: AppState,
    _: Admin,
    Code { code: host }: Code,
    body: Body,
) -> Result<Json<Domain>, Problem> {
    super::set(&app.links, &host, decode(read_json(body, SETTINGS_BYTES).await?)?).await.map(Json)
}

/// Remove a domain that has no links
#[utoipa::path(
    delete, path = "/api/v1/domains/{host}", tag = "Domains", params(("host" = String, Path)), responses((status = 204)),
)]
async fn remove_domain(app: AppState, _: Admin, Code { code: host }: Code) -> Result<StatusCode, Problem> {
    super::remove(&app.links, &host).await.map(|()| StatusCode::NO_CONTENT)
}
