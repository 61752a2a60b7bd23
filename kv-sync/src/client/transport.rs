use std::error::Error;
use std::time::Duration;

use http::Method;
use http::header::{CONTENT_TYPE, RETRY_AFTER};

use super::KvError;
use crate::Namespace;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    /// Below the namespace's address, with the query.
    pub path: String,
    pub body: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub retry_after_seconds: Option<u32>,
    pub body: Vec<u8>,
}

/// Carries requests to one namespace. Simulations put their own in place of [`Https`].
pub trait Transport: Clone + Send + Sync + 'static {
    fn send(&self, request: Request) -> impl Future<Output = Result<Reply, KvError>> + Send;
}

#[derive(Clone)]
pub struct Https {
    http: reqwest::Client,
    base_url: String,
    token: Option<String>,
}

impl Https {
    pub fn new(namespace: &Namespace, token: Option<&str>) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(CALL_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("hopline/", env!("CARGO_PKG_VERSION")))
            .build()?;
        Ok(Self { http, base_url: namespace.base_url.clone(), token: token.map(str::to_owned) })
    }

    async fn exchange(&self, request: Request) -> reqwest::Result<Reply> {
        let url = format!("{}/{}", self.base_url, request.path);
        let mut builder = self.http.request(request.method, url);
        if !request.body.is_empty() {
            builder = builder.header(CONTENT_TYPE, "application/json").body(request.body);
        }
        if let Some(token) = &self.token {
            builder = builder.bearer_auth(token);
        }
        let response = builder.send().await?;
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after_seconds: response
                .headers()
                .get(RETRY_AFTER)
                .and_then(|v| v.to_str().ok()?.parse().ok()),
            body: response.bytes().await?.into(),
        })
    }
}

impl Transport for Https {
    async fn send(&self, request: Request) -> Result<Reply, KvError> {
        self.exchange(request).await.map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
            let cause = causes.last().map(ToString::to_string).unwrap_or_default();
            if error.is_connect() || error.is_builder() {
                KvError::Unreachable(cause)
            } else {
                KvError::Unanswered(cause)
            }
        })
    }
}
