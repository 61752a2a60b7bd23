//! What a dry run does in place of writing.

use hopline_kv_sync::{Estimate, Standing};
use hopline_store::Store;
use xxhash_rust::xxh64::xxh64;

use super::Run;
use super::batch::Item;
use crate::http::Problem;
use crate::time::Time;
use crate::transfer::candidate::Candidate;
use crate::transfer::summary::Preview;

const PREVIEWED: usize = 10;

impl Run<'_> {
    pub(super) fn rehearse(&mut self, item: Item) {
        let link = &item.candidate.link;
        let [key, destination] =
            [&link.key.kv_key(), &link.content.long_url].map(|text| xxh64(text.as_bytes(), 0));
        match self.rehearsed.get(&key) {
            Some(earlier) if *earlier == destination => self.summary.unchanged += 1,
            Some(_) => self.reasons.push((item.place, item.candidate.taken_by_another_destination())),
            None => {
                self.rehearsed.insert(key, destination);
                self.count_new(&item);
                self.preview(item);
            }
        }
    }

    fn preview(&mut self, Item { line, candidate: Candidate { link, clicks, .. }, .. }: Item) {
        let preview = &mut self.summary.preview;
        let place = preview.partition_point(|shown| shown.line <= line);
        if place < PREVIEWED {
            let (short_url, status) = (self.links.short_url(&link.key), link.status(hopline_store::now()));
            let (created_at, expires_at) = (Time(link.created_at), link.content.expires_at.map(Time));
            let hopline_store::Content { long_url, title, tags, .. } = link.content;
            preview.insert(
                place,
                Preview { line, short_url, long_url, title, tags, status, created_at, expires_at, clicks },
            );
            preview.truncate(PREVIEWED);
        }
    }
}

pub async fn estimate(store: &Store, links: u64) -> Result<Estimate, Problem> {
    let policy = match store.namespaces().await?.into_iter().find(|namespace| namespace.in_use) {
        Some(namespace) => store.document::<Standing>(&Standing::document(&namespace.id)).await?.policy,
        None => Default::default(),
    };
    Ok(Estimate::of(policy.hot_keys.map_or(links, |most| links.min(most as u64)), None, &policy))
}
