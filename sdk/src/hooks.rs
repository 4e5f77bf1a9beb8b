//! What `update`, `plan` and `validate` are given.

use std::borrow::Cow;

use tfwasm_model::schema::{self, Attributes};
use tfwasm_model::{Type, Value};

use crate::resource::Fields;
use crate::{Convert, Patch, Result, Schema, host};

/// An update in place.
#[non_exhaustive]
pub struct Change<R: Schema> {
    /// The state.
    pub prior: R::Prior,
    /// The arguments that it is to have.
    pub plan: R::Plan,
    /// Which fields differ by more than their spelling. A removed argument is among them.
    pub changed: R::Fields,
    planned: Value,
    changed_names: Vec<String>,
}

impl<R: Schema> Change<R> {
    pub(crate) fn new(prior: &Value, planned: &Value, changed: &[String]) -> Result<Self> {
        Ok(Change {
            prior: Convert::from_value(prior)?,
            plan: Convert::from_value(&planned.as_known())?,
            changed: Fields::flag(&|name| changed.iter().any(|changed| changed == name)),
            planned: planned.clone(),
            changed_names: changed.to_vec(),
        })
    }

    /// A JSON object of the arguments that have changed, for the body of a PATCH.
    pub fn patch(&self) -> Patch {
        Patch::new(&R::schema().attributes, &self.planned, &self.changed_names)
    }
}

/// The host's plan, for a resource to amend. Paths are dotted, as `network_interface.0.network_ip`.
pub struct Draft<R: Schema> {
    /// None when planning a create.
    pub prior: Option<R::Prior>,
    /// What is unknown reads as unset here.
    pub plan: R::Plan,
    /// Which fields differ from the state by more than their spelling.
    pub changed: R::Fields,
    /// Which fields hold an unknown, at any depth.
    pub unknown: R::Fields,
    /// The state untyped, for code that several types share.
    pub prior_value: Value,
    /// The plan untyped, with its unknowns.
    pub plan_value: Value,
    pub(crate) values: Vec<(String, Value)>,
    pub(crate) replace: Vec<String>,
}

impl<R: Schema> Draft<R> {
    pub(crate) fn new(prior: Value, planned: Value, changed: &[String]) -> Result<Self> {
        Ok(Draft {
            prior: Convert::from_value(&prior)?,
            plan: Convert::from_value(&planned.as_known())?,
            changed: Fields::flag(&|name| changed.iter().any(|changed| changed == name)),
            unknown: Fields::flag(&|name| !planned[name].is_known()),
            prior_value: prior,
            plan_value: planned,
            values: Vec::new(),
            replace: Vec::new(),
        })
    }

    /// Whether the configuration sets this attribute, or may once it is known. `plan` cannot tell, since it holds
    /// the prior value of a computed argument that is left out.
    pub fn is_configured(&self, path: &str) -> bool {
        crate::imports::planning::is_configured(path)
    }

    /// Plans this value, which may be [`Value::Unknown`], for a computed attribute.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        self.values.push((path.into(), value.into()));
    }

    /// Says that a difference means nothing, so that the prior value is planned.
    pub fn keep(&mut self, path: &str) {
        if self.prior.is_some() {
            self.set(path, self.prior_value.at(&path.into()).clone());
        }
    }

    /// Says that this change needs a new object.
    pub fn replace(&mut self, path: &str) {
        self.replace.push(path.into());
    }
}

/// Where `validate` puts its findings. Paths are dotted, as `health_check.0.timeout`.
pub struct Report {
    pub(crate) config: Value,
}

impl Report {
    /// What a string reads as while its value is not known.
    pub const UNKNOWN: &str = "(known after apply)";

    /// The configuration as `validate` sees it. None while too little is known to judge.
    pub(crate) fn seen(&self, attributes: impl FnOnce() -> Attributes) -> Option<Cow<'_, Value>> {
        if self.config.is_known() {
            return Some(Cow::Borrowed(&self.config));
        }
        object_with_placeholders(&attributes(), &self.config).map(Cow::Owned)
    }

    /// Whether the value at this path is known yet.
    pub fn is_known(&self, path: &str) -> bool {
        !self.config.at(&path.into()).is_unknown()
    }

    /// Refuses the configuration.
    pub fn error(&self, path: &str, message: impl AsRef<str>) {
        if self.is_known(path) {
            host::refuse(path, message.as_ref());
        }
    }

    /// Warns of the value at this path.
    pub fn warn(&self, path: &str, message: impl AsRef<str>) {
        if self.is_known(path) {
            host::warn(path, message.as_ref());
        }
    }
}

fn object_with_placeholders(attributes: &Attributes, object: &Value) -> Option<Value> {
    attributes
        .iter()
        .map(|(name, attribute)| Some((name.clone(), with_placeholders(attribute, &object[name])?)))
        .collect()
}

fn with_placeholders(attribute: &schema::Attribute, value: &Value) -> Option<Value> {
    if value.is_known() {
        return Some(value.clone());
    }
    if let Some(nested) = &attribute.nested {
        let object = |element| object_with_placeholders(&nested.attributes, element);
        return match value {
            Value::List(elements) => elements.iter().map(object).collect(),
            Value::Map(_) if nested.nesting == schema::Nesting::Single => object(value),
            _ => None,
        };
    }
    let is_free_text = attribute.one_of.is_empty() && attribute.format != Some(schema::Format::Ip);
    let text = |leaf: &Value| if leaf.is_unknown() { Report::UNKNOWN.into() } else { leaf.clone() };
    let ty = attribute.ty.as_ref().filter(|_| is_free_text)?;
    match (ty, value) {
        _ if *ty != Type::String && ty.at("0") != Some(&Type::String) => None,
        (Type::List(_) | Type::Set(_), Value::Unknown) => Some(Value::List(vec![text(value)])),
        (Type::Map(_), Value::Unknown) => Some(Value::Null),
        _ => Some(value.map_leaves(&mut { text })),
    }
}
