//! What a running server's requests share.

use std::sync::Arc;

use crate::dashboard::Oidc;
use crate::life::Life;
use crate::limits::Limits;
use crate::links::{Anonymous, Links};
use crate::observe::Tracing;
use crate::redirect::Redirector;
use crate::stats::Clicks;
use hopline_store::Store;

pub struct App {
    pub store: Store,
    pub store_tag: String,
    pub tracing: Tracing,
    pub links: Arc<Links>,
    pub life: Life,
    pub oidc: Option<Oidc>,
    pub redirector: Redirector,
    pub clicks: Clicks,
    pub limits: Arc<Limits>,
    pub anonymous: Option<Anonymous>,
}

pub type AppState = axum::extract::State<Arc<App>>;
