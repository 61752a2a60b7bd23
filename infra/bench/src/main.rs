//! Benchmarks. Each runs Hopline and its baseline in turns on one machine, and prints their ratio.
//! `./x bench` builds and installs what they need.

mod edge;
mod load;
mod origin;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    Edge,
    Origin,
    Mint,
}

#[derive(Parser)]
#[command(name = "./x bench")]
struct Arguments {
    /// Which to run [default: all]
    benchmarks: Vec<Benchmark>,
}

#[tokio::main]
async fn main() {
    let chosen = Arguments::parse().benchmarks;
    for benchmark in if chosen.is_empty() { Benchmark::value_variants() } else { &chosen } {
        match benchmark {
            Benchmark::Edge => edge::run().await,
            Benchmark::Origin => origin::redirects().await,
            Benchmark::Mint => origin::mints().await,
        }
    }
}
