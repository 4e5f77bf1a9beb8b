//! The rules that a schema states for a configuration.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use parking_lot::Mutex;
use regex_lite::Regex;
use tfwasm_model::schema::{Attribute, Attributes, Equivalence, Format, Mode, Nesting, Schema};
use tfwasm_model::{Number, Path, Type, Value};

use super::compare::equivalent;
use super::{Unset, draft, is_unset};
use crate::diagnostic::Diagnostic;
use crate::nested::{below, elements};
use crate::text::quoted;

pub fn validate(owner: &str, schema: &Schema, config: &Value) -> Vec<Diagnostic> {
    let root = draft(schema, &Value::Unknown, &Value::Null, config, Unset::Unknown);
    let mut validator = Validator { owner, legacy: schema.legacy, root: &root, found: Vec::new() };
    if let Some(reason) = &schema.deprecated {
        validator.found.push(Diagnostic::warning(format!("{owner} is deprecated"), reason));
    }
    validator.object(&schema.attributes, config, &root, &Path::root());
    validator.refusals(&schema.attributes, &root, &Path::root());
    validator.found.extend(duplicates(owner, schema, &root));
    validator.found
}

/// Terraform refuses a non-legacy plan in which two elements of a set have become one. Defaults from the provider block
/// can cause that too, so a plan asks again.
pub fn duplicates(owner: &str, schema: &Schema, drafted: &Value) -> Option<Diagnostic> {
    fn find(attributes: &Attributes, object: &Value, path: &Path) -> Option<Path> {
        attributes.iter().find_map(|(name, attribute)| {
            let (nested, path) = (attribute.nested.as_ref()?, path.join(name));
            let mut seen = BTreeSet::new();
            let is_repeated = |element| Value::is_known(element) && !seen.insert(element);
            if nested.nesting == Nesting::Set && object[name].items().iter().any(is_repeated) {
                return Some(path);
            }
            let mut inner = elements(nested, &object[name]).into_iter();
            inner.find_map(|(step, element)| find(&nested.attributes, element, &below(&path, &step)))
        })
    }
    let path = if schema.legacy { None } else { find(&schema.attributes, drafted, &Path::root()) }?;
    let detail = format!("`{path}` has two elements that differ only in spelling out a default. Remove one.");
    Some(Diagnostic::error(format!("Invalid argument of {owner}"), detail).at(path))
}

struct Validator<'a> {
    owner: &'a str,
    legacy: bool,
    root: &'a Value,
    found: Vec<Diagnostic>,
}

