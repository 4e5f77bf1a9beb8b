//! Warns of the journal's objects that are in no state.
//!
//! A provider is never told what a state lacks, and hears of what it holds only one object at a time. So where an object
//! was handed to Terraform and there is cause for doubt, the state is read, as `terraform state pull` does.

use tfwasm_core::codec::json;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_core::text::printable;
use tfwasm_lifecycle::journal::{Note, Returned};
use tfwasm_model::Value;
use tfwasm_net::Planned;
use tfwasm_system::{log, terraform};

use crate::runner::{Mode, Runner};

#[derive(PartialEq)]
enum Fate {
    Stored,
    LeftBehind,
    Unknown,
}

impl Runner {
    /// For the notes that other processes left. There is doubt if the run that made one was killed.
    pub(crate) async fn left_behind(&self, notes: Vec<Note>) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for note in notes {
            let fate = match &note.returned {
                None => Fate::LeftBehind,
                Some(returned) if !returned.was_shut_down && is_settled(returned) => {
                    self.examine(&note, returned).await
                }
                Some(_) => continue,
            };
            if fate != Fate::Stored {
                found.push((note, fate));
            }
        }
        let count = found.len();
        let numbered = found.iter().zip(1..);
        numbered.map(|((note, fate), number)| warning(note, fate, &format!("{number} of {count}"))).collect()
    }

    /// There is doubt too if Terraform plans to create the same again.
    pub(crate) async fn planned_again(&self, notes: Vec<Note>) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for note in &notes {
            let Some(returned) = note.returned.as_ref().filter(|returned| is_settled(returned)) else { continue };
            if self.examine(note, returned).await == Fate::LeftBehind {
                warnings.push(warning(
                    note,
                    &Fate::LeftBehind,
                    returned.import_id.as_deref().unwrap_or("it is planned again"),
                ));
            }
        }
        warnings
    }

    /// Also ends the note, or makes it certain.
    async fn examine(&self, note: &Note, returned: &Returned) -> Fate {
        let Some(state) = self.stored_state.get_or_init(pull).await else { return Fate::Unknown };
        let of_its_type = |resource: &&Value| resource["type"].as_str() == Some(&note.type_name);
        let mut instances =
            state["resources"].items().iter().filter(of_its_type).flat_map(|found| found["instances"].items());
        if instances.any(|instance| note.describes(&instance["attributes"])) || self.has_gone(note, returned).await {
            note.remove();
            return Fate::Stored;
        }
        let mut certain = note.clone();
        certain.returned = None;
        certain.save().unwrap_or_else(|cause| log::error(&format!("{cause:#}")));
        Fate::LeftBehind
    }

    /// Someone else may have destroyed it through the same state. These calls are no part of a recording.
    async fn has_gone(&self, note: &Note, returned: &Returned) -> bool {
        let Some(id) = returned.import_id.as_ref().filter(|_| self.provider.journal().is_same_provider(returned))
        else {
            return false;
        };
        let run = |kind, inputs| {
            self.run_as(&Mode::Live, Operation::new(kind, &note.type_name, inputs), Planned::default(), None)
        };
        let imported = run(Kind::Import, Inputs { id: id.as_str().into(), ..Inputs::default() }).await.state;
        !imported.is_null() && run(Kind::Read, Inputs { prior: imported, ..Inputs::default() }).await.state.is_null()
    }
}

/// Whether the command that made it has ended, and stored its state where this one does.
fn is_settled(returned: &Returned) -> bool {
    returned.backend == terraform::backend_id() && !terraform::is_running(&returned.command)
}

async fn pull() -> Option<Value> {
    let state = terraform::pull_state()
        .await
        .and_then(|printed| if printed.trim_ascii().is_empty() { Ok(Value::Null) } else { json::parse(&printed) });
    state.inspect_err(|cause| log::error(&format!("cannot read the state to check the journal: {cause:#}"))).ok()
}

/// Terraform shows only one of the warnings that share a summary, so `label` tells them apart.
fn warning(note: &Note, fate: &Fate, label: &str) -> Diagnostic {
    let object = if note.identity.is_empty() { "an object".into() } else { format!("the object {}", note.identity) };
    let made = if note.exists { "had created" } else { "may have created" };
    let standing = if *fate == Fate::Unknown {
        "may not be in the state. If it is not, delete"
    } else {
        "is not in the state. Delete"
    };
    let detail = format!(
        "An earlier run {made} {object} when it ended, and it {standing} it, or {}\n\nThis warning ends when {}you remove {}.",
        note.remedy,
        if note.identity.is_empty() { "" } else { "it is imported, or when " },
        note.path.display()
    );
    Diagnostic::warning(
        printable(&format!("A {} was left behind ({label})", note.type_name), 300),
        printable(&detail, 4000),
    )
}
