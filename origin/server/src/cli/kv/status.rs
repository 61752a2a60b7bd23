//! The status for people.

use std::time::Duration;

use indicatif::HumanDuration;

use crate::kv::{Activity, KvStatus, NamespaceStatus};
use crate::time::Time;

pub fn describe(status: &KvStatus) -> String {
    if status.namespaces.is_empty() {
        return "Nothing is published. Start `hopline serve` with HOPLINE_KV_URL to publish to Workers KV."
            .into();
    }
    let block = |namespace: &NamespaceStatus| {
        let lines =
            lines(namespace).into_iter().filter_map(|(label, text)| Some(format!("  {label:12}{}\n", text?)));
        format!("Namespace {}\n{}", namespace.id, lines.collect::<String>())
    };
    status.namespaces.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn lines(status: &NamespaceStatus) -> [(&'static str, Option<String>); 9] {
    let state = match status.state {
        Activity::Publishing => "publishing",
        Activity::Retrying => "retrying after an error",
        Activity::Paused => "paused until the error below is mended",
        Activity::Unattended => "unattended: no server is publishing to it",
    };
    let links = status.hot_keys.map_or("all links".into(), |most| format!("the {most} most clicked links"));
    let oldest = status
        .oldest_pending_change_at
        .map(|at| format!(", the oldest made {}", ago(at)))
        .unwrap_or_default();
    let budget = &status.budget;
    let calls = match budget.throttled_until {
        Some(until) => format!("none: Cloudflare is throttling the account until {until}"),
        None => format!("{} at once, and 2 a second", budget.calls_left),
    };
    let spent =
        |used, left: Option<u64>| left.map_or(format!("{used}"), |left| format!("{used} ({left} left)"));
    let today =
        [spent(budget.writes_today, budget.writes_left), spent(budget.deletes_today, budget.deletes_left)];
    [
        ("State", Some(state.into())),
        ("Publishes", Some(links)),
        (
            "Queue",
            Some(format!("{} keys; {} are changes{oldest}", status.queue_depth, status.pending_changes)),
        ),
        (
            "Set aside",
            (status.set_aside > 0)
                .then(|| format!("{}: {}", status.set_aside, status.set_aside_keys.join(" "))),
        ),
        (
            "Backfill",
            status
                .backfill
                .as_ref()
                .map(|at| format!("{} of {}, begun {}", at.done, at.total, ago(at.started_at))),
        ),
        (
            "Last error",
            status.last_error.as_ref().map(|error| format!("{}: {}", ago(error.at), error.message)),
        ),
        (
            "Last check",
            status.last_check.as_ref().map(|check| {
                let found =
                    format!("{} missing, {} stale, {} unknown", check.missing, check.stale, check.unknown);
                format!("{}: {found} in {} keys", ago(check.finished_at), check.checked)
            }),
        ),
        ("Calls left", Some(calls)),
        ("Today", Some(format!("writes {}, deletes {}", today[0], today[1]))),
    ]
}

fn ago(time: Time) -> String {
    format!(
        "{} ago",
        HumanDuration(Duration::from_millis((hopline_store::now() - time.0).max(0).unsigned_abs()))
    )
}
