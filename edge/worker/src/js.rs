//! Direct bindings to the runtime, where the `worker` crate's wrappers parse URLs or rebuild options
//! on every call.

use wasm_bindgen::prelude::*;
use web_sys::{RequestInit, Response};
use worker::js_sys::{Object, Promise, Reflect};
use worker::wasm_bindgen_futures;

#[wasm_bindgen]
extern "C" {
    pub type KvNamespace;

    #[wasm_bindgen(method, catch)]
    pub fn get(this: &KvNamespace, key: &str, options: &Object) -> Result<Promise, JsValue>;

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
