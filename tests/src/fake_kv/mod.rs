//! A stand-in for Workers KV that can fail, which `wrangler dev`'s cannot.

mod namespace;
mod server;

pub use namespace::FakeKv;
pub use server::KvServer;
