use std::str::FromStr;

use url::Url;

/// A KV namespace, named by the base URL of its REST API.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace {
    /// Publishing state belongs to this id, wherever the API is reached.
    pub id: String,
    /// Namespaces of one account share its API budget.
    pub account: String,
    pub(crate) base_url: String,
}

impl FromStr for Namespace {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let expected = "give the namespace's address, such as \
            https://api.cloudflare.com/client/v4/accounts/ACCOUNT_ID/storage/kv/namespaces/NAMESPACE_ID";
        let url = Url::parse(text.trim()).map_err(|_| expected)?;
        let base_url = url.as_str().trim_end_matches('/');
        let (account, id) = base_url.split_once("/storage/kv/namespaces/").ok_or(expected)?;
        if !matches!(url.scheme(), "http" | "https") || id.contains(['/', '?', '#']) {
            return Err(expected.into());
        }
        Ok(Self { id: id.into(), account: account.into(), base_url: base_url.into() })
    }
}
