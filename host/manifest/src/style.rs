//! The kinds of API.

use serde::Deserialize;

/// What tells one of a service's operations from another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// The method and path.
    #[default]
    Rest,
    /// The `Action` field of a form posted to `/`.
    Action,
    /// The root fields of a document posted to `/graphql`.
    Graphql,
    /// The `X-Amz-Target` header of JSON posted to `/`.
    Target,
}
