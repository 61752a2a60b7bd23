//! Which hosts and addresses are not on the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Host;

const PRIVATE_SUFFIXES: [&str; 4] = [".localhost", ".local", ".internal", ".home.arpa"];

pub fn is_private_host(host: &Host<&str>) -> bool {
    match host {
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            !name.contains('.') || PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        }
        Host::Ipv4(address) => is_private_v4(*address),
        Host::Ipv6(address) => is_private_v6(*address),
    }
}

pub fn is_private_address(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_private_v4(address),
        IpAddr::V6(address) => is_private_v6(address),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, and multicast with everything above it.
    let special = matches!(address.octets(), [0, ..] | [100, 64..=127, ..] | [224..=255, ..]);
    special || address.is_private() || address.is_loopback() || address.is_link_local()
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    // `::` and `::1` count as embedded IPv4 addresses in 0.0.0.0/8.
    address.to_ipv4().is_some_and(is_private_v4)
        || address.is_unique_local()
        || address.is_unicast_link_local()
        || address.is_multicast()
}
