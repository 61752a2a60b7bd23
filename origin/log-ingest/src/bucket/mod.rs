//! The bucket that Logpush writes to: R2, S3, or anything that speaks S3.

mod names;

use std::fmt;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use aws_config::timeout::TimeoutConfig;
use aws_sdk_s3::Client;
use aws_sdk_s3::config::{Credentials, Region, RequestChecksumCalculation, ResponseChecksumValidation};
use aws_sdk_s3::operation::get_object::GetObjectError;
use hopline_clicks::files::LogFile;
use hopline_clicks::logpush::{self, FileError};
use hopline_resolve::Millis;
use hopline_settings::BucketSettings;

pub struct Bucket {
    client: Client,
    name: String,
    /// Empty, or ending in `/`.
    folder: String,
}

impl fmt::Display for Bucket {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.location_of(&self.folder))
    }
}

impl Bucket {
    pub async fn connect(settings: &BucketSettings) -> Result<Self> {
        let url = settings
            .logs_url
            .as_deref()
            .context("set `logs_url` to Logpush's destination, as s3://BUCKET/PATH")?;
        let place = match url.split_once("://") {
            _ if url.contains('?') => {
                bail!("`logs_url` takes no query; the endpoint and keys have settings of their own")
            }
            Some(("r2", _)) if settings.logs_endpoint.is_none() => {
                bail!("for R2, set `logs_endpoint` to https://ACCOUNT_ID.r2.cloudflarestorage.com")
            }
            Some(("s3" | "r2", place)) => {
                place.trim_end_matches('/').trim_end_matches("{DATE}").trim_end_matches('/')
            }
            _ => bail!("`logs_url` must be s3://BUCKET/PATH or r2://BUCKET/PATH"),
        };
        let (name, folder) =
            place.split_once('/').map_or((place, String::new()), |(name, path)| (name, format!("{path}/")));
        Ok(Self { client: client(settings).await?, name: name.into(), folder })
    }

    /// The log files that overlap `span`. Dated names outside it are skipped unseen, so the cost does
    /// not grow with the bucket's history.
    pub async fn files(&self, span: Range<Millis>) -> Result<Vec<LogFile>> {
        let (mut files, mut folders) = (Vec::new(), vec![self.folder.clone()]);
        while let Some(folder) = folders.pop() {
            let mut after = None;
            while let Some(name) = self.list(&folder, after, &span, (&mut files, &mut folders)).await? {
                after = Some(format!("{folder}{name}"));
            }
        }
        files.sort_by(|a: &LogFile, b| a.location.cmp(&b.location));
        Ok(files)
    }

    /// Lists one folder until it ends, or gives the name that the listing should skip to.
    async fn list(
        &self,
        folder: &str,
        after: Option<String>,
        span: &Range<Millis>,
        (files, folders): (&mut Vec<LogFile>, &mut Vec<String>),
    ) -> Result<Option<String>> {
        let request = self
            .client
            .list_objects_v2()
            .bucket(&self.name)
            .prefix(folder)
            .delimiter("/")
            .set_start_after(after);
        let mut pages = request.into_paginator().send();
        while let Some(page) = pages.try_next().await.with_context(|| format!("cannot list {self}"))? {
            let subfolders = page.common_prefixes().iter().filter_map(|entry| Some((entry.prefix()?, None)));
            let objects = page.contents().iter().filter_map(|object| Some((object.key()?, Some(object))));
            let mut entries: Vec<_> = subfolders.chain(objects).collect();
            entries.sort_unstable_by_key(|(key, _)| *key);
            let mut skip_to = None;
            for (key, object) in entries {
                let name = key.strip_prefix(folder).unwrap_or(key);
                skip_to = names::skip_to(name, span);
                let Some(object) = object else {
                    folders.extend(skip_to.is_none().then(|| key.to_owned()));
                    continue;
                };
                let written =
                    object.last_modified().and_then(|time| time.to_millis().ok()).unwrap_or_default();
                if !name.is_empty() && !logpush::is_probe(name) && names::overlaps(name, written, span) {
                    let fingerprint = object.e_tag().unwrap_or_default().into();
                    files.push(LogFile { name: name.into(), location: self.location_of(key), fingerprint });
                }
            }
            if skip_to.is_some() && page.is_truncated() == Some(true) {
                return Ok(skip_to);
            }
        }
        Ok(None)
    }

    pub fn holds(&self, file: &LogFile) -> bool {
        file.location.starts_with(&self.to_string())
    }

    /// To disk first, so that a broken connection is never taken for a cut-off file.
    pub async fn download(&self, file: &LogFile) -> Result<File, FileError> {
        let key = file.location.strip_prefix(&self.location_of("")).unwrap_or_default();
        let mut object =
            self.client.get_object().bucket(&self.name).key(key).send().await.map_err(|error| match error
                .as_service_error()
            {
                Some(GetObjectError::NoSuchKey(_)) => {
                    FileError::Unusable("it is no longer in the bucket".into())
                }
                _ => with_causes(error),
            })?;
        let mut copy = tempfile::tempfile()?;
        while let Some(bytes) = object.body.try_next().await.map_err(with_causes)? {
            copy.write_all(&bytes)?;
        }
        copy.rewind()?;
        Ok(copy)
    }

    fn location_of(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }
}

/// The SDK's own message is only "service error" or "dispatch failure".
fn with_causes(error: impl std::error::Error + Send + Sync + 'static) -> FileError {
    io::Error::other(format!("{:#}", anyhow!(error))).into()
}

async fn client(settings: &BucketSettings) -> Result<Client> {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(5))
        .read_timeout(Duration::from_secs(30));
    let mut loader = aws_config::from_env().timeout_config(timeouts.build());
    let region =
        settings.logs_region.clone().or_else(|| settings.logs_endpoint.is_some().then(|| "us-east-1".into()));
    if let Some(region) = region {
        loader = loader.region(Region::new(region));
    }
    match (&settings.logs_access_key_id, &settings.logs_secret_access_key) {
        (Some(id), Some(secret)) => {
            loader = loader.credentials_provider(Credentials::new(id, secret, None, None, "settings"))
        }
        (None, None) => {}
        _ => bail!("set both `logs_access_key_id` and `logs_secret_access_key`, or neither"),
    }
    // Cloudflare advises these two for R2.
    let mut config = aws_sdk_s3::config::Builder::from(&loader.load().await)
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
        .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
    if let Some(endpoint) = &settings.logs_endpoint {
        config = config.endpoint_url(endpoint.as_str().trim_end_matches('/')).force_path_style(true);
    }
    Ok(Client::from_conf(config.build()))
}
