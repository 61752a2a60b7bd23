//! Boils a file down to its totals and its sample. Nothing comes out until the whole file has proved
//! sound, so a damaged file counts for nothing rather than for a part.

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};

use hopline_resolve::kv_key;
use hopline_store::Domains;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::EdgeTraffic;
use super::line::{Dropped, Entry};
use super::lines::{Line, Lines};
use super::shape::Shape;
use super::tally::Tally;
use crate::sampling::FileId;
use crate::visitor::Agents;
use crate::{Click, Event, Sampling, Visitor, minute_of};

const SAMPLE_MEMORY_BYTES: usize = 8 << 20;
/// Logpush writes at most a million lines to a file.
const MOST_LINES: u32 = 100_000_000;
const MOST_TOTALS: usize = 1_500_000;
const PROBE: &str = r#"{"content":"tests"}"#;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The file itself is at fault, so reading it again will not help.
    #[error("{0}")]
    Unusable(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineCounts {
    /// Of people and of bots.
    pub clicks: u64,
    pub sampled: u64,
    pub dropped: BTreeMap<Dropped, u64>,
}

impl LineCounts {
    pub fn add(&mut self, other: &Self) {
        self.clicks += other.clicks;
        self.sampled += other.sampled;
        for (reason, count) in &other.dropped {
            *self.dropped.entry(*reason).or_default() += count;
        }
    }
}

impl std::fmt::Display for LineCounts {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let dropped = serde_json::to_string(&self.dropped).unwrap_or_default().replace(['{', '}', '"'], "");
        let dropped =
            if dropped.is_empty() { "none".into() } else { dropped.replace(':', " ").replace(',', ", ") };
        write!(formatter, "{} clicks, {} sampled; lines dropped: {dropped}", self.clicks, self.sampled)
    }
}

pub struct Parser {
    sampling: Sampling,
    agents: Agents,
}

pub struct Digest {
    pub counts: LineCounts,
    pub traffic: EdgeTraffic,
    tally: Tally,
    sample: BufWriter<SpooledTempFile>,
    /// Whether any line had every required field.
    has_logs: bool,
    /// What to tell the operator if none does.
    complaint: Option<String>,
}

impl Parser {
    pub fn new(sampling: Sampling) -> Self {
        Self { sampling, agents: Agents::default() }
    }

    /// `name` is the file's base name, which with a line's number is that line's identity.
    pub fn digest(&self, name: &str, file: impl Read, domains: &Domains) -> Result<Digest, FileError> {
        let sample = BufWriter::with_capacity(64 << 10, SpooledTempFile::new(SAMPLE_MEMORY_BYTES));
        let mut digest = Digest {
            counts: LineCounts::default(),
            traffic: EdgeTraffic::default(),
            tally: Tally::default(),
            sample,
            has_logs: false,
            complaint: None,
        };
        let (id, mut lines) = (FileId::of(name), Lines::new(file).map_err(damage)?);
        let mut shape = Shape::default();
        for number in 1.. {
            let (bytes, terminated) = match lines.next().map_err(damage)? {
                None => break,
                Some(_) if number > MOST_LINES || digest.tally.len() > MOST_TOTALS => return Err(too_large()),
                Some(Line::Whole(bytes)) => (bytes, true),
                Some(Line::Unterminated(bytes)) => (bytes, false),
                Some(Line::TooLong) => {
                    digest.drop_line(Dropped::TooLong, || {
                        "its lines are over 1 MB; the job must write ndjson".into()
                    });
                    continue;
                }
            };
            let (text, _) = encoding_rs::UTF_8.decode_without_bom_handling(bytes);
            let text = text.trim_ascii();
            if text.is_empty() || text == PROBE {
                continue;
            }
            match shape.read(text).map_or_else(|| serde_json::from_str(text), Ok) {
                Ok(entry) => self.count(&mut digest, &entry, (id, number), domains)?,
                Err(error) if error.is_eof() && !terminated => return Err(cut_off()),
                Err(error) => digest.drop_line(Dropped::Malformed, || not_a_record(text, &error)),
            }
        }
        match digest.complaint.take() {
            Some(complaint) if !digest.has_logs => Err(FileError::Unusable(complaint)),
            _ => Ok(digest),
        }
    }

