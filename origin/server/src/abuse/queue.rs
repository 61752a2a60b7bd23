//! What waits for an admin.

use std::collections::HashMap;

use hopline_store::{BanKind, LinkFilter, Status};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::Problem;
use crate::links::{LinkView, Links};
use crate::stats::Clicks;
use crate::time::Time;

const MOST_LISTED: u32 = 500;

#[derive(Serialize, ToSchema)]
#[schema(as = AbuseQueue)]
pub struct Queue {
    /// The links that the 500 oldest reports name, longest waiting first.
    pub reported: Vec<Reported>,
    /// The newest 500.
    pub held: Vec<LinkView>,
    /// The takedowns of whole destinations and owners that are in force.
    pub bans: Vec<BanView>,
}

#[derive(Serialize, ToSchema)]
pub struct Reported {
    pub link: LinkView,
    pub reports: Vec<ReportView>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = AbuseReport)]
pub struct ReportView {
    pub reason: String,
    pub details: String,
    pub contact: String,
    pub created_at: Time,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Ban)]
pub struct BanView {
    /// `destination` or `owner`.
    #[schema(value_type = String)]
    pub kind: BanKind,
    pub name: String,
    pub reason: String,
    pub created_at: Time,
}

pub async fn queue(links: &Links, clicks: &Clicks) -> Result<Queue, Problem> {
    let (mut keys, mut reports) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for report in links.store.reports(MOST_LISTED).await? {
        let key = report.key;
        if !reports.contains_key(&key) {
            keys.push(key.clone());
        }
        let (reason, details, contact) = (report.reason, report.details, report.contact);
        reports.entry(key).or_default().push(ReportView {
            reason,
            details,
            contact,
            created_at: Time(report.created_at),
        });
    }
    let mut found = links.store.links(&keys).await?;
    let (named, reports): (Vec<_>, Vec<_>) =
        keys.iter().filter_map(|key| found.remove(key).zip(reports.remove(key))).unzip();
    let reported = links.views(named, clicks).await?.into_iter().zip(reports);

    let held = LinkFilter { status: Some(Status::Held), ..LinkFilter::default() };
    let bans = links.store.bans().await?.into_list();
    Ok(Queue {
        reported: reported.map(|(link, reports)| Reported { link, reports }).collect(),
        held: links.views(links.store.list_links(&held, MOST_LISTED).await?, clicks).await?,
        bans: bans
            .map(|ban| BanView {
                kind: ban.kind,
                name: ban.name,
                reason: ban.reason,
                created_at: Time(ban.created_at),
            })
            .collect(),
    })
}
