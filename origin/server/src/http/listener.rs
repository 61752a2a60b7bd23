//! Accepts connections. Visits go straight to the redirector, since the router would cost more than
//! the redirect itself.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::response::Response;
use hopline_resolve::{CachePolicy, Route, route};
use http::header::CACHE_CONTROL;
use http::{HeaderValue, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::app::App;

/// Also ends idle connections. Longer than load balancers' usual 60 s, so that they close first.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

struct Site {
    app: Arc<App>,
    router: Router,
}

/// Serves until `stop`, then lets the requests under way finish.
pub async fn serve(mut listener: TcpListener, app: Arc<App>, stop: CancellationToken) {
    let site = Arc::new(Site { router: super::router::router(Arc::clone(&app)), app });
    let connections = GracefulShutdown::new();
    let mut protocol = http1::Builder::new();
    protocol.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).writev(false);
    while let Some((stream, peer)) =
        stop.run_until_cancelled(axum::serve::Listener::accept(&mut listener)).await
    {
        let _ = stream.set_nodelay(true);
        let site = Arc::clone(&site);
        let service = service_fn(move |request| Arc::clone(&site).answer(request, peer.ip()));
        tokio::spawn(connections.watch(protocol.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    if tokio::time::timeout(SHUTDOWN_GRACE, connections.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests still under way");
    }
}

impl Site {
    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: IpAddr,
    ) -> Result<Response, Infallible> {
        let (request, body) = request.into_parts();
        let code = match route(request.uri.path()) {
            Route::Code(code) => Some(code),
            Route::NoCode => None,
            // Boxed, so that a visit's future does not carry the router's.
            Route::Origin => return Box::pin(self.own_route(Request::from_parts(request, body))).await,
        };
        Ok(self.app.redirector.visit(code.as_deref(), &request, body, peer).await)
    }

    async fn own_route(&self, request: Request<Incoming>) -> Result<Response, Infallible> {
        let mut response = self.router.clone().oneshot(request).await?;
        response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static(CachePolicy::NO_STORE_HEADER));
        Ok(response)
    }
}
