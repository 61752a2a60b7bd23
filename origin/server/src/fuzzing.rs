//! `hopline import` and `hopline export` on default settings, without a process for each input.

use std::path::Path;
use std::sync::Arc;

use clap::Parser;
use futures_util::TryStreamExt;
use hopline_clicks::Sink;
use hopline_settings::LinkSettings;
use hopline_store::Store;

use crate::keys::Caller;
use crate::links::Links;
use crate::transfer::{self, Format, ImportOptions, Summary};

#[derive(Parser)]
struct Defaults {
    #[command(flatten)]
    links: LinkSettings,
}

pub struct Mover(Arc<Links>, Sink);

impl Mover {
    pub async fn open(store: &Store) -> anyhow::Result<Self> {
        let links = Links::without_server(store, Defaults::parse_from(["hopline"]).links).await?;
        Ok(Self(Arc::new(links), Sink::sql(store.clone())))
    }

    /// With `--domain default`. The error is the problem's code and detail.
    pub async fn import(&self, file: &Path, rejects: &Path, dry_run: bool) -> Result<Summary, String> {
        let options = ImportOptions { dry_run, domain: Some("default".into()), ..ImportOptions::default() };
        let caller = Caller::command_line("default");
        let outcome = transfer::import(&self.0, &self.1, &caller, file, rejects, &options, |_, _| {}).await;
        outcome.map_err(|problem| format!("{}: {}", problem.code, problem.detail))
    }

    pub async fn export(&self, as_csv: bool) -> anyhow::Result<Vec<u8>> {
        let format = if as_csv { Format::Csv } else { Format::Jsonl };
        Ok(transfer::export(Arc::clone(&self.0), self.1.clone(), None, format).try_concat().await?)
    }
}
