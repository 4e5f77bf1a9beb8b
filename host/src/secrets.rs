//! Finds secrets, and replaces them in whatever encoding they travel.

use base64::engine::GeneralPurpose;
use base64::prelude::*;
use parking_lot::Mutex;
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes};

use crate::plan::elements;

/// A shorter secret could be part of any word, so it is replaced only where it is a whole value.
pub const SHORT: usize = 8;

/// The secrets of one operation, numbered in the order in which they were learnt.
#[derive(Default)]
pub struct Secrets {
    known: Mutex<Vec<String>>,
    /// Attributes to treat as sensitive, from `TFWASM_REDACT`.
    extra_names: Vec<String>,
}

pub fn placeholder(number: usize) -> String {
    format!("__secret_{number}__")
}

pub fn is_placeholder(text: &str) -> bool {
    text.strip_prefix("__secret_")
        .and_then(|rest| rest.strip_suffix("__"))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

/// A secret with its placeholder, and the same in hex and for each way in which base64 can hold it.
pub fn spellings(secret: &str, placeholder: &str) -> Vec<(String, String)> {
    let mut spellings = vec![(secret.to_owned(), placeholder.to_owned())];
    if secret.len() < SHORT {
        return spellings;
    }
    let marked = |mark: &str| format!("{}_{mark}__", placeholder.trim_end_matches('_'));
    spellings.push((BASE64_STANDARD.encode(secret), BASE64_STANDARD.encode(placeholder)));
    spellings.push((hex::encode(secret), hex::encode(placeholder)));
    for offset in 0..3 {
        // Inside a longer text, only the groups of three bytes that lie wholly in the secret are certain.
        let rest = &secret.as_bytes()[offset..];
        let groups = &rest[..rest.len() / 3 * 3];
        spellings.push((BASE64_STANDARD.encode(groups), marked(&format!("base64_{offset}"))));
        spellings.push((BASE64_URL_SAFE.encode(groups), marked(&format!("base64url_{offset}"))));
    }
    spellings
}

impl Secrets {
    /// `names` is the value of `TFWASM_REDACT`: `name` or `type.name`, separated by commas.
    pub fn new(type_name: &str, names: &str) -> Secrets {
        let for_this_type = |name: &str| match name.trim().split_once('.') {
            Some((owner, name)) => (owner == type_name).then(|| name.to_owned()),
            None => Some(name.trim().to_owned()),
        };
        Secrets { known: Mutex::default(), extra_names: names.split(',').filter_map(for_this_type).collect() }
    }

    fn hides(&self, name: &str, attribute: &Attribute) -> bool {
        attribute.sensitive || attribute.write_only || self.extra_names.iter().any(|extra| extra == name)
    }

    pub fn hides_any(&self, attributes: &Attributes) -> bool {
        let inside =
            |attribute: &Attribute| attribute.nested.as_ref().is_some_and(|nested| self.hides_any(&nested.attributes));
        attributes.iter().any(|(name, attribute)| self.hides(name, attribute) || inside(attribute))
    }

    pub fn learn_attributes(&self, attributes: &Attributes, object: &Value) {
        for (name, attribute) in attributes {
            match &attribute.nested {
                _ if self.hides(name, attribute) => self.learn(&object[name]),
                Some(nested) => elements(nested, &object[name])
                    .iter()
                    .for_each(|(_, element)| self.learn_attributes(&nested.attributes, element)),
                None => {}
            }
        }
    }

    /// Learns the values of these fields, wherever a JSON, form or XML body has them.
    pub fn learn_fields(&self, fields: &[String], body: &[u8]) {
        let text = String::from_utf8_lossy(body);
        if !fields.iter().any(|field| text.contains(field.as_str())) {
            return;
        }
        if let Ok(json) = crate::codec::json::parse(body) {
            return self.learn_members(fields, &json);
        }
        self.learn_pairs(fields, form_urlencoded::parse(body));
        for field in fields {
            let contents = text
                .split(&format!("<{field}>"))
                .skip(1)
                .filter_map(|rest| rest.split('<').next())
                .map(String::from)
                .collect::<Vec<_>>();
            for content in contents {
                let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
                self.learn(
                    &entities.iter().fold(content, |text, (entity, letter)| text.replace(entity, letter)).into(),
                );
            }
        }
    }

    /// The same for headers, query parameters and form fields, whose names may be dotted paths.
    pub fn learn_pairs(&self, fields: &[String], pairs: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (name, value) in pairs {
            let last = name.as_ref().rsplit('.').next().unwrap_or_default();
            if fields.iter().any(|field| field.eq_ignore_ascii_case(last)) {
                self.learn(&value.as_ref().into());
            }
        }
    }

    fn learn_members(&self, fields: &[String], json: &Value) {
        json.entries().iter().filter(|(name, _)| fields.contains(name)).for_each(|(_, member)| self.learn(member));
        json.children().for_each(|child| self.learn_members(fields, child));
    }

    pub fn learn(&self, value: &Value) {
        value.children().for_each(|child| self.learn(child));
        let mut known = self.known.lock();
        if let Some(secret) =
            value.untyped().as_str().filter(|text| !text.is_empty() && !known.iter().any(|known| known == text))
        {
            known.push(secret.into());
        }
    }

    fn table(&self) -> Vec<(String, String)> {
        self.known.lock().iter().zip(1..).flat_map(|(secret, number)| spellings(secret, &placeholder(number))).collect()
    }

    pub fn redact(&self, text: &str) -> String {
        replace(text, &self.table())
    }

    pub fn redact_value(&self, value: &Value) -> Value {
        let table = self.table();
        value.map_leaves(&mut |leaf| leaf.as_str().map_or_else(|| leaf.clone(), |text| replace(text, &table).into()))
    }
}

/// Base64 text is unpacked and packed again where it can be, so that nothing of a secret stays at its edges, and a
/// plugin that packs the placeholder in a replay makes the same text.
pub fn replace(text: &str, table: &[(String, String)]) -> String {
    if table.is_empty() {
        return text.into();
    }
    let is_digit = |letter: char| letter.is_ascii_alphanumeric() || "+/-_".contains(letter);
    let (mut repacked, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_digit) {
        let after = rest[start..].trim_start_matches(is_digit).trim_start_matches('=');
        let run = &rest[start..rest.len() - after.len()];
        repacked.extend([&rest[..start], repack(run, table).as_deref().unwrap_or(run)]);
        rest = after;
    }
    repacked += rest;
    replace_in_any_encoding(&repacked, table).unwrap_or(repacked)
}

fn repack(packed: &str, table: &[(String, String)]) -> Option<String> {
    let with = |engine: &GeneralPurpose| {
        let plain = String::from_utf8(engine.decode(packed).ok()?).ok()?;
        Some(engine.encode(replace_in_any_encoding(&plain, table)?))
    };
    let engines = [&BASE64_STANDARD, &BASE64_STANDARD_NO_PAD, &BASE64_URL_SAFE, &BASE64_URL_SAFE_NO_PAD];
    engines.into_iter().filter(|_| packed.len() >= SHORT).find_map(with)
}

/// Replaces the first of each pair by the second, in one pass and longest first. None if none occurs.
pub fn replace_in_any_encoding(text: &str, table: &[(impl AsRef<str>, impl AsRef<str>)]) -> Option<String> {
    let mut found: Vec<(usize, usize, &str)> = Vec::new();
    for (secret, replacement) in table.iter().map(|(secret, replacement)| (secret.as_ref(), replacement.as_ref())) {
        // No encoding changes a letter or digit, so those at the start make a quick search.
        let plain = &secret[..secret.find(|letter: char| !letter.is_ascii_alphanumeric()).unwrap_or(secret.len())];
        let Some(first) = secret.chars().next() else { continue };
        let next = |from: usize| {
            let rest = &text[text.ceil_char_boundary(from)..];
            let found = if plain.is_empty() { rest.find([first, '%', '\\', '&', '+']) } else { rest.find(plain) };
            found.map(|offset| text.len() - rest.len() + offset)
        };
        for start in std::iter::successors(next(0), |start| next(start + 1)) {
            let is_whole = |end: usize| {
                (start == 0 || text[..start].ends_with(['"', '\'', '>', '=']))
                    && (end == text.len() || text[end..].starts_with(['"', '\'', '<', '&', '\\', '\n']))
            };
            let end = match_end(text, start + plain.len(), &secret[plain.len()..]);
            found
                .extend(end.filter(|end| secret.len() >= SHORT || is_whole(*end)).map(|end| (start, end, replacement)));
        }
    }
    found.sort_by_key(|(start, end, _)| (*start, std::cmp::Reverse(*end)));
    let (mut replaced, mut done) = (String::new(), 0);
    for (start, end, replacement) in &found {
        if *start >= done {
            replaced.extend([&text[done..*start], replacement]);
        }
        done = done.max(*end);
    }
    (!found.is_empty()).then(|| replaced + &text[done..])
}

/// Where `secret` ends, if it starts at `start` with each character plain or escaped.
fn match_end(text: &str, start: usize, secret: &str) -> Option<usize> {
    let mut ends = vec![start];
    for letter in secret.chars() {
        ends = ends
            .iter()
            .flat_map(|end| lengths(&text[*end..], letter).into_iter().map(move |length| end + length))
            .collect();
        ends.sort_unstable();
        ends.dedup();
        ends.first()?;
    }
    ends.last().copied()
}

/// The lengths of the spellings of `letter` with which `text` starts: URL, JSON or XML, once or twice over.
fn lengths(text: &str, letter: char) -> Vec<usize> {
    let mut spellings = vec![letter.to_string()];
    if !letter.is_ascii_alphanumeric() && text.starts_with(['%', '\\', '&', '+']) {
        let percent =
            |mark: &str| letter.to_string().bytes().map(|byte| format!("{mark}{byte:02x}")).collect::<String>();
        spellings.extend([
            percent("%"),
            percent("%25"),
            format!("&#{};", letter as u32),
            format!("&#x{:x};", letter as u32),
        ]);
        for slashes in ["\\", "\\\\", "\\\\\\"] {
            spellings
                .push(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{slashes}u{unit:04x}")).collect());
            spellings.push(format!(
                "{slashes}{}",
                letter.escape_default().last().filter(|_| letter.is_ascii()).unwrap_or(letter)
            ));
        }
        let named = [(' ', "+"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
        spellings.extend(named.iter().filter(|(plain, _)| *plain == letter).map(|(_, name)| name.to_string()));
    }
    let starts = |spelling: &String| match text.get(..spelling.len()) {
        Some(found) if spelling.len() > 1 => found.eq_ignore_ascii_case(spelling),
        found => found == Some(spelling),
    };
    spellings.into_iter().filter(starts).map(|spelling| spelling.len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.learn(&secret.into());
        secrets
    }

    #[test]
    fn a_secret_is_found_in_every_encoding() {
        let secret = "/k+e=y&\"é 1\n";
        let json = serde_json::to_string(secret).unwrap();
        let encodings = [
            secret.to_owned(),
            json[1..json.len() - 1].to_owned(),
            r#"\/k+e\u003dy\u0026\\\"\u00E9 1\\n"#.into(),
            form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            "%2fk%252Be%3Dy%26%22%c3%a9%201%0A".into(),
            "/k+e=y&amp;&#34;&#xe9; 1\n".into(),
        ];
        for encoded in encodings {
            assert_eq!(knowing(secret).redact(&format!("a {encoded} z")), "a __secret_1__ z", "{encoded}");
        }
        for before in ["", "u", "us", "use"] {
            let packed = |inner: &str| BASE64_STANDARD.encode(format!("{before}{inner}!"));
            assert_eq!(knowing(secret).redact(&packed(secret)), packed("__secret_1__"));
            let cannot_be_unpacked = format!("x{}", packed(secret));
            assert!(knowing(secret).redact(&cannot_be_unpacked).contains("__secret_1_base64"));
        }
    }

    #[test]
    fn a_short_secret_is_replaced_only_as_a_whole_value() {
        assert_eq!(
            knowing("cat").redact(r#"{"a":"cat","b":"catalog"} x=cat"#),
            r#"{"a":"__secret_1__","b":"catalog"} x=__secret_1__"#
        );
    }
}
