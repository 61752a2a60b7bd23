//! The Worker: isolate cache, then KV, then the origin.
//!
//! Each call between wasm and JavaScript costs about as much as the work itself. So the hot path reads
//! two strings from the request, parses no URL, reuses a prepared response init and makes no promise.

#![cfg(target_arch = "wasm32")]

mod cache;
mod isolate;
mod js;
mod limits;
mod origin;
mod respond;
mod target;
mod visit;

use std::rc::Rc;

use hopline_resolve::{Millis, Page, Record, Route, hostname, kv_key, route};
use wasm_bindgen::prelude::*;
use web_sys::{Request, Response};
use worker::js_sys::Date;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::{Env, console_error};

use crate::isolate::Isolate;
use crate::origin::Purpose;
use crate::target::Target;
use crate::visit::EdgeVisit;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// Gives a `Response`, or a promise of one. The caller reads `url` and `method` off the request, which
/// is cheaper than calling back for them.
#[wasm_bindgen(unchecked_return_type = "Response | Promise<Response>")]
pub fn handle(url: String, method: &str, request: Request, env: Env) -> Result<JsValue, JsValue> {
    let isolate = Isolate::for_env(env);
    let target = Target::of(&url);
    let code = match route(target.path) {
        Route::Code(code) if matches!(method, "GET" | "HEAD") => code,
        Route::Origin => return Ok(later(origin::fetch(isolate, request, Purpose::Proxy))),
        _ => return Ok(later(origin::fetch(isolate, request, Purpose::Visit))),
    };
    let host = hostname(target.authority);
    let key = kv_key(&code, isolate.domain_of(&host));
    let now = now();
    if !isolate.limits.limits_codes()
        && let Some(cached) = isolate.cache.get(&key, now)
        && let Some(response) = respond::to_visit(
            &cached,
            &EdgeVisit { target: &target, request: &request },
            now,
            isolate.hsts(&target),
        )
    {
        return response.map(JsValue::from);
    }
    let key = key.into_owned();
    Ok(later(look_up(isolate, key, url, request, now)))
}

async fn look_up(
    isolate: Rc<Isolate>,
    key: String,
    url: String,
    request: Request,
    asked_at: Millis,
) -> Result<Response, JsValue> {
    let target = Target::of(&url);
    let (visit, hsts) = (EdgeVisit { target: &target, request: &request }, isolate.hsts(&target));
    let mut cached = isolate.cache.get(&key, asked_at);
    if (cached.is_none() && isolate.limits.has_refused(&visit, asked_at))
        || !isolate.limits.admits_code(&key).await
    {
        return respond::page(Page::TooManyRequests, hsts);
    }
    if cached.is_none() {
        match isolate.read_kv(&key).await.map(|text| (Record::from_json(&text), text.len())) {
            Some((Some(record), bytes)) => cached = Some(isolate.cache.insert(key, record, bytes, asked_at)),
            Some((None, _)) => {
                console_error!("A KV record is unreadable, so the origin answers. Deploy a newer Worker.")
            }
            None if isolate.sheds() => return respond::page(Page::Unavailable, hsts),
            None => {}
        }
    }
    match cached.and_then(|cached| respond::to_visit(&cached, &visit, now(), hsts)) {
        Some(response) => response,
        None => origin::fetch(isolate, request, Purpose::Visit).await,
    }
}

fn later(response: impl Future<Output = Result<Response, JsValue>> + 'static) -> JsValue {
    future_to_promise(async { response.await.map(JsValue::from) }).into()
}

fn now() -> Millis {
    Date::now() as Millis
}
