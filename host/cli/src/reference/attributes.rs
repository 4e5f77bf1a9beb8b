//! The "Schema" part of a page: each attribute, with every rule that the host enforces for it.

use tfwasm_core::text::quoted;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Format, Mode, Nesting};

const GROUPS: [&str; 4] = ["Required", "Optional", "Read-Only", "Refused at plan"];

/// Paragraphs.
pub fn sections(attributes: &Attributes) -> Vec<String> {
    let mut parts = Vec::from_iter((!attributes.is_empty()).then(|| "## Schema".into()));
    add(attributes, "", &mut parts);
    parts
}

fn group(attribute: &Attribute) -> &'static str {
    GROUPS[match attribute.mode {
        _ if attribute.unsupported.is_some() => 3,
        Mode::Required => 0,
        Mode::Optional | Mode::OptionalComputed => 1,
        Mode::Computed => 2,
    }]
}

fn anchor(path: &str) -> String {
    format!("nested--{}", path.replace('.', "--"))
}

fn add(attributes: &Attributes, prefix: &str, parts: &mut Vec<String>) {
    for title in GROUPS {
        let members = attributes.iter().filter(|(_, attribute)| group(attribute) == title);
        // A provider block may accept hundreds of settings for one reason.
        let mut lines: Vec<(Vec<String>, String)> = Vec::new();
        for (name, attribute) in members {
            let (text, is_idle) = (
                entry(attribute, &format!("{prefix}{name}")),
                attribute.no_effect.is_some() || attribute.unsupported.is_some(),
            );
            match lines.iter_mut().find(|(_, other)| is_idle && *other == text) {
                Some((names, _)) => names.push(name.clone()),
                None => lines.push((vec![name.clone()], text)),
            }
        }
        if !lines.is_empty() {
            parts.push(if prefix.is_empty() { format!("### {title}") } else { format!("{title}:") });
            parts.push(
                lines
                    .iter()
                    .map(|(names, text)| format!("- {} {text}", quoted(names, ", ")))
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
    }
    for (name, attribute) in attributes.iter().filter(|(_, attribute)| attribute.unsupported.is_none()) {
        let (Some(nested), path) = (&attribute.nested, format!("{prefix}{name}")) else { continue };
        parts.push(format!("<a id=\"{}\"></a>\n### Nested Schema for `{path}`", anchor(&path)));
        let as_output =
            |(name, inner): (&String, &Attribute)| (name.clone(), Attribute { mode: Mode::Computed, ..inner.clone() });
        let members = if attribute.is_argument() {
            nested.attributes.clone()
        } else {
            nested.attributes.iter().map(as_output).collect()
        };
        add(&members, &format!("{path}."), parts);
    }
}

fn entry(attribute: &Attribute, path: &str) -> String {
    if let Some(reason) = &attribute.unsupported {
        return format!("({})", reason.trim_end_matches('.'));
    }
    let flags = [
        (attribute.sensitive, ", Sensitive"),
        (attribute.write_only, ", Write-only"),
        (attribute.deprecated.is_some(), ", Deprecated"),
    ];
    let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
    let link = attribute.nested.as_ref().map(|_| format!("See [below](#{}).", anchor(path)));
    let sentences = [format!("({}{flags})", shape(attribute)), attribute.description.trim().into()]
        .into_iter()
        .chain(rules(attribute))
        .chain(link);
    sentences.filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
}

fn shape(attribute: &Attribute) -> String {
    let Some(nested) = &attribute.nested else { return type_name(&attribute.value_type()) };
    let nesting = match nested.nesting {
        Nesting::Single => "",
        Nesting::List => " List",
        Nesting::Set => " Set",
        Nesting::Map => " Map",
    };
    format!("{}{nesting}", if attribute.is_block() { "Block" } else { "Attributes" })
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::String => "String".into(),
        Type::Number => "Number".into(),
        Type::Bool => "Boolean".into(),
        Type::Dynamic => "Dynamic".into(),
        Type::List(element) => format!("List of {}", type_name(element)),
        Type::Set(element) => format!("Set of {}", type_name(element)),
        Type::Map(element) => format!("Map of {}", type_name(element)),
        Type::Tuple(_) => "Tuple".into(),
        Type::Object(fields) => format!("Object with {}", quoted(fields.keys(), ", ")),
    }
}

fn range<T: std::fmt::Display>(min: Option<T>, max: Option<T>, unit: &str) -> Option<String> {
    match (min, max) {
        (Some(min), Some(max)) => Some(format!("From {min} to {max}{unit}.")),
        (Some(min), None) => Some(format!("At least {min}{unit}.")),
        (None, max) => max.map(|max| format!("At most {max}{unit}.")),
    }
}

fn format_name(format: Format) -> &'static str {
    match format {
        Format::Ip => "An IP address.",
        Format::Cidr => "A CIDR block.",
        Format::Uuid => "A UUID.",
        Format::Json => "JSON text.",
        Format::Duration => "A duration, such as `90s`.",
        Format::Arn => "An ARN.",
        _ => "",
    }
}

fn rules(attribute: &Attribute) -> Vec<String> {
    let listed = |lead: &str, names: &[String]| (!names.is_empty()).then(|| format!("{lead} {}.", quoted(names, ", ")));
    let when = |lead: &str, condition: &Option<tfwasm_model::Condition>| {
        condition.as_ref().map(|condition| format!("{lead} `{condition}`."))
    };
    let choices = listed("One of", &attribute.one_of);
    if !attribute.is_argument() {
        return Vec::from_iter(choices);
    }
    let found = [
        choices,
        // The bound of an unsigned Rust type is no news.
        range(attribute.min, attribute.max.filter(|max| *max != i64::from(u32::MAX)), ""),
        range(attribute.min_length, attribute.max_length, " in length"),
        range(Some(attribute.min_items).filter(|min| *min > 0), attribute.max_items, " of them"),
        attribute.format.map(|format| format_name(format).into()),
        attribute.pattern.as_ref().map(|pattern| format!("It must match `` {pattern} ``.")),
        (!attribute.default.is_null()).then(|| format!("The default is `{}`.", attribute.default)),
        attribute.default_from.as_ref().map(|setting| format!("The default is the provider's `{setting}`.")),
        attribute.generate.as_ref().map(|_| "When unset, a unique value is made up.".into()),
        when("Required when", &attribute.required_when),
        when("Allowed only when", &attribute.allowed_when),
        when("It has an effect only when", &attribute.applies_when),
        listed("Conflicts with", &attribute.conflicts_with),
        listed("Requires", &attribute.requires),
        listed("Set exactly one of this and", &attribute.exactly_one_of),
        attribute.replace.then(|| "A change replaces the object.".into()),
        when("A change replaces the object when", &attribute.replace_when),
        attribute.warn_when_removed.as_ref().map(|advice| format!("Removing it changes nothing. {advice}")),
        attribute.no_effect.as_ref().map(|reason| format!("No effect: {}.", reason.trim_end_matches('.'))),
        attribute.deprecated.as_ref().map(|reason| format!("Deprecated: {}.", reason.trim_end_matches('.'))),
    ];
    found.into_iter().flatten().chain(attribute.refuse_when.iter().map(|refusal| refusal.because.clone())).collect()
}
