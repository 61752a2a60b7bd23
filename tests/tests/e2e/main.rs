//! One test binary, so that it is linked once.

mod abuse;
mod api;
mod clicks;
mod commands;
mod dashboard;
mod domains;
mod durability;
mod edge;
mod exhaustion;
mod features;
mod guards;
mod idempotency;
mod kv;
mod life;
mod listing;
mod operating;
mod redirects;
mod stack;
mod transfer;
mod under_wrangler;
