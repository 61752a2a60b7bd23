//! From what a request tells about a visitor to what is kept.

mod agent;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

pub use agent::{Agent, Agents};
use url::{Host, Url};

use crate::Visitor;

const LONGEST_FIELD: usize = 255;
pub const LONGEST_REFERRER: usize = 512;

/// As received; empty where unknown.
#[derive(Clone, Copy, Default)]
pub struct Observed<'a> {
    pub address: Option<IpAddr>,
    pub country: &'a str,
    pub city: &'a str,
    pub referrer: &'a str,
    pub edge_location: &'a str,
}

impl Visitor {
    pub(crate) fn new(observed: Observed, agent: &Agent) -> Self {
        let software = agent.software();
        Self {
            // Cloudflare writes XX for an unknown country.
            country: known(&observed.country.to_ascii_uppercase()).filter(|country| country != "XX"),
            city: known(observed.city),
            referrer: referring_host(cut(observed.referrer, LONGEST_REFERRER)),
            device: software.device.map(Into::into),
            browser: software.browser.clone(),
            os: software.os.clone(),
            edge_location: known(observed.edge_location),
            network: observed.address.map(network_of),
            user_agent: Some(software.masked_text.clone()).filter(|text| !text.is_empty()),
        }
    }
}

pub fn cut(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn known(text: &str) -> Option<String> {
    Some(cut(text.trim(), LONGEST_FIELD)).filter(|text| !text.is_empty()).map(Into::into)
}

/// The /24 or /48 that an address is in.
fn network_of(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => format!("{}/24", Ipv4Addr::from_bits(address.to_bits() & (!0 << 8))),
        IpAddr::V6(address) => format!("{}/48", Ipv6Addr::from_bits(address.to_bits() & (!0 << 80))),
    }
}

/// Some agents, such as WordPress's, name the visitor's address. A version has the same form, but follows
/// a single slash.
fn mask_addresses(text: &str) -> String {
    let is_separator = |c: char| !(c.is_ascii_hexdigit() || matches!(c, '.' | ':'));
    let mut masked = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator).trim_end_matches('.');
        let is_version = masked.ends_with('/') && !masked.ends_with("//");
        match word.parse().or_else(|_| word.parse().map(|with_port: SocketAddr| with_port.ip())) {
            Ok(address) if !is_version => masked.extend([&network_of(address), &piece[word.len()..]]),
            _ => masked.push_str(piece),
        }
    }
    masked
}

/// Only the host is kept: the rest of a referrer often says who the visitor is.
fn referring_host(referrer: &str) -> Option<String> {
    match Url::parse(referrer).ok()?.host()? {
        Host::Domain(name) => match name.parse() {
            Ok(address) => Some(network_of(address)),
            Err(_) => known(&name.strip_prefix("www.").unwrap_or(name).to_ascii_lowercase()),
        },
        Host::Ipv4(address) => Some(network_of(address.into())),
        Host::Ipv6(address) => Some(network_of(address.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_masked() {
        for (address, network) in [
            ("203.0.113.77", "203.0.113.0/24"),
            ("::ffff:203.0.113.77", "203.0.113.0/24"),
            ("2001:db8:1:2:3:4:5:6", "2001:db8:1::/48"),
        ] {
            assert_eq!(network_of(address.parse().unwrap()), network);
        }
    }

    #[test]
    fn an_agent_keeps_its_versions_and_loses_its_addresses() {
        let agent = "Chrome/140.0.0.0 (+http://198.51.100.7:80/; from 203.0.113.77.) [2001:db8:1:2::77]";
        let masked = "Chrome/140.0.0.0 (+http://198.51.100.0/24/; from 203.0.113.0/24.) [2001:db8:1::/48]";
        assert_eq!(Agents::default().get(agent).software().masked_text, masked);
    }

    #[test]
    fn a_referrer_keeps_only_its_host() {
        for (referrer, host) in [
            ("https://WWW.News.example:8443/reset?token=1", Some("news.example")),
            ("android-app://com.example.mail/", Some("com.example.mail")),
            ("http://203.0.113.77/", Some("203.0.113.0/24")),
            ("not a URL", None),
        ] {
            assert_eq!(referring_host(referrer).as_deref(), host);
        }
    }
}