impl Validator<'_> {
    fn error(&mut self, path: &Path, rule: impl AsRef<str>) {
        let detail = format!("`{path}` {}.", rule.as_ref());
        self.found.push(Diagnostic::error(format!("Invalid argument of {}", self.owner), detail).at(path.clone()));
    }

    fn warn(&mut self, path: &Path, summary: &str, rule: String) {
        self.found.push(
            Diagnostic::warning(format!("{summary} of {}", self.owner), format!("`{path}` {rule}.")).at(path.clone()),
        );
    }

    fn object(&mut self, attributes: &Attributes, config: &Value, drafted: &Value, path: &Path) {
        let legacy = self.legacy;
        // None while that is not known.
        let is_set = |name: &String| {
            let value = &config[name];
            let is_blank = is_unset(attributes.get(name)?, value, legacy) || legacy && value.is_empty();
            (!value.is_unknown()).then_some(!is_blank)
        };
        for (name, attribute) in attributes {
            let value = &config[name];
            if !attribute.exactly_one_of.is_empty() {
                self.choice(attribute.exactly_one_of.iter().chain([name]).collect(), is_set, path.join(name));
            }
            match is_set(name) {
                Some(false) => self.absent(attribute, value, drafted, || path.join(name)),
                None if attribute.unsupported.is_none() => {}
                _ => {
                    let path = path.join(name);
                    if let Some(other) = attribute.conflicts_with.iter().find(|other| is_set(other) == Some(true)) {
                        self.error(&path, format!("cannot be set together with `{other}`. Remove one of them"));
                    }
                    if let Some(other) = attribute.requires.iter().find(|other| is_set(other) == Some(false)) {
                        self.error(&path, format!("needs `{other}` to be set too"));
                    }
                    self.present(attribute, value, drafted, &path);
                    self.contents(attribute, value, &drafted[name], &path);
                }
            }
        }
    }

    fn choice(&mut self, choices: BTreeSet<&String>, is_set: impl Fn(&String) -> Option<bool>, path: Path) {
        let count = |state| choices.iter().filter(|choice| is_set(choice) == state).count();
        if choices.len() > 1 && (count(Some(true)) > 1 || count(Some(false)) == choices.len()) {
            let detail = format!("Set exactly one of {}.", quoted(&choices, ", "));
            if !self.found.iter().any(|earlier| earlier.detail == detail) {
                self.found.push(Diagnostic::error(format!("Invalid arguments of {}", self.owner), detail).at(path));
            }
        }
    }

    /// What does not apply is not sent, so nothing inside it is refused.
    fn refusals(&mut self, attributes: &Attributes, drafted: &Value, path: &Path) {
        let root = self.root;
        let may_refuse = attributes.iter().filter(|(_, each)| each.nested.is_some() || !each.refuse_when.is_empty());
        for (name, attribute) in may_refuse.filter(|(_, each)| each.applies(drafted, root) == Some(true)) {
            let path = path.join(name);
            for refusal in attribute.refuse_when.iter().filter(|each| each.when.holds(drafted, root) == Some(true)) {
                self.error(&path, format!("would be refused. {}", refusal.because.trim_end_matches('.')));
            }
            let Some(nested) = &attribute.nested else { continue };
            for (step, element) in elements(nested, &drafted[name]) {
                self.refusals(&nested.attributes, element, &below(&path, &step));
            }
        }
    }

    fn absent(&mut self, attribute: &Attribute, value: &Value, siblings: &Value, path: impl Fn() -> Path) {
        if let Some(when) =
            attribute.required_when.as_ref().filter(|when| when.holds(siblings, self.root) == Some(true))
        {
            self.error(&path(), format!("is required when {}", when.in_words()));
        } else if attribute.mode == Mode::Required
            && attribute.unsupported.is_none()
            && (value.is_null() || attribute.is_block())
        {
            self.error(&path(), "is required");
        }
    }

    fn present(&mut self, attribute: &Attribute, value: &Value, siblings: &Value, path: &Path) {
        // Modules spell out defaults, which asks for nothing.
        let is_default = equivalent(attribute, value, &attribute.default) && attribute.nested.is_none();
        let fails = |when: &&tfwasm_model::Condition| when.holds(siblings, self.root) == Some(false);
        if let Some(reason) = attribute.unsupported.as_ref().filter(|_| !is_default) {
            self.error(path, format!("is not supported: {reason}. Remove it"));
        } else if attribute.mode == Mode::Computed {
            self.error(path, "is chosen by the API. Remove it");
        } else if let Some(when) = attribute.allowed_when.as_ref().filter(fails).filter(|_| !is_default) {
            self.error(path, format!("may be set only when {}. Remove it", when.in_words()));
        } else if let Some(when) =
            attribute.applies_when.as_ref().filter(fails).filter(|_| !is_default && !attribute.quiet)
        {
            self.warn(
                path,
                "Ineffective argument",
                format!("has no effect here: it applies only when {}", when.in_words()),
            );
        } else if let Some(reason) = &attribute.no_effect {
            self.warn(path, "Ineffective argument", format!("has no effect: {reason}"));
        } else if let Some(reason) = &attribute.deprecated {
            self.warn(path, "Deprecated argument", format!("is deprecated: {reason}"));
        }
    }

    fn contents(&mut self, attribute: &Attribute, value: &Value, drafted: &Value, path: &Path) {
        let count = value.children().count();
        if value.is_known() && matches!(value, Value::List(_) | Value::Map(_)) && !super::is_single(attribute) {
            if count < attribute.min_items {
                self.error(path, format!("needs at least {} elements, and has {count}", attribute.min_items));
            } else if let Some(most) = attribute.max_items.filter(|most| count > *most) {
                self.error(path, format!("takes at most {most} elements, and has {count}"));
            }
        }
        let Some(nested) = &attribute.nested else { return self.leaves(attribute, value, path) };
        for (step, element) in elements(nested, value).into_iter().filter(|(_, element)| !element.is_unknown()) {
            let (drafted, path) = step.map_or((drafted, path.clone()), |step| (&drafted[&step], path.join(step)));
            match element {
                Value::Null => self.error(&path, "is null. Leave the element out instead"),
                _ => self.object(&nested.attributes, element, drafted, &path),
            }
        }
    }

    fn leaves(&mut self, attribute: &Attribute, value: &Value, path: &Path) {
        let is_collection = matches!(attribute.ty, Some(Type::List(_) | Type::Set(_) | Type::Map(_)));
        let broken = match value {
            Value::String(text) => check_text(attribute, text),
            Value::Number(number) => check_number(attribute, number),
            Value::List(items) if is_collection && items.contains(&Value::Null) => {
                return self.error(path, "holds a null. Leave that element out instead");
            }
            _ => return value.children().for_each(|child| self.leaves(attribute, child, path)),
        };
        if let Err(rule) = broken {
            let shown = if attribute.sensitive || attribute.write_only {
                "something else".into()
            } else {
                crate::text::printable(&value.to_string(), usize::MAX)
            };
            self.error(path, format!("must {rule}, but is {shown}"));
        }
    }
}

