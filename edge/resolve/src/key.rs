//! What identifies a link, in the database and in KV.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, percent_decode_str, utf8_percent_encode};

/// Everything but RFC 3986's unreserved characters, so an encoded code never holds the key's `@`.
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct LinkKey {
    pub code: String,
    /// Empty for the default domain, so that its name can change.
    pub domain: String,
}

impl LinkKey {
    pub fn new(code: impl Into<String>, domain: impl Into<String>) -> Self {
        Self { code: code.into(), domain: domain.into() }
    }

    /// The code as it stands in a short URL.
    pub fn path_segment(&self) -> Cow<'_, str> {
        encode_code(&self.code).into()
    }

    pub fn kv_key(&self) -> String {
        kv_key(&self.code, &self.domain).into_owned()
    }

    /// The inverse of [`Self::kv_key`]. `None` for a key that Hopline would not have written.
    pub fn from_kv_key(name: &str) -> Option<Self> {
        let (code, domain) = name.split_once('@').unwrap_or((name, ""));
        let key = Self::new(percent_decode_str(code).decode_utf8().ok()?, domain);
        (key.kv_key() == name).then_some(key)
    }
}

/// The encoded code on the default domain, `code@host` on any other.
pub fn kv_key<'a>(code: &'a str, domain: &str) -> Cow<'a, str> {
    let code: Cow<str> = encode_code(code).into();
    if domain.is_empty() { code } else { Cow::Owned([&code, "@", domain].concat()) }
}

/// A `Host` value as domains are compared: lower case, with no port and no final dot.
pub fn hostname(authority: &str) -> Cow<'_, str> {
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => authority,
    };
    let host = host.strip_suffix('.').unwrap_or(host);
    if host.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(host.to_ascii_lowercase())
    } else {
        Cow::Borrowed(host)
    }
}

pub(crate) fn encode_code(code: &str) -> PercentEncode<'_> {
    utf8_percent_encode(code, ENCODED)
}
