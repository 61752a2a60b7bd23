//! A link as the API shows it.

use hopline_resolve::LinkKey;
use hopline_store::{EdgeState, Link, Status};
use serde::Serialize;
use utoipa::ToSchema;

use super::Links;
use super::rules::{RuleView, VariantView};
use crate::http::Problem;
use crate::stats::Clicks;
use crate::time::Time;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Link)]
pub struct LinkView {
    pub short_code: String,
    pub short_url: String,
    /// Empty once the link has been purged or erased.
    pub long_url: String,
    /// Null for the default domain.
    pub domain: Option<String>,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub status: Status,
    /// Why it is held or blocked.
    pub status_reason: Option<String>,
    pub created_at: Time,
    pub updated_at: Time,
    pub expires_at: Option<Time>,
    pub starts_at: Option<Time>,
    pub expired_url: Option<String>,
    pub redirect_status: u16,
    pub forward_query: bool,
    pub forward_path: bool,
    pub rules: Vec<RuleView>,
    pub split: Vec<VariantView>,
    pub has_password: bool,
    pub max_clicks: Option<u32>,
    pub clicks_left: Option<u32>,
    pub owner: String,
    pub edge: Edge,
    /// People's clicks of all time; null while they cannot be read.
    pub clicks: Option<u64>,
}

/// Whether Workers KV has the link as it is now. It redirects in any case.
#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Edge {
    Pending,
    Published,
    None,
}

impl Links {
    pub async fn views(&self, links: Vec<Link>, clicks: &Clicks) -> Result<Vec<LinkView>, Problem> {
        let clicks = clicks.of_links(&links).await;
        let edges = self.store.edge_states(&links).await?.into_iter().map(|state| match state {
            EdgeState::Pending => Edge::Pending,
            EdgeState::Published => Edge::Published,
            EdgeState::None => Edge::None,
        });
        let view = |(link, edge): (Link, Edge)| LinkView {
            clicks: clicks.as_ref().map(|clicks| clicks.get(&link.key).copied().unwrap_or_default()),
            edge,
            ..self.view_of_new(link)
        };
        Ok(links.into_iter().zip(edges).map(view).collect())
    }

    pub async fn view(&self, link: Link, clicks: &Clicks) -> Result<LinkView, Problem> {
        Ok(self.views(vec![link], clicks).await?.remove(0))
    }

    pub fn short_url(&self, key: &LinkKey) -> String {
        let segment = key.path_segment();
        match key.domain.as_str() {
            "" => format!("{}/{segment}", self.public_url),
            host => format!("https://{host}/{segment}"),
        }
    }

    pub fn view_of_new(&self, link: Link) -> LinkView {
        LinkView {
            status: link.status(hopline_store::now()),
            status_reason: link.restraint().map(Into::into),
            short_url: self.short_url(&link.key),
            clicks_left: link.clicks_left(),
            starts_at: link.content.routing.starts_at.map(Time),
            expired_url: link.content.routing.expired_url,
            redirect_status: link.content.routing.status.unwrap_or(302),
            forward_query: link.content.routing.forward_query,
            forward_path: link.content.routing.forward_path,
            rules: link.content.routing.rules.into_iter().map(Into::into).collect(),
            split: link.content.routing.split.into_iter().map(Into::into).collect(),
            has_password: link.content.password_hash.is_some(),
            max_clicks: link.content.max_clicks,
            short_code: link.key.code,
            long_url: link.content.long_url,
            domain: Some(link.key.domain).filter(|domain| !domain.is_empty()),
            title: link.content.title,
            tags: link.content.tags,
            created_at: Time(link.created_at),
            updated_at: Time(link.updated_at),
            expires_at: link.content.expires_at.map(Time),
            owner: link.owner,
            edge: if self.publishes_new_links { Edge::Pending } else { Edge::None },
            clicks: Some(0),
        }
    }
}
