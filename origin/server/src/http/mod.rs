//! HTTP plumbing that features share: connections, routing, input and errors.

mod health;
mod input;
mod listener;
mod problem;
mod router;

pub use input::{Code, Params, decode, read_json};
pub use listener::serve;
pub use problem::Problem;
