//! What a decision may ask about a visit, and what it makes of the answers.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

/// Asked only for what a link needs, so a plain link costs no header read. Unknown is empty.
pub trait Visit {
    /// The raw path, the code's segment included.
    fn path(&self) -> &str;
    /// The raw query, without its `?`.
    fn query(&self) -> &str;
    fn header(&self, name: &'static str) -> String;
    fn country(&self) -> String;
    fn address(&self) -> String;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Desktop,
    Mobile,
    Tablet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    Android,
    Chromeos,
    Ios,
    Linux,
    Macos,
    Windows,
}

/// The first mark that a user agent holds decides: Android also says Linux, and iOS says Mac OS X.
const PLATFORMS: [(&str, Os, Device); 8] = [
    ("iPad", Os::Ios, Device::Tablet),
    ("iPhone", Os::Ios, Device::Mobile),
    ("iPod", Os::Ios, Device::Mobile),
    ("Android", Os::Android, Device::Tablet),
    ("Windows", Os::Windows, Device::Desktop),
    ("CrOS", Os::Chromeos, Device::Desktop),
    ("Macintosh", Os::Macos, Device::Desktop),
    ("Linux", Os::Linux, Device::Desktop),
];

pub(crate) fn platform(user_agent: &str) -> Option<(Os, Device)> {
    let (_, os, device) = PLATFORMS.into_iter().find(|(mark, ..)| user_agent.contains(mark))?;
    Some((os, if os == Os::Android && user_agent.contains("Mobi") { Device::Mobile } else { device }))
}

/// The one language that `Accept-Language` ranks highest; the first of equals.
pub(crate) fn preferred_language(header: &str) -> &str {
    let ranked = header.split(',').map(|entry| {
        let (tag, quality) = entry.split_once(';').unwrap_or((entry, "q=1"));
        // Qualities run from 0 to 1, so without trailing zeros they sort as text, and no float parser is linked.
        (quality.trim_ascii().get(2..).unwrap_or_default().trim_end_matches(['0', '.']), tag.trim_ascii())
    });
    ranked.fold(("", ""), |best, entry| if entry.0 > best.0 { entry } else { best }).1
}

/// What limits count by: an IPv4 address, or an IPv6 /64, since one subscriber has all of that.
pub fn network_of(address: IpAddr) -> String {
    let bits = match address.to_canonical() {
        IpAddr::V4(address) => return address.to_bits().to_string(),
        IpAddr::V6(address) => (address.to_bits() >> 64) as u64,
    };
    bits.to_string() + "/64"
}
