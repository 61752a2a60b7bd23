//! The real `hopline` binary on a store of its own.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use hopline_store::{Location, Migrate, Store};
use tempfile::TempDir;

use crate::services::{MYSQL_VARIABLE, new_database};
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

/// Runs a command that must fail and print no result, and gives what it said.
#[track_caller]
pub fn error_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{command:?} gave {output:?}");
    String::from_utf8(output.stderr).unwrap()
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

    /// On SQLite even when the other tests run on MySQL.
    pub async fn on_sqlite(settings: &[(&str, &str)]) -> Self {
        Self::start(&[settings, &[("HOPLINE_DATABASE_URL", "")]].concat()).await
    }

    /// Another instance with the same settings and store.
    pub async fn sibling(&self) -> Self {
        Self::start(&Vec::from_iter(
            self.settings.iter().map(|(name, value)| (name.as_str(), value.as_str())),
        ))
        .await
    }

    pub async fn start_on(port: u16, settings: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let listen = format!("127.0.0.1:{port}");
        let names_a_store =
            settings.iter().any(|(name, _)| ["HOPLINE_DATA", "HOPLINE_DATABASE_URL"].contains(name));
        let store = match std::env::var(MYSQL_VARIABLE) {
            Ok(server) if !names_a_store => ("HOPLINE_DATABASE_URL", new_database(&server).await),
            _ if settings.iter().any(|(name, url)| *name == "HOPLINE_DATABASE_URL" && !url.is_empty()) => {
                ("HOPLINE_DATA", String::new())
            }
            _ => ("HOPLINE_DATA", folder.path().to_str().unwrap().into()),
        };
        let defaults = [
            (store.0, store.1.as_str()),
            ("HOPLINE_EDGE_SECRET", EDGE_SECRET),
            ("HOPLINE_RATE_LIMITS", "off"),
            // Tests' clicks have fixed dates.
            ("HOPLINE_KEEP_USER_AGENTS_DAYS", "0"),
            ("HOPLINE_KEEP_DETAILS_DAYS", "0"),
        ];
        let settings = [&defaults, settings, &[("HOPLINE_LISTEN", &listen)]].concat();
        let settings: BTreeMap<String, String> =
            settings.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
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

    /// As [`Self::restart`], after a line of shell such as `ulimit -n 100`.
    pub async fn restart_after(&mut self, shell: &str) {
        self.process.kill();
        let mut limited = Command::new("/bin/sh");
        limited.env_clear().envs(&self.settings).current_dir(&self.folder);
        limited.args(["-c", &format!("{shell} && exec \"$0\" serve")]).arg(binary("hopline"));
        self.process = Process::listening(&mut limited, self.port).await;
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
        let location = match self.settings.get("HOPLINE_DATABASE_URL").filter(|url| !url.is_empty()) {
            Some(url) => Location::MySql(url.parse().unwrap()),
            None => Location::Sqlite(Path::new(&self.settings["HOPLINE_DATA"]).join("hopline.db")),
        };
        Store::connect(&location, Migrate::Never).await.unwrap()
    }
}
