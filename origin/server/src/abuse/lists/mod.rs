//! Block and allow lists. A lookup costs a few hash probes, however long the lists are.

mod file;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result};
use hopline_store::domains_of;
use percent_encoding::percent_decode_str;
use url::Url;
use xxhash_rust::xxh64::xxh64;

#[derive(Debug, PartialEq, Eq)]
pub enum Listing {
    Allowed,
    /// By this entry.
    Blocked(String),
    Unlisted,
}

/// Entries are kept as 64-bit hashes, so a million take 18 MB.
#[derive(Default)]
pub struct Lists {
    blocked: HashSet<u64>,
    allowed: HashSet<u64>,
    /// Equal for equal entries, in any order. 0 if nothing is blocked.
    pub fingerprint: u64,
}

impl Lists {
    pub fn read(block_lists: &[PathBuf], allow_lists: &[PathBuf]) -> Result<Self> {
        let read_all = |files: &[PathBuf]| {
            let mut hashes = HashSet::new();
            for path in files {
                file::read(path, |url| hashes.extend(names(url).first().map(|name| hash(name))))
                    .with_context(|| format!("cannot use the list {}", path.display()))?;
            }
            anyhow::Ok(hashes)
        };
        let (blocked, allowed) = (read_all(block_lists)?, read_all(allow_lists)?);
        let all = blocked.iter().copied().chain(allowed.iter().map(|hash| hash.rotate_left(1)));
        let fingerprint = if blocked.is_empty() { 0 } else { all.fold(0, u64::wrapping_add) };
        Ok(Self { blocked, allowed, fingerprint })
    }

    /// The most specific entry decides, so trusting a site does not clear a listed page of it.
    pub fn listing(&self, url: &Url) -> Listing {
        if self.blocked.is_empty() && self.allowed.is_empty() {
            return Listing::Unlisted;
        }
        let listing = |name: String| match hash(&name) {
            hash if self.allowed.contains(&hash) => Some(Listing::Allowed),
            hash => self.blocked.contains(&hash).then_some(Listing::Blocked(name)),
        };
        names(url).into_iter().find_map(listing).unwrap_or(Listing::Unlisted)
    }
}

fn hash(name: &str) -> u64 {
    xxh64(name.as_bytes(), 0)
}

/// Every entry that would cover the URL, most specific first. They leave out what can be varied while
/// reaching the same page: the scheme, port, fragment, `www.`, escapes and repeated slashes.
fn names(url: &Url) -> Vec<String> {
    let Some(host) = url.host_str().map(str::to_ascii_lowercase) else { return Vec::new() };
    let mut names: Vec<String> = domains_of(&host).map(Into::into).collect();
    let mut name = host.trim_end_matches('.').trim_start_matches("www.").to_owned();
    names.reverse();
    let segments = url.path().split('/').map(|segment| ('/', segment)).filter(|(_, text)| !text.is_empty());
    let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.enumerate().map(|(index, pair)| (if index == 0 { '?' } else { '&' }, pair));
    for (index, (separator, part)) in segments.chain(pairs).enumerate() {
        name.push(separator);
        name += &percent_decode_str(part).decode_utf8_lossy();
        // Prefixes stop here, so that a long path costs no more than its length.
        if index < 16 {
            names.push(name.clone());
        }
    }
    if name.contains(['/', '?']) && names.last() != Some(&name) {
        names.push(name);
    }
    names.reverse();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lists(blocked: &[u8], allowed: &str) -> Result<Lists> {
        let folder = tempfile::tempdir().unwrap();
        let files = [("blocked", blocked), ("allowed", allowed.as_bytes())].map(|(name, content)| {
            std::fs::write(folder.path().join(name), content).unwrap();
            folder.path().join(name)
        });
        Lists::read(&files[..1], &files[1..])
    }

    #[test]
    fn the_most_specific_entry_decides() {
        let blocked = "bad.example\nhttps://www.docs.example/d/1\nhttp://files.example/get?id=7\n203.0.113.9";
        let lists = lists(blocked.as_bytes(), "good.bad.example\ndocs.example").unwrap();
        let by = |entry: &str| Listing::Blocked(entry.into());
        for (url, expected) in [
            ("https://BAD.example./x", by("bad.example")),
            ("https://a.b.bad.example:8443/", by("bad.example")),
            ("https://notbad.example/", Listing::Unlisted),
            ("https://www.good.bad.example/", Listing::Allowed),
            ("http://docs.example//d/%31/edit?x#y", by("docs.example/d/1")),
            ("https://docs.example/d/12", Listing::Allowed),
            ("https://files.example/get?id=7&utm=1", by("files.example/get?id=7")),
            ("https://files.example/get?id=70", Listing::Unlisted),
            ("http://0xcb.0.113.9/", by("203.0.113.9")),
            ("tel:+15550100", Listing::Unlisted),
        ] {
            assert_eq!(lists.listing(&url.parse().unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn every_form_of_a_list_gives_the_same_entries() {
        let plain = lists("bad.example\nbücher.example\nworse.example/a,b".as_bytes(), "").unwrap();
        let utf16 = "\u{FEFF}bad.example\rbücher.example\rworse.example/a,b".encode_utf16();
        for form in [
            "\u{FEFF}# Mine\r\n *.Bad.Example \r\n\r\n.bücher.example # why\r\nhttp://worse.example/a,b\r\n".into(),
            "127.0.0.1 localhost\n::1 ip6-loopback\n0.0.0.0 0.0.0.0\n0.0.0.0\tbad.example bücher.example\nworse.example/a,b".into(),
            "\"1\",\"2030-01-01 00:00:00\",\"http://worse.example/a,b\",\"a,b\",\"https://urlhaus.example/1/\"\n\
             2,2030-01-01 00:00:00,http://bad.example/,x\n3;01.01.2030 00:00;http://bücher.example/;x".into(),
            "domain,note\nbad.example,spam\n\"bücher.example\"\n\"worse.example/a,b\",\"x\ny.example\"".into(),
            "###\n# id;link;URL\n1.0;http://a.example/;bad.example\n2;;bücher.example\n3;;http://worse.example/a,b".into(),
            "192.168.1.2 bad.example bücher.example\nworse.example/a,b\nme@a.example\nhttps://a.example/#/x\na.example##.ad\n1.0".into(),
            utf16.flat_map(u16::to_le_bytes).collect::<Vec<u8>>(),
        ] {
            assert_eq!(lists(&form, "").unwrap().blocked, plain.blocked, "{}", String::from_utf8_lossy(&form));
        }
    }

    #[test]
    fn a_file_that_is_no_list_is_refused() {
        for (content, cause) in [(&b"PK\x03\x04\xff"[..], "not UTF-8"), (b"<html>\n<p>Sign in", "line 1")] {
            let error = format!("{:#}", lists(content, "").err().unwrap());
            assert!(error.contains(cause), "{error}");
        }
    }
}
