//! What a visit is answered, decided once for the Worker and the origin.
//!
//! Nothing here does I/O or reads a clock, and everything here is compiled to wasm: a dependency that
//! brings data tables makes every cold start slower.

mod answer;
mod forward;
pub mod header;
mod key;
mod page;
mod path;
mod record;
mod rules;
mod visit;

pub use answer::{Answer, CachePolicy, Redirect, resolve};
pub use forward::forward;
pub use key::{LinkKey, hostname, kv_key};
pub use page::{DEFAULT_HSTS_SECONDS, PAGE_HEADERS, Page, hsts, html};
pub use path::{Route, is_code, is_origin_route, route};
pub use record::{Link, Record, Routing};
pub use rules::{Rule, Variant};
pub use visit::{Device, Os, Visit, network_of};

/// A point in time, as milliseconds since the Unix epoch.
pub type Millis = i64;
