//! Replaces known text in whatever encoding it travels.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::engine::GeneralPurpose;
use base64::prelude::*;

/// A shorter secret could be part of any word, so it is replaced only where it stands on its own.
pub const SHORT: usize = 8;
/// A shorter one could be any word or number, so in data it is replaced only where it is a whole value.
pub(super) const TINY: usize = 4;
/// What a plugin sees of a credential that an API has echoed.
pub const CREDENTIAL: &str = "__credential__";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    #[default]
    Data,
    Message,
}

pub fn holds_credential_placeholder(text: &str) -> bool {
    static SPELLINGS: LazyLock<Vec<String>> =
        LazyLock::new(|| vec!["__credential_".into(), BASE64_STANDARD.encode(CREDENTIAL), hex::encode(CREDENTIAL)]);
    SPELLINGS.iter().any(|spelling| text.contains(spelling))
}

/// For one credential. A [`Table`] is quicker for many.
pub fn holds_credential(text: &str, credential: &str) -> bool {
    replace_in_any_encoding(text, &spellings(credential, CREDENTIAL), Reach::Data).is_some()
}

/// Changes the parts of a body that are text, and keeps the other bytes.
pub fn in_text_parts(bytes: &[u8], change: impl Fn(&str) -> String) -> Vec<u8> {
    bytes.utf8_chunks().flat_map(|chunk| [change(chunk.valid()).as_bytes(), chunk.invalid()].concat()).collect()
}

/// A secret with its placeholder, and the same in hex and for each way in which base64 can hold it.
pub fn spellings(secret: &str, placeholder: &str) -> Vec<(String, String)> {
    let mut spellings = vec![(secret.to_owned(), placeholder.to_owned())];
    if secret.len() < TINY {
        return spellings;
    }
    let marked = |mark: &str| format!("{}_{mark}__", placeholder.trim_end_matches('_'));
    spellings.push((BASE64_STANDARD.encode(secret), BASE64_STANDARD.encode(placeholder)));
    spellings.push((hex::encode(secret), hex::encode(placeholder)));
    for offset in (0..3).filter(|_| secret.len() >= SHORT) {
        // Inside a longer text, only the groups of three bytes that lie wholly in the secret are certain.
        let rest = &secret.as_bytes()[offset..];
        let groups = &rest[..rest.len() / 3 * 3];
        spellings.push((BASE64_STANDARD.encode(groups), marked(&format!("base64_{offset}"))));
        spellings.push((BASE64_URL_SAFE.encode(groups), marked(&format!("base64url_{offset}"))));
    }
    spellings
}

/// Pairs of text and its replacement, indexed so that a search costs no more for there being many.
#[derive(Default)]
pub struct Table {
    pairs: Vec<(String, String)>,
    /// For each pair, a run of letters and digits, which no escaping changes.
    marks: Option<AhoCorasick>,
    reach: Reach,
}

impl Table {
    pub fn new(pairs: Vec<(String, String)>, reach: Reach) -> Table {
        fn runs(text: &str) -> impl Iterator<Item = &str> {
            text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|run| !run.is_empty())
        }
        let mut counts: HashMap<&str, usize> = HashMap::new();
        pairs.iter().flat_map(|(text, _)| runs(text)).for_each(|run| *counts.entry(run).or_default() += 1);
        let rarest = pairs.iter().map(|(text, _)| {
            runs(text).min_by_key(|run| (counts[run], std::cmp::Reverse(run.len()))).unwrap_or_default()
        });
        let build =
            || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(rarest).ok();
        Table { marks: (!pairs.is_empty()).then(build).flatten(), pairs, reach }
    }

    /// None if the text holds none of them.
    pub fn replace_escaped(&self, text: &str) -> Option<String> {
        let Some(marks) = &self.marks else { return replace_in_any_encoding(text, &self.pairs, self.reach) };
        let possible: BTreeSet<usize> =
            marks.find_overlapping_iter(text).map(|found| found.pattern().as_usize()).collect();
        replace_in_any_encoding(
            text,
            &Vec::from_iter(possible.into_iter().map(|index| (&self.pairs[index].0, &self.pairs[index].1))),
            self.reach,
        )
    }
}

/// Base64 text is unpacked and packed again where it can be, so that nothing of a secret stays at its edges, and a
/// plugin that packs the placeholder in a replay makes the same text.
pub fn replace(text: &str, table: &Table) -> String {
    if table.pairs.is_empty() {
        return text.into();
    }
    let is_digit = |character: char| character.is_ascii_alphanumeric() || "+/-_".contains(character);
    let (mut repacked, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_digit) {
        let after = rest[start..].trim_start_matches(is_digit).trim_start_matches('=');
        let run = &rest[start..rest.len() - after.len()];
        repacked.extend([&rest[..start], repack(run, table).as_deref().unwrap_or(run)]);
        rest = after;
    }
    repacked += rest;
    table.replace_escaped(&repacked).unwrap_or(repacked)
}

