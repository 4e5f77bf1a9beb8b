//! Log lines for Terraform, which shows them according to `TF_LOG`.

use std::io::Write;
use std::sync::LazyLock;

/// Terraform drops a line of 64 KiB, and escaping can make a character several bytes.
const LINE_LENGTH: usize = 10_000;

static DEBUG: LazyLock<bool> = LazyLock::new(|| {
    let level = ["TF_LOG_PROVIDER", "TF_LOG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|level| !level.is_empty()));
    level.is_some_and(|level| !["off", "error", "warn", "info"].contains(&level.to_ascii_lowercase().as_str()))
});

pub fn is_debug() -> bool {
    *DEBUG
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
    let line = serde_json::json!({ "@level": level, "@message": crate::text::printable(message, LINE_LENGTH) });
    raw(line.to_string().as_bytes());
}

/// Passes on a line that is already in Terraform's form.
pub fn raw(line: &[u8]) {
    // A closed pipe is no reason to stop work.
    let _ = std::io::stderr().write_all(&[line, b"\n"].concat());
}
