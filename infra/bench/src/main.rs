//! Benchmarks. Each runs Hopline and its baseline in turns on one machine, and prints their ratio.
//! `./x bench` builds and installs what they need.

mod abuse;
mod backfill;
mod edge;
mod import;
mod ingest;
mod load;
mod machine;
mod origin;
mod paced;
mod scale;
mod stats;
mod steady;

use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    Edge,
    Origin,
    Mint,
    Latency,
    Soak,
    Ingest,
    Stats,
    Backfill,
    Import,
    Abuse,
    Scale,
}

#[derive(Parser)]
#[command(name = "./x bench")]
struct Arguments {
    /// Which to run [default: all]
    benchmarks: Vec<Benchmark>,
    #[arg(long, hide = true)]
    digest: Option<std::path::PathBuf>,
}

#[tokio::main]
async fn main() {
    let Arguments { benchmarks: chosen, digest } = Arguments::parse();
    if let Some(file) = digest {
        return ingest::digest(&file);
    }
    for benchmark in if chosen.is_empty() { Benchmark::value_variants() } else { &chosen } {
        match benchmark {
            Benchmark::Abuse => abuse::run().await,
            Benchmark::Scale => scale::run().await,
            Benchmark::Backfill => backfill::run().await,
            Benchmark::Import => import::run().await,
            Benchmark::Edge => edge::run().await,
            Benchmark::Origin => origin::redirects().await,
            Benchmark::Mint => origin::mints().await,
            Benchmark::Latency => steady::latency().await,
            Benchmark::Soak => steady::soak().await,
            Benchmark::Ingest => ingest::run().await,
            Benchmark::Stats => stats::run().await,
        }
    }
}