    fn count(
        &self,
        digest: &mut Digest,
        entry: &Entry,
        (file, line): (FileId, u32),
        domains: &Domains,
    ) -> io::Result<()> {
        let hit = entry.hit();
        digest.has_logs |= !matches!(hit, Err(Dropped::MissingField | Dropped::BadTime));
        if hit.as_ref().err().is_none_or(|reason| reason.is_visit()) {
            entry.add_to(&mut digest.traffic);
        }
        let hit = match hit {
            Ok(hit) => hit,
            Err(reason) => {
                digest.drop_line(reason, || wrong_job(entry));
                return Ok(());
            }
        };
        let agent = self.agents.get(entry.user_agent());
        let (domain, bot) = (domains.domain_of(hit.host), agent.is_bot || entry.is_verified_bot());
        let earlier = digest.tally.add(&kv_key(&hit.code, domain), minute_of(hit.time), bot);
        digest.counts.clicks += 1;
        if let Some(weight) = self.sampling.weight(earlier, file, line) {
            let time = Timestamp::from_millisecond(hit.time).unwrap_or_default();
            let visitor = Visitor::new(entry.observed(), &agent);
            let click =
                Click { code: hit.code.into(), domain: domain.into(), line, time, weight, bot, visitor };
            serde_json::to_writer(&mut digest.sample, &click)?;
            digest.counts.sampled += 1;
        }
        Ok(())
    }
}

impl Digest {
    /// The sampled clicks, then the totals.
    pub fn into_events(mut self) -> io::Result<impl Iterator<Item = io::Result<Event>> + Send> {
        self.sample.flush()?;
        let (mut sample, _) = self.sample.into_parts();
        sample.rewind()?;
        let clicks = serde_json::Deserializer::from_reader(BufReader::new(sample)).into_iter();
        let totals = self.tally.into_totals().map(|total| Ok(Event::Total(total)));
        Ok(clicks.map(|click| Ok(Event::Click(click?))).chain(totals))
    }

    fn drop_line(&mut self, reason: Dropped, complaint: impl FnOnce() -> String) {
        *self.counts.dropped.entry(reason).or_default() += 1;
        if !self.has_logs {
            self.complaint.get_or_insert_with(complaint);
        }
    }
}

fn damage(error: io::Error) -> FileError {
    match error.kind() {
        ErrorKind::UnexpectedEof => cut_off(),
        ErrorKind::InvalidInput | ErrorKind::InvalidData => {
            FileError::Unusable(format!("it is corrupt: {error}"))
        }
        _ => error.into(),
    }
}

fn cut_off() -> FileError {
    FileError::Unusable("it is cut off".into())
}

fn too_large() -> FileError {
    FileError::Unusable(format!(
        "it has over {MOST_LINES} lines or {MOST_TOTALS} pairs of link and minute; split it"
    ))
}

/// Neither the line nor the parser's message is quoted: they may hold an address.
fn not_a_record(text: &str, error: &serde_json::Error) -> String {
    match text.as_bytes()[0] {
        b'{' if error.is_data() => {
            format!(
                "a field is repeated or has another type than Logpush gives it, near column {}",
                error.column()
            )
        }
        b'{' | b'[' => "no line is one JSON record; \
            clear the Logpush job's batch and record prefixes, suffixes and template"
            .into(),
        _ => "it is not JSON, and may be CSV; set the Logpush job's output_options.output_type to ndjson"
            .into(),
    }
}

fn wrong_job(entry: &Entry) -> String {
    match entry.missing().collect::<Vec<_>>().join(", ") {
        missing if missing.is_empty() => {
            "no line has a usable EdgeStartTimestamp; set the Logpush job's output_options.timestamp_format"
                .into()
        }
        missing => format!(
            "its lines lack {missing}; add that to output_options.field_names of a Logpush job on http_requests"
        ),
    }
}
