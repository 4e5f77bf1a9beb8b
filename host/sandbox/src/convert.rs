//! Values and errors, to and from the WIT's.

use tfwasm_core::diagnostic::{Failure, FailureKind};
use tfwasm_model::nodes::{self, Node};
use tfwasm_model::{Path, Value, convert_node};

use crate::bindings::tfwasm::plugin::types::{self as wit, Node as WitNode};

pub fn to_wit(value: &Value) -> wit::Value {
    nodes::flatten(value).into_iter().map(|node| convert_node!(node, Node => WitNode)).collect()
}

pub fn from_wit(nodes: wit::Value) -> anyhow::Result<Value> {
    let value = nodes::assemble(nodes.into_iter().map(|node| convert_node!(node, WitNode => Node)));
    value.map_err(|cause| anyhow::anyhow!("a value that it gave is malformed: {cause}"))
}

pub fn path_from_wit(dotted: Option<String>) -> Path {
    tfwasm_core::text::excerpt(&dotted.unwrap_or_default(), 200).as_str().into()
}

pub fn failure_from_wit(error: wit::Error) -> Failure {
    let kind = match error.kind {
        wit::ErrorKind::Gone => FailureKind::Gone,
        wit::ErrorKind::Denied => FailureKind::Denied,
        wit::ErrorKind::UnknownOutcome => FailureKind::UnknownOutcome,
        wit::ErrorKind::Stopped => FailureKind::Stopped,
        wit::ErrorKind::Failed => FailureKind::Failed,
    };
    Failure { kind, message: error.message, path: path_from_wit(error.attribute) }
}

pub fn failure_to_wit(failure: Failure) -> wit::Error {
    let kind = match failure.kind {
        FailureKind::Gone => wit::ErrorKind::Gone,
        FailureKind::Denied => wit::ErrorKind::Denied,
        FailureKind::UnknownOutcome => wit::ErrorKind::UnknownOutcome,
        FailureKind::Stopped => wit::ErrorKind::Stopped,
        FailureKind::Failed | FailureKind::Crashed => wit::ErrorKind::Failed,
    };
    wit::Error { kind, message: failure.message, attribute: None }
}
