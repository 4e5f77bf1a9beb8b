//! Domain names. Route 53 spells them in lower case, with a last dot, and with octal escapes such as `\052` for `*`.

/// As hashicorp/aws stores a record's `name`.
pub fn stored(name: &str) -> String {
    name.strip_suffix('.').unwrap_or(name).to_lowercase()
}

/// As Route 53 spells it, but for the last dot.
pub fn canonical(name: &str) -> String {
    let name = stored(name);
    let is_escape = |rest: &[u8]| matches!(rest, [b'\\', b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..]);
    let spell = |(place, byte): (usize, u8)| {
        let is_plain = byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) || is_escape(&name.as_bytes()[place..]);
        if is_plain { char::from(byte).to_string() } else { format!("\\{byte:03o}") }
    };
    name.bytes().enumerate().map(spell).collect()
}

/// A record's whole name. It may have been given whole, relative to the zone, or empty for the zone's own.
pub fn qualified(name: &str, zone: &str) -> String {
    let (name, zone) = (canonical(name), canonical(zone));
    match name {
        _ if name.is_empty() => zone,
        _ if name == zone || zone.is_empty() || name.ends_with(&format!(".{zone}")) => name,
        _ => format!("{name}.{zone}"),
    }
}

/// As hashicorp/aws stores `fqdn`, where a wildcard has no escape.
pub fn fqdn(name: &str) -> String {
    let name = canonical(name);
    name.strip_prefix("\\052.").map(|rest| format!("*.{rest}")).unwrap_or(name)
}