fn repack(packed: &str, table: &Table) -> Option<String> {
    let with = |engine: &GeneralPurpose| {
        let plain = String::from_utf8(engine.decode(packed).ok()?).ok()?;
        Some(engine.encode(table.replace_escaped(&plain)?))
    };
    let engines = [&BASE64_STANDARD, &BASE64_STANDARD_NO_PAD, &BASE64_URL_SAFE, &BASE64_URL_SAFE_NO_PAD];
    engines.into_iter().filter(|_| packed.len() >= SHORT).find_map(with)
}

/// Replaces the first of each pair by the second, in one pass and longest first. None if none occurs.
fn replace_in_any_encoding(text: &str, table: &[(impl AsRef<str>, impl AsRef<str>)], reach: Reach) -> Option<String> {
    let mut found: Vec<(usize, usize, &str)> = Vec::new();
    for (secret, replacement) in table.iter().map(|(secret, replacement)| (secret.as_ref(), replacement.as_ref())) {
        // No encoding changes a character or digit, so those at the start make a quick search.
        let plain =
            &secret[..secret.find(|character: char| !character.is_ascii_alphanumeric()).unwrap_or(secret.len())];
        let Some(first) = secret.chars().next() else { continue };
        let next = |from: usize| {
            let rest = &text[text.ceil_char_boundary(from)..];
            let found = if plain.is_empty() { rest.find([first, '%', '\\', '&', '+']) } else { rest.find(plain) };
            found.map(|offset| text.len() - rest.len() + offset)
        };
        for start in std::iter::successors(next(0), |start| next(start + 1)) {
            let is_secret = |end: &usize| match secret.len() {
                SHORT.. => true,
                length if length >= TINY || reach == Reach::Message => is_word(text, start, *end),
                _ => is_whole_value(text, start, *end),
            };
            let end = match_end(text, start + plain.len(), &secret[plain.len()..]);
            found.extend(end.filter(is_secret).map(|end| (start, end, replacement)));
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

fn is_whole_value(text: &str, start: usize, end: usize) -> bool {
    (start == 0 || text[..start].ends_with(['"', '\'', '>', '=']))
        && (end == text.len() || text[end..].starts_with(['"', '\'', '<', '&', '\\', '\n']))
}

fn is_word(text: &str, start: usize, end: usize) -> bool {
    let before = &text[..start];
    // An escape such as `\n` or `%20` ends in a letter or digit, and still parts two words.
    let follows_escape = matches!(before.as_bytes(), [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _]);
    let is_in_placeholder = before.ends_with("__secret_") || before.ends_with("__");
    (follows_escape || !before.ends_with(char::is_alphanumeric))
        && !text[end..].starts_with(char::is_alphanumeric)
        && !is_in_placeholder
}

/// Where `secret` ends, if it starts at `start` with each character plain or escaped.
fn match_end(text: &str, start: usize, secret: &str) -> Option<usize> {
    let mut ends = vec![start];
    for character in secret.chars() {
        ends = ends
            .iter()
            .flat_map(|end| lengths(&text[*end..], character).into_iter().map(move |length| end + length))
            .collect();
        ends.sort_unstable();
        ends.dedup();
        ends.first()?;
    }
    ends.last().copied()
}

/// The lengths of the spellings of `character` with which `text` starts: URL, JSON or XML, once or twice over.
fn lengths(text: &str, character: char) -> Vec<usize> {
    let mut spellings = vec![character.to_string()];
    if !character.is_ascii_alphanumeric() && text.starts_with(['%', '\\', '&', '+']) {
        let percent =
            |mark: &str| character.to_string().bytes().map(|byte| format!("{mark}{byte:02x}")).collect::<String>();
        spellings.extend([
            percent("%"),
            percent("%25"),
            format!("&#{};", character as u32),
            format!("&#x{:x};", character as u32),
        ]);
        for slashes in ["\\", "\\\\", "\\\\\\"] {
            spellings
                .push(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("{slashes}u{unit:04x}")).collect());
            spellings.push(format!(
                "{slashes}{}",
                character.escape_default().last().filter(|_| character.is_ascii()).unwrap_or(character)
            ));
        }
        let named = [(' ', "+"), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&apos;")];
        spellings.extend(named.iter().filter(|(plain, _)| *plain == character).map(|(_, name)| name.to_string()));
    }
    let starts = |spelling: &String| match text.get(..spelling.len()) {
        Some(found) if spelling.len() > 1 => found.eq_ignore_ascii_case(spelling),
        found => found == Some(spelling),
    };
    spellings.into_iter().filter(starts).map(|spelling| spelling.len()).collect()
}
