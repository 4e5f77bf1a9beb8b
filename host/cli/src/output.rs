//! What the commands print.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::ProgressBar;

/// Prints a line. Plugins and files supply much of the text, so control characters are escaped.
macro_rules! say {
    ($($format:tt)*) => { $crate::output::line(&tfwasm_core::text::printable(&format!($($format)*), usize::MAX)) };
}
pub(crate) use say;

pub fn line(text: &str) {
    // A reader that has gone, as `head` does, is not an error.
    let _ = writeln!(std::io::stdout(), "{text}");
}

/// A line that starts with a word in green or red.
pub fn status(is_good: bool, word: &str, rest: &str) {
    let is_coloured = std::io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty());
    let word = if is_coloured {
        format!("\x1b[{}m{word:<5}\x1b[0m", if is_good { 32 } else { 31 })
    } else {
        format!("{word:<5}")
    };
    line(&format!("{word} {}", tfwasm_core::text::printable(rest, usize::MAX)));
}

pub fn print_error(error: &anyhow::Error) {
    let _ = writeln!(std::io::stderr(), "error: {}", tfwasm_core::text::printable(&format!("{error:#}"), 20_000));
}

/// While `work` runs, shows a spinner on a terminal. Elsewhere, as in CI, it says what is taking long.
pub async fn with_progress<T>(doing: String, work: impl Future<Output = T>) -> T {
    let spinner = ProgressBar::new_spinner().with_message(doing.clone());
    let notice = spinner.is_hidden().then(|| {
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_secs(10)).await;
            let _ = writeln!(std::io::stderr(), "{}...", tfwasm_core::text::printable(&doing, 200));
        })
    });
    if notice.is_none() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    let done = work.await;
    notice.iter().for_each(|notice| notice.abort());
    spinner.finish_and_clear();
    done
}
