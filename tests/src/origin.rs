//! The real `hopline` binary on a store of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use hopline_store::Store;
use tempfile::TempDir;

use crate::{Api, Process, binary, free_port};

pub const EDGE_SECRET: &str = "the-secret-of-the-tests";

/// A command of Hopline's that sees `home` as its home and current folder, and none of this machine's settings.
pub fn hopline_command(name: &str, home: &Path) -> Command {
    let mut command = Command::new(binary(name));
    command.env_clear().env("HOME", home).current_dir(home);
    command
}

/// Runs a command that must succeed.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().into()
}

pub struct Origin {
    pub process: Process,
    pub url: String,
    /// With a `write` key of the owner `default`.
    pub api: Api,
    /// The variables of every command, and of the server when it next starts.
    pub settings: BTreeMap<String, String>,
    pub folder: TempDir,
    port: u16,
}

impl Origin {
    pub async fn start(settings: &[(&str, &str)]) -> Self {
        Self::start_on(free_port(), settings).await
    }

    pub async fn start_on(port: u16, settings: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listen = format!("127.0.0.1:{port}");
        let data = folder.path().to_str().unwrap();
        let defaults = [
            ("HOPLINE_DATA", data),
            ("HOPLINE_LISTEN", &listen),
            ("HOPLINE_EDGE_SECRET", EDGE_SECRET),
            ("HOPLINE_RATE_LIMITS", "off"),
        ];
        let settings: BTreeMap<String, String> = defaults
            .iter()
            .chain(settings)
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect();
        let process =
            Process::listening(hopline_command("hopline", folder.path()).envs(&settings).arg("serve"), port)
                .await;
        let url = format!("http://{listen}");
        let mut origin = Self { process, api: Api::new(&url, ""), url, settings, folder, port };
        origin.api = origin.api_for("default", "write");
        origin.wait_until_ready().await;
        origin
    }

    /// Kills the server if it still runs, and starts it on the same store and port.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = Process::listening(&mut self.command(&["serve"]), self.port).await;
        self.wait_until_ready().await;
    }

    async fn wait_until_ready(&self) {
        crate::visit(&self.url, "-/ready").await.expect(200);
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.command_of("hopline", arguments)
    }

    pub fn ingest(&self, arguments: &[&str]) -> Command {
        self.command_of("hopline-ingest", arguments)
    }

    pub fn set(&mut self, variable: &str, value: &str) {
        self.settings.insert(variable.into(), value.into());
    }

    fn command_of(&self, binary: &str, arguments: &[&str]) -> Command {
        let mut command = hopline_command(binary, self.folder.path());
        command.envs(&self.settings).args(arguments);
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(&mut self.command(arguments))
    }

    pub fn api_for(&self, owner: &str, scope: &str) -> Api {
        Api::new(&self.url, &self.run(&["key", "create", "test", "--scope", scope, "--owner", owner]))
    }

    /// The server's store, opened as another process would.
    pub async fn store(&self) -> Store {
        Store::open(&self.folder.path().join("hopline.db")).await.unwrap()
    }
}
