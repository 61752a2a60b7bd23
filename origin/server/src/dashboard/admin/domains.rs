use askama::Template;
use hopline_store::Scope;
use serde_json::{Value, json};

use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{Page, go_to, show_with, without_scheme};
use crate::dashboard::session::{Posted, Viewer};
use crate::domains::{self, Domain, SETTINGS_BYTES, Settings};
use crate::http::Problem;
use crate::links::with_scheme;

#[derive(Template)]
#[template(path = "domains.html")]
struct DomainsPage<'a> {
    viewer: &'a Viewer,
    form: &'a Form,
    domains: Vec<Domain>,
    public_url: &'a str,
}

pub async fn domains(app: AppState, viewer: Viewer, query: Form) -> Page {
    viewer.caller.require(Scope::Admin)?;
    let chosen = domains::list(&app.links).await?.into_iter().find(|domain| domain.host == query.get("host"));
    page(&app, &viewer, &chosen.as_ref().map(form_of).unwrap_or_default()).await
}

async fn page(app: &App, viewer: &Viewer, form: &Form) -> Page {
    show_with(
        form,
        &DomainsPage {
            viewer,
            form,
            domains: domains::list(&app.links).await?,
            public_url: &app.links.public_url,
        },
    )
}

pub async fn change(app: AppState, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Admin)?;
    let changed = async {
        if let Some(host) = form.given("remove") {
            return domains::remove(&app.links, &host).await;
        }
        // Adding one that exists would blank its settings.
        let host = domains::host_named(form.get("host"), &app.links.policy())?;
        if !form.has("isKnown") && app.store.domains().await?.domain_of(&host) == host {
            return Err(Problem::invalid(
                "invalid_domain",
                "host",
                "That domain is there already. Choose Edit beside it.",
            ));
        }
        domains::set(&app.links, form.get("host"), settings_of(&form)?).await.map(drop)
    };
    match changed.await {
        Ok(()) => go_to("/admin/domains"),
        Err(problem) => page(&app, &viewer, &form.refused(problem)).await,
    }
}

fn form_of(domain: &Domain) -> Form {
    let mut form = Form::parse("isKnown=on");
    for (name, value) in json!(domain).as_object().into_iter().flatten() {
        match value {
            Value::Null | Value::Bool(false) => {}
            Value::String(text) => form.set(name, text),
            other => form.set(name, format_args!("{other:#}")),
        }
    }
    form
}

fn settings_of(form: &Form) -> Result<Settings, Problem> {
    if let Some((field, _)) = form.values.iter().find(|(_, value)| value.len() > SETTINGS_BYTES) {
        return Err(Problem::invalid(
            "invalid_field",
            field,
            format!("This is at most {SETTINGS_BYTES} bytes."),
        ));
    }
    let url = |field| form.given(field).map(|text| with_scheme(&text).into());
    let json = |field| {
        let parsed = form.given(field).map(|text| serde_json::from_str(&text)).transpose();
        parsed.map_err(|error| Problem::invalid("invalid_json", field, format!("This is not JSON: {error}.")))
    };
    Ok(Settings {
        root_url: url("rootUrl"),
        not_found_url: url("notFoundUrl"),
        robots_txt: form.given("robotsTxt").map(|text| text.replace("\r\n", "\n") + "\n"),
        apple_app_site_association: json("appleAppSiteAssociation")?,
        asset_links: json("assetLinks")?,
        ignore_case: form.has("ignoreCase"),
    })
}
