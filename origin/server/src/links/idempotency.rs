//! `Idempotency-Key`: claim the key with a plan, insert the links, then store the response.
//!
//! The lease only keeps retries from racing. Whoever takes a claim over follows the same plan, so two
//! holders at once still make each link once.

use hopline_resolve::Millis;
use hopline_store::{Claim, Slot, Store};
use http::{HeaderMap, StatusCode};
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::mint::Outcome;
use super::{Links, NewLink};
use crate::http::Problem;
use crate::keys::Caller;

const LEASE: Millis = 5_000;
pub const LONGEST_KEY: usize = 255;

/// A request's key, and what it must be sent with again.
pub struct Idempotency {
    key: String,
    body_hash: Vec<u8>,
}

impl Idempotency {
    /// The hash is of the parsed body, so spacing and the order of fields do not matter.
    pub fn of(headers: &HeaderMap, target: &str, body: &Value) -> Result<Option<Self>, Problem> {
        let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
        let key =
            key.to_str().ok().filter(|key| (1..=LONGEST_KEY).contains(&key.len())).ok_or_else(|| {
                let detail =
                    format!("Idempotency-Key must be 1 to {LONGEST_KEY} printable ASCII characters.");
                Problem::new(StatusCode::BAD_REQUEST, "invalid_idempotency_key", detail)
            })?;
        let mut body = body.clone();
        hide_passwords(&mut body);
        body.sort_all_objects();
        Ok(Some(Self { key: key.into(), body_hash: Sha256::digest(format!("{target} {body}")).to_vec() }))
    }
}

/// The body's hash is stored, and a password could be guessed from it far faster than from its own.
fn hide_passwords(body: &mut Value) {
    if let Some(password) = body.get_mut("password") {
        *password = password.is_null().into();
    }
    body.get_mut("links").and_then(Value::as_array_mut).into_iter().flatten().for_each(hide_passwords);
}

pub enum Reply {
    Fresh(String),
    Replayed(String),
}

/// A claim that this request holds.
pub(super) struct Held {
    store: Store,
    claim: Claim,
}

#[derive(Debug, PartialEq, Eq)]
enum Verdict<'a> {
    Expired,
    OtherBody,
    Replay(&'a str),
    Running,
    Abandoned,
}

fn judge<'a>(earlier: &'a Claim, body_hash: &[u8], now: Millis) -> Verdict<'a> {
    match &earlier.response {
        _ if earlier.created_at + Claim::LIFE <= now => Verdict::Expired,
        _ if earlier.body_hash != body_hash => Verdict::OtherBody,
        Some(response) => Verdict::Replay(response),
        None if now < earlier.leased_until => Verdict::Running,
        None => Verdict::Abandoned,
    }
}

impl Links {
    /// Mints at most once for this key. If `render` refuses the outcomes, the key is free again.
    pub(super) async fn mint_once(
        &self,
        caller: &Caller,
        request: Idempotency,
        items: Vec<Result<NewLink, Problem>>,
        render: impl FnOnce(Vec<Outcome>) -> Result<String, Problem>,
    ) -> Result<Reply, Problem> {
        let now = hopline_store::now();
        let earlier = self.store.claim(&caller.owner, &request.key).await?;
        let abandoned = match earlier.as_ref().map(|earlier| judge(earlier, &request.body_hash, now)) {
            Some(Verdict::Replay(response)) => return Ok(Reply::Replayed(response.into())),
            Some(Verdict::OtherBody) => return Err(reused()),
            Some(Verdict::Running) => return Err(running()),
            Some(Verdict::Abandoned) => earlier.as_ref(),
            Some(Verdict::Expired) | None => None,
        };
        let mut batch = self.batch(caller, items).await?;
        if let Some(abandoned) = abandoned {
            self.resume(&mut batch, &abandoned.plan).await?;
        }
        self.plan(&mut batch).await?;
        let claim = Claim {
            owner: caller.owner.clone(),
            idempotency_key: request.key,
            body_hash: request.body_hash,
            plan: batch.plan.clone(),
            holder: Uuid::new_v4(),
            leased_until: hopline_store::now() + LEASE,
            response: None,
            created_at: abandoned.map_or(now, |abandoned| abandoned.created_at),
        };
        let won = match &earlier {
            Some(earlier) => self.store.replace_claim(earlier, &claim).await?,
            None => self.store.insert_claim(&claim).await?,
        };
        if !won {
            return Err(running());
        }
        let mut held = Held { store: self.store.clone(), claim };
        match render(self.finish(batch, Some(&mut held)).await?) {
            Ok(response) => {
                held.update(Claim { response: Some(response.clone()), ..held.claim.clone() }).await?;
                Ok(Reply::Fresh(response))
            }
            Err(refusal) => {
                self.store.release_claim(&held.claim).await?;
                Err(refusal)
            }
        }
    }
}

impl Held {
    pub async fn record_plan(&mut self, plan: &[Option<Slot>]) -> Result<(), Problem> {
        if self.claim.plan == plan {
            return Ok(());
        }
        // A new lease also fails any takeover that has read the old plan.
        let leased_until = (hopline_store::now() + LEASE).max(self.claim.leased_until + 1);
        self.update(Claim { plan: plan.to_vec(), leased_until, ..self.claim.clone() }).await
    }

    async fn update(&mut self, claim: Claim) -> Result<(), Problem> {
        if !self.store.replace_claim(&self.claim, &claim).await? {
            return Err(running());
        }
        self.claim = claim;
        Ok(())
    }
}

fn running() -> Problem {
    let detail = "A request with this Idempotency-Key is still running. Send it again in a second.";
    Problem::new(StatusCode::CONFLICT, "idempotency_key_in_use", detail).retry_after(1)
}

fn reused() -> Problem {
    let detail = "This Idempotency-Key was used for another request. Use a new key for each new request.";
    Problem::new(StatusCode::UNPROCESSABLE_ENTITY, "idempotency_key_reused", detail)
}
