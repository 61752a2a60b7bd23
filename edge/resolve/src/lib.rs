//! What a visit is answered, decided once for the Worker and the origin.
//!
//! Nothing here does I/O or reads a clock, and everything here is compiled to wasm: a dependency that
//! brings data tables makes every cold start slower.

mod answer;
pub mod header;
mod key;
mod page;
mod path;
mod record;

pub use answer::{Answer, CachePolicy, Redirect, resolve};
pub use key::{LinkKey, hostname, kv_key};
pub use page::Page;
pub use path::{Route, is_code, route};
pub use record::{Link, Record};

/// A point in time, as milliseconds since the Unix epoch.
pub type Millis = i64;
