use askama::Template;
use axum::extract::State;
use hopline_store::Scope;

use crate::abuse::{self, Queue, Target};
use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{Page, go_to, page_of, show_with, without_scheme};
use crate::dashboard::session::{Posted, Viewer};
use crate::http::{Problem, to_the_end};
use crate::keys::Caller;

#[derive(Template)]
#[template(path = "abuse.html")]
struct AbusePage<'a> {
    viewer: &'a Viewer,
    form: &'a Form,
    queue: Queue,
    changed: Option<u64>,
}

pub async fn queue(app: AppState, viewer: Viewer, query: Form) -> Page {
    viewer.caller.require(Scope::Admin)?;
    page(&app, &viewer, &query).await
}

async fn page(app: &App, viewer: &Viewer, form: &Form) -> Page {
    let queue = abuse::queue(&app.links, &app.clicks).await?;
    show_with(form, &AbusePage { viewer, form, queue, changed: form.get("done").parse().ok() })
}

pub async fn act(State(app): AppState, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Admin)?;
    let (own_app, admin, order) = (app.clone(), viewer.caller.clone(), form.clone());
    match to_the_end(async move { carry_out(&own_app, &admin, &order).await }).await {
        Ok(Some(count)) => go_to(&format!("/admin/abuse?done={count}")),
        Ok(None) => go_to("/admin/abuse"),
        Err(problem) if problem.status < 500 && problem.field.as_deref() != Some("reason") => {
            page(&app, &viewer, &form.refused(problem.about("target"))).await
        }
        Err(problem) => page(&app, &viewer, &form.refused(problem)).await,
    }
}

async fn carry_out(app: &App, admin: &Caller, form: &Form) -> Result<Option<u64>, Problem> {
    let named = |kind| form.given("target").filter(|_| form.get("kind") == kind);
    let target = Target {
        code: named("link"),
        domain: None,
        destination: named("destination"),
        owner: named("owner"),
        reason: form.given("reason"),
    };
    match form.get("action") {
        "takedown" => abuse::take_down(&app.links, admin, target).await.map(Some),
        "release" => abuse::release(&app.links, admin, target).await.map(Some),
        _ => Ok(app
            .store
            .dismiss_reports(&app.links.key_of_short_url(form.get("target"))?)
            .await
            .map(|_| None)?),
    }
}
