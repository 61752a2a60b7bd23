//! The links that a row asks for, and what becomes of one whose code is in use.

use argon2::{Params, PasswordHash};
use hopline_resolve::{LinkKey, Millis, is_code};
use hopline_store::{Link, Stage, State};

use super::entry::Entry;
use super::read::Row;
use super::survey::Plan;
use super::{cells, excerpt};
use crate::codes::Deriver;
use crate::keys::Caller;
use crate::links::{Policy, one_line};

/// Paths that Hopline or Cloudflare answers, beyond those that are no code at all.
const ROUTES: [&str; 3] = ["robots.txt", ".well-known", "cdn-cgi"];
const MOST_CODES: usize = 20;
const LONGEST_OWNER_BYTES: usize = 128;
const LONGEST_REASON: usize = 1_000;
const LONGEST_REVIEW_BYTES: usize = 16 * 1024;
const LONGEST_HASH_BYTES: usize = 256;

pub struct Candidate {
    pub link: Link,
    pub clicks: u32,
    pub is_title_cut: bool,
    /// How many codes it has found taken, if its row names none.
    attempts: Option<usize>,
}

pub enum Verdict {
    Vacant,
    /// An earlier import of this row made the link.
    ImportedBefore,
    /// The link is there by other means.
    Present,
    TryAnotherCode,
    Taken(String),
}

impl Candidate {
    pub fn all_of(
        row: &Row,
        plan: &Plan,
        policy: &Policy,
        caller: &Caller,
        now: Millis,
    ) -> Result<Vec<Self>, String> {
        let mut entry = Entry::read(row, &plan.reading)?;
        if entry.names.len() > MOST_CODES {
            return Err(format!("A row has at most {MOST_CODES} short links."));
        }
        let (mut places, deriver) = (Vec::<(LinkKey, _, _)>::new(), &plan.reading.deriver);
        for name in &entry.names {
            name.code.as_deref().map_or(Ok(()), check_code)?;
            let domain = plan.domains.get(&name.host).ok_or("The file changed while it was being read.")?;
            let id = entry.id(name.code.as_deref(), deriver);
            let key = LinkKey::new(name.code.clone().unwrap_or_else(|| deriver.code(id, 0)), domain);
            if places.iter().all(|(other, ..)| *other != key) {
                places.push((key, id, name.code.is_none().then_some(0)));
            }
        }
        let (mut clicks, is_title_cut) = (entry.clicks, entry.is_title_cut);
        // Only an admin's word counts on what admins have decided.
        entry.review.take_if(|_| caller.confined_to().is_some());
        let link = link_of(entry, policy, caller, now)?;
        let candidate = |((key, id, attempts), link)| {
            // The row has one total, so its first link gets it.
            Self {
                link: Link { key, id, ..link },
                clicks: std::mem::take(&mut clicks),
                is_title_cut,
                attempts,
            }
        };
        let copies = std::iter::repeat_n(link, places.len());
        Ok(places.into_iter().zip(copies).map(candidate).collect())
    }

    pub fn verdict(&self, holder: Option<&Link>, caller: &Caller) -> Verdict {
        let taken = |by| Verdict::Taken(self.taken(by));
        match holder {
            None => Verdict::Vacant,
            Some(holder) if holder.id == self.link.id => Verdict::ImportedBefore,
            Some(holder) if holder.stage == Stage::Free => Verdict::Vacant,
            Some(_) if self.has_derived_code() => Verdict::TryAnotherCode,
            // The same answer whatever it leads to, or a row would be a way to test a guess.
            Some(holder) if !caller.sees(&holder.owner) => taken(""),
            Some(holder) if holder.content.long_url == self.link.content.long_url => Verdict::Present,
            Some(holder) if holder.is_deleted() => taken(" by a deleted link"),
            Some(_) => Verdict::Taken(self.taken_by_another_destination()),
        }
    }

    pub fn taken_by_another_destination(&self) -> String {
        self.taken(" by a link to another destination")
    }

