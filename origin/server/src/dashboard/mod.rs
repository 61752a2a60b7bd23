//! The dashboard at `/admin`: pages rendered here, over the same code that the API calls.

mod admin;
mod form;
mod links;
mod overview;
mod page;
mod reference;
mod session;
mod stats;
mod transfer;

use std::sync::Arc;

use axum::Router;
use axum::middleware::map_response;
use axum::response::{Redirect, Response};
use axum::routing::get;
use http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
pub use session::Oidc;

use self::page::Failure;
use crate::app::App;
use crate::http::Problem;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const ASSETS: [(&str, &str, &str); 3] = [
    ("/admin/dashboard.css", "text/css; charset=utf-8", include_str!("../../assets/dashboard.css")),
    ("/admin/dashboard.js", "text/javascript; charset=utf-8", include_str!("../../assets/dashboard.js")),
    ("/admin/icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
];

pub fn routes(api: &serde_json::Value) -> Router<Arc<App>> {
    let with_assets = ASSETS.into_iter().fold(Router::new(), |router, (path, kind, content)| {
        router.route(path, get(([(CONTENT_TYPE, kind)], content)))
    });
    let unknown = async || {
        Failure::from(Problem::new(StatusCode::NOT_FOUND, "unknown_route", "There is no such page."))
    };
    with_assets
        .route("/admin/", get(Redirect::to("/admin")))
        .route("/admin/{*unknown}", get(unknown))
        .route("/admin/overview", get(overview::overview))
        .merge(session::routes())
        .merge(links::routes())
        .merge(admin::routes())
        .merge(transfer::routes())
        .merge(reference::routes(api))
        .layer(map_response(async |mut response: Response| {
            response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
            response
        }))
}
