//! A stand-in for an outside service, on a loopback port.

use axum::Router;
use tokio_util::task::AbortOnDropHandle;

pub struct Stub {
    pub url: String,
    _task: AbortOnDropHandle<()>,
}

impl Stub {
    pub async fn start(router: Router) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let task = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { url, _task: AbortOnDropHandle::new(task) }
    }
}
