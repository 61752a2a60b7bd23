//! Reads a list. Each line says by its shape whether it is plain, from a hosts file, or a CSV row.

use std::net::IpAddr;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use url::Url;

const LARGEST_BYTES: u64 = 1 << 30;

/// Gives each entry as a URL; a domain is one with no path. A few unreadable lines only warn, since
/// feeds have them.
pub fn read(path: &Path, mut add: impl FnMut(&Url)) -> Result<()> {
    ensure!(path.metadata()?.len() <= LARGEST_BYTES, "a list is at most 1 GB");
    let text = hopline_settings::read_text(path)?;
    let (mut entries, mut unreadable, mut first_unreadable) = (0, 0, None);
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let line = line.trim();
        if line.is_empty() || line.trim_start_matches('"').starts_with(['#', '!']) {
            continue;
        }
        match entries_of(line) {
            Some(urls) => {
                entries += 1;
                urls.iter().for_each(&mut add);
            }
            None => {
                unreadable += 1;
                first_unreadable.get_or_insert(index + 1);
            }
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

fn entries_of(line: &str) -> Option<Vec<Url>> {
    let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#')).peekable();
    let first = words.next()?;
    let is_sink = |address: IpAddr| address.is_loopback() || address.is_unspecified();
    if first.parse().is_ok_and(is_sink) && words.peek().is_some() {
        return Some(words.filter(|name| name.parse::<IpAddr>().is_err()).filter_map(entry).collect());
    }
    // A separator inside a URL's path or query is part of the URL.
    let separator = line.bytes().take_while(|byte| !b"/?".contains(byte)).find(|byte| b",;\t".contains(byte));
    if separator.is_none() && !line.starts_with('"') {
        return Some(vec![entry(first)?]);
    }
    let separator = separator.or_else(|| line.bytes().find(|byte| b",;\t".contains(byte))).unwrap_or(b',');
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).delimiter(separator).buffer_capacity(line.len());
    let row = reader.from_reader(line.as_bytes()).into_records().next()?.ok()?;
    // A domain in the first column outranks a URL further on, which is then a source or a note.
    let listed =
        entry(row.get(0)?.trim()).or_else(|| entry(row.iter().find(|field| field.contains("://"))?.trim()));
    Some(vec![listed?])
}

fn entry(text: &str) -> Option<Url> {
    let text = text.trim_start_matches("*.").trim_start_matches('.');
    let url = Url::parse(&crate::links::with_scheme(text)).ok()?;
    // The text must hold the dot, or a row's number would pass for an IPv4 address.
    let is_host = |host: &str| {
        let is_plain = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_[]:".contains(&byte));
        is_plain && text.contains(['.', ':']) && host.trim_end_matches('.').contains(['.', ':'])
    };
    url.host_str().is_some_and(is_host).then_some(url)
}
