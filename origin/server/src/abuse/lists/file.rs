//! Reads a list: a table with a header, or else lines that each say by their shape what they are.

use std::net::IpAddr;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use url::{Host, Url};

const LARGEST_BYTES: u64 = 1 << 30;
const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// In order of preference.
const COLUMN_NAMES: [&str; 4] = ["url", "domain", "host", "hostname"];
const LAST_HEADER_LINE: usize = 50;

/// Gives each entry as a URL; a domain is one with no path. A few unreadable lines only warn, since
/// feeds have them.
pub fn read(path: &Path, mut add: impl FnMut(&Url)) -> Result<()> {
    ensure!(path.metadata()?.len() <= LARGEST_BYTES, "a list is at most 1 GB");
    let text = hopline_settings::read_text(path)?.replace("\r\n", "\n").replace('\r', "\n");
    let (mut entries, mut unreadable, mut first_unreadable) = (0, 0, None);
    let mut take = |line: usize, urls: Option<Vec<Url>>| match urls {
        Some(urls) => {
            entries += 1;
            urls.iter().for_each(&mut add);
        }
        None => {
            unreadable += 1;
            first_unreadable.get_or_insert(line);
        }
    };
    let mut lines = text.lines().map(str::trim).zip(1..);
    match lines.clone().take(LAST_HEADER_LINE).find_map(|(line, number)| Some((header(line)?, number))) {
        Some(((separator, column), header_line)) => {
            for row in rows(&text, separator).filter(|row| row.iter().any(|field| !field.is_empty())) {
                let line = row.position().map_or(0, |position| position.line() as usize);
                if line > header_line && !row[0].starts_with('#') {
                    take(line, row.get(column).and_then(entry).map(|url| vec![url]));
                }
            }
        }
        None => {
            let is_comment =
                |line: &str| line.is_empty() || line.trim_start_matches('"').starts_with(['#', '!']);
            lines
                .by_ref()
                .filter(|(line, _)| !is_comment(line))
                .for_each(|(line, number)| take(number, entries_of(line)));
        }
    }
    match first_unreadable {
        Some(line) if entries == 0 => bail!("it has no domain or URL; line {line} is neither"),
        Some(line) => tracing::warn!(
            "{}: skipped {unreadable} lines that hold no domain or URL, from line {line} on",
            path.display()
        ),
        None => {}
    }
    Ok(())
}

/// The separator, and the column of the entries. URLhaus writes its header as a comment.
fn header(line: &str) -> Option<(u8, usize)> {
    let separator = line.chars().find(|c| SEPARATORS.contains(c))?;
    let names: Vec<_> =
        line.split(separator).map(|name| name.trim_matches([' ', '#', '"']).to_ascii_lowercase()).collect();
    let is_prose = names.iter().any(|name| name.contains('.') || name.split(' ').count() > 2);
    let column = COLUMN_NAMES.iter().find_map(|wanted| names.iter().position(|name| name == wanted));
    column.filter(|_| !is_prose).map(|column| (separator as u8, column))
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
    reader.from_reader(text.as_bytes()).into_records().flatten()
}

fn entries_of(line: &str) -> Option<Vec<Url>> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
    let first = words.next()?;
    let names: Vec<_> = words.collect();
    if first.parse::<IpAddr>().is_ok() && !names.is_empty() {
        return Some(
            names.into_iter().filter(|name| name.parse::<IpAddr>().is_err()).filter_map(entry).collect(),
        );
    }
    // A separator inside a URL's path or query is part of the URL.
    let is_row = line.starts_with('"') || line.split(['/', '?']).next()?.contains(SEPARATORS);
    if !is_row {
        return Some(vec![entry(first)?]);
    }
    let row = rows(line, line.chars().find(|c| SEPARATORS.contains(c)).unwrap_or(',') as u8).next()?;
    // A domain in the first column outranks a URL further on, which is then a source or a note.
    Some(vec![entry(row.get(0)?).or_else(|| entry(row.iter().find(|field| field.contains("://"))?))?])
}

/// Refuses what would silently stand for a whole host: a mail address, a page known only by its
/// fragment, or a number that a URL's rules would read as an address.
fn entry(text: &str) -> Option<Url> {
    let text = text.trim_start_matches("*.").trim_start_matches('.');
    let url = Url::parse(&crate::links::with_scheme(text)).ok()?;
    let is_host = match url.host()? {
        Host::Domain(name) => {
            name.trim_end_matches('.').contains('.')
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        }
        Host::Ipv4(address) => text.contains("://") || text.starts_with(&address.to_string()),
        Host::Ipv6(_) => true,
    };
    let names_less = url.path() == "/"
        && url.query().is_none()
        && (url.fragment().is_some() || !url.username().is_empty());
    (is_host && !names_less).then_some(url)
}
