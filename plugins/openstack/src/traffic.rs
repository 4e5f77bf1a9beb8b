//! What a rule matches, whichever way it is spelt. The servers refuse a second rule that matches the same.

use std::net::IpAddr;

pub const ICMP: u8 = 1;
const ICMP_V6: u8 = 58;

const PROTOCOLS: [(&str, u8); 25] = [
    ("ah", 51),
    ("dccp", 33),
    ("egp", 8),
    ("esp", 50),
    ("gre", 47),
    ("hopopt", 0),
    ("icmp", ICMP),
    ("icmpv6", ICMP_V6),
    ("igmp", 2),
    ("ip", 0),
    ("ipip", 4),
    ("ipv6-encap", 41),
    ("ipv6-frag", 44),
    ("ipv6-icmp", ICMP_V6),
    ("ipv6-nonxt", 59),
    ("ipv6-opts", 60),
    ("ipv6-route", 43),
    ("ospf", 89),
    ("pgm", 113),
    ("rsvp", 46),
    ("sctp", 132),
    ("tcp", 6),
    ("udp", 17),
    ("udplite", 136),
    ("vrrp", 112),
];

#[derive(PartialEq)]
pub enum Protocol {
    Any,
    /// Both versions of ICMP are [`ICMP`], since Neutron picks one by the address family.
    Number(u8),
    Unknown(String),
}

impl Protocol {
    pub fn parse(text: Option<&str>) -> Protocol {
        let name = text.unwrap_or_default().to_ascii_lowercase();
        let known = PROTOCOLS.iter().find(|(known, _)| *known == name).map(|(_, number)| *number);
        match known.or(name.parse().ok()) {
            Some(ICMP_V6) => Protocol::Number(ICMP),
            Some(number) => Protocol::Number(number),
            None if name.is_empty() || name == "any" => Protocol::Any,
            None => Protocol::Unknown(name),
        }
    }

    pub fn is_icmp(&self) -> bool {
        *self == Protocol::Number(ICMP)
    }

    /// TCP, UDP, DCCP, SCTP or UDP-Lite.
    pub fn has_ports(&self) -> bool {
        matches!(self, Protocol::Number(6 | 17 | 33 | 132 | 136))
    }
}

/// Neutron stores the whole range as no range.
pub fn ports(min: Option<u16>, max: Option<u16>) -> (Option<u16>, Option<u16>) {
    if (min, max) == (Some(1), Some(u16::MAX)) { (None, None) } else { (min, max) }
}

/// An address and its prefix length; a bare address is a range of one. Host bits count, as they do in Neutron.
pub fn range(text: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = text.split_once('/').map_or((text, None), |(address, length)| (address, Some(length)));
    let address: IpAddr = address.parse().ok()?;
    let longest = if address.is_ipv4() { 32 } else { 128 };
    Some((address, length.map_or(Some(longest), |length| length.parse().ok().filter(|length| *length <= longest))?))
}
