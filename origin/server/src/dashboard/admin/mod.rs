//! The pages that need scope admin.

mod abuse;
mod domains;
mod keys;
mod system;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use crate::app::App;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/admin/keys", get(keys::keys).post(keys::change))
        .route("/admin/domains", get(domains::domains).post(domains::change))
        .route("/admin/abuse", get(abuse::queue).post(abuse::act))
        .route("/admin/system", get(system::system))
}
