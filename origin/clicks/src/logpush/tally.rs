//! One file's exact totals, kept small enough for a file in which every line is another link.

use foldhash::HashMap;
use hopline_resolve::LinkKey;

use crate::{Minute, Total};

/// A link's number and, for people and for bots, its clicks so far.
struct Link {
    number: u32,
    clicks: [u32; 2],
}

#[derive(Default)]
pub struct Tally {
    /// By KV key, which is one string and needs no allocation to look up.
    links: HashMap<Box<str>, Link>,
    minutes: HashMap<(u32, u32), [u32; 2]>,
}

impl Tally {
    /// Counts a click, and says how many of its kind the link had before.
    pub fn add(&mut self, kv_key: &str, minute: Minute, is_bot: bool) -> u32 {
        let fresh = Link { number: self.links.len() as u32, clicks: [0; 2] };
        let link = match self.links.get_mut(kv_key) {
            Some(link) => link,
            None => self.links.entry(kv_key.into()).or_insert(fresh),
        };
        let kind = usize::from(is_bot);
        self.minutes.entry((link.number, minute as u32)).or_default()[kind] += 1;
        link.clicks[kind] += 1;
        link.clicks[kind] - 1
    }

    pub fn len(&self) -> usize {
        self.minutes.len()
    }

    /// In the order of their links, which is the order that sinks store them in.
    pub fn into_totals(self) -> impl Iterator<Item = Total> {
        let mut names = vec![Box::<str>::default(); self.links.len()];
        for (name, link) in self.links {
            names[link.number as usize] = name;
        }
        let mut minutes: Vec<_> = self.minutes.into_iter().collect();
        minutes.sort_unstable_by_key(|&((link, minute), _)| (&names[link as usize], minute));
        minutes.into_iter().filter_map(move |((link, minute), clicks)| {
            Some(Total::new(LinkKey::from_kv_key(&names[link as usize])?, minute.into(), clicks))
        })
    }
}
