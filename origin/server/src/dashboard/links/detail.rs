//! One link's page.

use askama::Template;
use hopline_clicks::stats::Scope as StatsScope;
use hopline_resolve::LinkKey;
use hopline_store::{Link, Scope};
use serde_json::Value;

use super::fields::{self, UTM};
use super::simulate::{self, Simulation};
use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{Page, count, go_to, key_of, name, page_of, path_of, show_with, without_scheme};
use crate::dashboard::session::{Posted, Viewer};
use crate::dashboard::stats::{self, StatsPanel};
use crate::http::{Code, Problem, decode};
use crate::links::{History, LinkView, qr};
use crate::stats::{csv_response, report};

const TABS: [(&str, &str); 4] =
    [("", "Clicks"), ("edit", "Settings"), ("test", "Test a visit"), ("history", "History")];

#[derive(Template)]
#[template(path = "link.html")]
struct LinkPage<'a> {
    viewer: &'a Viewer,
    query: &'a Form,
    form: &'a Form,
    link: LinkView,
    tab: Tab<'a>,
}

enum Tab<'a> {
    Clicks(Box<StatsPanel<'a>>),
    Settings,
    Test(Simulation),
    History(History),
}

async fn named(app: &App, viewer: &Viewer, name: &str) -> Result<Link, Problem> {
    app.links
        .read(&viewer.caller, &LinkKey::from_kv_key(name).unwrap_or_else(|| LinkKey::new(name, "")))
        .await
}

pub async fn link_page(app: AppState, viewer: Viewer, Code { code }: Code, query: Form) -> Page {
    let link = named(&app, &viewer, &code).await?;
    let scope = StatsScope::Link(link.key.clone());
    if query.get("format") == "csv" {
        let params = stats::params(&viewer, &query);
        return Ok(csv_response(&report(&app, scope, link.created_at, &params).await?, &params)?);
    }
    let tab = match query.get("tab") {
        "edit" => Tab::Settings,
        "test" => Tab::Test(simulate::visit(&viewer, &link, &query)),
        "history" => Tab::History(app.links.history(link.clone(), query.get("cursor").parse().ok()).await?),
        _ => Tab::Clicks(StatsPanel::new(&app, &viewer, &query, scope, link.created_at).await.into()),
    };
    let link = app.links.view(link, &app.clicks).await?;
    let form = &fields::form_of(&viewer, &link);
    show_with(form, &LinkPage { viewer: &viewer, query: &query, form, link, tab })
}

pub async fn edit(app: AppState, Code { code }: Code, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Write)?;
    let link = named(&app, &viewer, &code).await?;
    let edited =
        async { app.links.edit(&viewer.caller, &link.key, decode(fields::patch(&viewer, &form)?)?).await };
    let Err(problem) = edited.await else { return go_to(&format!("{}?tab=edit&done=1", path_of(&link.key))) };
    let (form, link) = (&form.refused(problem), app.links.view(link, &app.clicks).await?);
    show_with(
        form,
        &LinkPage { viewer: &viewer, query: &Form::parse("tab=edit"), form, link, tab: Tab::Settings },
    )
}

pub async fn qr_code(app: AppState, viewer: Viewer, Code { code }: Code, query: Form) -> Page {
    let format = if query.get("format") == "png" { qr::Format::Png } else { qr::Format::Svg };
    Ok(qr::image(&app.links.short_url(&named(&app, &viewer, &code).await?.key), format, 1_024)?)
}

/// Each changed field, with its old and new value.
fn changes(changes: &Value) -> Vec<(&String, String, String)> {
    let shown = |value: &Value| match value {
        Value::Null => "nothing".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    changes
        .as_object()
        .into_iter()
        .flatten()
        .map(|(field, change)| (field, shown(&change["from"]), shown(&change["to"])))
        .collect()
}
