//! One request of a type's life, and what to make of its reply.

use std::collections::BTreeMap;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Request;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Call {
    pub request: Request,
    /// A write that does no more when it is sent twice. A DELETE is, unless this says otherwise.
    pub repeatable: Option<bool>,
    /// Where the reply has the object, or the list.
    pub reply: String,
    /// The attributes that it sends or reads. Without it, all that no other step lists.
    pub fields: Option<Vec<String>>,
    /// The fields that this request has under another name, by attribute.
    pub rename: BTreeMap<String, String>,
    /// Where the body has the attributes.
    pub wrap: String,
    /// What the body always has.
    pub body: serde_json::Map<String, Json>,
    pub content_type: Option<String>,
    pub send: Send,
    /// The reply is a list, and the object is the element that has these attributes.
    pub select: Vec<String>,
    pub paging: Option<Paging>,
    pub wait: Option<Wait>,
    pub gone: Option<Gone>,
    /// Of a `list`: its elements are what `read` gives, so one listing may answer many reads.
    pub answers_reads: bool,
}

/// What an update's body has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Send {
    #[default]
    All,
    Changed,
    /// The object as it is read, with the changes laid over it.
    Merged,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "style", rename_all = "snake_case", deny_unknown_fields)]
pub enum Paging {
    Page {
        parameter: String,
        first: Option<usize>,
    },
    Offset {
        parameter: String,
    },
    Cursor {
        parameter: String,
        next: String,
    },
    /// `parameters` are those that such a URL may have, for the grant.
    NextUrl {
        next: String,
        parameters: Vec<String>,
    },
    Link {
        parameters: Vec<String>,
    },
}

/// Polls after a write.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wait {
    /// An operation's. Without it, the object itself is read.
    pub request: Option<Request>,
    pub status: String,
    /// The wait ends at one of `done`, or if there are none, at any status that is not `pending`.
    pub done: Vec<String>,
    pub pending: Vec<String>,
    pub failed: Vec<String>,
    /// Where a failure has its reason.
    pub message: String,
}

/// A reply other than a 404 that says that the object does not exist. All that it states must hold.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gone {
    pub status: Option<u16>,
    /// Text that the body contains.
    pub body: String,
    /// A place in the object, and what it then holds. With no values, it holds nothing.
    pub field: Option<String>,
    pub values: Vec<Json>,
}

impl Gone {
    /// A live object may get any other status too, so the host does not believe it.
    pub fn may_have(status: u16) -> bool {
        !matches!(status, 401 | 403 | 407 | 408 | 429 | 500..)
    }
}

impl Call {
    /// The names of the query parameters that it may carry.
    pub fn parameters(&self) -> impl Iterator<Item = &String> {
        let of_pages = match &self.paging {
            Some(Paging::Page { parameter, .. } | Paging::Offset { parameter } | Paging::Cursor { parameter, .. }) => {
                std::slice::from_ref(parameter)
            }
            Some(Paging::NextUrl { parameters, .. } | Paging::Link { parameters }) => parameters,
            None => &[],
        };
        self.request.query.iter().map(|(name, _)| name).chain(of_pages)
    }
}

/// A request's line, a call's table, or a list of either.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Steps(pub Vec<Call>);

impl Steps {
    pub fn claims(&self, name: &str) -> bool {
        self.0.iter().flat_map(|call| call.fields.iter().flatten()).any(|field| field == name)
    }
}

/// An untagged enum would lose each error's cause and line.
impl<'de> Deserialize<'de> for Steps {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Steps, D::Error> {
        input.deserialize_any(Steps::default())
    }
}

impl<'de> Visitor<'de> for Steps {
    type Value = Steps;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("a request such as \"GET /things/{id}\", a table with a `request`, or a list of those")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Steps, E> {
        Ok(Steps(vec![Call { request: line.to_owned().try_into().map_err(E::custom)?, ..Call::default() }]))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Steps, A::Error> {
        let call = Call::deserialize(MapAccessDeserializer::new(table))?;
        if call.request.method.is_empty() { Err(de::Error::missing_field("request")) } else { Ok(Steps(vec![call])) }
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Steps, A::Error> {
        while let Some(Steps(calls)) = list.next_element()? {
            self.0.extend(calls);
        }
        Ok(self)
    }
}
