//! The origin's own routes, and the OpenAPI document generated from them.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use http::{Method, StatusCode};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, ContentBuilder, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;

use super::{Problem, health};
use crate::app::App;
use crate::{abuse, dashboard, domains, kv, life, links, stats};

#[derive(OpenApi)]
#[openapi(
    info(title = "Hopline", description = "Mint and manage short links."),
    components(schemas(Problem)),
    security(("apiKey" = [])),
)]
struct Api;

pub fn router(app: Arc<App>) -> Router {
    let (router, mut document) = OpenApiRouter::with_openapi(Api::openapi())
        .merge(links::routes())
        .merge(stats::routes())
        .merge(domains::routes())
        .merge(kv::routes())
        .merge(abuse::routes())
        .merge(life::routes())
        .merge(health::routes())
        .split_for_parts();
    describe_shared_behaviour(&mut document);
    let document = crate::openapi::with_rules(&document);
    router
        .merge(abuse::report_routes())
        .merge(dashboard::routes(&document))
        .route("/api/v1/openapi.json", get(Json(document)))
        .fallback(async || {
            let detail = "There is no such route. /api/v1/openapi.json lists them.";
            Problem::new(StatusCode::NOT_FOUND, "unknown_route", detail)
        })
        .method_not_allowed_fallback(async |method: Method| {
            let detail = format!("This route does not take {method}. The Allow header lists its methods.");
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
        })
        .with_state(app)
}

/// Authentication and errors are the same on every route, so handlers do not each declare them.
fn describe_shared_behaviour(document: &mut openapi::OpenApi) {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("apiKey", bearer);
    let problem = ContentBuilder::new().schema(Some(Ref::from_schema_name("Problem"))).build();
    let response =
        ResponseBuilder::new().description("An error").content("application/problem+json", problem).build();
    for item in document.paths.paths.values_mut() {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete]
            .into_iter()
            .flatten()
        {
            operation.responses.responses.insert("default".into(), response.clone().into());
        }
    }
}
