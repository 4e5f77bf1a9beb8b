//! Other values to try for an argument. Validation weeds out the ones that will not do.

use tfwasm_model::schema::{Attribute, Format};
use tfwasm_model::{Type, Value};

pub fn others(attribute: &Attribute, current: &Value) -> Vec<Value> {
    let mut found = of_type(attribute, &attribute.value_type(), current);
    let mut seen = std::collections::BTreeSet::from([current.clone()]);
    found.retain(|candidate| seen.insert(candidate.clone()));
    found
}

fn of_type(attribute: &Attribute, ty: &Type, current: &Value) -> Vec<Value> {
    match ty {
        Type::Bool => vec![(*current != Value::Bool(true)).into()],
        Type::Number | Type::String if !attribute.one_of.is_empty() => {
            attribute.one_of.iter().map(|choice| choice.as_str().into()).collect()
        }
        Type::Number => numbers(attribute, current).into_iter().map(Value::from).collect(),
        Type::String => texts(attribute, current).into_iter().map(Value::from).collect(),
        Type::List(element) | Type::Set(element) => {
            let (first, rest) = current.items().split_first().unwrap_or((&Value::Null, &[]));
            let changed =
                of_type(attribute, element, first).into_iter().filter(|other| !current.items().contains(other));
            changed.map(|other| [other].into_iter().chain(rest.iter().cloned()).collect()).collect()
        }
        Type::Map(element) => {
            let with = |added: Value| {
                let mut map = Value::Map(current.entries().clone());
                map.set("mutated", added);
                map
            };
            of_type(attribute, element, &Value::Null).into_iter().map(with).collect()
        }
        Type::Dynamic => vec!["mutated".into(), "again".into()],
        Type::Tuple(_) | Type::Object(_) => Vec::new(),
    }
}

fn numbers(attribute: &Attribute, current: &Value) -> Vec<i64> {
    let now = current.as_text().and_then(|text| text.parse::<i64>().ok()).unwrap_or(attribute.min.unwrap_or(1).max(1));
    let near = [now.saturating_add(1), now.saturating_mul(2), now.saturating_add(2), now.saturating_sub(1), now / 2];
    near.into_iter().chain(attribute.max).chain(attribute.min).filter(|number| *number > 0).collect()
}

fn texts(attribute: &Attribute, current: &Value) -> Vec<String> {
    let now = current.as_str().unwrap_or_default();
    let fixed: &[&str] = match attribute.format {
        Some(Format::Ip) => &["192.0.2.201", "192.0.2.202"],
        Some(Format::Cidr) => &["10.201.0.0/20", "10.202.0.0/20", "2001:db8:2000::/56", "2001:db8:2100::/56"],
        Some(Format::Uuid) => &["00000000-0000-4000-8000-000000000201", "00000000-0000-4000-8000-000000000202"],
        Some(Format::Json) => &[r#"{"mutated":1}"#, r#"{"mutated":2}"#],
        Some(Format::Duration) => &["21s", "22s"],
        Some(Format::Arn) if now.is_empty() => {
            &["arn:aws:iam::123456789012:mutated/a", "arn:aws:iam::123456789012:mutated/b"]
        }
        _ if now.parse::<i64>().is_ok() || attribute.min.is_some() => {
            return numbers(attribute, current).iter().map(i64::to_string).collect();
        }
        _ if now.is_empty() => &["mutated", "again", "/mutated", "/again", "201", "202"],
        _ => &[],
    };
    // Changing one character keeps the length and shape that a pattern may ask for.
    let last = now.rfind(|character: char| character.is_ascii_alphanumeric()).filter(|_| fixed.is_empty());
    let edited = last.into_iter().flat_map(|last| {
        let replacements = if now.as_bytes()[last].is_ascii_digit() { ["7", "8", "9"] } else { ["x", "y", "z"] };
        replacements.map(|character| format!("{}{character}{}", &now[..last], &now[last + 1..]))
    });
    fixed.iter().map(|text| text.to_string()).chain(edited).collect()
}
