use std::time::Duration;

use askama::Template;
use hopline_clicks::files::{Ledger, Status};
use hopline_store::{Backlog, DAY, Scope, now};
use indicatif::HumanDuration;

use crate::app::AppState;
use crate::dashboard::page::{Page, count, name, show};
use crate::dashboard::session::Viewer;
use crate::http::Problem;
use crate::kv::KvStatus;

#[derive(Template)]
#[template(path = "system.html")]
struct SystemPage<'a> {
    viewer: &'a Viewer,
    kv: KvStatus,
    ingest_lag: Option<HumanDuration>,
    files: Status,
    backlogs: Vec<Backlog>,
}

pub async fn system(app: AppState, viewer: Viewer) -> Page {
    viewer.caller.require(Scope::Admin)?;
    let lag = |through: i64| HumanDuration(Duration::from_millis((now() - through).max(0).unsigned_abs()));
    show(&SystemPage {
        viewer: &viewer,
        kv: KvStatus::of(&app.store).await.map_err(Problem::unavailable)?,
        ingest_lag: app.clicks.sink.logs_through().await?.map(lag),
        files: Ledger::new(app.store.clone()).status(now() - DAY).await?,
        backlogs: app.store.backlogs().await?,
    })
}
