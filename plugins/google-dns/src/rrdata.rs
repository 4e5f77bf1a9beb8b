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

/// A datum as the API understands it. Only text has more than one part.
pub fn parts(kind: &str, datum: &str) -> Vec<String> {
    match kind {
        "TXT" | "SPF" => strings(datum),
        "AAAA" => vec![datum.parse::<Ipv6Addr>().map_or_else(|_| datum.into(), |address| address.to_string())],
        "MX" | "DS" => vec![datum.to_lowercase()],
        _ => vec![datum.into()],
    }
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
