use std::borrow::Cow;

use hopline_resolve::{Visit, header};
use http::header::AsHeaderName;
use http::request::Parts;
use maxminddb::PathElement;

use crate::http::{Arrival, Client};

pub type Geoip = maxminddb::Reader<Vec<u8>>;

pub struct OriginVisit<'a> {
    pub request: &'a Parts,
    pub client: Client,
    pub geoip: Option<&'a Geoip>,
}

impl OriginVisit<'_> {
    pub fn text(&self, name: impl AsHeaderName) -> Cow<'_, str> {
        self.request
            .headers
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .unwrap_or_default()
    }

    /// The Worker's word on the visitor counts only with the secret.
    fn vouched(&self, name: &'static str) -> Option<Cow<'_, str>> {
        (self.client.arrival == Arrival::Edge).then(|| self.text(name))
    }
}

impl Visit for OriginVisit<'_> {
    fn path(&self) -> &str {
        self.request.uri.path()
    }

    fn query(&self) -> &str {
        self.request.uri.query().unwrap_or_default()
    }

    fn header(&self, name: &'static str) -> String {
        self.text(name).into()
    }

    fn country(&self) -> String {
        let path = [PathElement::Key("country"), PathElement::Key("iso_code")];
        let from_file = || self.geoip?.lookup(self.client.address).ok()?.decode_path(&path).ok()?;
        self.vouched(header::COUNTRY).map(Into::into).or_else(from_file).unwrap_or_default()
    }

    fn address(&self) -> String {
        self.vouched(header::CLIENT_IP).map_or_else(|| self.client.address.to_string(), Into::into)
    }
}
