//! A `rule` block of a Nova security group.

use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::wrapped;
use crate::traffic::{self, Protocol};

const ANYWHERE: &str = "0.0.0.0/0";

#[derive(Schema)]
pub struct ComputeRule {
    /// The rule's UUID.
    #[tf(computed)]
    pub id: String,
    /// The first port. For ICMP it is the type, and -1 matches any.
    #[tf(min = -1, max = 65535)]
    from_port: i64,
    /// The last port. For ICMP it is the code, and -1 matches any.
    #[tf(min = -1, max = 65535)]
    to_port: i64,
    /// The protocol.
    #[tf(one_of = "tcp, udp, icmp", equivalence = "case")]
    ip_protocol: String,
    /// The addresses that may connect. With no source at all, every IPv4 address may.
    #[tf(format = "cidr", equivalence = "cidr", store = "lower")]
    cidr: Option<String>,
    /// The security group whose members may connect.
    from_group_id: Option<String>,
    /// Whether this group's own members may connect.
    #[tf(rename = "self", default = false)]
    from_self: bool,
}

/// A rule as Nova shows it.
#[derive(Deserialize)]
pub struct NovaRule {
    pub id: String,
    ip_protocol: Option<String>,
    from_port: Option<i64>,
    to_port: Option<i64>,
    ip_range: Range,
}

#[derive(Deserialize)]
struct Range {
    cidr: Option<String>,
}

impl NovaRule {
    pub fn has_source_group(&self) -> bool {
        self.ip_range.cidr.is_none()
    }

    pub fn into_block(self, group_id: &str, source_group: Option<String>) -> ComputeRule {
        let is_icmp = Protocol::parse(self.ip_protocol.as_deref()).is_icmp();
        let any = if is_icmp { -1 } else { 0 };
        ComputeRule {
            id: self.id,
            from_port: self.from_port.unwrap_or(any),
            to_port: self.to_port.unwrap_or(any),
            // Nova shows `ipv6-icmp`, but takes only `icmp`.
            ip_protocol: if is_icmp { "icmp".into() } else { self.ip_protocol.unwrap_or_default() },
            cidr: self.ip_range.cidr,
            from_self: source_group.as_deref() == Some(group_id),
            from_group_id: source_group.filter(|source| source != group_id),
        }
    }
}

impl ComputeRule {
    fn source_group<'a>(&'a self, group_id: &'a str) -> Option<&'a str> {
        if self.from_self { Some(group_id) } else { self.from_group_id.as_deref().filter(|id| !id.is_empty()) }
    }

    fn source_range(&self, group_id: &str) -> Option<&str> {
        let cidr = self.cidr.as_deref().filter(|cidr| !cidr.is_empty());
        self.source_group(group_id).is_none().then(|| cidr.unwrap_or(ANYWHERE))
    }

    /// Whether both admit the same traffic to that group.
    pub fn means(&self, other: &ComputeRule, group_id: &str) -> bool {
        let meaning = |rule: &ComputeRule| {
            let source =
                (rule.source_group(group_id).map(String::from), rule.source_range(group_id).map(traffic::range));
            (Protocol::parse(Some(&rule.ip_protocol)), rule.from_port, rule.to_port, source)
        };
        meaning(self) == meaning(other)
    }

    /// Names the source as `known` does: by leaving out the whole Internet, or by the group's own id.
    pub fn spell_like(&mut self, known: &ComputeRule) {
        self.cidr.take_if(|_| known.cidr.as_deref().is_none_or(str::is_empty));
        (self.from_self, self.from_group_id) = (known.from_self, known.from_group_id.clone());
    }

    pub fn request(&self, group_id: &str) -> Json {
        let fields = json!({
            "parent_group_id": group_id,
            "ip_protocol": self.ip_protocol,
            "from_port": self.from_port,
            "to_port": self.to_port,
            "cidr": self.source_range(group_id),
            "group_id": self.source_group(group_id),
        });
        wrapped("security_group_rule", fields)
    }

    /// Why Nova would refuse it beside the `earlier` rules.
    pub fn fault(&self, earlier: &[ComputeRule]) -> Option<String> {
        let (from, to) = (self.from_port, self.to_port);
        let sources = [&self.cidr, &self.from_group_id].map(|source| source.as_deref().unwrap_or_default());
        let named = sources.iter().filter(|source| !["", Report::UNKNOWN].contains(source)).count();
        let is_icmp = self.ip_protocol.eq_ignore_ascii_case("icmp");
        let fault = if named + usize::from(self.from_self) > 1 {
            "has several sources; set only one of `cidr`, `from_group_id` and `self`"
        } else if is_icmp && (from.max(to) > 255 || (from == -1 && to != -1)) {
            "needs a type and a code of at most 255, or -1 for any; a code needs a type"
        } else if !is_icmp && (from < 1 || from > to) {
            "needs ports from 1 to 65535, with the lower one first"
        } else if !sources.contains(&Report::UNKNOWN) && earlier.iter().any(|rule| rule.means(self, "self")) {
            "is there twice, in different spellings; remove one"
        } else {
            return None;
        };
        Some(format!("the {} rule from {from} to {to} {fault}", self.ip_protocol))
    }
}
