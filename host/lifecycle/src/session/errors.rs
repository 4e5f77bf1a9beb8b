//! The wording of a session's errors.

use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::diagnostic::{Cause, Diagnostic, Failure, FailureKind};
use tfwasm_core::limits;
use tfwasm_core::text::{excerpt, printable};
use tfwasm_mapping::Gone;
use tfwasm_model::Value;

use super::Session;
use super::requests::LastCall;

impl Session {
    /// Redacted, and only then cut.
    pub fn shown(&self, text: &str, limit: usize) -> String {
        printable(&self.secrets.redact(text), limit)
    }

    /// Adds the last call to a plugin's error, and disbelieves a "gone" that no answer supports.
    pub(super) fn explained(&self, mut failure: Failure) -> Failure {
        self.call.lock().secret_replies.iter().for_each(|reply| self.secrets.learn(reply));
        failure.message = self.shown(&failure.message, limits::MESSAGE_LENGTH);
        let last_calls = &self.call.lock().last_calls;
        let could_mean_gone = |call: &LastCall| call.status.is_some_and(Gone::may_have);
        if failure.is_gone() && !last_calls.is_empty() && !last_calls.iter().any(could_mean_gone) {
            failure = Failure::new("The plugin took the object for gone, but the API did not say so.");
        }
        let refused = last_calls.iter().find(|call| call.status.is_none_or(|status| status >= 300));
        if let Some(call) = refused.or(last_calls.last()).filter(|call| !failure.message.contains(&call.description)) {
            failure.message = format!(
                "{}\n\nThe last call: {}",
                failure.message,
                without_repeat(&call.description, &failure.message)
            );
        }
        if refused.is_some_and(|call| call.status == Some(401)) {
            failure.message += "\n\nCheck the provider's credentials. `tfwasm inspect` says where they come from.";
        }
        failure
    }

    /// Gives a plugin's object the resource's type.
    pub fn typed(&self, object: &Value, extra_keys: ExtraKeys) -> Result<Value, Failure> {
        let broke =
            |what: String| Failure::of(FailureKind::Crashed, format!("The plugin {} {what}.", self.route.plugin.name));
        if !object.is_known() || object.is_null() {
            return Err(broke("returned no object, or one with an unknown value".into()));
        }
        match conform(&self.route.ty, object, extra_keys) {
            Ok(typed) => Ok(with_empty_blocks(&self.schema().attributes, typed)),
            Err(mismatch) => Err(broke(format!(
                "returned a value whose `{}` {}",
                excerpt(&mismatch.path.to_string(), 200),
                mismatch.cause
            ))
            .at(mismatch.path)),
        }
    }

    pub fn diagnose(&self, failure: Failure) -> Diagnostic {
        let place = if failure.path.is_root() || failure.kind == FailureKind::Crashed {
            String::new()
        } else {
            format!("`{}`: ", failure.path)
        };
        let cause = if failure.kind == FailureKind::Crashed { Cause::Crash } else { Cause::Other };
        let summary = format!("Cannot {} {}", self.verb(), self.route.name);
        Diagnostic { cause, ..Diagnostic::error(summary, place + &failure.message).at(failure.path) }
    }
}

/// Leaves out a reply in XML whose words the plugin has quoted already.
fn without_repeat<'a>(description: &'a str, message: &str) -> &'a str {
    let is_quoted = |text: &str| text.trim().contains(' ') && message.contains(text.trim());
    description
        .split_once(": <")
        .filter(|(_, xml)| xml.split(['<', '>']).any(is_quoted))
        .map_or(description, |(call, _)| call)
}
