//! A mapping: how one type maps to a REST API. `docs/mappings.md` is its reference.
//!
//! The host makes schemas and grants from it, and the bundled plugin `mapped` runs it.

mod call;
mod field;
pub mod pointer;
mod request;
mod schema;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use call::{Call, Gone, Paging, Send, Steps, Wait};
pub use field::{Collection, Field, Leaf, Shape};
pub use request::{Request, Template};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mapping {
    pub format: u32,
    #[serde(default, skip_serializing)]
    pub description: String,
    service: Option<String>,
    pub create: Steps,
    pub read: Steps,
    #[serde(default)]
    pub update: Steps,
    pub delete: Steps,
    #[serde(default)]
    pub list: Steps,
    #[serde(default)]
    pub natural_key: Vec<String>,
    #[serde(default, skip_serializing)]
    pub timeouts: BTreeMap<String, String>,
    /// By dotted path, with no indexes.
    pub attributes: BTreeMap<String, Field>,
    /// The arguments of its scenario.
    #[serde(default, skip_serializing)]
    pub sample: BTreeMap<String, Json>,
    /// Those that the scenario then changes.
    #[serde(default, skip_serializing)]
    pub sample_update: BTreeMap<String, Json>,
}

/// An attribute, with its own name and its dotted path.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: &'a str,
    pub path: &'a str,
    pub field: &'a Field,
}

impl Member<'_> {
    /// Where a request has it, below the object that it belongs to.
    pub fn sent_at(&self) -> String {
        pointer::of(self.field.field.as_deref().unwrap_or(self.name))
    }

    /// Where a reply has it.
    pub fn read_at(&self) -> String {
        self.field.read.as_deref().map_or_else(|| self.sent_at(), pointer::of)
    }
}

impl Mapping {
    pub fn service(&self) -> &str {
        self.service.as_deref().unwrap_or("api")
    }

    /// The attributes right below this path, which is empty for the top level.
    pub fn members<'a>(&'a self, parent: &str) -> impl Iterator<Item = Member<'a>> + use<'a> {
        let prefix = if parent.is_empty() { String::new() } else { format!("{parent}.") };
        let below = self
            .attributes
            .range(prefix.clone()..)
            .map_while(move |(path, field)| Some(Member { name: path.strip_prefix(&prefix)?, path, field }));
        below.filter(|member| !member.name.contains('.'))
    }

    pub fn without_samples(&self) -> Mapping {
        Mapping { sample: BTreeMap::new(), sample_update: BTreeMap::new(), ..self.clone() }
    }

    pub fn member(&self, name: &str) -> Option<Member<'_>> {
        let (path, field) = self.attributes.get_key_value(name)?;
        Some(Member { name: path.rsplit('.').next()?, path, field })
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        [&self.create, &self.read, &self.update, &self.delete, &self.list].into_iter().flat_map(|steps| &steps.0)
    }

    /// The attributes by which `read` finds the object.
    pub fn keys(&self) -> Vec<&str> {
        let first = self.read.0.iter().take(1);
        first.flat_map(|call| call.request.names().chain(call.select.iter().map(String::as_str))).collect()
    }

    /// The top-level attributes that one of these steps sends.
    pub fn sent_by<'a>(&'a self, steps: &'a Steps, call: &'a Call) -> Vec<Member<'a>> {
        if let Some(names) = &call.fields {
            return names.iter().filter_map(|name| self.member(name)).collect();
        }
        let (is_create, is_update) = (std::ptr::eq(steps, &self.create), std::ptr::eq(steps, &self.update));
        let is_sent = |member: &Member| {
            let Field { options, path_only, after_create, .. } = member.field;
            let fits = is_create && !after_create || is_update && !options.replace;
            let is_in_query = call.request.query.iter().any(|(_, value)| value.names().any(|name| name == member.name));
            fits && options.is_argument() && !options.local && !path_only && !is_in_query && !steps.claims(member.name)
        };
        self.members("").filter(is_sent).collect()
    }
}
