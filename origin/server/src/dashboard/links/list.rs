//! The first page: making a link, and the list.

use askama::Template;
use hopline_resolve::LinkKey;
use hopline_store::Scope;
use serde_json::json;

use super::fields::{self, UTM};
use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{
    Page, count, go_to, key_of, name, page_of, show_with, with_query, without_scheme,
};
use crate::dashboard::session::{Posted, Viewer};
use crate::dashboard::stats::sparkline;
use crate::http::{Problem, decode};
use crate::keys::Caller;
use crate::links::{LinkView, ListParams};

const FILTERS: [&str; 5] = ["q", "tag", "domain", "status", "owner"];
const STATUSES: [&str; 8] =
    ["active", "scheduled", "paused", "held", "expired", "exhausted", "blocked", "deleted"];
const SPARKLINE_DAYS: usize = 14;
const MOST_SELECTED: usize = 1_000;

#[derive(Template)]
#[template(path = "links.html")]
struct LinksPage<'a> {
    viewer: &'a Viewer,
    query: &'a Form,
    form: &'a Form,
    made: Option<LinkView>,
    /// Each with its sparkline's points.
    rows: Vec<(LinkView, String)>,
    next_cursor: Option<String>,
    domains: Vec<String>,
}

impl LinksPage<'_> {
    fn is_filtered(&self) -> bool {
        FILTERS.iter().any(|filter| self.query.has(filter))
    }
}

pub async fn list(app: AppState, viewer: Viewer, query: Form) -> Page {
    page(&app, &viewer, &query, &Form::default()).await
}

async fn page(app: &App, viewer: &Viewer, query: &Form, form: &Form) -> Page {
    let params: serde_json::Map<_, _> =
        FILTERS.iter().chain(&["cursor"]).map(|name| (name.to_string(), json!(query.given(name)))).collect();
    let found = app.links.list(&viewer.caller, decode::<ListParams>(params.into())?, &app.clicks).await?;
    let keys: Vec<_> = found.items.iter().map(key_of).collect();
    let days = app.clicks.by_day(&keys, SPARKLINE_DAYS).await;
    let rows = found.items.into_iter().zip(days.iter().map(|days| sparkline(days))).collect();
    let made = match LinkKey::from_kv_key(query.get("made")).filter(|key| !key.code.is_empty()) {
        Some(key) => Some(app.links.view_of_new(app.links.read(&viewer.caller, &key).await?)),
        None => None,
    };
    let domains = app
        .links
        .cache
        .domains()
        .iter()
        .map(|(host, _)| host.clone())
        .filter(|host| !host.is_empty())
        .collect();
    show_with(form, &LinksPage { viewer, query, form, made, rows, next_cursor: found.next_cursor, domains })
}

pub async fn create(app: AppState, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Write)?;
    let link = fields::new_link(&viewer, &form).and_then(decode);
    match app.links.mint(&viewer.caller, vec![link]).await.and_then(|mut outcomes| outcomes.remove(0)) {
        Ok(link) => go_to(&with_query("/admin", [("made", link.key.kv_key().as_str())])),
        Err(problem) => page(&app, &viewer, &Form::default(), &form.refused(problem)).await,
    }
}

/// Goes on past a link that refuses, such as a deleted one, and says how many did.
pub async fn bulk(app: AppState, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Write)?;
    let keys: Vec<_> = form.all("link").take(MOST_SELECTED).filter_map(LinkKey::from_kv_key).collect();
    let mut done = 0;
    for key in &keys {
        match apply(&app, &viewer.caller, key, &form).await {
            Ok(()) => done += 1,
            Err(problem) if problem.status == 410 => {}
            Err(problem) => return Err(problem.into()),
        }
    }
    match form.get("back") {
        "page" if keys.len() == 1 => go_to(&crate::dashboard::page::path_of(&keys[0])),
        back => go_to(&Form::parse(back).link("/admin", "done", &format!("{done}-{}", keys.len()))),
    }
}

async fn apply(app: &App, caller: &Caller, key: &LinkKey, form: &Form) -> Result<(), Problem> {
    let patch = match form.get("action") {
        "delete" => return app.links.delete(caller, key).await,
        "pause" => json!({ "status": "paused" }),
        "resume" => json!({ "status": "active" }),
        "tag" => {
            let mut tags = app.links.read(caller, key).await?.content.tags;
            tags.extend(form.get("newTag").split(',').map(Into::into));
            json!({ "tags": tags })
        }
        _ => return Err(Problem::invalid("invalid_field", "action", "Choose what to do with the links.")),
    };
    app.links.edit(caller, key, decode(patch)?).await.map(drop)
}

/// From `done=3-4`. Only numbers are shown, so that no address can put words on the page.
fn outcome(query: &Form) -> Option<(u32, u32)> {
    let (done, of) = query.get("done").split_once('-')?;
    done.parse().ok().zip(of.parse().ok())
}
