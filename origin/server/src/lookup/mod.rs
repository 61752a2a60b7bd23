//! Finding a link for a visit: in this process, in the shared cache, on a replica, and last on the primary.

mod cache;
mod follow;
mod recent;
mod sources;

pub use cache::LinkCache;
pub use follow::POLL;
pub use sources::{Cached, Sources};
