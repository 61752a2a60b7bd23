//! Checks a destination, and changes only what a `Location` header cannot carry.
//!
//! The parsed URL is used to judge it the way a browser would read it. What is stored is always the
//! user's own text, since rebuilding a URL changes what some servers understand by it.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

use super::Policy;
use crate::http::Problem;
use crate::network::is_private_host;

const UNSAFE_IN_HEADER: &AsciiSet = &CONTROLS.add(b' ');
const LONGEST_HOST: usize = 253;

#[derive(Debug, PartialEq, Eq)]
pub struct Destination {
    pub url: String,
    pub host: String,
}

#[derive(Debug, PartialEq, Eq)]
struct Refusal {
    pub code: &'static str,
    pub detail: String,
}

fn refuse<T>(code: &'static str, detail: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal { code, detail: detail.into() })
}

/// Adds `https://` to an address as people type it.
pub fn with_scheme(text: &str) -> Cow<'_, str> {
    let text = trim(text);
    let host_and_port = text.split(['/', '?', '#']).next().unwrap_or_default();
    let has_scheme = host_and_port.split_once(':').is_some_and(|(before, after)| {
        let is_port = !after.is_empty() && after.bytes().all(|byte| byte.is_ascii_digit());
        !(is_port && (before.contains('.') || before == "localhost"))
    });
    if has_scheme { text.into() } else { format!("https://{}", text.trim_start_matches('/')).into() }
}

impl Policy<'_> {
    pub fn check_owner(&self, owner: &str) -> Result<(), Problem> {
        let detail = "This owner's links have been taken down, so it can make and edit none.";
        self.bans
            .on_owner(owner)
            .map_or(Ok(()), |_| Err(Problem::new(http::StatusCode::FORBIDDEN, "owner_blocked", detail)))
    }

    /// Every destination passes here: a link's own, its rules', and a domain's.
    pub fn destination(&self, text: &str, field: &str) -> Result<Destination, Problem> {
        check(text, self).map_err(|refusal| Problem::invalid(refusal.code, field, refusal.detail))
    }

    /// Default links would be printed with an address that leads to another domain's.
    pub fn check_public_url(&self) -> anyhow::Result<()> {
        match self.domains.iter().find(|(host, _)| self.is_public_host(host)) {
            Some((host, _)) => {
                anyhow::bail!("{host} is an added domain, so it cannot be the `public_url` too")
            }
            None => Ok(()),
        }
    }

    pub fn is_public_host(&self, host: &str) -> bool {
        Url::parse(self.public_url).is_ok_and(|own| host_of(&own) == host)
    }
}

fn check(text: &str, policy: &Policy) -> Result<Destination, Refusal> {
    let text = trim(text);
    if text.is_empty() {
        return refuse("invalid_url", "The destination is empty.");
    }
    if text.contains(char::is_control) {
        return refuse(
            "invalid_url",
            "The destination holds a control character, such as a line break or a tab.",
        );
    }
    if let Cow::Owned(suggestion) = with_scheme(text) {
        return match Url::parse(&suggestion) {
            Ok(_) => {
                refuse("invalid_url", format!("The destination has no scheme. Did you mean {suggestion}"))
            }
            Err(_) => {
                refuse("invalid_url", "The destination is not a URL, such as https://example.com/page.")
            }
        };
    }
    let parsed = Url::parse(text)
        .or_else(|error| refuse("invalid_url", format!("The destination is not a URL: {error}.")))?;
    check_scheme(parsed.scheme(), policy)?;
    let text = if parsed.is_special() { with_ascii_host(text, &parsed)? } else { text.into() };
    check_host(&parsed, policy)?;
    let url = utf8_percent_encode(&text, UNSAFE_IN_HEADER).to_string();
    let limit = policy.settings.max_url_bytes;
    if url.len() > limit.into() {
        let detail = format!("The destination is {} bytes; the limit (max_url_bytes) is {limit}.", url.len());
        return refuse("url_too_long", detail);
    }
    let host = host_of(&parsed).to_ascii_lowercase();
    if host.len() > LONGEST_HOST {
        return refuse("invalid_url", format!("A host is at most {LONGEST_HOST} characters."));
    }
    if policy.bans.on_host(&host).is_some() || policy.screen.is_blocked(&parsed) {
        return refuse(
            "blocked_destination",
            format!("This shortener does not link to that address at {host}."),
        );
    }
    Ok(Destination { url, host })
}

/// Pasted text brings spaces, and sometimes invisible marks, along.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}'))
}

fn check_scheme(scheme: &str, policy: &Policy) -> Result<(), Refusal> {
    if matches!(scheme, "http" | "https")
        || policy.settings.allow_schemes.iter().any(|allowed| allowed == scheme)
    {
        return Ok(());
    }
    let detail =
        format!("The scheme {scheme}: is not allowed. Use http, https, or one in the allow_schemes setting.");
    refuse("scheme_not_allowed", detail)
}

