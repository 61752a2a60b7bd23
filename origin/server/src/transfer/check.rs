//! Proves a move: visits each of a file's links at a running server, and compares the answer with the row.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use hopline_store::{Link, Stage, Status};
use http::header::{HOST, LOCATION};
use serde::Serialize;
use url::Url;

use super::ImportOptions;
use super::candidate::{Candidate, Verdict};
use super::read::Row;
use super::rejects::{Rejection, Rejects};
use super::survey::Plan;
use super::windows::Windows;
use crate::http::Problem;
use crate::keys::Caller;
use crate::links::Links;

const VISITS_AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize)]
pub struct Proof {
    pub rows: u64,
    pub failed: u64,
    /// The first few.
    pub failures: Vec<Rejection>,
}

impl fmt::Display for Proof {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "Rows checked: {}. As the file says: {}. Failed: {}.",
            self.rows,
            self.rows - self.failed,
            self.failed
        )?;
        self.failures.iter().try_for_each(|row| writeln!(out, "Line {}: {}", row.line, row.reason))
    }
}

pub async fn check(
    links: &Links,
    caller: &Caller,
    file: &Path,
    failures: &Path,
    options: &ImportOptions,
    server: &Url,
    progress: impl Fn(u64, u64),
) -> Result<Proof, Problem> {
    let plan = Plan::of(links, caller, file, options).await?;
    let mut failures = Rejects::new(failures, file, &plan.names)?;
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE);
    let visitor = Visitor {
        links,
        caller,
        plan: &plan,
        server,
        client: client.build().map_err(|error| no_answer(server, error))?,
    };
    let (mut windows, mut rows) = (Windows::open(&plan), 0);
    while let Some(window) = windows.next().await? {
        let mut visits = stream::iter(&window).map(|row| visitor.faults(row)).buffered(VISITS_AT_ONCE);
        let (mut reasons, mut place) = (Vec::new(), 0);
        while let Some(faults) = visits.try_next().await? {
            reasons.extend(faults.into_iter().map(|fault| (place, fault)));
            (place, rows) = (place + 1, rows + 1);
            progress(rows, plan.rows);
        }
        failures.add(&window, reasons)?;
    }
    Ok(Proof { rows, failed: failures.count, failures: failures.first })
}

struct Visitor<'a> {
    links: &'a Links,
    caller: &'a Caller,
    plan: &'a Plan,
    server: &'a Url,
    client: reqwest::Client,
}

impl Visitor<'_> {
    async fn faults(&self, row: &Row) -> Result<Vec<String>, Problem> {
        let now = hopline_store::now();
        let candidates = match Candidate::all_of(row, self.plan, &self.links.policy(), self.caller, now) {
            Ok(candidates) => candidates,
            Err(reason) => return Ok(vec![reason]),
        };
        let mut faults = Vec::new();
        for mut candidate in candidates {
            while candidate.has_derived_code() {
                let holder = self.links.store.holder_of(&candidate.link.key).await?;
                let Verdict::TryAnotherCode = candidate.verdict(holder.as_ref(), self.caller) else { break };
                candidate.take_next_code(&self.plan.reading.deriver);
            }
            let link = candidate.link;
            let address =
                format!("{}/{}", self.server.as_str().trim_end_matches('/'), link.key.path_segment());
            let mut request = self.client.head(&address);
            if !link.key.domain.is_empty() {
                request = request.header(HOST, &link.key.domain);
            }
            let answer = request.send().await.map_err(|error| no_answer(self.server, error))?;
            let (status, location) =
                (answer.status().as_u16(), answer.headers().get(LOCATION).and_then(|to| to.to_str().ok()));
            faults.extend(unmet(&link, link.status(now), status, location).map(|wanted| {
                let to = location.map(|to| format!(" to {to}")).unwrap_or_default();
                format!("{} answers {status}{to}, and should give {wanted}.", self.links.short_url(&link.key))
            }));
        }
        Ok(faults)
    }
}

/// What the answer should have been, if it is not that.
fn unmet(link: &Link, link_status: Status, status: u16, location: Option<&str>) -> Option<String> {
    let content = &link.content;
    let (is_met, wanted) = match (link_status, &content.routing.expired_url) {
        _ if link.stage >= Stage::Purged => (status == 410, "410".into()),
        (Status::Expired, Some(fallback)) => {
            (status == 303 && location == Some(fallback), format!("303 to {fallback}"))
        }
        (Status::Expired | Status::Exhausted | Status::Deleted | Status::Blocked, _) => {
            (status == 410, "410".into())
        }
        (Status::Scheduled | Status::Paused | Status::Held, _) => (status == 404, "404".into()),
        // These keep their destination from a HEAD request.
        (Status::Active, _) if link.is_guarded() && location.is_none() => {
            (matches!(status, 200 | 401 | 403), "its guard's page".into())
        }
        (Status::Active, _) if content.password_hash.is_some() => (false, "its password page".into()),
        (Status::Active, _) => (
            hopline_resolve::Routing::STATUSES.contains(&status)
                && content.urls().any(|url| location == Some(url)),
            format!("a redirect to {}", content.long_url),
        ),
    };
    (!is_met).then_some(wanted)
}

fn no_answer(server: &Url, error: reqwest::Error) -> Problem {
    Problem::later(format!(
        "The check stopped, since {server} did not answer: {:#}",
        anyhow::Error::from(error)
    ))
}
