//! The routes on links.

pub mod qr;
mod shorten;
mod urls;

use std::sync::Arc;

use serde::Deserialize;
pub use urls::Addressed;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;

const LINK_BODY_BYTES: usize = 10 * 1024;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DomainParam {
    /// The link's domain. By default, the default one.
    domain: Option<String>,
}

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(shorten::shorten))
        .routes(routes!(shorten::shorten_bulk))
        .routes(routes!(urls::list_links))
        .routes(routes!(urls::link_history))
        .routes(routes!(qr::qr_code))
        .routes(routes!(urls::read_link, urls::edit_link, urls::delete_link))
}
