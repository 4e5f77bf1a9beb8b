use serde::Serialize;
use serde_json::{Value as Json, json};
use tfwasm_model::schema::Attributes;
use tfwasm_model::{Type, Value};

/// The arguments that an update changes, under their names in Terraform. It serializes as a JSON object.
///
/// A removed argument is `null`, as in a JSON merge patch. A write-only `NAME` is there in place of `NAME_version`.
#[must_use]
#[derive(Clone, Debug)]
pub struct Patch(Vec<Member>);

#[derive(Clone, Debug)]
struct Member {
    name: String,
    ty: Type,
    value: Json,
}

impl Patch {
    pub(crate) fn new(attributes: &Attributes, planned: &Value, changed: &[String]) -> Patch {
        let member = |name: &String| {
            let name = tfwasm_model::schema::versioned_by(attributes, name).unwrap_or(name);
            let attribute = attributes.get(name).filter(|attribute| attribute.is_argument() && !attribute.local)?;
            let value = crate::to_json(&planned[name]);
            (!attribute.write_only || !value.is_null()).then(|| Member {
                name: name.clone(),
                ty: attribute.value_type(),
                value,
            })
        };
        Patch(changed.iter().filter_map(member).collect())
    }

    /// For an API that passes over a `null`: a removed argument becomes `""`, `0`, `false` or an empty collection.
    pub fn clearing_with_zeros(mut self) -> Patch {
        for member in self.0.iter_mut().filter(|member| member.value.is_null()) {
            member.value = match member.ty {
                Type::String => json!(""),
                Type::Number => json!(0),
                Type::Bool => json!(false),
                Type::List(_) | Type::Set(_) => json!([]),
                Type::Map(_) | Type::Object(_) => json!({}),
                Type::Tuple(_) | Type::Dynamic => Json::Null,
            };
        }
        self
    }

    /// Gives an argument the API's name for it.
    pub fn rename(mut self, argument: &str, field: &str) -> Patch {
        self.0.iter_mut().filter(|member| member.name == argument).for_each(|member| member.name = field.into());
        self
    }

    /// Leaves out the arguments that another request sends.
    pub fn without(mut self, arguments: &[&str]) -> Patch {
        self.0.retain(|member| !arguments.contains(&member.name.as_str()));
        self
    }

    /// Keeps only these arguments.
    pub fn only(mut self, arguments: &[&str]) -> Patch {
        self.0.retain(|member| arguments.contains(&member.name.as_str()));
        self
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Serialize for Patch {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|member| (&member.name, &member.value)))
    }
}
