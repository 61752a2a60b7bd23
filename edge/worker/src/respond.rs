//! Turns answers into the runtime's responses.

use std::borrow::Cow;

use hopline_resolve::{Answer, CachePolicy, Millis, Page, Redirect, Visit, resolve};
use wasm_bindgen::JsValue;
use web_sys::{Response, ResponseInit};

use crate::cache::Cached;
use crate::js;

const ORIGIN_DOWN_PROBLEM: &str = r#"{"type":"about:blank","title":"Service Unavailable","status":503,"code":"unavailable","detail":"The edge cannot reach the origin. Try again shortly."}"#;

/// `None` when only the origin can answer.
pub fn to_visit(cached: &Cached, visit: &impl Visit, now: Millis) -> Option<Result<Response, JsValue>> {
    Some(match resolve(&cached.record, visit, now) {
        // Only this answer is the same for every visitor.
        Answer::Redirect(redirect)
            if redirect.cache == CachePolicy::FULL && matches!(redirect.location, Cow::Borrowed(_)) =>
        {
            Response::new_with_opt_str_and_init(
                None,
                cached.prepared.get_or_init(|| redirect_init(&redirect)),
            )
        }
        Answer::Redirect(redirect) => Response::new_with_opt_str_and_init(None, &redirect_init(&redirect)),
        Answer::Page(shown) => page(shown),
        Answer::AskOrigin => return None,
    })
}

pub fn page(page: Page) -> Result<Response, JsValue> {
    Response::new_with_opt_str_and_init(Some(&page.html()), &init(page.status(), page.headers()))
}

pub fn origin_down_problem() -> Result<Response, JsValue> {
    let headers = [
        ("content-type", "application/problem+json"),
        ("cache-control", CachePolicy::NO_STORE_HEADER),
        ("retry-after", "5"),
    ];
    Response::new_with_opt_str_and_init(Some(ORIGIN_DOWN_PROBLEM), &init(503, headers))
}

fn redirect_init(redirect: &Redirect) -> ResponseInit {
    init(redirect.status, [("location", &*redirect.location), ("cache-control", &redirect.cache.header())])
}

fn init<'a>(status: u16, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> ResponseInit {
    let init = ResponseInit::new();
    init.set_status(status);
    init.set_headers(&js::object(headers));
    init
}
