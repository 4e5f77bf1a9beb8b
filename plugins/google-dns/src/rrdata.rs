//! The spellings of a record's data that mean the same.

use std::net::Ipv6Addr;

pub fn same(kind: &str, one: &[String], other: &[String]) -> bool {
    let normal = |data: &[String]| {
        let mut data: Vec<_> = data.iter().map(|datum| parts(kind, datum)).collect();
        data.sort();
        data
    };
    normal(one) == normal(other)
}

/// Whether it is text that has spaces and no quotes.
pub fn is_split_text(kind: &str, datum: &str) -> bool {
    matches!(kind, "TXT" | "SPF") && !datum.contains('"') && strings(datum).len() > 1
}

/// A datum's fields as the API understands them.
fn parts(kind: &str, datum: &str) -> Vec<String> {
    let normal = |(position, field): (usize, String)| match (kind, position) {
        ("AAAA", _) => field.parse::<Ipv6Addr>().map_or(field, |address| address.to_string()),
        // Domain names, hexadecimal digits and CAA's tag have no case. Text and base64 have.
        ("ALIAS" | "CNAME" | "DNAME" | "MX" | "NS" | "PTR" | "SOA" | "SRV" | "DS" | "SSHFP" | "TLSA", _)
        | ("CAA" | "HTTPS" | "SVCB", 1)
        | ("IPSECKEY", 3)
        | ("NAPTR", 5) => field.to_lowercase(),
        _ => field,
    };
    strings(datum).into_iter().enumerate().map(normal).collect()
}

/// Splits at white space outside quotes, and drops the quotes.
fn strings(text: &str) -> Vec<String> {
    let (mut strings, mut current, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => {
                is_quoted = !is_quoted;
                current.get_or_insert_default();
            }
            '\\' => current.get_or_insert_default().extend([letter].into_iter().chain(letters.next())),
            _ if letter.is_whitespace() && !is_quoted => strings.extend(current.take()),
            _ => current.get_or_insert_default().push(letter),
        }
    }
    strings.extend(current);
    strings
}
