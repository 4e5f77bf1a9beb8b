//! Learns an operation's secrets, and puts placeholders in their place.

mod search;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use tfwasm_model::schema::{Attribute, Attributes};
use tfwasm_model::{Number, Value};

use crate::nested::elements;

pub use search::{
    CREDENTIAL, Reach, SHORT, Table, holds_credential, holds_credential_placeholder, in_text_parts, replace, spellings,
};

/// The secrets of one operation, numbered in the order in which they were learnt.
#[derive(Default)]
pub struct Secrets {
    known: Mutex<Known>,
    /// Attributes of this operation's type to treat as sensitive.
    extra_attributes: Vec<String>,
    /// The same names for every type, since one object's reply may list another.
    extra_fields: Vec<String>,
    /// Placeholders up to this number are in use already.
    taken: usize,
    /// Secrets with the text that takes their place, which is no placeholder.
    renamed: Vec<(String, String)>,
}

#[derive(Default)]
struct Known {
    numbers: HashMap<String, usize>,
    /// Sensitive numbers so short that in data they could be any count or flag.
    numerals: BTreeSet<String>,
    /// Each is made on first need, and again after each new secret.
    for_data: Option<Arc<Table>>,
    for_messages: Option<Arc<Table>>,
}

/// One entry of `TFWASM_REDACT`: `NAME`, or `TYPE.NAME`.
#[derive(Clone)]
pub struct RedactedName {
    pub type_name: Option<String>,
    pub name: String,
}

impl RedactedName {
    pub fn parse_list(entries: &str) -> Vec<RedactedName> {
        let parse = |entry: &str| match entry.split_once('.') {
            Some((type_name, name)) => RedactedName { type_name: Some(type_name.into()), name: name.into() },
            None => RedactedName { type_name: None, name: entry.into() },
        };
        entries.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(parse).collect()
    }

    pub fn applies_to(&self, type_name: &str) -> bool {
        self.type_name.as_ref().is_none_or(|named| named == type_name)
    }
}

pub fn placeholder(number: usize) -> String {
    format!("__secret_{number}__")
}

pub fn is_placeholder(text: &str) -> bool {
    text.strip_prefix("__secret_")
        .and_then(|rest| rest.strip_suffix("__"))
        .is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Of the text that takes a number's place, the number of its secret's [`placeholder`].
pub fn hidden_number(text: &str) -> Option<usize> {
    text.strip_prefix("__secret_")?.strip_suffix("_number__")?.parse().ok()
}

fn is_telling(number: &Number) -> bool {
    number.as_str().bytes().filter(u8::is_ascii_digit).count() >= search::TINY
}

/// APIs spell `client_secret` as `clientSecret` or `ClientSecret` too.
fn is_same_name(one: &str, other: &str) -> bool {
    fn plain(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|character| !"_-".contains(*character)).map(|character| character.to_ascii_lowercase())
    }
    plain(one).eq(plain(other))
}

impl Secrets {
    pub fn new(type_name: &str, names: &[RedactedName]) -> Secrets {
        let own = names.iter().filter(|entry| entry.applies_to(type_name));
        Secrets {
            extra_attributes: own.map(|entry| entry.name.clone()).collect(),
            extra_fields: names.iter().map(|entry| entry.name.clone()).collect(),
            ..Secrets::default()
        }
    }

    /// For text that holds placeholders already, up to this number.
    pub fn numbered_after(taken: usize) -> Secrets {
        Secrets { taken, ..Secrets::default() }
    }

    pub fn renaming(self, renamed: Vec<(String, String)>) -> Secrets {
        Secrets { renamed, ..self }
    }

    pub fn hides(&self, name: &str, attribute: &Attribute) -> bool {
        attribute.sensitive || attribute.write_only || self.extra_attributes.iter().any(|extra| extra == name)
    }

    pub fn hides_any(&self, attributes: &Attributes) -> bool {
        let inside =
            |attribute: &Attribute| attribute.nested.as_ref().is_some_and(|nested| self.hides_any(&nested.attributes));
        attributes.iter().any(|(name, attribute)| self.hides(name, attribute) || inside(attribute))
    }

    pub fn learn_attributes(&self, attributes: &Attributes, object: &Value) {
        for (name, attribute) in attributes {
            match &attribute.nested {
                _ if self.hides(name, attribute) => self.learn(&object[name]),
                Some(nested) => elements(nested, &object[name])
                    .iter()
                    .for_each(|(_, element)| self.learn_attributes(&nested.attributes, element)),
                None => {}
            }
        }
    }

