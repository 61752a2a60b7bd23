use std::process::Command;

use redis::{Client, FromRedisValue};
use tempfile::TempDir;

use crate::{Process, eventually, free_port};

const SLOTS: usize = 16_384;

pub struct Valkey {
    pub url: String,
    pub process: Process,
    command: Command,
    port: u16,
    _folder: TempDir,
}

impl Valkey {
    pub async fn start() -> Self {
        Self::with(&[]).await
    }

    async fn with(flags: &[&str]) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let mut command = Command::new("valkey-server");
        command
            .current_dir(&folder)
            .args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()])
            .args(flags);
        let process = Process::listening(&mut command, port).await;
        Self { url: format!("redis://127.0.0.1:{port}"), process, command, port, _folder: folder }
    }

    /// Two nodes, with half the slots each.
    pub async fn cluster() -> [Self; 2] {
        let buses = [free_port(), free_port()].map(|port| port.to_string());
        let node = async |bus| Self::with(&["--cluster-enabled", "yes", "--cluster-port", bus]).await;
        let nodes = [node(&buses[0]).await, node(&buses[1]).await];
        nodes[0].ask::<()>(&format!("CLUSTER ADDSLOTSRANGE 0 {}", SLOTS / 2 - 1)).await;
        nodes[1].ask::<()>(&format!("CLUSTER ADDSLOTSRANGE {} {}", SLOTS / 2, SLOTS - 1)).await;
        nodes[0].ask::<()>(&format!("CLUSTER MEET 127.0.0.1 {} {}", nodes[1].port, buses[1])).await;
        for node in &nodes {
            eventually("the cluster is whole", async || {
                node.ask::<String>("CLUSTER INFO").await.contains("cluster_state:ok")
            })
            .await;
        }
        nodes
    }

    /// Empty. Kills it first if it still runs.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = Process::listening(&mut self.command, self.port).await;
    }

    pub async fn ask<T: FromRedisValue>(&self, command: &str) -> T {
        let mut connection =
            Client::open(&*self.url).unwrap().get_multiplexed_async_connection().await.unwrap();
        redis::Cmd::new()
            .arg(command.split(' ').collect::<Vec<_>>())
            .query_async(&mut connection)
            .await
            .unwrap()
    }

    /// What it holds for the link with this code; empty if nothing.
    pub async fn entry(&self, code: &str) -> String {
        match self.ask::<Vec<String>>(&format!("KEYS hopline:*:link:{code}")).await.pop() {
            Some(name) => self.ask::<Option<String>>(&format!("GET {name}")).await.unwrap_or_default(),
            None => String::new(),
        }
    }
}
