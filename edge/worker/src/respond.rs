//! Turns answers into the runtime's responses.

use std::borrow::Cow;

use hopline_resolve::{Answer, CachePolicy, Millis, Page, Redirect, Visit, resolve};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Response, ResponseInit};
use worker::js_sys::{JsString, Object};

use crate::cache::Cached;
use crate::js::{self, HeaderInit};

const ORIGIN_DOWN_PROBLEM: &str = r#"{"type":"about:blank","title":"Service Unavailable","status":503,"code":"unavailable","detail":"The edge cannot reach the origin. Try again shortly."}"#;

/// The value of `Strict-Transport-Security`, if the answer is to have one.
type Hsts<'a> = Option<&'a JsString>;

thread_local! {
 static USUAL_CACHE_CONTROL: JsString = (*CachePolicy::FULL.header()).into();
}

/// `None` when only the origin can answer.
pub fn to_visit(
    cached: &Cached,
    visit: &impl Visit,
    now: Millis,
    hsts: Hsts,
) -> Option<Result<Response, JsValue>> {
    Some(match resolve(&cached.record, visit, now) {
        // Only this answer is the same for every visitor.
        Answer::Redirect(redirect)
            if redirect.cache == CachePolicy::FULL && matches!(redirect.location, Cow::Borrowed(_)) =>
        {
            let prepared = &cached.prepared[usize::from(hsts.is_some())];
            Response::new_with_opt_str_and_init(None, prepared.get_or_init(|| redirect_init(&redirect, hsts)))
        }
        Answer::Redirect(redirect) => {
            Response::new_with_opt_str_and_init(None, &redirect_init(&redirect, hsts))
        }
        Answer::Page(shown) => page(shown, hsts),
        Answer::AskOrigin => return None,
    })
}

pub fn page(page: Page, hsts: Hsts) -> Result<Response, JsValue> {
    Response::new_with_opt_str_and_init(
        Some(&page.html()),
        &init(page.status(), js::object(page.headers()), hsts),
    )
}

pub fn origin_down_problem(hsts: Hsts) -> Result<Response, JsValue> {
    let headers = [
        ("content-type", "application/problem+json"),
        ("cache-control", CachePolicy::NO_STORE_HEADER),
        ("retry-after", "5"),
    ];
    Response::new_with_opt_str_and_init(Some(ORIGIN_DOWN_PROBLEM), &init(503, js::object(headers), hsts))
}

fn redirect_init(redirect: &Redirect, hsts: Hsts) -> ResponseInit {
    let headers: HeaderInit = Object::new().unchecked_into();
    headers.set_location(&redirect.location);
    match redirect.cache {
        CachePolicy::FULL => USUAL_CACHE_CONTROL.with(|usual| headers.set_cache_control(usual)),
        other => headers.set_cache_control(&(*other.header()).into()),
    }
    init(redirect.status, headers.into(), hsts)
}

fn init(status: u16, headers: Object, hsts: Hsts) -> ResponseInit {
    if let Some(hsts) = hsts {
        headers.unchecked_ref::<HeaderInit>().set_hsts(hsts);
    }
    let init = ResponseInit::new();
    init.set_status(status);
    init.set_headers(&headers);
    init
}
