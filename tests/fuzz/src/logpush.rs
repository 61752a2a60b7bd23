//! A Logpush file, and the messages that it gives.

use std::io::Write;
use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use hopline_clicks::logpush::{FileError, LineCounts, Parser};
use hopline_clicks::{Event, Message, Sampling};
use hopline_store::Domains;

const NAME: &str = "fuzz.log.gz";
/// Low enough for a few lines to reach both kinds of sample.
const SAMPLING: Sampling = Sampling { keep_first: 2, one_in: 2 };
/// Gzip's and UTF-16's, after which the input's lines are not the file's.
const ENCODED: [&[u8]; 3] = [b"\x1f\x8b", b"\xff\xfe", b"\xfe\xff"];

pub fn logpush(input: &[u8]) {
    let Some((counts, events)) = digest(input) else { return };
    let (mut total, mut sampled_lines) = (0, Vec::new());
    for event in &events {
        match event {
            Event::Total(of_minute) => total += u64::from(of_minute.clicks + of_minute.bot_clicks),
            Event::Click(click) => {
                assert!([1, SAMPLING.one_in].contains(&click.weight));
                let is_masked = |network: &str| network.ends_with(".0/24") || network.ends_with("::/48");
                assert!(click.visitor.network.as_deref().is_none_or(is_masked));
                sampled_lines.push(click.line);
            }
            Event::File => {}
        }
        let message = Message::new(NAME, 1, event.clone());
        assert_eq!(Message::from_json(&message.to_json()), Ok(message), "a consumer must take it");
    }
    assert_eq!((total, sampled_lines.len() as u64), (counts.clicks, counts.sampled));
    assert!(sampled_lines.is_sorted_by(|a, b| a < b), "two clicks have one identity");
    if ENCODED.iter().any(|mark| input.starts_with(mark)) {
        return;
    }
    let accounted = counts.clicks + counts.dropped.values().sum::<u64>();
    assert_eq!(accounted, lines_with_content(input), "a line is neither counted nor dropped");

    let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
    gzip.write_all(input).unwrap();
    let packed = gzip.finish().unwrap();
    assert_eq!(digest(&packed), Some((counts, events)));
    assert_eq!(digest(&packed[..packed.len() - 1]), None, "a file that is cut off must count for nothing");
}

/// `None` if the file is refused.
fn digest(file: &[u8]) -> Option<(LineCounts, Vec<Event>)> {
    static PARSER: LazyLock<Parser> = LazyLock::new(|| Parser::new(SAMPLING));
    match PARSER.digest(NAME, file, &Domains::default()) {
        Ok(digest) => {
            Some((digest.counts.clone(), digest.into_events().unwrap().map(Result::unwrap).collect()))
        }
        Err(FileError::Unusable(_)) => None,
        Err(FileError::Io(error)) => panic!("this file would be retried for ever: {error}"),
    }
}

fn lines_with_content(file: &[u8]) -> u64 {
    let lines = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file).split(|byte| *byte == b'\n');
    lines.filter(|line| !matches!(line.trim_ascii(), b"" | br#"{"content":"tests"}"#)).count() as u64
}
