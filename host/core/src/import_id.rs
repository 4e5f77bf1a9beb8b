//! Import ids, in the forms that a schema lists: `{app},{address}`.

use anyhow::{Result, ensure};
use tfwasm_model::schema::Schema;
use tfwasm_model::{Type, Value};

use crate::plan::check_text;
use crate::text::{excerpt, quoted};

/// The literal text at the start of a form, then each name with the literal text after it.
fn parts(form: &str) -> (&str, Vec<(&str, &str)>) {
    let mut pieces = form.split('{');
    (pieces.next().unwrap_or_default(), pieces.map(|piece| piece.split_once('}').unwrap_or(("", piece))).collect())
}

pub fn check_form(form: &str) -> Result<()> {
    let (_, names) = parts(form);
    ensure!(
        !names.is_empty() && names.iter().all(|(name, _)| !name.is_empty()),
        "it needs names in braces, as in {{app}},{{id}}"
    );
    ensure!(names.iter().rev().skip(1).all(|(_, after)| !after.is_empty()), "two names need text between them");
    Ok(())
}

fn split<'a>(form: &'a str, id: &'a str) -> Option<Vec<(&'a str, &'a str)>> {
    let (start, names) = parts(form);
    let mut rest = id.strip_prefix(start)?;
    let mut found = Vec::new();
    for (position, (name, after)) in names.iter().enumerate() {
        let is_last = position + 1 == names.len();
        let text;
        (text, rest) = if is_last { (rest.strip_suffix(after)?, "") } else { rest.split_once(after)? };
        let holds_separator =
            names.iter().filter_map(|(_, literal)| literal.chars().next()).any(|separator| text.contains(separator));
        if text.is_empty() || is_last && holds_separator && !name.ends_with('*') {
            return None;
        }
        found.push((name.trim_end_matches('*'), text));
    }
    Some(found)
}

pub fn parse(schema: &Schema, id: &str) -> Result<Value, String> {
    let forms = &schema.import;
    if forms.is_empty() {
        return Err("This type cannot be imported.".into());
    }
    let mut broken = String::new();
    for found in forms.iter().filter_map(|form| split(form, id.trim())) {
        let breaks = |(name, text): &(&str, &str)| {
            let attribute = schema.attributes.get(*name)?;
            let is_number = attribute.ty != Some(Type::Number) || text.parse::<tfwasm_model::Number>().is_ok();
            let rule = if is_number { check_text(attribute, text).err()? } else { "be a number".into() };
            Some(format!(", where `{name}` must {rule}"))
        };
        match found.iter().find_map(breaks) {
            Some(rule) => broken = rule,
            None => return Ok(found.into_iter().map(|(name, text)| (name.to_owned(), text.into())).collect()),
        }
    }
    let expected = quoted(forms.iter().map(|form| form.replace("*}", "}")), " or ");
    Err(format!("The import id {:?} is malformed. The expected form is {expected}{broken}.", excerpt(id, 300)))
}

/// The id of an object, in the first form whose parts are all known and hold none of its separators.
pub fn of(schema: &Schema, object: &Value) -> Option<String> {
    let is_whole = |(name, text): &(&str, &str)| object[*name].as_text().as_deref() == Some(*text);
    let splits_again = |form, id: &String| split(form, id).is_some_and(|found| found.iter().all(is_whole));
    schema.import.iter().find_map(|form| fill(form, object).filter(|id| splits_again(form, id)))
}

pub fn fill(form: &str, object: &Value) -> Option<String> {
    let (start, names) = parts(form);
    names.iter().try_fold(start.to_owned(), |id, (name, after)| {
        Some(id + &object[name.trim_end_matches('*')].as_text().filter(|text| !text.is_empty())? + after)
    })
}

/// Ends a sentence with how to import the object.
pub fn remedy(type_name: &str, schema: &Schema, object: &Value) -> String {
    let literal = |text: &str| format!("{:?}", excerpt(text, 1000).replace("${", "$${").replace("%{", "%%{"));
    let by_identity = || {
        let member = |name: &String| Some(format!("{name} = {}", literal(&object[name].as_text()?)));
        let members: Vec<String> = schema.identity.as_ref()?.required.iter().map(member).collect::<Option<_>>()?;
        Some(format!("identity = {{ {} }}", members.join(", ")))
    };
    match of(schema, object).map(|id| format!("id = {}", literal(&id))).or_else(by_identity) {
        Some(line) => format!(
            "import it:

  import {{
    to = {type_name}.NAME
    {line}
  }}"
        ),
        None => "import it.".into(),
    }
}
