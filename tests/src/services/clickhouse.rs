use std::process::Command;

use tempfile::TempDir;

use crate::{Process, client, free_port, repository, send};

/// ClickHouse's engine behind `infra/dev/clickhouse_server.py`.
pub struct ClickHouse {
    pub url: String,
    pub process: Process,
    port: u16,
    folder: TempDir,
}

impl ClickHouse {
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        Self { url: format!("http://127.0.0.1:{port}"), process: serve(port, &folder).await, port, folder }
    }

    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = serve(self.port, &self.folder).await;
    }

    pub async fn query(&self, sql: &str) -> String {
        let reply = send(client().post(&self.url).body(sql.to_owned())).await;
        assert_eq!(reply.status, 200, "{}", reply.body);
        reply.body
    }
}

async fn serve(port: u16, folder: &TempDir) -> Process {
    let mut python = Command::new("python3");
    python.arg(repository().join("infra/dev/clickhouse_server.py")).arg(port.to_string()).arg(folder.path());
    Process::listening(&mut python, port).await
}
