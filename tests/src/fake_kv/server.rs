//! The fake on a loopback port: the REST API for the origin, and the binding's protocol for workerd.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use hopline_kv_sync::client::Request;
use http::{Method, StatusCode, Uri};
use tokio_util::task::AbortOnDropHandle;

use super::FakeKv;

type Shared = Arc<Mutex<FakeKv>>;

pub struct KvServer {
    pub address: SocketAddr,
    /// The value for `HOPLINE_KV_URL`.
    pub url: String,
    kv: Shared,
    _task: AbortOnDropHandle<()>,
}

impl KvServer {
    pub async fn start() -> Self {
        let kv = Shared::default();
        let router = Router::new()
            .route("/accounts/test/storage/kv/namespaces/{id}/{*path}", any(rest))
            .route("/{key}", get(binding))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&kv));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        let url = format!("http://{address}/accounts/test/storage/kv/namespaces/ns{}", address.port());
        Self { address, url, kv, _task: AbortOnDropHandle::new(task) }
    }

    pub fn kv(&self) -> MutexGuard<'_, FakeKv> {
        self.kv.lock().unwrap()
    }

    pub fn value(&self, key: &str) -> Option<String> {
        self.kv().values.get(key).cloned()
    }
}

async fn rest(
    State(kv): State<Shared>,
    Path((_, path)): Path<(String, String)>,
    method: Method,
    body: Bytes,
) -> Response {
    let reply = kv.lock().unwrap().answer(&Request { method, path, body: body.into() });
    (StatusCode::from_u16(reply.status).unwrap(), reply.body).into_response()
}

async fn binding(State(kv): State<Shared>, Path(key): Path<String>, uri: Uri) -> Response {
    let mut kv = kv.lock().unwrap();
    kv.reads.push(format!("{key}?{}", uri.query().unwrap_or_default()));
    match kv.values.get(&key) {
        _ if kv.down => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Some(value) => value.clone().into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
