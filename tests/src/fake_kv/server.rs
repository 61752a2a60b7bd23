//! The fake on a loopback port: the REST API for the origin, and the binding's protocol for workerd.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{any, get};
use hopline_kv_sync::client::Request;
use http::header::{AUTHORIZATION, RETRY_AFTER};
use http::{HeaderMap, Method, StatusCode, Uri};
use tokio_util::task::AbortOnDropHandle;

use super::FakeKv;
use super::namespace::failure;

struct Shared {
    kv: Mutex<FakeKv>,
    latency: Duration,
    /// If set, the only token accepted.
    token: Mutex<Option<String>>,
}

pub struct KvServer {
    pub address: SocketAddr,
    pub id: String,
    /// The value for `HOPLINE_KV_URL`.
    pub url: String,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

impl KvServer {
    pub async fn start() -> Self {
        Self::with_latency(Duration::ZERO).await
    }

    /// Each API call takes this much longer.
    pub async fn with_latency(latency: Duration) -> Self {
        let shared = Arc::new(Shared { kv: Mutex::default(), latency, token: Mutex::default() });
        let router = Router::new()
            .route("/accounts/test/storage/kv/namespaces/{id}/{*path}", any(rest))
            .route("/{key}", get(binding))
            .layer(DefaultBodyLimit::max(100 << 20))
            .with_state(Arc::clone(&shared));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        let id = format!("ns{}", address.port());
        let url = format!("http://{address}/accounts/test/storage/kv/namespaces/{id}");
        Self { address, id, url, shared, _task: AbortOnDropHandle::new(task) }
    }

    pub fn kv(&self) -> MutexGuard<'_, FakeKv> {
        self.shared.kv.lock().unwrap()
    }

    pub fn value(&self, key: &str) -> Option<String> {
        self.kv().values.get(key).cloned()
    }

    pub fn key_count(&self) -> usize {
        self.kv().values.len()
    }

    pub fn require_token(&self, token: &str) {
        *self.shared.token.lock().unwrap() = Some(format!("Bearer {token}"));
    }
}

async fn rest(
    State(shared): State<Arc<Shared>>,
    Path((_, path)): Path<(String, String)>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: Bytes,
) -> Response {
    tokio::time::sleep(shared.latency).await;
    let request =
        Request { method, path: format!("{path}?{}", uri.query().unwrap_or_default()), body: body.into() };
    let reply = match &*shared.token.lock().unwrap() {
        Some(token) if headers.get(AUTHORIZATION).is_none_or(|given| given != token) => {
            failure(400, 10000, "Authentication error")
        }
        _ => shared.kv.lock().unwrap().answer(&request, hopline_store::now()),
    };
    let retry_after = AppendHeaders(reply.retry_after_seconds.map(|seconds| (RETRY_AFTER, seconds)));
    (StatusCode::from_u16(reply.status).unwrap(), retry_after, reply.body).into_response()
}

async fn binding(State(shared): State<Arc<Shared>>, Path(key): Path<String>, uri: Uri) -> Response {
    let mut kv = shared.kv.lock().unwrap();
    kv.reads.push(format!("{key}?{}", uri.query().unwrap_or_default()));
    match kv.values.get(&key) {
        _ if kv.down || kv.deleted => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Some(value) => value.clone().into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