    /// Learns the values of these fields, wherever a JSON, form or XML body has them.
    pub fn learn_fields(&self, fields: &[String], body: &[u8]) {
        let text = String::from_utf8_lossy(body);
        if self.extra_fields.is_empty() && !fields.iter().any(|field| text.contains(field.as_str())) {
            return;
        }
        if let Ok(json) = crate::codec::json::parse(body) {
            self.learn_members(fields, &json);
        } else if let Ok(xml) = roxmltree::Document::parse(text.trim_start()) {
            for element in xml.descendants().filter(|node| self.is_secret_field(fields, node.tag_name().name())) {
                let texts = element.descendants().filter(roxmltree::Node::is_text).filter_map(|node| node.text());
                texts.filter(|text| !text.trim().is_empty()).for_each(|text| self.learn(&text.into()));
            }
        } else {
            self.learn_pairs(fields, form_urlencoded::parse(body));
        }
    }

    /// The same for headers, query parameters and form fields, whose names may be dotted paths.
    pub fn learn_pairs(&self, fields: &[String], pairs: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>) {
        for (name, value) in pairs {
            let last = name.as_ref().rsplit('.').next().unwrap_or_default();
            if fields.iter().any(|field| field.eq_ignore_ascii_case(last)) || self.is_secret_field(&[], last) {
                self.learn(&value.as_ref().into());
            }
        }
    }

    fn is_secret_field(&self, fields: &[String], name: &str) -> bool {
        fields.iter().any(|field| field == name) || self.extra_fields.iter().any(|extra| is_same_name(extra, name))
    }

    fn learn_members(&self, fields: &[String], json: &Value) {
        let secret = json.entries().iter().filter(|(name, _)| self.is_secret_field(fields, name));
        secret.for_each(|(_, member)| self.learn(member));
        json.children().for_each(|child| self.learn_members(fields, child));
    }

    pub fn learn(&self, value: &Value) {
        value.children().for_each(|child| self.learn(child));
        let known = &mut *self.known.lock();
        let secret = match value.untyped() {
            Value::String(secret) => secret,
            Value::Number(number) => number.as_str(),
            _ => return,
        };
        if secret.is_empty() || known.numbers.contains_key(secret) {
            return;
        }
        if matches!(value.untyped(), Value::Number(number) if !is_telling(number)) {
            known.numerals.insert(secret.into());
        } else {
            known.numbers.insert(secret.into(), self.taken + known.numbers.len() + 1);
        }
        (known.for_data, known.for_messages) = (None, None);
    }

    pub fn learnt(&self) -> Vec<String> {
        self.known.lock().numbers.keys().cloned().collect()
    }

    fn table(&self, reach: Reach) -> Arc<Table> {
        let Known { numbers, numerals, for_data, for_messages } = &mut *self.known.lock();
        let build = || {
            let mut secrets = Vec::from_iter(&*numbers);
            secrets.sort_by_key(|(_, number)| **number);
            let texts = secrets.into_iter().flat_map(|(secret, number)| spellings(secret, &placeholder(*number)));
            let texts = texts.chain(self.renamed.iter().flat_map(|(secret, name)| spellings(secret, name)));
            let numerals = numerals.iter().filter(|_| reach == Reach::Message);
            let pairs = texts.chain(numerals.map(|numeral| (numeral.clone(), placeholder(0))));
            Table::new(pairs.collect(), reach).into()
        };
        if reach == Reach::Data { for_data } else { for_messages }.get_or_insert_with(build).clone()
    }

    /// For text that people read: an error, a log line or an API's refusal.
    pub fn redact(&self, text: &str) -> String {
        replace(text, &self.table(Reach::Message))
    }

    /// For text that a plugin must still be able to use in a replay.
    pub fn redact_data(&self, text: &str) -> String {
        replace(text, &self.table(Reach::Data))
    }

    pub fn redact_value(&self, value: &Value) -> Value {
        let table = self.table(Reach::Data);
        self.redact_leaves(value, |text| replace(text, &table))
    }

    /// With the caller's way of redacting text.
    pub fn redact_leaves(&self, value: &Value, redact: impl Fn(&str) -> String) -> Value {
        value.map_leaves(&mut |leaf| match leaf {
            Value::String(text) => redact(text).into(),
            Value::Number(number) if is_telling(number) => match self.known.lock().numbers.get(number.as_str()) {
                Some(secret) => format!("__secret_{secret}_number__").into(),
                None => leaf.clone(),
            },
            _ => leaf.clone(),
        })
    }
}
