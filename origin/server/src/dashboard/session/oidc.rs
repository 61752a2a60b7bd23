//! OpenID Connect's code flow, with PKCE.

use std::time::Duration;

use anyhow::{Context, ensure};
use hopline_settings::OidcSettings;
use hopline_store::{Scope, Session};
use http::StatusCode;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    TokenResponse,
};
use url::Url;

use crate::dashboard::form::Form;
use crate::http::Problem;

const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_OWNER: usize = 128;

type Discovered = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Oidc {
    settings: OidcSettings,
    issuer: IssuerUrl,
    client_id: ClientId,
    redirect_url: RedirectUrl,
    http: Http,
}

struct Http(reqwest::Client);

impl<'a> openidconnect::AsyncHttpClient<'a> for Http {
    type Error = reqwest::Error;
    type Future = futures_util::future::BoxFuture<'a, reqwest::Result<HttpResponse>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(async {
            let mut response = self.0.execute(request.try_into()?).await?;
            let mut answer = HttpResponse::default();
            (*answer.status_mut(), *answer.headers_mut()) =
                (response.status(), std::mem::take(response.headers_mut()));
            *answer.body_mut() = response.bytes().await?.into();
            Ok(answer)
        })
    }
}

impl Oidc {
    /// `None` unless it is set up. The provider is first asked at a sign-in, so a server starts without it.
    pub fn new(settings: OidcSettings, public_url: &str) -> anyhow::Result<Option<Self>> {
        let Some(issuer) = settings.oidc_issuer.clone() else { return Ok(None) };
        ensure!(
            settings.oidc_users.len() + settings.oidc_admins.len() > 0,
            "`oidc_issuer` needs `oidc_users` or `oidc_admins`"
        );
        Ok(Some(Self {
            issuer: IssuerUrl::new(issuer).context("`oidc_issuer` is not a URL")?,
            client_id: ClientId::new(
                settings.oidc_client_id.clone().context("`oidc_issuer` needs `oidc_client_id`")?,
            ),
            redirect_url: RedirectUrl::new(format!("{public_url}/admin/oidc/callback"))?,
            http: Http(crate::http::outbound(TIMEOUT)?),
            settings,
        }))
    }

    /// Asked on every request, so that taking someone off a list ends their sessions.
    pub(super) fn scope_of(&self, email: &str) -> Option<Scope> {
        let domain = &email[email.rfind('@')?..];
        let is_on = |list: &[String]| {
            list.iter().any(|entry| [email, domain].iter().any(|own| own.eq_ignore_ascii_case(entry.trim())))
        };
        [(&self.settings.oidc_admins, Scope::Admin), (&self.settings.oidc_users, Scope::Write)]
            .into_iter()
            .find_map(|(list, scope)| is_on(list).then_some(scope))
    }

    /// Where to send the browser, and what it must bring back.
    pub(super) async fn begin(&self) -> Result<(Url, Form), Problem> {
        let (client, (challenge, verifier)) =
            (self.discover().await?, PkceCodeChallenge::new_random_sha256());
        let request = client.authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            CsrfToken::new_random,
            Nonce::new_random,
        );
        let (url, state, nonce) =
            request.add_scope(openidconnect::Scope::new("email".into())).set_pkce_challenge(challenge).url();
        let mut attempt = Form::default();
        for (name, secret) in
            [("state", state.secret()), ("nonce", nonce.secret()), ("verifier", verifier.secret())]
        {
            attempt.set(name, secret);
        }
        Ok((url, attempt))
    }

    pub(super) async fn finish(&self, attempt: &Form, answer: &Form) -> Result<Session, Problem> {
        let refuse = |detail: String| Problem::new(StatusCode::FORBIDDEN, "sign_in_refused", detail);
        if !attempt.has("state") || attempt.get("state") != answer.get("state") {
            return Err(refuse("That sign-in was not begun here, or took too long. Try again.".into()));
        }
        let code = answer.given("code").ok_or_else(|| {
            refuse(format!("The provider refused the sign-in: {:.100}", answer.get("error")))
        })?;
        let client = self.discover().await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(failed)?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(attempt.get("verifier").into()));
        let tokens = exchange.request_async(&self.http).await.map_err(failed)?;
        let token = tokens.id_token().ok_or_else(|| refuse("The provider sent no ID token.".into()))?;
        let claims = token.claims(&client.id_token_verifier(), &Nonce::new(attempt.get("nonce").into()));
        let claims =
            claims.map_err(|error| refuse(format!("The provider's ID token is not valid: {error}.")))?;
        let email = claims
            .email()
            .filter(|email| claims.email_verified() == Some(true) && email.len() <= LONGEST_OWNER);
        let email = email
            .ok_or_else(|| refuse("The provider gave no verified email address.".into()))?
            .to_ascii_lowercase();
        let scope = self
            .scope_of(&email)
            .ok_or_else(|| refuse(format!("{email} is not in `oidc_users` or `oidc_admins`.")))?;
        Ok(Session {
            owner: self.settings.oidc_owner.clone().unwrap_or_else(|| email.clone()),
            name: email,
            scope,
            key_id: None,
        })
    }

    async fn discover(&self) -> Result<Discovered, Problem> {
        let provider =
            CoreProviderMetadata::discover_async(self.issuer.clone(), &self.http).await.map_err(failed)?;
        let secret = self.settings.oidc_client_secret.clone().map(ClientSecret::new);
        Ok(CoreClient::from_provider_metadata(provider, self.client_id.clone(), secret)
            .set_redirect_uri(self.redirect_url.clone()))
    }
}

fn failed(error: impl std::error::Error + Send + Sync + 'static) -> Problem {
    tracing::error!("OpenID Connect failed: {:#}", anyhow::Error::from(error));
    Problem::later("The sign-in provider cannot be used right now. The server's log says why.")
}
