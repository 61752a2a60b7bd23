//! What a reply means. The error codes decide before the status does, because Cloudflare reports
//! throttling under 200, bad tokens under 400 and a spent quota under 429.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Reply;

/// How long Cloudflare locks an account out, for a reply that does not say.
const LOCKOUT_SECONDS: u32 = 300;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KvError {
    #[error("KV cannot be reached: {0}")]
    Unreachable(String),
    /// The request may still take effect.
    #[error("KV gave no clear answer: {0}")]
    Unanswered(String),
    #[error("Cloudflare is limiting this account's API calls for {seconds} s")]
    Throttled { seconds: u32 },
    #[error("today's KV quota is spent; it resets at 00:00 UTC")]
    QuotaSpent,
    #[error(
        "Cloudflare refused the token; HOPLINE_KV_TOKEN needs the Workers KV Storage Edit permission ({0})"
    )]
    BadToken(String),
    #[error("the namespace does not exist; check the account and namespace ids in HOPLINE_KV_URL ({0})")]
    NoNamespace(String),
    /// Something in the request is at fault, and nothing was written.
    #[error("KV rejected the request: {0}")]
    Rejected(String),
}

impl KvError {
    /// Whether trying again is useless until a setting or the account is changed.
    pub fn needs_an_operator(&self) -> bool {
        matches!(self, Self::BadToken(_) | Self::NoNamespace(_))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    /// May be empty although more pages follow.
    pub names: Vec<String>,
    /// `None` on the last page.
    pub cursor: Option<String>,
}

#[derive(Deserialize)]
struct Envelope<T> {
    success: bool,
    errors: Option<Vec<ApiError>>,
    result: Option<T>,
    result_info: Option<ResultInfo>,
}

#[derive(Deserialize)]
struct ResultInfo {
    cursor: Option<String>,
}

#[derive(Deserialize)]
struct ListedKey {
    name: String,
}

#[derive(Deserialize)]
struct ReadResult {
    values: HashMap<String, Option<String>>,
}

#[derive(Deserialize)]
struct ApiError {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
struct BulkResult {
    unsuccessful_keys: Option<Vec<String>>,
}

pub(super) fn unsuccessful_keys(reply: &Reply) -> Result<Vec<String>, KvError> {
    let envelope = parse::<BulkResult>(reply)?;
    let outcome = check(reply, &envelope);
    let keys = envelope.result.and_then(|result| result.unsuccessful_keys).unwrap_or_default();
    match outcome {
        // A failure that names its keys is a partial success.
        Err(KvError::Unanswered(_) | KvError::Rejected(_)) if !keys.is_empty() => Ok(keys),
        outcome => outcome.map(|()| keys),
    }
}

pub(super) fn values(reply: &Reply) -> Result<HashMap<String, String>, KvError> {
    let envelope = parse::<ReadResult>(reply)?;
    check(reply, &envelope)?;
    // With no result, every key would pass for missing.
    let result = envelope.result.ok_or_else(|| KvError::Unanswered("a read gave no result".into()))?;
    Ok(result.values.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

pub(super) fn page(reply: &Reply) -> Result<Page, KvError> {
    let envelope = parse::<Vec<ListedKey>>(reply)?;
    check(reply, &envelope)?;
    Ok(Page {
        names: envelope.result.into_iter().flatten().map(|key| key.name).collect(),
        cursor: envelope.result_info.and_then(|info| info.cursor).filter(|cursor| !cursor.is_empty()),
    })
}

fn parse<T: DeserializeOwned>(reply: &Reply) -> Result<Envelope<T>, KvError> {
    serde_json::from_slice(&reply.body).map_err(|_| {
        let text = format!("status {}, with a body that is not the API's JSON", reply.status);
        match classify(reply, &[], text) {
            KvError::Rejected(text) if reply.status != 413 => KvError::Unanswered(text),
            error => error,
        }
    })
}

fn check<T>(reply: &Reply, envelope: &Envelope<T>) -> Result<(), KvError> {
    if envelope.success && (200..300).contains(&reply.status) {
        return Ok(());
    }
    let errors = envelope.errors.as_deref().unwrap_or_default();
    let codes: Vec<_> = errors.iter().map(|error| error.code).collect();
    let text = match errors.first() {
        Some(error) => format!("{}, code {}", error.message, error.code),
        None => format!("status {} without success", reply.status),
    };
    Err(classify(reply, &codes, text))
}

fn classify(reply: &Reply, codes: &[i64], text: String) -> KvError {
    let has = |known: &[i64]| codes.iter().any(|code| known.contains(code));
    match reply.status {
        _ if has(&[10048]) => KvError::QuotaSpent,
        status if status == 429 || has(&[971, 10100, 10429]) => KvError::Throttled {
            seconds: reply.retry_after_seconds.unwrap_or(LOCKOUT_SECONDS).clamp(1, 3_600),
        },
        status if matches!(status, 401 | 403) || has(&[6003, 9106, 9109, 10000]) => KvError::BadToken(text),
        status if status == 404 || has(&[7003, 10013]) => KvError::NoNamespace(text),
        400 | 413 | 414 | 422 => KvError::Rejected(text),
        _ => KvError::Unanswered(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(status: u16, body: &str) -> Result<Vec<String>, KvError> {
        unsuccessful_keys(&Reply { status, retry_after_seconds: None, body: body.into() })
    }

    fn failure(status: u16, code: i64) -> KvError {
        let body =
            format!(r#"{{"success":false,"errors":[{{"code":{code},"message":"no"}}],"result":null}}"#);
        outcome(status, &body).unwrap_err()
    }

    #[test]
    fn codes_decide_before_the_status() {
        assert_eq!(failure(429, 10048), KvError::QuotaSpent);
        assert_eq!(failure(200, 971), KvError::Throttled { seconds: 300 });
        assert!(matches!(failure(400, 10000), KvError::BadToken(_)));
        assert!(matches!(failure(400, 7003), KvError::NoNamespace(_)));
        assert!(matches!(failure(400, 10001), KvError::Rejected(_)));
        assert!(matches!(failure(200, 10001), KvError::Unanswered(_)));
    }

    #[test]
    fn only_the_api_can_report_success() {
        assert_eq!(outcome(200, r#"{"success":true,"errors":[],"result":null}"#), Ok(vec![]));
        for status in [200, 400, 502] {
            assert!(matches!(outcome(status, "<html>"), Err(KvError::Unanswered(_))), "{status}");
        }
    }

    #[test]
    fn unsuccessful_keys_are_named_under_any_status() {
        for (status, success) in [(200, true), (500, false)] {
            let body = format!(r#"{{"success":{success},"result":{{"unsuccessful_keys":["a"]}}}}"#);
            assert_eq!(outcome(status, &body), Ok(vec!["a".to_owned()]));
        }
    }
}
