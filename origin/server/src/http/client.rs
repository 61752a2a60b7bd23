//! Who a request is from: whether it came through the Worker or a proxy, and so which headers to believe.

use std::net::{IpAddr, SocketAddr};
use std::sync::atomic::{AtomicI64, Ordering};

use hopline_resolve::{Millis, header};
use http::header::HOST;
use http::{HeaderMap, HeaderName};
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use utoipa::ToSchema;

use crate::observe::COUNTERS;

const EDGE_HOST: HeaderName = HeaderName::from_static(header::HOST);
const EDGE_SECRET: HeaderName = HeaderName::from_static(header::EDGE_SECRET);
const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const REPORT_INTERVAL: Millis = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Arrival {
    Direct,
    /// From the Worker, with the secret.
    Edge,
    /// With a passed-on host, but no secret that matches.
    Unverified,
}

#[derive(Clone, Copy, Debug)]
pub struct Client {
    pub arrival: Arrival,
    pub address: IpAddr,
    /// The address seems to be a proxy's that the settings do not trust, and so to stand for everyone.
    pub is_shared: bool,
}

impl Client {
    pub fn network(&self) -> String {
        hopline_resolve::network_of(self.address)
    }
}

/// The host that the visitor asked for.
pub fn host_of(headers: &HeaderMap) -> &str {
    headers
        .get(EDGE_HOST)
        .or_else(|| headers.get(HOST))
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default()
}

pub struct Trust {
    secrets: Vec<String>,
    proxies: Vec<IpNet>,
    reported_at: AtomicI64,
}

impl Trust {
    pub fn new(secrets: Vec<String>, proxies: Vec<IpNet>) -> Self {
        Self { secrets, proxies, reported_at: AtomicI64::new(0) }
    }

    pub fn client(&self, headers: &HeaderMap, peer: IpAddr) -> Client {
        let arrival = self.arrival(headers);
        if arrival == Arrival::Edge
            && let Some(address) =
                headers.get(header::CLIENT_IP).and_then(|text| address_in(text.to_str().ok()?))
        {
            return Client { arrival, address, is_shared: false };
        }
        // Each proxy appends the address that it saw, so only the entries that trusted ones added count.
        let values = headers.get_all(FORWARDED_FOR).into_iter().rev();
        let mut hops = values.flat_map(|value| value.to_str().unwrap_or_default().rsplit(',')).peekable();
        let mut address = peer.to_canonical();
        while self.proxies.iter().any(|proxies| proxies.contains(&address)) {
            let Some(earlier) = hops.next().and_then(address_in) else { break };
            address = earlier;
        }
        let is_near_proxy = hops.peek().is_some() && crate::network::is_private_address(address);
        Client { arrival, address, is_shared: arrival != Arrival::Direct || is_near_proxy }
    }

    fn arrival(&self, headers: &HeaderMap) -> Arrival {
        let secret = headers.get(EDGE_SECRET).map(|secret| secret.as_bytes());
        if secret.is_some_and(|secret| self.secrets.iter().any(|known| known.as_bytes().ct_eq(secret).into()))
        {
            return Arrival::Edge;
        }
        let is_passed_on = headers.contains_key(EDGE_HOST);
        if secret.is_some() || (is_passed_on && !self.secrets.is_empty()) {
            self.report_mismatch();
        }
        if is_passed_on { Arrival::Unverified } else { Arrival::Direct }
    }

    fn report_mismatch(&self) {
        COUNTERS.edge_secret_mismatches.inc();
        let now = hopline_store::now();
        let due = |last| (now - last >= REPORT_INTERVAL).then_some(now);
        if self.reported_at.fetch_update(Ordering::Relaxed, Ordering::Relaxed, due).is_ok() {
            tracing::error!(
                "a request came with a wrong edge secret or none. Links keep working, but uncached, unless \
                 `require_edge_secret` is set. Give the Worker's EDGE_SECRET and this server's \
                 HOPLINE_EDGE_SECRET the same value."
            );
        }
    }
}

/// Some load balancers add the port.
fn address_in(text: &str) -> Option<IpAddr> {
    let text = text.trim();
    Some(
        text.parse::<IpAddr>()
            .or_else(|_| text.parse().map(|socket: SocketAddr| socket.ip()))
            .ok()?
            .to_canonical(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forwarded_for_is_believed_only_as_far_as_trusted_proxies_wrote_it() {
        let trust = Trust::new(vec![], vec!["10.0.0.0/8".parse().unwrap()]);
        for (peer, forwarded, network, is_shared) in [
            ("198.51.100.1", "203.0.113.7", "198.51.100.1", false),
            ("192.168.0.1", "203.0.113.7", "192.168.0.1", true),
            ("10.0.0.1", "1.2.3.4, 203.0.113.7, 10.0.0.2", "203.0.113.7", false),
            ("::ffff:10.0.0.1", "203.0.113.7:4711", "203.0.113.7", false),
            ("10.0.0.1", "2001:db8:1:2:3::4", "2001:db8:1:2::9", false),
            ("10.0.0.1", "unknown", "10.0.0.1", false),
        ] {
            let headers = HeaderMap::from_iter([(FORWARDED_FOR, forwarded.parse().unwrap())]);
            let client = trust.client(&headers, peer.parse().unwrap());
            let network = hopline_resolve::network_of(network.parse().unwrap());
            assert_eq!((client.network(), client.is_shared), (network, is_shared), "{forwarded}");
        }
    }
}
