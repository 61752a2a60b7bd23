//! HTTP plumbing that features share: connections, routing, input and errors.

mod client;
mod connections;
mod health;
mod input;
mod listener;
mod load;
mod problem;
mod router;

use std::time::Duration;

use axum::response::Response;
pub use client::{Arrival, Client, host_of};
pub use health::{EdgeView, store_tag};
pub use input::{Code, Params, decode, read_form, read_json};
pub use listener::{Door, serve};
pub use load::{Load, Work};
use opentelemetry::trace::FutureExt;
pub use problem::Problem;

pub fn with_body(
    status: u16,
    headers: impl IntoIterator<Item = (&'static str, &'static str)>,
    body: String,
) -> Response {
    let response = headers
        .into_iter()
        .fold(Response::builder().status(status), |response, (name, value)| response.header(name, value));
    response.body(body.into()).expect("the status and headers are constants")
}

/// Runs `work` as a task of its own, so that a client that hangs up does not leave it half done.
pub fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Problem>> + Send + 'static,
) -> impl Future<Output = Result<T, Problem>> {
    // Not an `async fn`, whose future would hold all of `work` and be copied with it.
    let task = tokio::spawn(Box::pin(work).with_current_context());
    async { task.await.map_err(Problem::unavailable)? }
}

/// A client for a service that the operator has named. It follows no redirect.
pub fn outbound(timeout: Duration) -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder().timeout(timeout).redirect(reqwest::redirect::Policy::none()).build()
}
