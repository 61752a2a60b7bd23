mod backfill;
mod drain;
mod status;
mod verify;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use hopline_kv_sync::Status;
use hopline_kv_sync::client::Https;
use hopline_settings::{PublishingSettings, SinkSettings};
use hopline_store::Store;
use serde_json::json;

use super::Output;
use crate::kv::KvStatus;

type Mirror = hopline_kv_sync::Mirror<Store, Https>;

#[derive(Subcommand)]
pub enum Kv {
    /// Show each namespace's queue, last error and budget
    Status,
    /// Write the links to KV, behind live changes. Run it again to resume
    Backfill(backfill::Backfill),
    /// Compare KV with the database. Exits with 1 if they differ
    Verify(verify::Verify),
    /// Stop queuing changes for a namespace that no Worker reads any more
    Forget {
        /// The namespace's id
        namespace: String,
    },
}

/// The namespaces that a command works on.
#[derive(Args)]
struct Target {
    /// Only the namespace with this id, of those in --kv-url
    #[arg(long, value_name = "ID")]
    namespace: Option<String>,
    #[command(flatten)]
    publishing: PublishingSettings,
    #[command(flatten)]
    sink: SinkSettings,
}

impl Target {
    fn mirrors(&self, store: &Store) -> Result<Vec<Mirror>> {
        let mut mirrors = self.publishing.mirrors(store)?;
        ensure!(
            !mirrors.is_empty(),
            "set HOPLINE_KV_URL (or --kv-url) and HOPLINE_KV_TOKEN, as for the server"
        );
        mirrors.retain(|mirror| self.namespace.as_ref().is_none_or(|id| id == mirror.id()));
        ensure!(!mirrors.is_empty(), "`kv_url` does not name that namespace");
        Ok(mirrors)
    }

    /// Registers a new namespace once it has answered. A known one keeps the policy that its server gave it.
    async fn adopt(&self, store: &Store, mirror: &Mirror) -> Result<()> {
        let (id, policy) = (mirror.id(), self.publishing.policy()?);
        if store.namespaces().await?.iter().any(|namespace| namespace.id == id) {
            let same = policy.is_none() || policy == Some(mirror.standing().await?.policy);
            ensure!(
                same,
                "`publish`, `kv_hot_keys` or `kv_daily_writes` differs from what the server uses \
                 for {id}; change it there, or leave it out"
            );
        } else {
            mirror.probe().await.with_context(|| format!("cannot use the namespace {id}"))?;
        }
        Ok(mirror.register(policy).await?)
    }
}

impl Kv {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        match self {
            Self::Status => {
                let status = KvStatus::of(store).await?;
                output.print(&status, status::describe(&status))
            }
            Self::Backfill(backfill) => backfill.run(store, output).await,
            Self::Verify(verify) => verify.run(store, output).await,
            Self::Forget { namespace: id } => {
                let is_known = store.namespaces().await?.iter().any(|namespace| namespace.id == id);
                ensure!(is_known, "there is no namespace {id}; `hopline kv status` lists them");
                let in_use = Status::of(store, &id).await?.has_publisher;
                ensure!(
                    !in_use,
                    "a server still publishes to {id}; take it out of `kv_url` and restart that first"
                );
                store.forget_namespace(&id).await?;
                output.print(
                    json!({ "forgotten": id }),
                    format_args!("Forgot {id}. What it holds is no longer kept current."),
                )
            }
        }
    }
}
