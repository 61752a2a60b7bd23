use anyhow::{Context, Result, ensure};
use clap::Args;
use futures_util::future::join_all;
use hopline_kv_sync::Status;
use hopline_kv_sync::verify::{Findings, Mend};
use hopline_store::Store;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use serde_json::json;

use super::drain::{drain, hindrance};
use super::{Mirror, Target};
use crate::cli::Output;

#[derive(Args)]
pub struct Verify {
    /// Write missing and stale keys again
    #[arg(long)]
    repair: bool,
    /// Delete the keys that are no link's. After a restore, those may be the only copy of a link
    #[arg(long)]
    remove_unknown: bool,
    #[command(flatten)]
    target: Target,
}

impl Verify {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let (mirrors, sink) = (self.target.mirrors(store)?, self.target.sink.open(store));
        let (interrupted, bars) = (hopline_settings::stop_signal()?, MultiProgress::new());
        let each = async |mirror: &Mirror| {
            let id = mirror.id();
            if self.repair || self.remove_unknown {
                self.target.adopt(store, mirror).await?;
            }
            let findings =
                interrupted.run_until_cancelled(self.check(mirror, &bars)).await.context("interrupted")?;
            let findings = findings.with_context(|| format!("cannot verify {id}"))?;
            output.print(json!({ "namespace": id, "findings": findings }), describe(id, &findings))?;

            let (wrong, unknown) = (findings.missing.count + findings.stale.count, findings.unknown.count);
            if (self.repair && wrong > 0) || (self.remove_unknown && unknown > 0) {
                let mut shown = String::new();
                let report = |status: &Status| {
                    if std::mem::replace(&mut shown, hindrance(status)) != shown && !shown.is_empty() {
                        tracing::info!("the repair of {id} is held up {shown}");
                    }
                };
                drain(store, mirror, &sink, &interrupted, report)
                    .await
                    .with_context(|| format!("the repair of {id} is unfinished"))?;
                tracing::info!("the repair of {id} is written");
            }
            ensure!(self.repair || wrong == 0, "{id} differs from the database; --repair mends that");
            ensure!(
                self.remove_unknown || unknown == 0,
                "{id} has keys that are no link's; --remove-unknown deletes them"
            );
            Ok(())
        };
        join_all(mirrors.iter().map(each)).await.into_iter().collect()
    }

    async fn check(&self, mirror: &Mirror, bars: &MultiProgress) -> Result<Findings> {
        let style = ProgressStyle::with_template("{prefix} {spinner} {human_pos} keys checked")?;
        let bar = bars.add(ProgressBar::no_length().with_style(style).with_prefix(mirror.id().to_owned()));
        let mend = Mend {
            stale: self.repair,
            lost: self.repair,
            unpublished: self.repair,
            unknown: self.remove_unknown,
        };
        let report = |checked, waiting| {
            bar.set_position(checked);
            if waiting {
                bar.suspend(|| {
                    tracing::info!("some keys changed moments ago; looking again once KV's lag has passed")
                });
            }
        };
        let findings = mirror.verify(mend, report).await;
        bar.finish_and_clear();
        Ok(findings?)
    }
}

fn describe(id: &str, findings: &Findings) -> String {
    let mut text = format!("{id}: checked {} keys", findings.checked);
    if findings.in_flight > 0 {
        text += &format!(", of which {} are changing too often to judge", findings.in_flight);
    }
    for (name, finding) in
        [("missing", &findings.missing), ("stale", &findings.stale), ("unknown", &findings.unknown)]
    {
        let more = if finding.count > finding.keys.len() as u64 { " …" } else { "" };
        text += format!("\n  {name:8}{:8}  {}{more}", finding.count, finding.keys.join(" ")).trim_end();
    }
    text
}
