//! Child processes that end with the test.

use std::fs::File;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tempfile::NamedTempFile;

use crate::eventually;

/// A binary of this workspace, from beside the running test unless `HOPLINE_TEST_BINARIES` names a folder.
pub fn binary(name: &str) -> PathBuf {
    let beside_test = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().into();
    let path = std::env::var_os("HOPLINE_TEST_BINARIES").map_or_else(beside_test, PathBuf::from).join(name);
    assert!(path.exists(), "{} is not built; run ./x test", path.display());
    path
}

/// From below the ephemeral range, so that no outgoing connection takes it while its server restarts.
pub fn free_port() -> u16 {
    static HANDED_OUT: AtomicU32 = AtomicU32::new(0);
    loop {
        let offset =
            std::process::id().wrapping_mul(499).wrapping_add(HANDED_OUT.fetch_add(1, Ordering::Relaxed));
        let port = 15_000 + (offset % 15_000) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = || File::options().append(true).open(&log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(output()).stderr(output()).process_group(0).spawn();
        let child = child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; run ./x test"));
        Self { child, log }
    }

    pub async fn listening(command: &mut Command, port: u16) -> Self {
        let mut process = Self::spawn(command);
        eventually(&format!("{command:?} listens"), async || {
            assert!(process.is_running(), "{command:?} ended:\n{}", process.log());
            tokio::net::TcpStream::connect(("127.0.0.1", port)).await.is_ok()
        })
        .await;
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Both stdout and stderr.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap()).into()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Goes to the process's children too.
    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            let _ = killpg(Pid::from_raw(self.id() as i32), signal);
        }
    }

    pub fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.child.wait().unwrap();
    }

    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.exit_status().await
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the process ends", async || !self.is_running()).await;
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!(
                "--- the end of process {}'s log\n{}",
                self.id(),
                lines[lines.len().saturating_sub(12)..].join("\n")
            );
        }
    }
}
