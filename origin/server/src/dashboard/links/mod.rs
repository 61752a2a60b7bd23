//! The pages on links.

mod detail;
mod fields;
mod list;
mod simulate;

use std::sync::Arc;

use axum::Router;
use axum::routing::{get, post};

use crate::app::App;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/admin", get(list::list).post(list::create))
        .route("/admin/bulk", post(list::bulk))
        .route("/admin/links/{link}", get(detail::link_page).post(detail::edit))
        .route("/admin/links/{link}/qr", get(detail::qr_code))
}
