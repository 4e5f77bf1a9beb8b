//! A reply may hold a secret that is known as one only when `read` returns it. So the log lines of a type with sensitive
//! attributes wait until then. An ephemeral resource has none at all.

use parking_lot::Mutex;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::limits;
use tfwasm_system::log;

use super::Session;

#[derive(Default)]
pub struct HeldLog {
    debug: Mutex<Vec<String>>,
    /// The plugin's own lines, under `tfwasm dev`.
    shown: Mutex<Vec<String>>,
}

impl Session {
    pub(super) fn debug(&self, line: String) {
        if self.route.kind == TypeKind::Ephemeral {
            return;
        }
        self.log.debug.lock().push(line);
        if !self.secrets.hides_any(&self.schema().attributes) {
            self.release_log();
        }
    }

    pub(super) fn show(&self, line: &str) {
        let is_shown = self.shared.options.shows_logs && self.route.kind != TypeKind::Ephemeral;
        self.log.shown.lock().extend(is_shown.then(|| format!("  {line}")));
    }

    /// Terraform shows only the first of the warnings that share a summary, so the text's digest is part of it.
    pub(super) fn shown_log(&self) -> Option<Diagnostic> {
        let text = self.shown(&std::mem::take(&mut *self.log.shown.lock()).join("\n"), limits::LOG_BYTES);
        let label = || tfwasm_system::digest::sha256(text.as_bytes());
        (!text.is_empty())
            .then(|| Diagnostic::warning(format!("Log of {} {} ({:.6})", self.verb(), self.route.name, label()), &text))
    }

    pub(super) fn release_log(&self) {
        for line in std::mem::take(&mut *self.log.debug.lock()) {
            log::debug(&format!("{} {}: {}", self.verb(), self.route.name, self.secrets.redact(&line)));
        }
    }
}
