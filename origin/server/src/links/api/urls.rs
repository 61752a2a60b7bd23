use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::FromRequestParts;
use hopline_resolve::LinkKey;
use http::StatusCode;
use http::request::Parts;

use super::{DomainParam, LINK_BODY_BYTES};
use crate::app::{App, AppState};
use crate::http::{Code, Params, Problem, decode, read_json};
use crate::keys::{Reader, Writer};
use crate::links::history::History;
use crate::links::list::{LinkPage, ListParams};
use crate::links::patch::LinkPatch;
use crate::links::view::LinkView;

/// The link that a request's path and `?domain=` name.
pub struct Addressed(pub LinkKey);

impl FromRequestParts<Arc<App>> for Addressed {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let Code { code } = Code::from_request_parts(parts, app).await?;
        let Params(DomainParam { domain }) = Params::from_request_parts(parts, app).await?;
        app.links.key(code, domain.as_deref()).map(Self)
    }
}

/// List links, newest first
///
/// Deleted links are left out.
#[utoipa::path(get, path = "/api/v1/urls", tag = "Links", params(ListParams), responses((status = 200, body = LinkPage)))]
pub async fn list_links(
    app: AppState,
    Reader { caller }: Reader,
    Params(params): Params<ListParams>,
) -> Result<Json<LinkPage>, Problem> {
    app.links.list(&caller, params, &app.clicks).await.map(Json)
}

/// Read a link
#[utoipa::path(
    get, path = "/api/v1/urls/{code}", tag = "Links", params(Code, DomainParam),
    responses((status = 200, body = LinkView)),
)]
pub async fn read_link(
    app: AppState,
    Reader { caller }: Reader,
    Addressed(key): Addressed,
) -> Result<Json<LinkView>, Problem> {
    app.links.view(app.links.read(&caller, &key).await?, &app.clicks).await.map(Json)
}

/// Edit a link
#[utoipa::path(
    patch, path = "/api/v1/urls/{code}", tag = "Links", params(Code, DomainParam),
    request_body = LinkPatch, responses((status = 200, body = LinkView)),
)]
pub async fn edit_link(
    app: AppState,
    Writer { caller }: Writer,
    Addressed(key): Addressed,
    body: Body,
) -> Result<Json<LinkView>, Problem> {
    let patch = decode(read_json(body, LINK_BODY_BYTES).await?)?;
    app.links.view(app.links.edit(&caller, &key, patch).await?, &app.clicks).await.map(Json)
}

/// Delete a link
///
/// Visits get 410 from then on, and the code is never given to another link.
#[utoipa::path(delete, path = "/api/v1/urls/{code}", tag = "Links", params(Code, DomainParam), responses((status = 204)))]
pub async fn delete_link(
    app: AppState,
    Writer { caller }: Writer,
    Addressed(key): Addressed,
) -> Result<StatusCode, Problem> {
    app.links.delete(&caller, &key).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HistoryParams {
    domain: Option<String>,
    /// The `nextCursor` of the page before.
    #[param(value_type = Option<i64>)]
    cursor: Option<NonZeroU32>,
}

/// Who changed a link, what, and when
#[utoipa::path(
    get, path = "/api/v1/urls/{code}/history", tag = "Links", params(Code, HistoryParams),
    responses((status = 200, body = History)),
)]
pub async fn link_history(
    app: AppState,
    Reader { caller }: Reader,
    Code { code }: Code,
    Params(params): Params<HistoryParams>,
) -> Result<Json<History>, Problem> {
    let link = app.links.find(&caller, code, params.domain.as_deref()).await?;
    app.links.history(link, params.cursor.map(|version| version.get().into())).await.map(Json)
}
