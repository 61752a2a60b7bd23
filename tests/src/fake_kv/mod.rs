//! A stand-in for Workers KV that has its limits and can fail, neither of which `wrangler dev`'s does.

mod account;
mod namespace;
mod server;

pub use account::Account;
pub use namespace::{FakeKv, Fault};
pub use server::KvServer;
