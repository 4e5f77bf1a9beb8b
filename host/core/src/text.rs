//! Text from users, plugins and APIs, and how it is shown.

use std::time::Duration;

/// Escapes what could move a cursor or reorder a line, and cuts at `limit` characters.
pub fn printable(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == limit => return shown + "…",
            '\n' => shown.push(character),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => shown.extend(character.escape_unicode()),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// The start of a text, on one line.
pub fn excerpt(text: &str, limit: usize) -> String {
    printable(&text.split_whitespace().take(limit).collect::<Vec<_>>().join(" "), limit)
}

/// `a`, `b` and so on, each in backticks.
pub fn quoted<T: std::fmt::Display>(names: impl IntoIterator<Item = T>, separator: &str) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(separator)
}

/// A unified diff of two things as JSON.
pub fn diff(names: [&str; 2], old: &impl serde::Serialize, new: &impl serde::Serialize) -> String {
    let old = serde_json::to_string_pretty(old).unwrap_or_default() + "\n";
    let new = serde_json::to_string_pretty(new).unwrap_or_default() + "\n";
    similar::TextDiff::from_lines(&old, &new).unified_diff().header(names[0], names[1]).to_string()
}

/// A duration as Terraform users write one: `90s`, `1h30m`, `1.5h`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    humantime::parse_duration(text).ok()
}
