//! One unit of work with its inputs and result: what a cassette stores.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfwasm_model::{Path, Value};

use crate::diagnostic::Diagnostic;
use crate::kind::TypeKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Configure,
    /// Asks authentication for the fact that the type name gives.
    Fact,
    Import,
    Read,
    ReadData,
    Plan,
    Delete,
    Create,
    Update,
    /// One page of a list.
    List,
    Open,
    Renew,
    Close,
    Invoke,
    /// Only a native provider's are recorded, since a plugin needs nothing from outside for these two.
    Call,
    Upgrade,
}

/// The part of a resource's life in which a request is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Create,
    Read,
    Update,
    Delete,
}

impl Phase {
    /// As in a `timeouts` block.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Create => "create",
            Phase::Read => "read",
            Phase::Update => "update",
            Phase::Delete => "delete",
        }
    }
}

impl Kind {
    pub fn type_kind(self) -> TypeKind {
        match self {
            Kind::ReadData => TypeKind::DataSource,
            Kind::List => TypeKind::List,
            Kind::Open | Kind::Renew | Kind::Close => TypeKind::Ephemeral,
            Kind::Call => TypeKind::Function,
            Kind::Invoke => TypeKind::Action,
            _ => TypeKind::Resource,
        }
    }

    pub fn phase(self) -> Phase {
        match self {
            Kind::Create => Phase::Create,
            Kind::Update | Kind::Invoke => Phase::Update,
            Kind::Delete => Phase::Delete,
            _ => Phase::Read,
        }
    }

    /// To follow "cannot".
    pub fn verb(self) -> &'static str {
        match self {
            Kind::Configure => "configure",
            Kind::Import => "import",
            Kind::Plan => "plan",
            Kind::List => "list",
            Kind::Open => "open",
            Kind::Renew => "renew",
            Kind::Close => "close",
            Kind::Invoke => "invoke",
            Kind::Call => "call",
            Kind::Upgrade => "upgrade",
            other => other.phase().name(),
        }
    }

    /// It changes the world, so a replay hands each out once.
    pub fn is_write(self) -> bool {
        matches!(self, Kind::Create | Kind::Update | Kind::Delete | Kind::Invoke)
    }

    /// What it gives depends on the writes before it.
    pub fn is_read(self) -> bool {
        matches!(self, Kind::Import | Kind::Read | Kind::ReadData | Kind::List)
    }

    /// Terraform repeats the others as often as it likes, and one record serves them all.
    pub fn is_repeated(self) -> bool {
        !self.is_write() && !self.is_read()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Inputs {
    /// An import's id or identity, a list's cursor, or an ephemeral resource's lease.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub id: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub prior: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub config: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub planned: Value,
    #[serde(skip_serializing_if = "Value::is_empty")]
    pub settings: Value,
    /// Of a plan: the object was imported, and has not been updated since.
    #[serde(skip)]
    pub is_imported: bool,
}

impl Inputs {
    /// The inputs that have the resource's type, oldest first.
    pub fn objects(&self) -> [&Value; 3] {
        [&self.prior, &self.config, &self.planned]
    }

    pub fn map(&self, mut change: impl FnMut(&Value) -> Value) -> Inputs {
        let [id, prior, config, planned, settings] =
            [&self.id, &self.prior, &self.config, &self.planned, &self.settings].map(&mut change);
        Inputs { id, prior, config, planned, settings, is_imported: self.is_imported }
    }

    pub fn to_value(&self) -> Value {
        let named = [
            ("id", &self.id),
            ("prior", &self.prior),
            ("config", &self.config),
            ("planned", &self.planned),
            ("settings", &self.settings),
        ];
        named
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation {
    pub kind: Kind,
    pub type_name: String,
    pub inputs: Inputs,
}

impl Operation {
    pub fn new(kind: Kind, type_name: &str, inputs: Inputs) -> Operation {
        Operation { kind, type_name: type_name.into(), inputs }
    }

    /// Fails before it starts, so the state stays as it was.
    pub fn refused(&self, summary: &str, detail: String) -> Outcome {
        Outcome::of(self.inputs.prior.clone()).with(Diagnostic::error(summary, detail))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Outcome {
    /// The new state, or the planned one.
    pub state: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replace: Vec<Path>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub diagnostics: Vec<Diagnostic>,
    /// Of a plan: it leaves unknown what the configuration states, so Terraform must not hold it to that.
    #[serde(skip)]
    pub is_relaxed: bool,
    /// Of a plan: what the plugin wants its apply to know. None removes a note.
    #[serde(skip)]
    pub plan_notes: BTreeMap<String, Option<String>>,
    /// Of a delete: the plugin said that the object is meant to stay.
    #[serde(skip)]
    pub is_left_in_place: bool,
    /// Of an open: what its renewals and its close need.
    #[serde(skip)]
    pub lease: Value,
    /// Of an open or a renewal, in seconds.
    #[serde(skip)]
    pub renew_in: Option<u32>,
}

impl Outcome {
    pub fn of(state: Value) -> Outcome {
        Outcome { state, ..Outcome::default() }
    }

    pub fn with(mut self, diagnostic: Diagnostic) -> Outcome {
        self.diagnostics.push(diagnostic);
        self
    }

    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.is_error())
    }
}
