//! Pages of links.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use hopline_store::{Link, LinkFilter, Position, Status};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::Links;
use super::view::LinkView;
use crate::http::Problem;
use crate::keys::Caller;
use crate::stats::Clicks;

const DEFAULT_LIMIT: u32 = 50;
const LARGEST_LIMIT: u32 = 1_000;
pub const LONGEST_SEARCH: usize = 256;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListParams {
    owner: Option<String>,
    tag: Option<String>,
    #[param(inline)]
    status: Option<Status>,
    /// A configured domain, or `default`. By default, all.
    domain: Option<String>,
    /// The start of a code, of a destination's host, or of a word in the title.
    q: Option<String>,
    /// The `nextCursor` of the page before.
    cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 50)]
    limit: Option<u32>,
}

#[derive(Default, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkPage {
    pub items: Vec<LinkView>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl Links {
    pub async fn list(
        &self,
        caller: &Caller,
        params: ListParams,
        clicks: &Clicks,
    ) -> Result<LinkPage, Problem> {
        let invalid = |field, detail| Problem::invalid("invalid_query", field, detail);
        let limit = params.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=LARGEST_LIMIT).contains(&limit) {
            return Err(invalid("limit", format!("limit must be 1 to {LARGEST_LIMIT}.")));
        }
        let text = params.q.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        if text.as_ref().is_some_and(|text| text.chars().count() > LONGEST_SEARCH) {
            return Err(invalid("q", format!("q is at most {LONGEST_SEARCH} characters.")));
        }
        let unreadable = || invalid("cursor", "cursor must be the nextCursor of an earlier page.".into());
        let before = params.cursor.map(|cursor| position_of(&cursor).ok_or_else(unreadable)).transpose()?;
        if params.owner.as_ref().is_some_and(|owner| !caller.sees(owner)) {
            return Ok(LinkPage::default());
        }
        let owner = params.owner.or_else(|| caller.confined_to().map(Into::into));
        let domain =
            params.domain.map(|name| super::input::domain_named(&name, &self.policy())).transpose()?;
        let mut links = self
            .store
            .list_links(
                &LinkFilter { owner, tag: params.tag, text, before, status: params.status, domain },
                limit + 1,
            )
            .await?;
        let more = links.len() > limit as usize;
        links.truncate(limit as usize);
        let next_cursor = links.last().filter(|_| more).map(cursor_after);
        Ok(LinkPage { items: self.views(links, clicks).await?, next_cursor })
    }
}

fn cursor_after(link: &Link) -> String {
    BASE64_URL_SAFE_NO_PAD.encode([&link.created_at.to_be_bytes()[..], link.id.as_bytes()].concat())
}

fn position_of(cursor: &str) -> Option<Position> {
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
    let (created_at, id) = bytes.split_first_chunk()?;
    Some(Position { created_at: i64::from_be_bytes(*created_at), id: Uuid::from_slice(id).ok()? })
}
