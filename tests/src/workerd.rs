//! A Worker in bare workerd, which starts in milliseconds and can read KV from anywhere.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::fake_kv::KvServer;
use crate::{EDGE_SECRET, Process, free_port, repository};

pub enum Script<'a> {
    /// The bundle that `./x worker` built.
    Hopline,
    JavaScript(&'a str),
}

/// What answers the `URL_MAP` binding.
pub enum Kv<'a> {
    Server(&'a KvServer),
    JavaScript(&'a str),
}

pub struct Workerd {
    pub process: Process,
    pub url: String,
    _folder: TempDir,
}

impl Workerd {
    /// Hopline's Worker in front of an origin. `variables` add to and replace the usual ones.
    pub async fn edge(origin_url: &str, kv: &KvServer, variables: &[(&str, &str)]) -> Self {
        let usual =
            [("ORIGIN_URL", origin_url), ("DEFAULT_HOSTS", "127.0.0.1"), ("EDGE_SECRET", EDGE_SECRET)];
        let kept = usual.into_iter().filter(|(name, _)| variables.iter().all(|(given, _)| given != name));
        let variables: Vec<_> = kept.chain(variables.iter().copied()).collect();
        Self::start(Script::Hopline, Kv::Server(kv), &variables).await
    }

    pub async fn start(script: Script<'_>, kv: Kv<'_>, variables: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let date = compatibility_date();
        let module = |name: &str, source: &str| {
            std::fs::write(folder.path().join(name), source).unwrap();
            format!(r#"(name = "{name}", esModule = embed "{name}")"#)
        };
        let modules = match script {
            Script::JavaScript(source) => module("index.js", source),
            Script::Hopline => {
                let built = repository().join("edge/worker/build");
                std::fs::copy(built.join("index_bg.wasm"), folder.path().join("index_bg.wasm"))
                    .expect("the Worker is not built; run ./x test");
                let entry = module("index.js", &std::fs::read_to_string(built.join("index.js")).unwrap());
                format!(r#"{entry}, (name = "index_bg.wasm", wasm = embed "index_bg.wasm")"#)
            }
        };
        let kv = match kv {
            Kv::Server(server) => format!(r#"external = (address = "{}", http = ())"#, server.address),
            Kv::JavaScript(source) => {
                format!("worker = (modules = [{}], compatibilityDate = {date})", module("kv.js", source))
            }
        };
        let bindings: String =
            variables.iter().map(|(name, value)| format!("(name = {name:?}, text = {value:?}), ")).collect();
        let port = free_port();
        let config = format!(
            r#"using Workerd = import "/workerd/workerd.capnp";
            const config :Workerd.Config = (
                services = [
                    (name = "main", worker = (
                        modules = [{modules}],
                        compatibilityDate = {date},
                        bindings = [{bindings} (name = "URL_MAP", kvNamespace = "kv")])),
                    (name = "kv", {kv}),
                    (name = "internet", network = (allow = ["127.0.0.0/8"])),
                ],
                sockets = [(name = "http", address = "127.0.0.1:{port}", service = "main",
                    http = (cfBlobHeader = "test-cf", forwardedProtoHeader = "test-scheme"))],
            );"#
        );
        let config_file = folder.path().join("config.capnp");
        std::fs::write(&config_file, config).unwrap();
        let process =
            Process::listening(Command::new(executable()).arg("serve").arg(config_file), port).await;
        Self { process, url: format!("http://127.0.0.1:{port}"), _folder: folder }
    }
}

/// With its quotes, from `wrangler.toml`, so that tests run on the runtime that is deployed.
fn compatibility_date() -> String {
    let config = std::fs::read_to_string(repository().join("wrangler.toml")).unwrap();
    config.lines().find_map(|line| line.strip_prefix("compatibility_date = ")).unwrap().into()
}

/// The binary itself rather than npm's wrapper, whose process id would be Node's.
fn executable() -> PathBuf {
    let packages = std::fs::read_dir(repository().join("node_modules/@cloudflare")).expect("run ./x test");
    let mut candidates = packages.map(|package| package.unwrap().path().join("bin/workerd"));
    candidates.find(|path| path.exists()).expect("npm installed no workerd for this platform")
}
