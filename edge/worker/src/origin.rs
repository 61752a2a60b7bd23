//! The one place that calls the origin.

use std::rc::Rc;

use hopline_resolve::{Page, Visit, header};
use wasm_bindgen::JsValue;
use web_sys::{AbortSignal, Headers, Request, RequestCache, RequestInit, RequestRedirect, Response};
use worker::console_error;

use crate::isolate::Isolate;
use crate::target::Target;
use crate::visit::EdgeVisit;
use crate::{js, respond};

/// Long enough for a bulk request or an export.
const PROXY_TIMEOUT_MS: u32 = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A visit that KV could not answer.
    Visit,
    /// A request for one of the origin's own routes.
    Proxy,
}

pub async fn fetch(isolate: Rc<Isolate>, request: Request, purpose: Purpose) -> Result<Response, JsValue> {
    let url = request.url();
    let target = Target::of(&url);
    let (visit, hsts) = (EdgeVisit { target: &target, request: &request }, isolate.hsts(&target));
    let trace = isolate.new_trace();
    let failure = match send(&isolate, &request, &target, purpose, trace.as_deref()).await {
        // Only this counts against a visitor: a KV miss may be a link that is yet to be published.
        Ok(response) if response.status() == 404 && purpose == Purpose::Visit => {
            let is_admitted = isolate.limits.admits_miss(&visit, crate::now()).await;
            return if is_admitted { Ok(response) } else { respond::page(Page::TooManyRequests, hsts) };
        }
        Ok(response) if !is_gateway_error(response.status()) => return Ok(response),
        Ok(response) => format!("status {}", response.status()),
        Err(error) => js::to_text(&error),
    };
    console_error!("The origin did not answer: {failure} (trace {})", trace.as_deref().unwrap_or("none"));
    if target.path.starts_with("/api/") {
        respond::origin_down_problem(hsts)
    } else {
        respond::page(Page::Unavailable, hsts)
    }
}

async fn send(
    isolate: &Isolate,
    request: &Request,
    target: &Target<'_>,
    purpose: Purpose,
    trace: Option<&str>,
) -> Result<Response, JsValue> {
    // Without a scheme and host before it, a path such as `//other.example` would name the host.
    if isolate.origin_url.split_once("://").is_none_or(|(_, authority)| authority.is_empty()) {
        return Err("set ORIGIN_URL to the origin's address, such as https://origin.example.com".into());
    }
    let timeout_ms = if purpose == Purpose::Proxy { PROXY_TIMEOUT_MS } else { isolate.origin_timeout_ms };
    let init = RequestInit::new();
    init.set_method(&request.method());
    init.set_headers(&headers(isolate, request, target, purpose, trace)?.into());
    init.set_body_opt_readable_stream(request.body().as_ref());
    init.set_redirect(RequestRedirect::Manual);
    init.set_cache(RequestCache::NoStore);
    init.set_signal(Some(&AbortSignal::timeout_with_u32(timeout_ms)));
    js::fetch(&[&isolate.origin_url, target.path_and_query].concat(), &init).await
}

fn headers(
    isolate: &Isolate,
    request: &Request,
    target: &Target,
    purpose: Purpose,
    trace: Option<&str>,
) -> Result<Headers, JsValue> {
    let sent = request.headers();
    let headers = Headers::new_with_headers(&sent)?;
    for name in sent.keys() {
        let name = name?.as_string().unwrap_or_default();
        if name.starts_with(header::PREFIX)
            || ["host", header::TRACE_PARENT, "tracestate"].contains(&name.as_str())
            || (name == "cookie" && purpose == Purpose::Visit)
        {
            headers.delete(&name)?;
        }
    }
    let visit = EdgeVisit { target, request };
    for (name, value) in [
        (header::HOST, Some(target.authority)),
        (header::CLIENT_IP, Some(&visit.address())),
        (header::COUNTRY, Some(&visit.country())),
        (header::EDGE_SECRET, isolate.edge_secret.as_deref()),
        (header::TRACE_PARENT, trace),
    ] {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            headers.set(name, value)?;
        }
    }
    Ok(headers)
}

/// On Cloudflare an unreachable origin does not throw: it comes back as one of these.
fn is_gateway_error(status: u16) -> bool {
    matches!(status, 502 | 504 | 520..=530)
}
