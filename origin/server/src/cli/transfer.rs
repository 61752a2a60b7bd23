use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::Args;
use futures_util::TryStreamExt;
use hopline_settings::{LinkSettings, SinkSettings};
use hopline_store::Store;
use indicatif::{ProgressBar, ProgressStyle};
use url::Url;

use super::Output;
use crate::keys::Caller;
use crate::links::Links;
use crate::transfer::{self, Format, ImportOptions};

#[derive(Args)]
pub struct Import {
    /// CSV, JSON, JSON lines or a list of URLs
    file: PathBuf,
    #[command(flatten)]
    options: ImportOptions,
    /// Whose the links are [default: the file's `owner` column, or else `default`]
    #[arg(long, value_parser = crate::keys::name)]
    owner: Option<String>,
    /// Where rows that fail go [default: NAME.rejected.csv in the current folder]
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    /// Import nothing: visit each row at this running edge or origin, and compare where it leads
    #[arg(long, value_name = "URL", conflicts_with = "dry_run")]
    check: Option<Url>,
    #[command(flatten)]
    settings: LinkSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Import {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let links = Links::without_server(store, self.settings).await?;
        links.policy().check_public_url()?;
        let caller = Caller::command_line(self.owner.as_deref().unwrap_or("default"));
        let options = ImportOptions { ignore_owners: self.owner.is_some(), ..self.options };
        let rejects = self.rejects.unwrap_or_else(|| {
            let ending = if self.check.is_some() { "failed.csv" } else { "rejected.csv" };
            PathBuf::from(self.file.file_stem().unwrap_or_default()).with_added_extension(ending)
        });
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
        let progress = move |done, total| {
            bar.set_length(total);
            bar.set_position(done);
        };
        if let Some(server) = &self.check {
            let proof =
                transfer::check(&links, &caller, &self.file, &rejects, &options, server, progress).await?;
            output.print(&proof, &proof)?;
            ensure!(
                proof.failed == 0,
                "rows that failed the check: {}. They are in {}",
                proof.failed,
                rejects.display()
            );
        } else {
            let sink = self.sink.open(store);
            let summary =
                transfer::import(&links, &sink, &caller, &self.file, &rejects, &options, progress).await?;
            output.print(&summary, &summary)?;
            ensure!(
                summary.rejected == 0,
                "rows rejected: {}. Fix them in {} and import that",
                summary.rejected,
                rejects.display()
            );
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Export {
    /// CSV, or JSON lines
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Only this owner's links
    #[arg(long, value_parser = crate::keys::name)]
    owner: Option<String>,
    #[command(flatten)]
    settings: LinkSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Export {
    pub(super) async fn run(self, store: &Store) -> Result<()> {
        let links = Arc::new(Links::without_server(store, self.settings).await?);
        let mut pages =
            std::pin::pin!(transfer::export(links, self.sink.open(store), self.owner, self.format));
        while let Some(page) = pages.try_next().await? {
            std::io::stdout().write_all(&page)?;
        }
        Ok(std::io::stdout().flush()?)
    }
}
