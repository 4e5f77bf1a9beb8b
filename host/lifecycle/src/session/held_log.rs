//! A reply may hold a secret that is known as one only when `read` returns it. So the log lines of a type with sensitive
//! attributes wait until then.

use parking_lot::Mutex;
use tfwasm_system::log;

use super::Session;

#[derive(Default)]
pub struct HeldLog(Mutex<Vec<String>>);

impl Session {
    pub(super) fn debug(&self, line: String) {
        self.log.0.lock().push(line);
        if !self.secrets.hides_any(&self.schema().attributes) {
            self.release_log();
        }
    }

    pub(super) fn release_log(&self) {
        for line in std::mem::take(&mut *self.log.0.lock()) {
            log::debug(&format!("{} {}: {}", self.verb(), self.route.name, self.secrets.redact(&line)));
        }
    }
}
