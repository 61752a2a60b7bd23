//! Direct bindings to the runtime, where the `worker` crate's wrappers parse URLs or rebuild options
//! on every call.

use wasm_bindgen::prelude::*;
use web_sys::{RequestInit, Response};
use worker::js_sys::{JsString, Object, Promise, Reflect};
use worker::wasm_bindgen_futures;

#[wasm_bindgen]
extern "C" {
    /// Headers as a plain object. Each string from wasm is decoded anew, and a setter's name is not.
    #[wasm_bindgen(extends = Object)]
    pub type HeaderInit;

    #[wasm_bindgen(method, setter)]
    pub fn set_location(this: &HeaderInit, value: &str);

    #[wasm_bindgen(method, setter = "cache-control")]
    pub fn set_cache_control(this: &HeaderInit, value: &JsString);

    #[wasm_bindgen(method, setter = "strict-transport-security")]
    pub fn set_hsts(this: &HeaderInit, value: &JsString);

    pub type RateLimit;

    #[wasm_bindgen(method, catch)]
    pub fn limit(this: &RateLimit, options: &Object) -> Result<Promise, JsValue>;

    #[wasm_bindgen(catch)]
    pub async fn fetch(url: &str, init: &RequestInit) -> Result<Response, JsValue>;

    #[wasm_bindgen(js_namespace = crypto, js_name = randomUUID)]
    pub fn random_uuid() -> String;

    #[wasm_bindgen(js_name = String)]
    pub fn to_text(value: &JsValue) -> String;
}

/// `undefined` when the property is missing or `target` is no object.
pub fn property(target: &JsValue, name: &str) -> JsValue {
    Reflect::get(target, &name.into()).unwrap_or_default()
}

pub fn object<'a, V: Into<JsValue>>(entries: impl IntoIterator<Item = (&'a str, V)>) -> Object {
    let object = Object::new();
    for (name, value) in entries {
        Reflect::set(&object, &name.into(), &value.into()).expect("a new object accepts properties");
    }
    object
}
