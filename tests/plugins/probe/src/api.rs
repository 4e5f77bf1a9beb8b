//! The little of an SDK that this plugin needs.

use tfwasm_model::nodes::{self, Node};
use tfwasm_model::{Value, convert_node};

use crate::tfwasm::plugin::http::{self, Request};
use crate::tfwasm::plugin::types::{Error, ErrorKind, Node as WitNode};

pub type Result<T> = std::result::Result<T, Error>;

pub fn to_wit(value: &Value) -> Vec<WitNode> {
    nodes::flatten(value).into_iter().map(|node| convert_node!(node, Node => WitNode)).collect()
}

/// Unknowns read as null.
pub fn from_wit(nodes: Vec<WitNode>) -> Value {
    let nodes = nodes.into_iter().map(|node| convert_node!(node, WitNode => Node));
    nodes::assemble(nodes).unwrap_or_default().with_unknowns_as_null()
}

pub fn object<const N: usize>(entries: [(&str, Value); N]) -> Value {
    entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub fn text(value: &Value) -> String {
    value.as_text().unwrap_or_default().into()
}

pub fn error(kind: ErrorKind, message: impl ToString) -> Error {
    Error { kind, message: message.to_string(), attribute: None }
}

pub fn request(method: &str, path: &str) -> Request {
    let (region, query, headers, body) = Default::default();
    Request { service: "rest".into(), region, method: method.into(), path: path.into(), query, headers, body }
}

pub fn with_json(request: Request, body: &Value) -> Request {
    let headers = vec![("content-type".into(), "application/json".into())];
    Request { headers, body: serde_json::to_vec(body).unwrap_or_default(), ..request }
}

/// The JSON of a success.
pub fn fetch(request: &Request) -> Result<Value> {
    let response = http::send(request)?;
    match response.status {
        200..300 => serde_json::from_slice(&response.body).map_err(|cause| error(ErrorKind::Failed, cause)),
        404 => Err(error(ErrorKind::Gone, "there is no such object")),
        status => Err(error(ErrorKind::Failed, format!("the API answered {status}"))),
    }
}
