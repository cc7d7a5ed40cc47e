//! The address rule: a name that only a wildcard covers must lead to the public internet.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// From IANA's registry of special-purpose addresses.
const RESERVED_V4: [([u8; 4], u32); 13] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// The client connects to exactly what this returns, so a name can't change after its check.
pub struct PublicOnly;

#[derive(Debug, thiserror::Error)]
#[error("it has a loopback, private or link-local address")]
pub struct NotPublic;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            Ok(vet(found.collect())?)
        })
    }
}

fn vet(found: Vec<SocketAddr>) -> Result<Addrs, NotPublic> {
    let is_public = |socket: &SocketAddr| match socket.ip() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    };
    if found.iter().all(is_public) { Ok(Box::new(found.into_iter())) } else { Err(NotPublic) }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let holds = |&(network, prefix): &([u8; 4], u32)| {
        (address.to_bits() ^ u32::from_be_bytes(network)).leading_zeros() >= prefix
    };
    !RESERVED_V4.iter().any(holds)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4 addresses lead to the IPv4 address that they hold.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        // Protocol assignments such as Teredo, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(addresses: &str) -> bool {
        let socket = |address: &str| SocketAddr::new(address.parse().unwrap(), 0);
        vet(addresses.split(' ').map(socket).collect()).is_ok()
    }

    #[test]
    fn every_form_of_a_private_address_is_refused() {
        let private = "0.0.0.0 127.8.9.1 10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.1.1 \
            100.64.0.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00::1 ff02::1 \
            ::ffff:127.0.0.1 ::ffff:169.254.1.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 \
            64:ff9b:1::1 2002:c0a8:101::1 2001:0:1::1 2001:db8::1";
        for address in private.split(' ') {
            assert!(!passes(address), "{address}");
        }
    }

    #[test]
    fn a_name_passes_only_if_all_its_addresses_are_public() {
        assert!(passes("11.0.0.1 172.15.255.255 172.32.0.1 100.128.0.1 223.255.255.1"));
        assert!(passes("2600::1 2001:200::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1"));
        assert!(!passes("11.0.0.1 10.0.0.1"));
    }
}