    fn taken(&self, by: &str) -> String {
        format!("The code `{}` is taken{by}.", excerpt(&self.link.key.code))
    }

    pub fn has_derived_code(&self) -> bool {
        self.attempts.is_some()
    }

    pub fn take_next_code(&mut self, deriver: &Deriver) {
        let attempt = self.attempts.map_or(0, |attempts| attempts + 1);
        (self.link.key.code, self.attempts) = (deriver.code(self.link.id, attempt), Some(attempt));
    }
}

fn check_code(code: &str) -> Result<(), String> {
    let fault = match code {
        "" => return Err("The short link has no code.".into()),
        _ if code.contains('/') => "holds a /, and a code is one segment of a path",
        _ if ROUTES.contains(&code) || hopline_resolve::route(code) == hopline_resolve::Route::Origin => {
            "is one of Hopline's own routes"
        }
        _ if !is_code(code) => {
            "cannot be visited: it ends in punctuation, holds a control character, or is over 255 bytes when percent-encoded"
        }
        _ if cells::is_rounded_number(code) => {
            "is a number that a spreadsheet has rounded; use the file as it was exported"
        }
        _ => return Ok(()),
    };
    Err(format!("The code `{}` {fault}.", excerpt(code)))
}

/// With no key or id yet.
fn link_of(entry: Entry, policy: &Policy, caller: &Caller, now: Millis) -> Result<Link, String> {
    if entry.owner.len() > LONGEST_OWNER_BYTES || entry.owner.contains(char::is_control) {
        return Err(format!("An owner is at most {LONGEST_OWNER_BYTES} bytes on one line."));
    }
    if entry.password_hash.as_deref().is_some_and(|hash| !is_usable_hash(hash)) {
        return Err("The password hash is not one that Hopline made, so it cannot be carried over.".into());
    }
    if hopline_store::sql::json(&entry.review).len() > LONGEST_REVIEW_BYTES {
        return Err(format!("A review is at most {LONGEST_REVIEW_BYTES} bytes."));
    }
    let mut content = entry
        .link
        .moved_in(entry.password_hash, entry.is_purged, policy)
        .map_err(|refusal| refusal.detail)?;
    if entry.is_expired {
        content.expires_at.get_or_insert(now);
    }
    let mut link = Link::new(LinkKey::new("", ""), uuid::Uuid::nil(), entry.owner, content, now);
    link.created_at = entry.created_at.unwrap_or(now);
    link.created_by.clone_from(&caller.name);
    link.used_clicks = entry.used_clicks;
    match (entry.review, entry.state) {
        (Some(review), _) => {
            link.review = Some(review);
            // Lifts nothing, and works the state out from the review.
            link.unblock(|_| false);
        }
        (None, state @ (State::Held | State::Blocked)) => {
            let reason = entry.reason.as_deref().unwrap_or("It was so before it was imported");
            link.restrain(
                state,
                &one_line(reason, LONGEST_REASON).map_err(|cause| format!("A reason {cause}."))?,
            );
        }
        (None, state) => link.choose(state),
    }
    if entry.is_purged {
        (link.stage, link.stage_at) = (Stage::Purged, now);
    } else if link.is_deleted() {
        (link.stage, link.stage_at) = (Stage::Ended, now);
    } else if link.state != State::Blocked {
        policy.check_owner(&link.owner).map_err(|refusal| refusal.detail)?;
    }
    Ok(link)
}

/// A hash names its own cost, which every guess at the password would make the server pay.
fn is_usable_hash(text: &str) -> bool {
    let Ok(hash) = PasswordHash::new(text) else { return false };
    let is_affordable = |cost: Params| {
        cost.m_cost() <= Params::DEFAULT_M_COST
            && cost.t_cost() <= Params::DEFAULT_T_COST
            && cost.p_cost() <= Params::DEFAULT_P_COST
    };
    text.len() <= LONGEST_HASH_BYTES
        && hash.algorithm == argon2::ARGON2ID_IDENT
        && hash.hash.is_some()
        && Params::try_from(&hash).is_ok_and(is_affordable)
}
