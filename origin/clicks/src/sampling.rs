//! Which clicks keep their details.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// Per file and link, this many clicks are all kept. People and bots count apart, so that a swarm
    /// of previews does not push a quiet link's few people into the sample.
    pub keep_first: u32,
    /// Of the rest, one in this many is kept, with this weight.
    pub one_in: u32,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { keep_first: 10, one_in: 100 }
    }
}

impl Sampling {
    pub const HEAVIEST: u32 = 1_000_000;

    /// The weight of a click that `earlier` clicks came before, or `None` if it is not kept.
    /// It depends only on the line's identity, so a replay picks the same lines.
    pub fn weight(self, earlier: u32, file: FileId, line: u32) -> Option<u32> {
        if earlier < self.keep_first {
            return Some(1);
        }
        let draw = xxh3_64_with_seed(&line.to_le_bytes(), file.0 as u64);
        (draw <= u64::MAX / u64::from(self.one_in)).then_some(self.one_in)
    }
}

/// A hash of a file's name. It is stored, so it can never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub i64);

impl FileId {
    pub fn of(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()) as i64)
    }
}
