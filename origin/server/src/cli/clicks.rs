use std::fmt::Write;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Subcommand;
use hopline_clicks::files::{Counter, Ledger, LogFile, Outcome, Redo, Standing, Status, Summary};
use hopline_clicks::{Sink, logpush};
use hopline_settings::{SamplingSettings, SinkSettings};
use hopline_store::Store;
use indicatif::{ProgressBar, ProgressStyle};
use walkdir::WalkDir;

use super::Output;

const STATUS_SPAN_MILLIS: i64 = 24 * 3_600_000;

#[derive(Subcommand)]
pub enum Clicks {
    /// Count Logpush files. Loading a file again replaces what it gave before
    Load {
        /// Files, gzipped or plain, and folders of them
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        sampling: SamplingSettings,
        #[command(flatten)]
        sink: Box<SinkSettings>,
    },
    /// Show the last day's log files, dropped lines by reason, and the files set aside
    Status,
}

impl Clicks {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        match self {
            Self::Load { paths, sampling, sink } => {
                let sink = sink.open(store);
                let summary =
                    load(&Counter::new(store.clone(), sampling.sampling(), sink.clone()), &paths).await?;
                sink.summarise().await?;
                output.print(&summary, &summary)?;
                ensure!(summary.files_not_counted == 0, "files not counted: {}", summary.files_not_counted);
                Ok(())
            }
            Self::Status => {
                let status =
                    Ledger::new(store.clone()).status(hopline_store::now() - STATUS_SPAN_MILLIS).await?;
                output.print(&status, describe(&status)?)
            }
        }
    }
}

async fn load(counter: &Counter<Sink>, paths: &[PathBuf]) -> Result<Summary> {
    let files = log_files(paths)?;
    let redo = Redo::Before(hopline_store::now());
    let progress = ProgressBar::new(files.iter().map(|(_, bytes)| bytes).sum())
        .with_style(ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?);
    let mut summary = Summary::default();
    for (path, bytes) in &files {
        let file = &LogFile::at(path).with_context(|| format!("cannot read {}", path.display()))?;
        let outcome = loop {
            match counter.count(file, redo, async { Ok(File::open(path)?) }).await {
                Ok(Outcome::Left(Standing::Busy)) => tokio::time::sleep(Duration::from_millis(500)).await,
                outcome => break outcome,
            }
        };
        progress.suspend(|| summary.add(file, &outcome));
        progress.inc(*bytes);
    }
    progress.finish_and_clear();
    Ok(summary)
}

/// With their sizes.
fn log_files(paths: &[PathBuf]) -> Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for path in paths {
        let root = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(root.is_dir() || root.is_file(), "{} is not a file or a folder", path.display());
        let visible = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in
            WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible)
        {
            let entry = entry?;
            if entry.file_type().is_file() && !logpush::is_probe(&entry.file_name().to_string_lossy()) {
                files.push((entry.path().to_owned(), entry.metadata()?.len()));
            }
        }
    }
    Ok(files)
}

fn describe(status: &Status) -> Result<String> {
    let mut text =
        format!("Files counted in the last 24 hours: {}, with {}\n", status.files_counted, status.lines);
    writeln!(text, "Files under way or waiting for a retry: {}", status.files_unfinished)?;
    for file in &status.set_aside {
        writeln!(text, "Set aside: {}: {}", file.location, file.reason)?;
    }
    Ok(text)
}
