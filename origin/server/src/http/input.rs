//! Reading bodies and queries, with a problem that names the cause for anything wrong.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequestParts, Path, Query};
use http::StatusCode;
use http::request::Parts;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use super::Problem;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(2);

async fn read_bytes(mut body: Body, limit: usize) -> Result<Bytes, Problem> {
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large(body, limit));
    }
    match timeout(BODY_TIMEOUT, Limited::new(&mut body, limit).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large(body, limit)),
        Ok(Err(_)) | Err(_) => Err(invalid_json("The body did not arrive whole within 30 seconds.")),
    }
}

pub async fn read_form<T: DeserializeOwned>(body: Body, limit: usize) -> Result<T, Problem> {
    serde_urlencoded::from_bytes(&read_bytes(body, limit).await?).map_err(|error| {
        Problem::new(StatusCode::BAD_REQUEST, "invalid_field", format!("The form is unreadable: {error}."))
    })
}

/// Reads JSON whatever the `Content-Type` says, so that a plain `curl -d` works.
pub async fn read_json(body: Body, limit: usize) -> Result<Value, Problem> {
    let bytes = read_bytes(body, limit).await?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        return Err(invalid_json("The body is not UTF-8 text. Save it as UTF-8."));
    }
    serde_json::from_str(&text).map_err(|error| invalid_json(format!("The body is not valid JSON: {error}.")))
}

pub fn decode<T: DeserializeOwned>(mut value: Value) -> Result<T, Problem> {
    // Serde would otherwise take an array for the fields in order.
    if !value.is_object() {
        return Err(invalid_json("Expected a JSON object."));
    }
    make_integers(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (field, cause) = (error.path().to_string(), error.inner().to_string());
        match field.as_str() {
            "." => Problem::new(StatusCode::BAD_REQUEST, "invalid_field", cause),
            _ if cause.starts_with("unknown field") => Problem::invalid("unknown_field", &field, cause),
            _ => Problem::invalid("invalid_field", &field, format!("{field}: {cause}")),
        }
    })
}

/// To JSON Schema, and to clients that keep every number as a float, `302.0` is an integer.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        _ => {
            if let Some(whole) = value.as_f64().filter(|number| f64::from(*number as u32) == *number) {
                *value = (whole as u32).into();
            }
        }
    }
}

fn invalid_json(detail: impl Into<String>) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "invalid_json", detail)
}

fn too_large(mut rest: Body, limit: usize) -> Problem {
    // Closing on a client that is still sending would reset the connection before it reads the answer.
    tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = rest.frame().await {} }));
    let detail = format!("The body may be at most {limit} bytes.");
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
}

/// The query string.
pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        // `?tag=&q=` is how forms and URL templates leave a parameter out.
        let given: Vec<_> =
            parts.uri.query().unwrap_or_default().split('&').filter(|pair| has_value(pair)).collect();
        let invalid = |detail| Problem::new(StatusCode::BAD_REQUEST, "invalid_query", detail);
        let uri = format!("/?{}", given.join("&")).parse().map_err(|error| invalid(format!("{error}")))?;
        Query::try_from_uri(&uri)
            .map(|Query(params)| Self(params))
            .map_err(|error| invalid(error.body_text()))
    }
}

fn has_value(pair: &str) -> bool {
    pair.split_once('=').is_some_and(|(_, value)| !value.is_empty())
}

/// A route's one path parameter.
#[derive(utoipa::IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Code {
    pub code: String,
}

impl<S: Send + Sync> FromRequestParts<S> for Code {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(code)| Self { code })
            .map_err(|error| Problem::invalid("invalid_code", "code", error.body_text()))
    }
}
