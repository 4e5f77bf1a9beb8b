//! What goes wrong, and how the user is told.

use std::fmt;

use serde::{Deserialize, Serialize};
use tfwasm_model::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    #[serde(default, skip_serializing_if = "Path::is_root")]
    pub path: Path,
    #[serde(skip)]
    pub cause: Cause,
}

/// What is behind a diagnostic, where code acts on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cause {
    #[default]
    Other,
    /// The plugin trapped, passed a limit or broke the contract.
    Crash,
    /// A guard's findings, without the advice.
    Guard(String),
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            path: Path::root(),
            cause: Cause::Other,
        }
    }

    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(summary, detail) }
    }

    pub fn at(self, path: Path) -> Diagnostic {
        Diagnostic { path, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.summary, self.detail)
    }
}

/// The kinds of `wit/plugin.wit`, and one that only the host can give.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Gone,
    Denied,
    UnknownOutcome,
    Stopped,
    Failed,
    /// The plugin trapped, passed a limit or broke the contract.
    Crashed,
}

/// Why a request or a call into a plugin failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    #[serde(default, skip_serializing_if = "Path::is_root")]
    pub path: Path,
}

impl Failure {
    pub fn of(kind: FailureKind, message: impl Into<String>) -> Failure {
        Failure { kind, message: message.into(), path: Path::root() }
    }

    pub fn new(message: impl Into<String>) -> Failure {
        Failure::of(FailureKind::Failed, message)
    }

    pub fn at(self, path: Path) -> Failure {
        Failure { path, ..self }
    }

    pub fn is_gone(&self) -> bool {
        self.kind == FailureKind::Gone
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        Failure::new(format!("{error:#}"))
    }
}
