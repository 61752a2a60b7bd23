use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

/// It follows no redirect, so no test can leave this machine, and keeps no connection, so a restarted
/// server is reached at once.
pub fn client() -> Client {
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .tls_certs_only([])
        .pool_max_idle_per_host(0)
        .timeout(Duration::from_secs(60))
        .build()
        .unwrap()
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    /// Empty if absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        self.json()
    }

    /// Checks that this is that problem, and gives its detail.
    #[track_caller]
    pub fn problem(self, status: u16, code: &str) -> String {
        assert_eq!(self.header("content-type"), "application/problem+json", "{self:?}");
        let problem = self.expect(status);
        assert_eq!((&problem["status"], &problem["code"]), (&json!(status), &json!(code)), "{problem}");
        problem["detail"].as_str().unwrap().into()
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.text().await.unwrap(),
    }
}

pub async fn visit(base_url: &str, code: &str) -> Reply {
    send(client().get(format!("{base_url}/{code}"))).await
}

/// The API as one key sees it. Paths are below `/api/v1/`.
#[derive(Clone)]
pub struct Api {
    pub base_url: String,
    pub key: String,
    client: Client,
}

impl Api {
    pub fn new(base_url: &str, key: &str) -> Self {
        Self { base_url: base_url.into(), key: key.into(), client: client() }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/v1/{path}", self.base_url)).bearer_auth(&self.key)
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        send(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn edit(&self, code: &str, patch: Value) -> Reply {
        send(self.request(Method::PATCH, &format!("urls/{code}")).json(&patch)).await
    }

    pub async fn delete(&self, code: &str) -> Reply {
        send(self.request(Method::DELETE, &format!("urls/{code}"))).await
    }

    pub async fn link(&self, code: &str) -> Value {
        self.get(&format!("urls/{code}")).await.expect(200)
    }

    /// Gives the code.
    pub async fn mint(&self, link: Value) -> String {
        self.post("shorten", link).await.expect(201)["shortCode"].as_str().unwrap().into()
    }

    pub async fn shorten(&self, long_url: &str) -> String {
        self.mint(json!({ "longUrl": long_url })).await
    }

    /// Makes links to `https://example.com/0` and onwards, and gives their codes in order.
    pub async fn mint_many(&self, count: usize) -> Vec<String> {
        let mut codes = Vec::new();
        for first in (0..count).step_by(1_000) {
            let link = |number| json!({ "longUrl": format!("https://example.com/{number}") });
            let links: Vec<_> = (first..count.min(first + 1_000)).map(link).collect();
            let answer = self.post("shorten/bulk", json!({ "links": links })).await.expect(200);
            let results = answer["results"].as_array().unwrap();
            codes.extend(results.iter().map(|link| link["shortCode"].as_str().unwrap().to_owned()));
        }
        codes
    }

    pub async fn published(&self, code: &str) {
        crate::eventually(&format!("{code} is published"), async || {
            self.link(code).await["edge"] == "published"
        })
        .await;
    }
}
