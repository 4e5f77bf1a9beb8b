//! What an operation's writes have done so far.

use anyhow::{Result, bail};
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::Kind;
use tfwasm_core::text::excerpt;
use tfwasm_model::Value;
use tfwasm_model::schema::Mode;

use super::Session;
use crate::journal::Entry;

#[derive(Default)]
pub struct Progress {
    /// What a create is making.
    pub subject: Value,
    pub has_written: bool,
    /// The first write that the API did not refuse.
    pub accepted_write: Option<String>,
    pub is_left_in_place: bool,
    checkpoint: Option<Value>,
    journal_entry: Option<Entry>,
}

impl Session {
    /// Whether any write has been sent.
    pub fn has_written(&self) -> bool {
        self.progress.lock().has_written
    }

    /// The name of a write that may have had its effect.
    pub fn accepted_write(&self) -> Option<String> {
        self.progress.lock().accepted_write.clone()
    }

    pub fn is_left_in_place(&self) -> bool {
        self.progress.lock().is_left_in_place
    }

    pub fn add_checkpoint(&self, attributes: Value) -> Result<()> {
        self.secrets.learn_attributes(&self.schema().attributes, &attributes);
        // What fits is kept even if the rest does not, since it may be the only trace of the object.
        let (mut fitting, mut mismatch) = (Vec::new(), None);
        for (name, value) in attributes.entries().iter().filter(|(_, value)| !value.is_null()) {
            let ty = self
                .schema()
                .attributes
                .get(name)
                .filter(|attribute| !attribute.write_only)
                .map(|attribute| attribute.value_type());
            match ty.and_then(|ty| conform(&ty, value, ExtraKeys::Refuse).ok()).filter(Value::is_known) {
                Some(typed) => fitting.push((name, typed)),
                None => mismatch = Some(name),
            }
        }
        {
            let mut progress = self.progress.lock();
            let checkpoint = progress.checkpoint.get_or_insert_default();
            fitting.into_iter().for_each(|(name, value)| checkpoint.set(name, value));
        }
        self.write_journal();
        mismatch.map_or(Ok(()), |name| bail!("it handed back a `{}` that does not fit the schema", excerpt(name, 100)))
    }

    /// One that lacks every key does not count, since its object could never be read or deleted.
    pub fn has_checkpoint(&self) -> bool {
        let attributes = self.schema().attributes.iter();
        let mut keys = attributes.filter(|(_, attribute)| attribute.key && attribute.mode == Mode::Computed).peekable();
        let identifies = |made: &Value| keys.peek().is_none() || keys.any(|(name, _)| !made[name].is_empty());
        self.progress.lock().checkpoint.as_ref().is_some_and(identifies)
    }

    /// `base` with what the plugin has checkpointed, and nothing unknown.
    pub fn known(&self, base: &Value) -> Value {
        let mut known = base.with_unknowns_as_null();
        self.progress
            .lock()
            .checkpoint
            .iter()
            .flat_map(Value::entries)
            .for_each(|(name, value)| known.set(name, value.clone()));
        with_empty_blocks(&self.schema().attributes, known)
    }

    /// The strings, numbers and bools of an object, less any that holds a secret.
    fn plain_members(&self, object: &Value) -> Value {
        let is_plain = |(name, value): &(&String, &Value)| {
            let is_sensitive =
                self.schema().attributes.get(*name).is_none_or(|member| member.sensitive || member.write_only);
            !is_sensitive && value.as_text().is_some_and(|text| self.secrets.redact_data(&text) == text)
        };
        object.entries().iter().filter(is_plain).map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    pub(super) fn write_journal(&self) {
        if self.online.as_ref().is_none_or(|online| online.kind != Kind::Create) {
            return;
        }
        let subject = self.progress.lock().subject.clone();
        let known = self.plain_members(&self.known(&subject));
        let progress = &mut *self.progress.lock();
        let exists = progress.checkpoint.is_some();
        self.warn_if_failed(self.shared.journal.write(&mut progress.journal_entry, &self.route, &known, exists));
    }

    pub(super) fn close_journal(&self, state: &Value) {
        let Some(online) = &self.online else { return };
        let Some(entry) = self.progress.lock().journal_entry.take() else { return };
        if !state.is_null() {
            let config = self.secrets.redact_value(&online.config);
            self.warn_if_failed(self.shared.journal.hand_over(entry, &self.route, &self.plain_members(state), &config));
        } else if self.accepted_write().is_none() {
            entry.discard();
        }
    }

    /// That is no reason to refuse the create.
    fn warn_if_failed(&self, written: Result<()>) {
        let Err(cause) = written else { return };
        let detail = format!(
            "If this run is killed, nothing will tell of the objects that it has made, because {cause:#}. Make that folder \
             writable, or name another in TF_DATA_DIR."
        );
        let warning = Diagnostic::warning("The journal cannot be written", detail);
        let mut reports = self.reports.lock();
        if !reports.contains(&warning) {
            reports.push(warning);
        }
    }
}
