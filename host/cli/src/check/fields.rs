//! The fields of a JSON or XML reply, and that reply with one of them changed, removed or reversed.

use tfwasm_model::{Path, Value};
use tfwasm_runner::cassette::Answer;

use super::samples;

#[derive(Clone, Copy, PartialEq)]
pub enum Edit {
    Changed,
    Removed,
    Reversed,
}

pub struct Mutant {
    pub field: String,
    /// The field's text before the edit, if it had any.
    pub was: String,
    pub edit: Edit,
    pub answer: Answer,
}

pub fn mutants(answer: &Answer) -> Vec<Mutant> {
    // Some APIs say that a feature is off by refusing to show it.
    let refused = |status| Mutant {
        field: "status".into(),
        was: String::new(),
        edit: Edit::Changed,
        answer: Answer { status, ..answer.clone() },
    };
    let mut found = vec![refused(400), refused(404)];
    json(answer, &answer.json, &Path::root(), &mut found);
    if let Ok(document) = roxmltree::Document::parse(&answer.text) {
        xml_below(answer, document.root_element(), &mut found);
    }
    found
}

/// Other text of the same kind, so that it still parses.
pub fn altered(text: &str) -> String {
    match (text, text.rfind(|character: char| character.is_ascii_alphanumeric())) {
        ("true", _) => "false".into(),
        ("false", _) => "true".into(),
        (_, Some(last)) => {
            let character = text.as_bytes()[last];
            let other = if character.is_ascii_digit() { [b'1', b'2'] } else { [b'a', b'b'] }
                .into_iter()
                .find(|other| !other.eq_ignore_ascii_case(&character));
            format!("{}{}{}", &text[..last], char::from(other.unwrap_or(character)), &text[last + 1..])
        }
        _ => format!("{text}mutated"),
    }
}

pub fn altered_value(value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => Value::Number(altered(number.as_str()).parse().ok()?),
        Value::String(text) => altered(text).into(),
        _ => return None,
    })
}

fn json(answer: &Answer, value: &Value, path: &Path, found: &mut Vec<Mutant>) {
    let mut add = |edit, field: &Path, was: &Value, replacement: Value| {
        let mut mutated = answer.clone();
        mutated.json.at_mut(path).into_iter().for_each(|place| *place = replacement.clone());
        found.push(Mutant {
            field: field.to_string(),
            was: was.as_text().unwrap_or_default().into(),
            edit,
            answer: mutated,
        });
    };
    altered_value(value).into_iter().for_each(|other| add(Edit::Changed, path, value, other));
    if value.items().len() > 1 {
        add(Edit::Reversed, path, value, value.items().iter().rev().cloned().collect());
    }
    if !value.items().is_empty() {
        add(Edit::Removed, &path.join(0), value, value.items()[1..].iter().cloned().collect());
    }
    for (key, member) in value.entries() {
        let mut rest = value.clone();
        rest.take(key);
        add(Edit::Removed, &path.join(key), member, rest);
    }
    for index in samples::choose(value.items().iter().map(samples::leaves)) {
        json(answer, &value.items()[index], &path.join(index), found);
    }
    value.entries().iter().for_each(|(key, member)| json(answer, member, &path.join(key), found));
}

fn xml_below(answer: &Answer, parent: roxmltree::Node, found: &mut Vec<Mutant>) {
    let children: Vec<_> = parent.children().filter(roxmltree::Node::is_element).collect();
    let is_list = children.iter().all(|child| child.tag_name() == children[0].tag_name());
    let chosen = if is_list {
        samples::choose(children.iter().copied().map(samples::xml_leaves))
    } else {
        (0..children.len()).collect()
    };
    for child in chosen.into_iter().map(|position| children[position]) {
        xml(answer, child, found);
        xml_below(answer, child, found);
    }
}

fn xml(answer: &Answer, element: roxmltree::Node, found: &mut Vec<Mutant>) {
    let names: Vec<&str> =
        element.ancestors().filter(roxmltree::Node::is_element).map(|above| above.tag_name().name()).take(3).collect();
    let field = names.into_iter().rev().collect::<Vec<_>>().join(".");
    let children: Vec<_> = element.children().filter(roxmltree::Node::is_element).collect();
    let content = element.first_child().filter(|_| children.is_empty());
    let mut add = |edit, range: std::ops::Range<usize>, replacement: &str| {
        let mut mutated = answer.clone();
        mutated.text.replace_range(range, replacement);
        found.push(Mutant {
            field: field.clone(),
            was: content.and_then(|text| text.text()).unwrap_or_default().into(),
            edit,
            answer: mutated,
        });
    };
    add(Edit::Removed, element.range(), "");
    if let Some(content) = content {
        let text = &answer.text[content.range()];
        add(Edit::Changed, content.range(), &altered(text));
        // An attribute may be cut from the start of a long field, as a name's prefix or a parent's ARN is.
        if let Some((start, rest)) = text.split_at_checked(1).filter(|(start, rest)| start != &"&" && rest.len() > 24) {
            add(Edit::Changed, content.range(), &(altered(start) + rest));
        }
    }
    if let [first, .., last] = &children[..]
        && first.tag_name() == last.tag_name()
    {
        add(
            Edit::Reversed,
            first.range().start..last.range().end,
            &children.iter().rev().map(|child| &answer.text[child.range()]).collect::<String>(),
        );
    }
}
