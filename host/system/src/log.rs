//! Log lines for Terraform, which shows them according to `TF_LOG`.

use std::io::Write;
use std::sync::LazyLock;

/// Terraform drops a line of 64 KiB, and escaping can make a character several bytes.
const LINE_LENGTH: usize = 10_000;

/// In lower case. Terraform prefers the first variable.
static LEVEL: LazyLock<String> = LazyLock::new(|| {
    let set = ["TF_LOG_PROVIDER", "TF_LOG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|level| !level.is_empty()));
    set.map_or_else(|| "off".into(), |level| level.to_ascii_lowercase())
});

/// Whether the user has asked for a log at all.
pub fn is_on() -> bool {
    *LEVEL != "off"
}

pub fn is_debug() -> bool {
    !["off", "error", "warn", "info"].contains(&LEVEL.as_str())
}

pub fn debug(message: &str) {
    if is_debug() {
        write("debug", message);
    }
}

pub fn error(message: &str) {
    write("error", message);
}

fn write(level: &str, message: &str) {
    let line = serde_json::json!({ "@level": level, "@message": tfwasm_core::text::printable(message, LINE_LENGTH) });
    raw(line.to_string().as_bytes());
}

/// Passes on a line that is already in Terraform's form.
pub fn raw(line: &[u8]) {
    // A closed pipe is no reason to stop work.
    let _ = std::io::stderr().write_all(&[line, b"\n"].concat());
}
