//! What a user agent says. Every click needs to know whether it is a bot; only sampled ones need more.

use std::sync::{Arc, LazyLock, OnceLock};

use isbot::Bots;
use quick_cache::sync::Cache;
use woothee::parser::Parser;
use woothee::woothee::VALUE_UNKNOWN;

const LONGEST_AGENT: usize = 512;
const REMEMBERED_AGENTS: usize = 20_000;

/// Link-preview fetchers and HTTP libraries that the crate's list lacks, as lower-case patterns.
const MORE_BOTS: [&str; 17] = [
    "^whatsapp/",
    "^http\\.rb/",
    "^undici",
    "^node$",
    "^deno/",
    "^bun/",
    "akkoma",
    "pleroma",
    "misskey",
    "gotosocial",
    "cardyb",
    "iframely",
    "meta-external",
    "^synapse",
    "microsoftpreview",
    "^microsoft office",
    "kakaotalk-scrap",
];

/// Entries in the crate's list that also match apps in which people open links.
const NOT_BOTS: [&str; 4] = ["^ddg_android", "^duckduckgo", "^navermailapp", "sogou"];

static BOTS: LazyLock<Bots> = LazyLock::new(|| {
    let mut bots = Bots::default();
    bots.append(&MORE_BOTS);
    bots.remove(&NOT_BOTS);
    bots
});

pub struct Agent {
    pub is_bot: bool,
    text: Arc<str>,
    software: OnceLock<Software>,
}

pub struct Software {
    pub masked_text: String,
    pub device: Option<&'static str>,
    pub browser: Option<String>,
    pub os: Option<String>,
}

impl Agent {
    fn new(text: Arc<str>) -> Self {
        // Cubot makes phones.
        let is_bot = BOTS.is_bot(&text.to_ascii_lowercase().replace("cubot", ""));
        Self { is_bot, text, software: OnceLock::new() }
    }

    pub fn software(&self) -> &Software {
        self.software.get_or_init(|| {
            let parsed = Parser::new().parse(&self.text).unwrap_or_default();
            let known = |name: &str| (name != VALUE_UNKNOWN).then(|| name.to_owned());
            let is_tablet = parsed.os == "iPad" || (parsed.os == "Android" && !self.text.contains("Mobile"));
            let device = match parsed.category {
                "pc" => Some("desktop"),
                "smartphone" | "mobilephone" => Some(if is_tablet { "tablet" } else { "mobile" }),
                "appliance" => Some("other"),
                _ => None,
            };
            // Browsers have frozen the versions that they report, so only the family means anything.
            let os = match parsed.os {
                "iPhone" | "iPad" | "iPod" => "iOS",
                "Mac OSX" => "macOS",
                name if name.starts_with("Windows") => "Windows",
                name => name,
            };
            Software {
                masked_text: super::mask_addresses(&self.text),
                device,
                browser: known(parsed.name),
                os: known(os),
            }
        })
    }
}

/// A few agents make most clicks, so each is classified once.
pub struct Agents(Cache<Arc<str>, Arc<Agent>>);

impl Default for Agents {
    fn default() -> Self {
        Self(Cache::new(REMEMBERED_AGENTS))
    }
}

impl Agents {
    pub fn get(&self, text: &str) -> Arc<Agent> {
        let text = super::cut(text, LONGEST_AGENT);
        self.0.get(text).unwrap_or_else(|| {
            let agent = Arc::new(Agent::new(text.into()));
            self.0.insert(Arc::clone(&agent.text), Arc::clone(&agent));
            agent
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_previews_are_bots() {
        for text in [
            "http.rb/5.1.1 (Mastodon/4.2.1; +https://social.example/)",
            "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
            "facebookexternalhit/1.1 Facebot Twitterbot/1.0",
            "WhatsApp/2.23.20.0",
            "TelegramBot (like TwitterBot)",
            "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
            "Mozilla/5.0 (compatible; Bluesky Cardyb/1.1; +mailto:support@bsky.app)",
            "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
            "curl/8.5.0",
        ] {
            assert!(Agent::new(text.into()).is_bot, "{text}");
        }
    }

    #[test]
    fn people_get_a_device_a_browser_and_a_system() {
        let blink = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0";
        let webkit = "AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0";
        for (text, expected) in [
            (
                format!("(Windows NT 10.0; Win64; x64) {blink} Safari/537.36 Edg/140.0"),
                ["desktop", "Edge", "Windows"],
            ),
            (
                format!("(Linux; Android 9; CUBOT) {blink} Mobile Safari/537.36"),
                ["mobile", "Chrome", "Android"],
            ),
            (format!("(Linux; Android 10; K) {blink} Safari/537.36"), ["tablet", "Chrome", "Android"]),
            (
                format!("(iPhone; CPU iPhone OS 18_0 like Mac OS X) {webkit} Mobile/15E148 Safari/604.1"),
                ["mobile", "Safari", "iOS"],
            ),
            (
                "(Macintosh; Intel Mac OS X 10.15; rv:140.0) Gecko/20100101 Firefox/140.0".into(),
                ["desktop", "Firefox", "macOS"],
            ),
        ] {
            let agent = Agent::new(format!("Mozilla/5.0 {text}").into());
            let Software { device, browser, os, .. } = agent.software();
            assert_eq!([*device, browser.as_deref(), os.as_deref()], expected.map(Some), "{text}");
            assert!(!agent.is_bot, "{text}");
        }
        assert!(!Agent::new("".into()).is_bot);
    }
}
