//! The Worker: isolate cache, then KV, then the origin.
//!
//! Each call between wasm and JavaScript costs about as much as the work itself. So the hot path reads
//! two strings from the request, parses no URL, reuses a prepared response init and makes no promise.
//! A future costs several such calls, so `entry.ts` waits for KV between two plain functions.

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

use hopline_resolve::{Millis, Page, Record, Route, route};
use wasm_bindgen::prelude::*;
use web_sys::Request;
use worker::js_sys::Date;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::{Env, console_error};

use crate::cache::Cached;
use crate::isolate::Isolate;
use crate::origin::Purpose;
use crate::target::Target;
use crate::visit::EdgeVisit;

#[wasm_bindgen(start)]
fn start() {
    console_error_panic_hook::set_once();
}

/// Gives a `Response` or the KV key to read first, or a promise of either. The caller reads `url` and
/// `method` off the request, which is cheaper than calling back for them.
#[wasm_bindgen(unchecked_return_type = "Response | string | Promise<Response | string>")]
pub fn handle(url: String, method: &str, request: Request, env: Env) -> Result<JsValue, JsValue> {
    let (isolate, target) = (Isolate::for_env(env), Target::of(&url));
    let key = match route(target.path) {
        Route::Code(code) if matches!(method, "GET" | "HEAD") => isolate.key_of(&code, &target),
        Route::Origin => return Ok(ask_origin(isolate, request, Purpose::Proxy)),
        _ => return Ok(ask_origin(isolate, request, Purpose::Visit)),
    };
    if !isolate.limits.limits_codes() {
        return look_up(isolate, key, &target, request);
    }
    let within_limit = async move {
        let target = Target::of(&url);
        match isolate.limits.admits_code(&key).await {
            true => look_up(isolate, key, &target, request),
            false => respond::page(Page::TooManyRequests, isolate.hsts(&target)).map(Into::into),
        }
    };
    Ok(future_to_promise(within_limit).into())
}

fn look_up(isolate: Rc<Isolate>, key: String, target: &Target, request: Request) -> Result<JsValue, JsValue> {
    let now = now();
    match isolate.cache.get(&key, now) {
        Some(cached) => answer(isolate, &cached, target, request, now),
        None if isolate.limits.has_refused(&EdgeVisit { target, request: &request }, now) => {
            respond::page(Page::TooManyRequests, isolate.hsts(target)).map(Into::into)
        }
        None => Ok(key.into()),
    }
}

/// `text` is what KV gave for the key that [`handle`] named.
#[wasm_bindgen(js_name = afterRead, unchecked_return_type = "Response | Promise<Response>")]
pub fn after_read(
    url: &str,
    request: Request,
    env: Env,
    text: Option<String>,
    asked_at: f64,
) -> Result<JsValue, JsValue> {
    let (isolate, target) = (Isolate::for_env(env), Target::of(url));
    match (text.map(|text| (Record::from_json(&text), text.len())), route(target.path)) {
        (Some((Some(record), bytes)), Route::Code(code)) => {
            let cached =
                isolate.cache.insert(isolate.key_of(&code, &target), record, bytes, asked_at as Millis);
            return answer(isolate, &cached, &target, request, now());
        }
        (Some(_), _) => {
            console_error!("A KV record is unreadable, so the origin answers. Deploy a newer Worker.")
        }
        (None, _) if isolate.sheds() => {
            return respond::page(Page::Unavailable, isolate.hsts(&target)).map(Into::into);
        }
        (None, _) => {}
    }
    Ok(ask_origin(isolate, request, Purpose::Visit))
}

fn answer(
    isolate: Rc<Isolate>,
    cached: &Cached,
    target: &Target,
    request: Request,
    now: Millis,
) -> Result<JsValue, JsValue> {
    match respond::to_visit(cached, &EdgeVisit { target, request: &request }, now, isolate.hsts(target)) {
        Some(response) => response.map(Into::into),
        None => Ok(ask_origin(isolate, request, Purpose::Visit)),
    }
}

fn ask_origin(isolate: Rc<Isolate>, request: Request, purpose: Purpose) -> JsValue {
    future_to_promise(async move { origin::fetch(isolate, request, purpose).await.map(Into::into) }).into()
}

fn now() -> Millis {
    Date::now() as Millis
}
