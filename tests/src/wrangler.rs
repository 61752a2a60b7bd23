//! The Worker under `wrangler dev` with the repository's own `wrangler.toml`, and its real KV API.

use std::process::Command;

use tempfile::TempDir;

use crate::{EDGE_SECRET, Process, client, eventually, free_port, repository};

pub struct Wrangler {
    pub process: Process,
    pub url: String,
    pub kv_url: String,
    _folder: TempDir,
}

impl Wrangler {
    pub async fn start(origin_url: &str) -> Self {
        Self::configured(origin_url, |config| config).await
    }

    pub async fn configured(origin_url: &str, change: impl FnOnce(String) -> String) -> Self {
        let folder = tempfile::tempdir().unwrap();
        // The Worker is built already, and a second cargo would wait for the one that runs this test.
        let config = std::fs::read_to_string(repository().join("wrangler.toml"))
            .unwrap()
            .replace("./x worker", "true");
        std::fs::write(folder.path().join("wrangler.toml"), change(config)).unwrap();
        std::os::unix::fs::symlink(repository().join("edge"), folder.path().join("edge")).unwrap();
        let port = free_port();
        let mut command = Command::new(repository().join("node_modules/.bin/wrangler"));
        command
            .current_dir(&folder)
            .env("WRANGLER_SEND_METRICS", "false")
            .env("WRANGLER_HIDE_BANNER", "true")
            .env("CLOUDFLARE_CF_FETCH_ENABLED", "false")
            // Instances that find each other through the registry share their local KV API.
            .env("WRANGLER_REGISTRY_PATH", folder.path().join("registry"))
            .args(["dev", "--port", &port.to_string(), "--inspector-port", "0"])
            .args([
                "--var",
                &format!("ORIGIN_URL:{origin_url}"),
                "--var",
                &format!("EDGE_SECRET:{EDGE_SECRET}"),
            ]);
        let process = Process::listening(&mut command, port).await;
        let url = format!("http://127.0.0.1:{port}");
        let kv_url = format!("{url}/cdn-cgi/local/explorer/api/storage/kv/namespaces/hopline-local");
        eventually("wrangler serves KV", async || {
            client().get(format!("{kv_url}/keys")).send().await.is_ok_and(|reply| reply.status().is_success())
        })
        .await;
        Self { process, url, kv_url, _folder: folder }
    }
}
