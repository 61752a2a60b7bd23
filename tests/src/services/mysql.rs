use std::path::{Path, PathBuf};
use std::process::Command;

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, Row};
use tempfile::TempDir;

use crate::{Process, eventually, free_port, stdout_of};

/// Names a server, as `mysql://USER@HOST:PORT`, on which every test's origin then gets a database.
pub const MYSQL_VARIABLE: &str = "HOPLINE_TEST_MYSQL_URL";

const SMALL: [&str; 5] = [
    "--no-defaults",
    "--user=root",
    "--mysqlx=OFF",
    "--performance-schema=OFF",
    "--innodb-redo-log-capacity=64M",
];

pub struct MySql {
    /// With no database's name.
    pub url: String,
    pub process: Process,
    port: u16,
    folder: TempDir,
}

impl MySql {
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        stdout_of(Command::new("cp").arg("-R").arg(initialised()).arg(folder.path().join("data")));
        let url = format!("mysql://root@127.0.0.1:{port}");
        Self { process: serve(folder.path(), port, &url).await, url, port, folder }
    }

    /// Kills it if it still runs.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = serve(self.folder.path(), self.port, &self.url).await;
    }

    pub async fn replica(&self) -> Self {
        let replica = Self::start().await;
        let source = format!("SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {}, SOURCE_USER = 'root'", self.port);
        replica.query(&format!("CHANGE REPLICATION SOURCE TO {source}; START REPLICA")).await;
        replica
    }

    pub async fn query(&self, statements: &str) -> Vec<Vec<String>> {
        query(&self.url, statements).await
    }

    /// From now on, keeps every statement for [`Self::statements`].
    pub async fn record_statements(&self) {
        self.query(
            "SET GLOBAL log_output = 'TABLE'; TRUNCATE mysql.general_log; SET GLOBAL general_log = ON",
        )
        .await;
    }

    /// Each with its connection's id, in order, and with the values filled in.
    pub async fn statements(&self) -> Vec<(String, String)> {
        let log =
            "SELECT thread_id, argument FROM mysql.general_log WHERE command_type IN ('Query', 'Execute')";
        self.query(log).await.into_iter().map(|row| (row[0].clone(), row[1].clone())).collect()
    }
}

/// Gives its URL.
pub async fn new_database(server_url: &str) -> String {
    let name = format!("hopline_{}", uuid::Uuid::new_v4().simple());
    query(server_url, &format!("CREATE DATABASE {name}")).await;
    format!("{server_url}/{name}")
}

async fn query(url: &str, statements: &str) -> Vec<Vec<String>> {
    let mut connection = MySqlConnection::connect(url).await.unwrap();
    let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(&mut connection).await.unwrap();
    let text = |row: &sqlx::mysql::MySqlRow, index| {
        String::from_utf8_lossy(row.try_get_unchecked::<Option<&[u8]>, _>(index).unwrap().unwrap_or_default())
            .into()
    };
    rows.iter().map(|row| (0..row.len()).map(|index| text(row, index)).collect()).collect()
}

async fn serve(folder: &Path, port: u16, url: &str) -> Process {
    let mut command = Command::new("mysqld");
    command.args(SMALL).args(["--bind-address=127.0.0.1", "--max-connections=1000", "--relay-log=relay"]);
    // Enough to outlive the process, which is all that a test can kill.
    command.args(["--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0", "--innodb-flush-method=nosync"]);
    command.args([format!("--port={port}"), format!("--server-id={port}")]);
    command.args(
        [("datadir", "data"), ("socket", "socket"), ("tmpdir", "")]
            .map(|(flag, name)| format!("--{flag}={}", folder.join(name).display())),
    );
    let process = Process::listening(&mut command, port).await;
    eventually("MySQL answers", async || MySqlConnection::connect(url).await.is_ok()).await;
    process
}

/// An empty server's files, made once for each version, since that takes longer than most tests.
fn initialised() -> PathBuf {
    let version = stdout_of(Command::new("mysqld").arg("--version"));
    let folder = std::env::current_exe()
        .unwrap()
        .with_file_name(format!("mysql-{}", version.split_whitespace().nth(2).unwrap()));
    let lock = std::fs::File::create(folder.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let partial = tempfile::tempdir_in(folder.parent().unwrap()).unwrap().keep();
        stdout_of(
            Command::new("mysqld")
                .args(SMALL)
                .arg("--initialize-insecure")
                .arg(format!("--datadir={}", partial.display())),
        );
        // Each copy must make up its own server id.
        std::fs::remove_file(partial.join("auto.cnf")).unwrap();
        std::fs::rename(partial, &folder).unwrap();
    }
    folder
}
