//! What an isolate keeps between requests: its bindings and its cache.

use std::cell::RefCell;
use std::rc::Rc;

use hopline_resolve::{DEFAULT_HSTS_SECONDS, Millis, hostname, hsts, kv_key};
use wasm_bindgen::prelude::*;
use worker::js_sys::{JsString, Math};
use worker::{Env, console_error};

use crate::cache::Cache;
use crate::js;
use crate::limits::Limits;
use crate::target::Target;

const DEFAULT_ISOLATE_CACHE_SECONDS: u32 = 5;
const DEFAULT_ORIGIN_TIMEOUT_SECONDS: u32 = 10;
const DEFAULT_TRACE_ONE_IN: u32 = 100;

thread_local! {
    static CURRENT: RefCell<Option<Rc<Isolate>>> = const { RefCell::new(None) };
}

pub struct Isolate {
    env: JsValue,
    default_hosts: Vec<String>,
    shed_percent: u32,
    trace_one_in: u32,
    pub origin_url: String,
    pub origin_timeout_ms: u32,
    pub edge_secret: Option<String>,
    pub cache: Cache,
    pub limits: Limits,
    hsts: Option<JsString>,
}

impl Isolate {
    /// Cloudflare may keep an isolate when only its bindings change, so state belongs to one `env`.
    pub fn for_env(env: Env) -> Rc<Self> {
        let env = JsValue::from(env);
        CURRENT.with_borrow_mut(|current| match current {
            Some(isolate) if isolate.env == env => Rc::clone(isolate),
            _ => Rc::clone(current.insert(Rc::new(Self::new(env)))),
        })
    }

    fn new(env: JsValue) -> Self {
        let hosts = variable(&env, "DEFAULT_HOSTS").unwrap_or_default();
        let cache_seconds = number(&env, "ISOLATE_CACHE_SECONDS", DEFAULT_ISOLATE_CACHE_SECONDS);
        let timeout_seconds = number(&env, "ORIGIN_TIMEOUT_SECONDS", DEFAULT_ORIGIN_TIMEOUT_SECONDS);
        Self {
            default_hosts: hosts.split([',', ' ']).map(|host| hostname(host).into_owned()).collect(),
            origin_url: variable(&env, "ORIGIN_URL").unwrap_or_default().trim_end_matches('/').to_owned(),
            shed_percent: number(&env, "SHED_PERCENT", 0),
            trace_one_in: number(&env, "TRACE_ONE_IN", DEFAULT_TRACE_ONE_IN),
            origin_timeout_ms: timeout_seconds.saturating_mul(1000),
            edge_secret: variable(&env, "EDGE_SECRET"),
            cache: Cache::new(Millis::from(cache_seconds) * 1000),
            limits: Limits::new(&env),
            hsts: hsts(number(&env, "HSTS_SECONDS", DEFAULT_HSTS_SECONDS)).map(Into::into),
            env,
        }
    }

    pub fn key_of(&self, code: &str, target: &Target) -> String {
        let host = hostname(target.authority);
        let is_default = self.default_hosts.iter().any(|default| *default == host);
        kv_key(code, if is_default { "" } else { &host }).into_owned()
    }

    /// The header belongs only on a secure connection.
    pub fn hsts(&self, target: &Target) -> Option<&JsString> {
        self.hsts.as_ref().filter(|_| target.is_secure)
    }

    /// Whether to turn this miss away, to spare the origin while KV is being filled.
    pub fn sheds(&self) -> bool {
        self.shed_percent > 0 && Math::random() * 100.0 < f64::from(self.shed_percent)
    }

    /// A `traceparent` for a request to the origin, if it is one of those sampled.
    pub fn new_trace(&self) -> Option<String> {
        if self.trace_one_in == 0 || Math::random() * f64::from(self.trace_one_in) >= 1.0 {
            return None;
        }
        // A UUID's version digit keeps both ids from being all zeros, which is invalid.
        let [trace, span] = [(); 2].map(|()| js::random_uuid().split('-').collect::<String>());
        Some(["00", &trace, &span[..16], "01"].join("-"))
    }
}

/// A variable as text, whether `wrangler.toml` gives it as a string, a number or a list.
fn variable(env: &JsValue, name: &str) -> Option<String> {
    let value = js::property(env, name);
    let text = (!value.is_null_or_undefined()).then(|| js::to_text(&value))?;
    Some(text.trim_ascii().to_owned()).filter(|text| !text.is_empty())
}

fn number(env: &JsValue, name: &str, default: u32) -> u32 {
    let Some(text) = variable(env, name) else { return default };
    text.parse().unwrap_or_else(|_| {
        console_error!("{name} must be a whole number, not {text}. Using {default}.");
        default
    })
}
