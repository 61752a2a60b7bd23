//! Accepts connections. Visits go straight to the redirector, since the router would cost more than
//! the redirect itself.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::response::{IntoResponse, Response};
use hopline_resolve::header::ANSWERED_BY;
use hopline_resolve::{CachePolicy, Route, route};
use hopline_settings::ServerSettings;
use http::request::Parts;
use http::{HeaderName, HeaderValue, Request, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use opentelemetry::trace::FutureExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use super::client::{Arrival, Client, Trust};
use super::connections::{Connections, LastUse};
use super::{Problem, Work};
use crate::app::App;
use crate::observe::{COUNTERS, Purpose, end_span};

/// Also ends idle connections. Longer than load balancers' usual 60 s, so that they close first.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// What one connection may hold, and so the most that a request's line and headers may take.
const BUFFER_BYTES: usize = 64 << 10;
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);

const OWN_ROUTE_HEADERS: [(HeaderName, &str); 4] = [
    (header::CACHE_CONTROL, CachePolicy::NO_STORE_HEADER),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
];

/// What holds for every request, whatever its route.
pub struct Door {
    trust: Trust,
    requires_edge_secret: bool,
    hsts: Option<HeaderValue>,
    max_connections: u32,
}

impl Door {
    pub fn new(settings: &ServerSettings, public_url: &str) -> anyhow::Result<Self> {
        let (secrets, requires_edge_secret) = (settings.edge_secrets(), settings.require_edge_secret);
        anyhow::ensure!(
            !requires_edge_secret || !secrets.is_empty(),
            "`require_edge_secret` needs an `edge_secret`"
        );
        let hsts = hopline_resolve::hsts(settings.hsts_seconds).filter(|_| public_url.starts_with("https:"));
        let hsts = hsts.map(HeaderValue::try_from).transpose()?;
        Ok(Self {
            trust: Trust::new(secrets, settings.trusted_proxies.clone()),
            requires_edge_secret,
            hsts,
            max_connections: settings.max_connections,
        })
    }

    fn refusal(&self, client: &Client, path: &str) -> Option<Response> {
        let is_open = !self.requires_edge_secret || client.arrival == Arrival::Edge || is_health_route(path);
        let detail = "This server answers only through its edge. Use the public address.";
        (!is_open)
            .then(|| Problem::new(StatusCode::FORBIDDEN, "edge_secret_required", detail).into_response())
    }
}

struct Site {
    door: Door,
    app: Arc<App>,
    router: Router,
}

/// Serves until `stop`, then lets the requests under way finish.
pub async fn serve(mut listener: TcpListener, door: Door, app: Arc<App>, stop: CancellationToken) {
    let site = Arc::new(Site { door, router: super::router::router(Arc::clone(&app)), app });
    let (mut connections, shutdown) = (Connections::new(site.door.max_connections), GracefulShutdown::new());
    let mut protocol = http1::Builder::new();
    protocol
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .writev(false)
        .max_buf_size(BUFFER_BYTES);
    while let Some((stream, peer)) =
        stop.run_until_cancelled(axum::serve::Listener::accept(&mut listener)).await
    {
        let _ = stream.set_nodelay(true);
        let site = Arc::clone(&site);
        let serve = |last_use: Arc<LastUse>| {
            let service = service_fn(move |request| {
                let started = Instant::now();
                last_use.set(started);
                Arc::clone(&site).answer(request, peer.ip(), started)
            });
            shutdown.watch(protocol.serve_connection(TokioIo::new(stream), service))
        };
        connections.spawn(serve).await;
    }
    drop(listener);
    if tokio::time::timeout(SHUTDOWN_GRACE, shutdown.shutdown()).await.is_err() {
        tracing::warn!("stopping with requests still under way");
    }
}

impl Site {
    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: IpAddr,
        started: Instant,
    ) -> Result<Response, Infallible> {
        let (request, body) = request.into_parts();
        let client = self.door.trust.client(&request.headers, peer);
        let purpose = Purpose::of(request.uri.path());
        let mut response = match self.app.tracing.start_span(&request, client.arrival, purpose) {
            None => self.dispatch(request, body, client).await,
            Some(trace) => {
                let response =
                    Box::pin(self.dispatch(request, body, client)).with_context(trace.clone()).await;
                end_span(&trace, &response);
                response
            }
        };
        if let Some(hsts) = &self.door.hsts {
            response.headers_mut().insert(header::STRICT_TRANSPORT_SECURITY, hsts.clone());
        }
        if purpose == Purpose::Visit && client.arrival != Arrival::Direct {
            response.headers_mut().insert(ANSWERED_BY, HeaderValue::from_static("origin"));
        }
        COUNTERS.answered(purpose, client.arrival, &response, started.elapsed());
        Ok(response)
    }

    async fn dispatch(&self, mut request: Parts, body: Incoming, client: Client) -> Response {
        let redirector = &self.app.redirector;
        match (self.door.refusal(&client, request.uri.path()), route(request.uri.path())) {
            (Some(refusal), _) => with_own_route_headers(refusal),
            (None, Route::Code(code)) => redirector.visit(Some(&code), &request, body, client).await,
            (None, Route::NoCode) => Box::pin(redirector.visit(None, &request, body, client)).await,
            (None, Route::Origin) => {
                request.extensions.insert(client);
                // Boxed, so that a visit's future does not carry the router's.
                let Ok(response) = Box::pin(self.own_route(Request::from_parts(request, body))).await;
                with_own_route_headers(response)
            }
        }
    }

    async fn own_route(&self, request: Request<Incoming>) -> Result<Response, Infallible> {
        let load = &self.app.redirector.load;
        let turn = load.admit(Work::Api);
        if turn.is_none() && !is_health_route(request.uri().path()) {
            return Ok(Problem::later("The server is overloaded. Try again shortly.").into_response());
        }
        self.router.clone().oneshot(request.map(|body| load.uncounted_while_awaiting(body))).await
    }
}

fn is_health_route(path: &str) -> bool {
    matches!(path, "/-/health" | "/-/ready" | "/-/edge")
}

fn with_own_route_headers(mut response: Response) -> Response {
    for (name, value) in OWN_ROUTE_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
