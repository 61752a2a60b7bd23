use std::sync::Arc;

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode, Uri};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::{DomainParam, LINK_BODY_BYTES};
use crate::app::{App, AppState};
use crate::http::{Client, Params, Problem, decode, read_json, to_the_end};
use crate::keys::{Caller, Writer};
use crate::links::NewLink;
use crate::links::idempotency::{Idempotency, Reply};
use crate::links::mint::Outcome;
use crate::links::view::LinkView;

const MOST_BULK_LINKS: usize = 1_000;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkRequest {
    /// Kept as raw JSON until each is decoded, so that one bad item fails alone.
    #[schema(value_type = Vec<NewLink>, max_items = 1000)]
    links: Vec<Value>,
}

#[derive(Serialize, ToSchema)]
struct BulkResponse {
    /// One per item, in order.
    results: Vec<BulkResult>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BulkResult {
    Link(Box<LinkView>),
    Problem(Problem),
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
#[expect(dead_code, reason = "only describes the header in the OpenAPI document")]
struct IdempotencyHeader {
    /// Makes retries safe: for 24 hours, the same key and body give the first answer again.
    #[param(rename = "Idempotency-Key")]
    key: Option<String>,
}

/// Make a link
#[utoipa::path(
    post, path = "/api/v1/shorten", tag = "Links", params(DomainParam, IdempotencyHeader),
    request_body = NewLink, responses((status = 201, body = LinkView)),
)]
pub async fn shorten(
    State(app): AppState,
    writer: Option<Writer>,
    Params(DomainParam { domain }): Params<DomainParam>,
    Extension(client): Extension<Client>,
    (uri, headers): (Uri, HeaderMap),
    body: Body,
) -> Result<Response, Problem> {
    let body = read_json(body, LINK_BODY_BYTES).await?;
    let (caller, domain) = match (writer, &app.anonymous) {
        (Some(Writer { caller }), _) => (caller, domain),
        (None, Some(anonymous)) if domain.is_none() => {
            (anonymous.admit(&app.limits, &client, &headers, &body).await?, None)
        }
        (None, _) => {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "unauthorized",
                "Choosing a domain needs an API key.",
            ));
        }
    };
    let idempotency = Idempotency::of(&headers, &uri.to_string(), &body)?;
    let request = Request { caller, domain, idempotency, items: vec![decode(body)] };
    request.mint(app, StatusCode::CREATED, |mut links| links.remove(0)).await
}

/// Make up to 1,000 links
#[utoipa::path(
    post, path = "/api/v1/shorten/bulk", tag = "Links", params(DomainParam, IdempotencyHeader),
    request_body = BulkRequest, responses((status = 200, body = BulkResponse)),
)]
pub async fn shorten_bulk(
    State(app): AppState,
    Writer { caller }: Writer,
    Params(DomainParam { domain }): Params<DomainParam>,
    (uri, headers): (Uri, HeaderMap),
    body: Body,
) -> Result<Response, Problem> {
    let body = read_json(body, MOST_BULK_LINKS * LINK_BODY_BYTES).await?;
    let idempotency = Idempotency::of(&headers, &uri.to_string(), &body)?;
    let BulkRequest { links } = decode(body)?;
    if links.len() > MOST_BULK_LINKS {
        let detail = format!("Send at most {MOST_BULK_LINKS} links at a time, not {}.", links.len());
        return Err(Problem::invalid("too_many_links", "links", detail));
    }
    let request = Request { caller, domain, idempotency, items: links.into_iter().map(decode).collect() };
    let result = |link: Result<_, _>| link.map(Box::new).map_or_else(BulkResult::Problem, BulkResult::Link);
    request
        .mint(app, StatusCode::OK, move |links| {
            Ok(BulkResponse { results: links.into_iter().map(result).collect() })
        })
        .await
}

struct Request {
    caller: Caller,
    domain: Option<String>,
    idempotency: Option<Idempotency>,
    items: Vec<Result<NewLink, Problem>>,
}

impl Request {
    async fn mint<T: Serialize>(
        self,
        app: Arc<App>,
        status: StatusCode,
        answer: impl FnOnce(Vec<Result<LinkView, Problem>>) -> Result<T, Problem> + Send + 'static,
    ) -> Result<Response, Problem> {
        let minting = to_the_end(async move {
            let (links, Self { caller, domain, idempotency, mut items }) = (&app.links, self);
            for link in items.iter_mut().flatten() {
                link.domain = link.domain.take().or_else(|| domain.clone());
            }

            let render = |outcomes: Vec<Outcome>| {
                let views = outcomes.into_iter().map(|outcome| outcome.map(|link| links.view_of_new(link)));
                serde_json::to_string(&answer(views.collect())?).map_err(Problem::unavailable)
            };
            match idempotency {
                Some(key) => Box::pin(links.mint_once(&caller, key, items, render)).await,
                None => render(links.mint(&caller, items).await?).map(Reply::Fresh),
            }
        });
        let json = [(CONTENT_TYPE, "application/json")];
        Ok(match minting.await? {
            Reply::Fresh(body) => (status, json, body).into_response(),
            Reply::Replayed(body) => (status, json, [("idempotency-replayed", "true")], body).into_response(),
        })
    }
}
