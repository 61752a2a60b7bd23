//! Signing in, and who a request's cookie says it is from.

mod oidc;
mod sign_in;

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::response::Response;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use cookie::{Cookie, SameSite};
use hopline_resolve::Millis;
use hopline_store::Scope;
use http::header::{COOKIE, SET_COOKIE};
use http::request::Parts;
use http::{HeaderMap, Method, StatusCode};
use jiff::Timestamp;
use jiff::tz::TimeZone;
pub use oidc::Oidc;
pub use sign_in::routes;
use subtle::ConstantTimeEq;

use super::form::Form;
use super::page::Failure;
use crate::app::App;
use crate::http::{Problem, read_form};
use crate::keys::{self, Caller};
use crate::limits::Limit;
use crate::time::Time;

const SESSION_COOKIE: &str = "hopline-session";
/// Set by the script, which alone knows it.
const ZONE_COOKIE: &str = "hopline-zone";
const FORM_BYTES: usize = 1 << 20;

/// Someone who is signed in.
pub struct Viewer {
    pub caller: Caller,
    /// Every form carries this. It follows from the session's secret, which another site cannot read.
    pub csrf: String,
    pub zone: TimeZone,
    pub path: String,
}

impl Viewer {
    pub fn is_admin(&self) -> bool {
        self.caller.scope == Scope::Admin
    }

    pub fn may_write(&self) -> bool {
        self.caller.scope >= Scope::Write
    }

    /// Each one's path and name.
    pub fn sections(&self) -> Vec<(&'static str, &'static str)> {
        let for_all = [
            ("/admin", "Links"),
            ("/admin/overview", "Overview"),
            ("/admin/transfer", "Import"),
            ("/admin/api", "API"),
        ];
        let for_admins = [
            ("/admin/keys", "Keys"),
            ("/admin/domains", "Domains"),
            ("/admin/abuse", "Abuse"),
            ("/admin/system", "System"),
        ];
        for_all.into_iter().chain(for_admins.into_iter().filter(|_| self.is_admin())).collect()
    }

    pub fn is_in(&self, section: &str) -> bool {
        self.path == section || (section == "/admin" && self.path.starts_with("/admin/links/"))
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn format(&self, time: Millis, pattern: &str) -> String {
        Timestamp::from_millisecond(time)
            .unwrap_or_default()
            .to_zoned_datetime(self.zone.clone())
            .strftime(pattern)
            .to_string()
    }

    pub fn time(&self, time: impl std::borrow::Borrow<Time>) -> String {
        self.format(time.borrow().0, "%-d %b %Y, %H:%M")
    }

    pub fn check_token(&self, token: &str) -> Result<(), Problem> {
        bool::from(token.as_bytes().ct_eq(self.csrf.as_bytes())).then_some(()).ok_or_else(forged)
    }
}

impl FromRequestParts<Arc<App>> for Viewer {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Failure> {
        let secret = cookie(&parts.headers, &cookie_name(app, SESSION_COOKIE)).unwrap_or_default();
        let session = if secret.is_empty() { None } else { app.store.session(&keys::hash(&secret)).await? };
        let session = session.filter(|session| {
            session.key_id.is_some()
                || app.oidc.as_ref().is_some_and(|oidc| oidc.scope_of(&session.name) == Some(session.scope))
        });
        let Some(session) = session else {
            return Err(Failure::SignedOut(if parts.method == Method::GET {
                parts.uri.to_string()
            } else {
                String::new()
            }));
        };
        app.limits.take(Limit::Requests, session.key_id.as_ref().unwrap_or(&session.name), 1).await?;
        let asked = Form::parse(parts.uri.query().unwrap_or_default()).given("tz");
        let zone =
            asked.or_else(|| cookie(&parts.headers, ZONE_COOKIE)).and_then(|name| TimeZone::get(&name).ok());
        Ok(Self {
            caller: Caller { name: session.name, owner: session.owner, scope: session.scope },
            csrf: BASE64_URL_SAFE_NO_PAD.encode(keys::hash(&format!("form {secret}"))),
            zone: zone.unwrap_or(TimeZone::UTC),
            path: parts.uri.path().into(),
        })
    }
}

/// A form that the viewer really sent.
pub struct Posted(pub Viewer, pub Form);

impl FromRequest<Arc<App>> for Posted {
    type Rejection = Failure;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Failure> {
        let (mut parts, body) = request.into_parts();
        let mut viewer = Viewer::from_request_parts(&mut parts, app).await?;
        let form = Form { values: read_form(body, FORM_BYTES).await?, refusal: None };
        viewer.check_token(form.get("csrf"))?;
        // Its times mean what the page said they would.
        viewer.zone = TimeZone::get(form.get("tz")).unwrap_or(viewer.zone);
        Ok(Self(viewer, form))
    }
}

fn forged() -> Problem {
    Problem::new(
        StatusCode::FORBIDDEN,
        "forged_request",
        "That form did not come from this page, or is from an earlier session. Reload it and try again.",
    )
}

fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    let lines = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == name)
        .map(|cookie| cookie.value().into())
}

fn is_secure(app: &App) -> bool {
    app.links.public_url.starts_with("https:")
}

/// With the prefix, no subdomain and no plain connection can set it.
fn cookie_name(app: &App, name: &str) -> String {
    [if is_secure(app) { "__Host-" } else { "" }, name].concat()
}

fn with_cookie(app: &App, mut response: Response, name: &str, value: &str, life: Millis) -> Response {
    let cookie =
        Cookie::build((cookie_name(app, name), value)).path("/").http_only(true).secure(is_secure(app));
    let cookie = cookie.same_site(SameSite::Lax).max_age(cookie::time::Duration::milliseconds(life));
    response.headers_mut().extend(cookie.to_string().parse().map(|value| (SET_COOKIE, value)));
    response
}
