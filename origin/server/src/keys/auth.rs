use std::sync::Arc;

use axum::extract::{FromRequestParts, OptionalFromRequestParts};
use hopline_store::{ApiKey, Scope};
use http::StatusCode;
use http::header::AUTHORIZATION;
use http::request::Parts;

use crate::app::App;
use crate::http::Problem;
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub struct Caller {
    /// Who this is, for links' histories.
    pub name: String,
    pub owner: String,
    pub scope: Scope,
}

impl Caller {
    /// Whoever can open the store may do anything.
    pub fn command_line(owner: &str) -> Self {
        Self { name: "command line".into(), owner: owner.into(), scope: Scope::Admin }
    }

    pub fn require(&self, needed: Scope) -> Result<(), Problem> {
        if self.scope >= needed {
            return Ok(());
        }
        let detail =
            format!("This needs a key with scope {}; yours has {}.", needed.name(), self.scope.name());
        Err(Problem::new(StatusCode::FORBIDDEN, "insufficient_scope", detail))
    }

    pub fn sees(&self, owner: &str) -> bool {
        self.scope == Scope::Admin || self.owner == owner
    }

    /// The one owner that this caller is confined to, if any.
    pub fn confined_to(&self) -> Option<&str> {
        (self.scope != Scope::Admin).then_some(&self.owner)
    }
}

impl From<&ApiKey> for Caller {
    fn from(key: &ApiKey) -> Self {
        Self { name: format!("{} ({})", key.name, key.id), owner: key.owner.clone(), scope: key.scope }
    }
}

/// A caller whose key has at least the scope numbered `SCOPE`.
pub struct Authorized<const SCOPE: usize> {
    pub caller: Caller,
}

pub type Reader = Authorized<{ Scope::Read as usize }>;
pub type Admin = Authorized<{ Scope::Admin as usize }>;
pub type Writer = Authorized<{ Scope::Write as usize }>;

impl<const SCOPE: usize> FromRequestParts<Arc<App>> for Authorized<SCOPE> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let unauthorized = |detail| Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail);
        let secret = bearer(parts).ok_or_else(|| {
            unauthorized(
                "Send an API key as `Authorization: Bearer KEY`. `hopline key create NAME` makes one.",
            )
        })?;
        let key = super::find(&app.store, secret).await?;
        app.limits.take(Limit::Requests, &key.id, 1).await?;
        let caller = Caller::from(&key);
        caller.require(Scope::ALL[SCOPE]).map(|()| Self { caller })
    }
}

fn bearer(parts: &Parts) -> Option<&str> {
    let (scheme, secret) = parts.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| secret.trim())
}

/// `None` only if anonymous minting is on and no key was sent.
impl OptionalFromRequestParts<Arc<App>> for Writer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Option<Self>, Problem> {
        if app.anonymous.is_some() && !parts.headers.contains_key(AUTHORIZATION) {
            return Ok(None);
        }
        <Self as FromRequestParts<_>>::from_request_parts(parts, app).await.map(Some)
    }
}
