//! Cloudflare's rate-limit bindings. Both are optional, and one that fails limits nobody.

use std::cell::RefCell;
use std::collections::HashMap;

use hopline_resolve::{Millis, Visit};
use wasm_bindgen::prelude::*;
use worker::console_error;
use worker::wasm_bindgen_futures::JsFuture;

use crate::js::{self, RateLimit};

/// The longest period that a binding can have.
const REFUSAL: Millis = 60_000;
const MOST_REMEMBERED: usize = 10_000;

pub struct Limits {
    misses: Option<RateLimit>,
    codes: Option<RateLimit>,
    /// A binding cannot be asked without counting, so its refusals are remembered here.
    refused_until: RefCell<HashMap<String, Millis>>,
}

impl Limits {
    pub fn new(env: &JsValue) -> Self {
        let binding =
            |name| Some(js::property(env, name)).filter(JsValue::is_object).map(JsCast::unchecked_into);
        Self {
            misses: binding("MISS_LIMIT"),
            codes: binding("CODE_LIMIT"),
            refused_until: RefCell::default(),
        }
    }

    pub fn limits_codes(&self) -> bool {
        self.codes.is_some()
    }

    pub async fn admits_code(&self, key: &str) -> bool {
        admits(self.codes.as_ref(), key).await
    }

    /// Counts a 404 from the origin.
    pub async fn admits_miss(&self, visit: &impl Visit, now: Millis) -> bool {
        let network = network_of(&visit.address());
        if network.is_empty() || admits(self.misses.as_ref(), &network).await {
            return true;
        }
        let mut refused = self.refused_until.borrow_mut();
        if refused.len() >= MOST_REMEMBERED {
            refused.clear();
        }
        refused.insert(network, now + REFUSAL);
        false
    }

    pub fn has_refused(&self, visit: &impl Visit, now: Millis) -> bool {
        let refused = self.refused_until.borrow();
        !refused.is_empty() && refused.get(&network_of(&visit.address())).is_some_and(|until| now < *until)
    }
}

async fn admits(binding: Option<&RateLimit>, key: &str) -> bool {
    let Some(binding) = binding else { return true };
    let outcome = async { JsFuture::from(binding.limit(&js::object([("key", key)]))?).await }.await;
    let outcome = outcome.inspect_err(|error| console_error!("A rate limit failed: {}", js::to_text(error)));
    outcome.map_or(true, |outcome| js::property(&outcome, "success").is_truthy())
}

fn network_of(address: &str) -> String {
    address.parse().map(hopline_resolve::network_of).unwrap_or_default()
}
