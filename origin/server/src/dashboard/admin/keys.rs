use askama::Template;
use hopline_store::{ApiKey, Scope};

use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{Page, go_to, show_with};
use crate::dashboard::session::{Posted, Viewer};
use crate::http::Problem;
use crate::time::Time;

#[derive(Template)]
#[template(path = "keys.html")]
struct KeysPage<'a> {
    viewer: &'a Viewer,
    form: &'a Form,
    keys: Vec<ApiKey>,
    /// A key that was just made.
    secret: Option<String>,
}

pub async fn keys(app: AppState, viewer: Viewer) -> Page {
    page(&app, &viewer, &Form::parse("owner=default&scope=write"), None).await
}

async fn page(app: &App, viewer: &Viewer, form: &Form, secret: Option<String>) -> Page {
    viewer.caller.require(Scope::Admin)?;
    show_with(form, &KeysPage { viewer, form, keys: app.store.api_keys().await?, secret })
}

pub async fn change(app: AppState, Posted(viewer, form): Posted) -> Page {
    viewer.caller.require(Scope::Admin)?;
    if let Some(id) = form.given("revoke") {
        app.store.revoke_api_key(&id).await?;
        return go_to("/admin/keys");
    }
    let name = |field| {
        crate::keys::name(form.get(field))
            .map_err(|cause| Problem::invalid("invalid_field", field, format!("Please {cause}.")))
    };
    let scope = Scope::ALL.into_iter().find(|scope| scope.name() == form.get("scope")).unwrap_or(Scope::Read);
    match async {
        Ok::<_, Problem>(crate::keys::create(&app.store, name("name")?, name("owner")?, scope).await?)
    }
    .await
    {
        Ok(secret) => page(&app, &viewer, &Form::parse("owner=default&scope=write"), Some(secret)).await,
        Err(problem) => page(&app, &viewer, &form.refused(problem), None).await,
    }
}
