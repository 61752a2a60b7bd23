//! Defences against abusive links: screening destinations, reports, and takedowns.

mod api;
mod lists;
mod queue;
mod report;
mod screen;
mod sweep;
mod takedown;
mod web_risk;

pub use api::routes;
pub use queue::{Queue, queue};
pub use report::routes as report_routes;
pub use screen::Screen;
pub use sweep::{sweep, sweep_is_due};
pub use takedown::{LONGEST_REASON, Target, release, take_down};
