//! Import and export.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::response::IntoResponse;
use axum::routing::get;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hopline_store::Scope;
use http::StatusCode;
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use tokio::io::AsyncWriteExt;

use super::form::Form;
use super::page::{Page, show_with};
use super::session::Viewer;
use crate::app::{App, AppState};
use crate::http::{Problem, to_the_end};
use crate::transfer::{self, DateOrder, Format, ImportOptions, Summary};

const LARGEST_UPLOAD: usize = 100 << 20;
const LARGEST_OPTION: usize = 16 << 10;
const MOST_OPTIONS: usize = 20;
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(600);
/// Rejected rows travel inside the page, so that no server has to keep them.
const LARGEST_REJECTS: u64 = 8 << 20;

#[derive(Template)]
#[template(path = "transfer.html")]
struct TransferPage<'a> {
    viewer: &'a Viewer,
    form: &'a Form,
    summary: Option<Summary>,
    /// In base64.
    rejects: Option<String>,
}

pub fn routes() -> Router<Arc<App>> {
    let show = async |viewer: Viewer| page(&viewer, &Form::default(), None, None);
    Router::new()
        .route("/admin/transfer", get(show).post(import).layer(DefaultBodyLimit::max(LARGEST_UPLOAD)))
        .route("/admin/export", get(export))
}

fn page(viewer: &Viewer, form: &Form, summary: Option<Summary>, rejects: Option<String>) -> Page {
    show_with(form, &TransferPage { viewer, form, summary, rejects })
}

async fn import(State(app): AppState, viewer: Viewer, upload: Multipart) -> Page {
    viewer.caller.require(Scope::Write)?;
    let folder = tempfile::tempdir().map_err(Problem::unavailable)?;
    let (file, rejects) = (folder.path().join("upload"), folder.path().join("rejects"));
    let received = tokio::time::timeout(UPLOAD_TIMEOUT, receive(&viewer, upload, &file)).await;
    let form = received.map_err(|_| not_received("it took over 10 minutes"))??;
    let (caller, options) = (viewer.caller.clone(), options_of(&form));
    let imported = to_the_end(async move {
        let summary =
            transfer::import(&app.links, &app.clicks.sink, &caller, &file, &rejects, &options, |_, _| {})
                .await?;
        let is_small = rejects.metadata().is_ok_and(|facts| facts.len() <= LARGEST_REJECTS);
        let rejects =
            if is_small && summary.rejected > 0 { tokio::fs::read(rejects).await.ok() } else { None };
        drop(folder);
        Ok((summary, rejects.map(|rows| BASE64_STANDARD.encode(rows))))
    });
    match imported.await {
        Ok((summary, rejects)) => page(&viewer, &form, Some(summary), rejects),
        Err(problem) => page(&viewer, &form.refused(problem), None, None),
    }
}

/// Writes the file to `path`, and gives the other fields. The token must come before the file.
async fn receive(viewer: &Viewer, mut upload: Multipart, path: &Path) -> Result<Form, Problem> {
    let (mut form, mut file) =
        (Form::default(), tokio::fs::File::create(path).await.map_err(Problem::unavailable)?);
    while let Some(mut part) = upload.next_field().await.map_err(not_received)? {
        let (name, mut value) = (part.name().unwrap_or_default().to_owned(), Vec::new());
        while let Some(chunk) = part.chunk().await.map_err(not_received)? {
            if name == "file" {
                viewer.check_token(form.get("csrf"))?;
                file.write_all(&chunk).await.map_err(Problem::unavailable)?;
            } else if value.len() + chunk.len() <= LARGEST_OPTION {
                value.extend(chunk);
            } else {
                return Err(not_received("an option is too long"));
            }
        }
        form.set(&name, String::from_utf8_lossy(&value));
        if form.values.len() > MOST_OPTIONS {
            return Err(not_received("it has too many fields"));
        }
    }
    file.flush().await.map_err(Problem::unavailable)?;
    viewer.check_token(form.get("csrf")).map(|()| form)
}

fn not_received(cause: impl std::fmt::Display) -> Problem {
    let detail = format!(
        "The upload did not arrive whole: {cause}. The limit is 100 MB; `hopline import` takes any size."
    );
    Problem::new(StatusCode::BAD_REQUEST, "invalid_file", detail)
}

fn options_of(form: &Form) -> ImportOptions {
    ImportOptions {
        dry_run: form.get("action") != "import",
        domain: form.given("domain"),
        map: form.get("map").lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect(),
        date_order: <DateOrder as clap::ValueEnum>::from_str(form.get("dateOrder"), true).ok(),
        time_zone: form.given("timeZone"),
        encoding: form.given("encoding"),
        ignore_owners: false,
    }
}

async fn export(app: AppState, viewer: Viewer, query: Form) -> Page {
    let (format, kind, file) = match query.get("format") {
        "jsonl" => (Format::Jsonl, "application/x-ndjson", "attachment; filename=\"links.jsonl\""),
        _ => (Format::Csv, "text/csv; charset=utf-8", "attachment; filename=\"links.csv\""),
    };
    // An export holds password hashes, which the API shows to nobody.
    viewer.caller.require(Scope::Write)?;
    let rows = transfer::export(
        Arc::clone(&app.links),
        app.clicks.sink.clone(),
        viewer.caller.confined_to().map(Into::into),
        format,
    );
    Ok(([(CONTENT_TYPE, kind), (CONTENT_DISPOSITION, file)], Body::from_stream(rows)).into_response())
}
