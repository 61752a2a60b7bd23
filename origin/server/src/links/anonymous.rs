//! Minting with no key.

use std::time::Duration;

use hopline_settings::AnonymousSettings;
use hopline_store::Scope;
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::http::{Client, Problem};
use crate::keys::Caller;
use crate::limits::{Limit, Limits};

const OWNER: &str = "anonymous";
/// The others would let a stranger hide a destination from review, or take a name.
const FIELDS: [&str; 3] = ["longUrl", "expiresAt", "private"];
const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Anonymous {
    turnstile: Option<Turnstile>,
}

struct Turnstile {
    client: reqwest::Client,
    url: Url,
    secret: String,
}

#[derive(Deserialize)]
struct Verification {
    success: bool,
    #[serde(default, rename = "error-codes")]
    error_codes: Vec<String>,
}

impl Anonymous {
    /// `None` unless it is turned on.
    pub fn new(settings: AnonymousSettings) -> reqwest::Result<Option<Self>> {
        let turnstile = settings.turnstile_secret.map(|secret| {
            crate::http::outbound(TIMEOUT).map(|client| Turnstile {
                client,
                url: settings.turnstile_url,
                secret,
            })
        });
        Ok(Some(Self { turnstile: turnstile.transpose()? }).filter(|_| settings.anonymous))
    }

    pub async fn admit(
        &self,
        limits: &Limits,
        client: &Client,
        headers: &HeaderMap,
        body: &Value,
    ) -> Result<Caller, Problem> {
        let mut given = body.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        if let Some((field, _)) = given.find(|(field, _)| !FIELDS.contains(&field.as_str())) {
            let detail = format!("Without an API key, only {} can be given.", FIELDS.join(", "));
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "unauthorized", detail).about(field));
        }
        limits.take(Limit::Anonymous, &client.network(), 1).await?;
        if let Some(turnstile) = &self.turnstile {
            turnstile.verify(client, headers).await?;
        }
        Ok(Caller { name: OWNER.into(), owner: OWNER.into(), scope: Scope::Write })
    }
}

impl Turnstile {
    async fn verify(&self, client: &Client, headers: &HeaderMap) -> Result<(), Problem> {
        let refuse = |detail| Err(Problem::new(StatusCode::FORBIDDEN, "challenge_failed", detail));
        let Some(token) = headers.get("turnstile-token").and_then(|token| token.to_str().ok()) else {
            return refuse("Solve the Turnstile challenge, and send its token as Turnstile-Token.");
        };
        let question = json!({ "secret": self.secret, "response": token, "remoteip": client.address });
        let ask = async { self.client.post(self.url.clone()).json(&question).send().await?.json().await };
        let not_the_visitors_fault = |code: &String| code.ends_with("-secret") || code == "internal-error";
        let failure = match ask.await {
            Ok(Verification { success: true, .. }) => return Ok(()),
            Ok(answer) if answer.error_codes.iter().any(not_the_visitors_fault) => {
                answer.error_codes.join(", ")
            }
            Ok(_) => {
                return refuse("The Turnstile token is wrong, expired or used. Solve the challenge again.");
            }
            Err(error) => error.to_string(),
        };
        tracing::error!("Turnstile could not verify a token: {failure}");
        Err(Problem::later("The challenge cannot be verified right now. Try again shortly."))
    }
}
