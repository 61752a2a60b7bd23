//! Google Web Risk's lookup API.

use std::time::Duration;

use serde::Deserialize;
use url::Url;

const THREAT_TYPES: [&str; 3] = ["MALWARE", "SOCIAL_ENGINEERING", "UNWANTED_SOFTWARE"];
const TIMEOUT: Duration = Duration::from_secs(3);

pub struct WebRisk {
    client: reqwest::Client,
    url: Url,
    key: String,
}

/// A clean URL gives an empty object.
#[derive(Deserialize)]
struct Answer {
    threat: Option<Threat>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Threat {
    threat_types: Vec<String>,
}

impl WebRisk {
    pub fn new(url: Url, key: String) -> reqwest::Result<Self> {
        Ok(Self { client: crate::http::outbound(TIMEOUT)?, url, key })
    }

    /// The kinds of threat, if there are any.
    pub async fn threats(&self, destination: &Url) -> reqwest::Result<Option<String>> {
        let ask = async {
            let request = self.client.get(self.url.clone());
            let request = request
                .query(&[("uri", &destination[..url::Position::AfterQuery]), ("key", &self.key)])
                .query(&THREAT_TYPES.map(|kind| ("threatTypes", kind)));
            request.send().await?.error_for_status()?.json::<Answer>().await
        };
        // The URL holds the key.
        let answer = ask.await.map_err(reqwest::Error::without_url)?;
        Ok(answer.threat.map(|threat| threat.threat_types.join(", ")))
    }
}
