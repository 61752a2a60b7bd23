//! What an operator relies on: the doctors, metrics, traces, and the files under `infra/`.

mod doctor;
mod infra;
mod ingest_doctor;
mod metrics;
mod settings;
mod traces;

use std::process::Command;

use serde_json::Value;

const URL: &str = "https://example.com/";

/// A doctor's checks, as their names and outcomes with their details.
#[derive(Debug)]
struct Examination(Vec<Value>);

impl Examination {
    /// Off this thread, since the fake KV that the doctor asks runs on it.
    async fn of(mut command: Command, settings: &[(&str, &str)]) -> Self {
        command.arg("--json").envs(settings.iter().copied());
        let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let checks = Self(report["checks"].as_array().unwrap().clone());
        assert_eq!(output.status.success(), checks.named("failed").is_empty(), "{output:?}");
        checks
    }

    fn named(&self, outcome: &str) -> Vec<&str> {
        let checks = self.0.iter().filter(|check| check["outcome"] == outcome);
        checks.map(|check| check["name"].as_str().unwrap()).collect()
    }

    fn detail(&self, name: &str) -> &str {
        self.0.iter().find(|check| check["name"] == name).unwrap()["detail"].as_str().unwrap()
    }

    #[track_caller]
    fn fails_only(&self, name: &str, advice: &str) {
        assert_eq!(self.named("failed"), [name], "{self:#?}");
        assert!(self.detail(name).contains(advice), "{self:#?}");
    }
}

fn closed_port() -> String {
    format!("127.0.0.1:{}", hopline_tests::free_port())
}
