//! The origin: it mints links, publishes them to the edge, and answers what the edge cannot.

// An optimised build lays out the commands' nested futures, which are deeper than the default allows.
#![recursion_limit = "256"]

mod abuse;
mod app;
mod cli;
mod codes;
mod dashboard;
mod doctor;
mod domains;
mod formula;
#[doc(hidden)]
pub mod fuzzing;
mod http;
mod jobs;
mod keys;
mod kv;
mod life;
mod limits;
mod links;
mod lookup;
mod network;
mod observe;
mod openapi;
mod redirect;
mod stats;
mod time;
mod transfer;
mod valkey;

pub fn main() -> std::process::ExitCode {
    hopline_settings::run(cli::run)
}