/// Refuses spellings whose host clients disagree on, and puts an international host in its ASCII form.
fn with_ascii_host<'a>(text: &'a str, parsed: &Url) -> Result<Cow<'a, str>, Refusal> {
    let (scheme, after_scheme) = text.split_once(':').unwrap_or_default();
    let rest = after_scheme.strip_prefix("//").unwrap_or_default();
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    if authority.is_empty() || authority.contains(['\\', ' ']) {
        return refuse("invalid_url", format!("The destination must start with {scheme}:// and a host."));
    }
    if authority.contains('@') {
        return refuse_credentials();
    }
    if authority.is_ascii() {
        return Ok(text.into());
    }
    let port = authority.rfind(':').map_or("", |colon| &authority[colon..]);
    Ok(format!("{scheme}://{}{port}{tail}", parsed.host_str().unwrap_or_default()).into())
}

fn refuse_credentials<T>() -> Result<T, Refusal> {
    refuse("credentials_in_url", "The destination holds a user name or password. Remove the part before @.")
}

fn check_host(parsed: &Url, policy: &Policy) -> Result<(), Refusal> {
    if !parsed.username().is_empty() || parsed.password().is_some() {
        return refuse_credentials();
    }
    // In an app's own scheme, what looks like a host is a name inside the app.
    let Some(host) = parsed.host().filter(|_| parsed.is_special()) else { return Ok(()) };
    let private = is_private_host(&host);
    if private && !policy.settings.allow_private_hosts {
        let detail =
            format!("{host} is a private or local address. The allow_private_hosts setting permits those.");
        return refuse("private_host", detail);
    }
    // On a private host, another port is another service.
    let is_own = Url::parse(policy.public_url).is_ok_and(|own| {
        host_of(&own) == host_of(parsed)
            && (!private || own.port_or_known_default() == parsed.port_or_known_default())
    });
    if is_own || !policy.domains.domain_of(host_of(parsed)).is_empty() {
        return refuse(
            "own_domain",
            format!("{host} is this shortener's own domain. Link to the final address."),
        );
    }
    Ok(())
}

fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

#[cfg(test)]
mod tests {
    use crate::abuse::Screen;
    use hopline_resolve::{Link, Record};
    use hopline_settings::LinkSettings;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::sync::LazyLock;

    use super::*;

    #[derive(clap::Parser)]
    struct Flags {
        #[command(flatten)]
        links: LinkSettings,
    }

    static GIVEN: LazyLock<(LinkSettings, Screen)> = LazyLock::new(|| {
        let Flags { links } = clap::Parser::parse_from(["", "--allow-schemes=tel"]);
        (links.clone(), Screen::open(links.screening).unwrap())
    });

    fn policy() -> Policy<'static> {
        let (settings, screen) = &*GIVEN;
        Policy {
            settings,
            screen,
            public_url: "https://go.example",
            domains: Default::default(),
            bans: Default::default(),
        }
    }

    #[test]
    fn refusals_name_their_cause() {
        let long = format!("https://example.com/{}", "é".repeat(400));
        let cases: [(&str, &[&str]); 6] = [
            ("invalid_url", &["", "a b", "https://a.example/\nb", "https:a.example", "https:///a.example"]),
            ("scheme_not_allowed", &["javascript:alert(1)", " JavaScript:1", "data:,x", "ftp://a.example/"]),
            ("credentials_in_url", &["https://me:pw@a.example/", "https://@a.example/"]),
            ("own_domain", &["http://GO.example./x", "https://go.example:8443/"]),
            ("url_too_long", &[&long]),
            (
                "private_host",
                &[
                    "http://localhost./",
                    "http://wiki/",
                    "http://a.internal/",
                    "http://10.1.2.3/",
                    "http://0x7f.1/",
                    "http://2130706433/",
                    "http://169.254.0.1/",
                    "http://100.64.0.1/",
                    "http://[::1]/",
                    "http://[::ffff:192.168.0.1]/",
                    "http://[fd00::1]/",
                    "http://①⓪.0.0.1/",
                ],
            ),
        ];
        for (code, inputs) in cases {
            for input in inputs {
                assert_eq!(check(input, &policy()).map_err(|refusal| refusal.code), Err(code), "{input}");
            }
        }
    }

    #[test]
    fn typed_addresses_get_a_scheme() {
        for (typed, expected) in [
            ("example.com/a", "https://example.com/a"),
            ("example.com:8443/a", "https://example.com:8443/a"),
            ("example.com/?to=http://b", "https://example.com/?to=http://b"),
            ("//example.com", "https://example.com"),
            (" http://example.com\n", "http://example.com"),
            ("tel:5550100", "tel:5550100"),
        ] {
            assert_eq!(with_scheme(typed), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_accepted_keeps_its_host_and_is_readable_at_the_edge(
            text in "(https?://|tel:)[a-zü@\\\\:]{1,4}\\.example(:80)?[/?#\\\\]\\PC{0,20}",
        ) {
            if let Ok(Destination { url, .. }) = check(&text, &policy()) {
                let (before, after) = (Url::parse(&text).unwrap(), Url::parse(&url).unwrap());
                prop_assert_eq!((before.host(), before.port()), (after.host(), after.port()));
                prop_assert_eq!(&check(&url, &policy()).unwrap().url, &url);
                let record = Record::Link(Link { destination: url, ..Link::default() });
                prop_assert_eq!(Record::from_json(&record.to_json()), Some(record));
            }
        }
    }
}
