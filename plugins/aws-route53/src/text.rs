//! The values of TXT and SPF records. Route 53 has each as quoted strings of up to 255 bytes. A configuration has the
//! same without the outer quotes, so `""` or `" "` inside a value starts another string.

const LONGEST_STRING: usize = 255;

/// The bytes of each string. None if the quotes do not pair up.
fn strings(value: &str) -> Option<Vec<Vec<u8>>> {
    let (mut strings, mut current, mut rest) = (Vec::new(), Vec::new(), value.as_bytes());
    loop {
        rest = match rest {
            [] => return Some([strings, vec![current]].concat()),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                current.push((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'));
                rest
            }
            [b'"', rest @ ..] => {
                strings.push(std::mem::take(&mut current));
                rest.trim_ascii_start().strip_prefix(b"\"")?
            }
            [b'\\'] => return None,
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                current.push(*byte);
                rest
            }
        };
    }
}

pub fn is_well_formed(value: &str) -> bool {
    strings(value).is_some()
}

/// Whether a resolver would put the same text together from both.
pub fn is_same(one: &str, other: &str) -> bool {
    strings(one).zip(strings(other)).is_some_and(|(one, other)| one.concat() == other.concat())
}

/// As Route 53 takes it: unchanged where it can be, and otherwise split and escaped.
pub fn quoted(value: &str) -> String {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte);
    let needs_work =
        |strings: &Vec<Vec<u8>>| !value.bytes().all(is_plain) || strings.iter().any(|each| each.len() > LONGEST_STRING);
    let Some(strings) = strings(value).filter(needs_work) else { return format!("\"{value}\"") };
    let spell = |byte: &u8| match *byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        plain if is_plain(plain) => char::from(plain).to_string(),
        other => format!("\\{other:03o}"),
    };
    let pieces = strings.iter().flat_map(|string| string.chunks(LONGEST_STRING));
    pieces.map(|piece| format!("\"{}\"", piece.iter().map(spell).collect::<String>())).collect::<Vec<_>>().join(" ")
}

pub fn unquoted(value: &str) -> &str {
    value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value)
}
