use std::process::Command;
use std::time::Duration;

use reqwest::RequestBuilder;
use rusty_s3::{Credentials, S3Action, UrlStyle};
use tempfile::TempDir;

use crate::{Origin, Process, client, eventually, free_port, send};

const KEY_ID: &str = "hopline";
const SECRET: &str = "only-for-tests";

/// MinIO, with one bucket.
pub struct Bucket {
    pub port: u16,
    pub process: Process,
    pub uploader: Uploader,
    command: Command,
    _folder: TempDir,
}

impl Bucket {
    pub async fn start() -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let mut minio = Command::new("minio");
        minio
            .envs([("MINIO_ROOT_USER", KEY_ID), ("MINIO_ROOT_PASSWORD", SECRET)])
            .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off"), ("MINIO_CALLHOME_ENABLE", "off")])
            .env("HOME", folder.path())
            .args(["server", "--address", &format!("127.0.0.1:{port}")])
            .arg(folder.path().join("data"));
        let process = Process::listening(&mut minio, port).await;
        let endpoint = format!("http://127.0.0.1:{port}").parse().unwrap();
        let bucket = rusty_s3::Bucket::new(endpoint, UrlStyle::Path, "logs", "us-east-1").unwrap();
        let create = bucket.create_bucket(&Credentials::new(KEY_ID, SECRET)).sign(Duration::from_secs(600));
        eventually("the bucket exists", async || {
            client().put(create.clone()).send().await.is_ok_and(|reply| reply.status() == 200)
        })
        .await;
        Self { port, process, uploader: Uploader(bucket), command: minio, _folder: folder }
    }

    /// Points the origin's commands at the folder that [`Self::put`] writes to.
    pub fn attach(&self, origin: &mut Origin) {
        origin.set("HOPLINE_LOGS_URL", "s3://logs/edge/{DATE}");
        origin.set("HOPLINE_LOGS_ENDPOINT", &format!("http://127.0.0.1:{}", self.port));
        origin.set("HOPLINE_LOGS_ACCESS_KEY_ID", KEY_ID);
        origin.set("HOPLINE_LOGS_SECRET_ACCESS_KEY", SECRET);
        origin.set("AWS_EC2_METADATA_DISABLED", "true");
        origin.set("HOPLINE_POLL_SECONDS", "1");
    }

    /// Kills it if it still runs.
    pub async fn restart(&mut self) {
        self.process.kill();
        self.process = Process::listening(&mut self.command, self.port).await;
    }

    pub async fn put(&self, file: (String, Vec<u8>)) {
        let reply = send(self.uploader.request(file)).await;
        assert_eq!(reply.status, 200, "{reply:?}");
    }
}

/// Writes to the bucket, whether or not it is running.
#[derive(Clone)]
pub struct Uploader(rusty_s3::Bucket);

impl Uploader {
    pub fn request(&self, (key, content): (String, Vec<u8>)) -> RequestBuilder {
        let (credentials, key) = (Credentials::new(KEY_ID, SECRET), format!("edge/{key}"));
        let url = self.0.put_object(Some(&credentials), &key).sign(Duration::from_secs(600));
        client().put(url).header("content-length", content.len()).body(content)
    }
}