fn require(holds: bool, rule: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule()) }
}

fn check_number(attribute: &Attribute, number: &Number) -> Result<(), String> {
    require(!attribute.whole || number.as_i64().is_some(), || "be a whole number".into())?;
    let listed = attribute.one_of.is_empty() || attribute.one_of.iter().any(|allowed| allowed == number.as_str());
    require(listed, || format!("be one of {}", attribute.one_of.join(", ")))?;
    attribute.min.map_or(Ok(()), |min| require(number.as_f64() >= min as f64, || format!("be at least {min}")))?;
    attribute.max.map_or(Ok(()), |max| require(number.as_f64() <= max as f64, || format!("be at most {max}")))
}

/// The rule that the text breaks, to follow "must".
pub fn check_text(attribute: &Attribute, text: &str) -> Result<(), String> {
    let any_case = attribute.equivalence.contains(&Equivalence::Case) || attribute.store.is_some();
    let is_listed =
        attribute.one_of.iter().any(|allowed| allowed == text || any_case && allowed.eq_ignore_ascii_case(text));
    require(attribute.one_of.is_empty() || is_listed, || format!("be one of {}", quoted(&attribute.one_of, ", ")))?;
    let length = text.chars().count();
    attribute.min_length.map_or(Ok(()), |min| require(length >= min, || format!("have at least {min} characters")))?;
    attribute.max_length.map_or(Ok(()), |max| require(length <= max, || format!("have at most {max} characters")))?;
    attribute
        .pattern
        .as_ref()
        .map_or(Ok(()), |pattern| require(matches(pattern, text), || format!("match {pattern}")))?;
    if attribute.min.is_some() || attribute.max.is_some() {
        let bounds = Attribute { min: attribute.min, max: attribute.max, ..Attribute::default() };
        text.parse().map_or(Ok(()), |number| check_number(&bounds, &number))?;
    }
    let (holds, form) = match attribute.format {
        Some(Format::Ip) => (text.parse::<std::net::IpAddr>().is_ok(), "an IP address"),
        Some(Format::Cidr) => (text.parse::<ipnet::IpNet>().is_ok(), "a CIDR block such as 10.0.0.0/16"),
        Some(Format::Uuid) => (uuid::Uuid::try_parse(text).is_ok(), "a UUID"),
        Some(Format::Json) => (crate::codec::json::parse(text.as_bytes()).is_ok(), "JSON"),
        Some(Format::Duration) => (crate::text::parse_duration(text).is_some(), "a duration such as 90s or 10m"),
        Some(Format::Arn) => (
            text.starts_with("arn:") && text.matches(':').count() >= 5,
            "an ARN, arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE",
        ),
        _ => return Ok(()),
    };
    require(holds, || format!("be {form}"))
}

fn matches(pattern: &str, text: &str) -> bool {
    static COMPILED: LazyLock<Mutex<HashMap<String, Option<Regex>>>> = LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock();
    let regex = compiled.entry(pattern.into()).or_insert_with(|| Regex::new(&format!("^(?:{pattern})$")).ok());
    regex.as_ref().is_some_and(|regex| regex.is_match(text))
}
