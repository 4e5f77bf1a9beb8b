//! Cuts a reply about many objects into the replies that a read of each would have got.

use std::collections::BTreeMap;

use tfwasm_core::codec::json;
use tfwasm_manifest::Batch;
use tfwasm_model::Value;

pub type Id = Vec<String>;

#[derive(Default)]
pub struct Page {
    /// In the order of the reply.
    pub replies: Vec<(Id, Vec<u8>)>,
    pub count: usize,
    /// The fields that the reply gives for the next page's request.
    pub next: BTreeMap<String, String>,
}

/// None if the reply is not what the rule describes.
pub fn page(rule: &Batch, body: &[u8]) -> Option<Page> {
    if body.trim_ascii_start().starts_with(b"<") {
        xml(rule, std::str::from_utf8(body).ok()?.trim_start())
    } else {
        json(rule, body)
    }
}

fn steps(pointer: &str) -> impl DoubleEndedIterator<Item = String> {
    pointer.split('/').filter(|step| !step.is_empty()).map(|step| step.replace("~1", "/").replace("~0", "~"))
}

fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    steps(pointer).fold(value, |value, step| &value[step.as_str()])
}

fn json(rule: &Batch, body: &[u8]) -> Option<Page> {
    let reply = json::parse(body).ok()?;
    let text = |value: &Value, pointer: &String| {
        at(value, pointer).as_text().map(String::from).filter(|text| !text.is_empty())
    };
    let single = |item: &Value| {
        let wrapped = steps(&rule.wrap).rev().fold(item.clone(), |inner, step| Value::from_iter([(step, inner)]));
        Some((
            rule.key.iter().map(|key| text(item, key)).collect::<Option<Id>>()?,
            json::print(&wrapped).ok()?.into_bytes(),
        ))
    };
    let items = at(&reply, &rule.items).items();
    let next = rule.next.iter().filter_map(|(field, place)| Some((field.clone(), text(&reply, place)?))).collect();
    Some(Page { replies: items.iter().filter_map(single).collect(), count: items.len(), next })
}

fn xml(rule: &Batch, text: &str) -> Option<Page> {
    let document = roxmltree::Document::parse(text).ok()?;
    let list = document.descendants().find(|node| node.tag_name().name() == rule.items)?;
    let beside = || list.parent().into_iter().flat_map(|parent| parent.children());
    let text_of = |mut nodes: Box<dyn Iterator<Item = roxmltree::Node> + '_>, name: &String| {
        nodes.find(|node| node.tag_name().name() == name)?.text().map(String::from)
    };
    let next = rule
        .next
        .iter()
        .filter_map(|(field, name)| Some((field.clone(), text_of(Box::new(beside()), name)?)))
        .collect();
    let items: Vec<_> = list.children().filter(roxmltree::Node::is_element).collect();
    let (Some(first), Some(last)) = (items.first(), items.last()) else {
        return Some(Page { next, ..Page::default() });
    };
    let is_of_paging =
        |node: &roxmltree::Node| rule.next.values().chain(&rule.drops).any(|name| node.tag_name().name() == name);
    let without_paging = |part: &str| {
        beside().filter(is_of_paging).fold(part.to_owned(), |part, node| part.replace(&text[node.range()], ""))
    };
    let (start, end) = (without_paging(&text[..first.range().start]), without_paging(&text[last.range().end..]));

    // Several elements may share an id, as the weighted records of one name do.
    let mut groups: Vec<(Id, String)> = Vec::new();
    for item in &items {
        let Some(id) = rule.key.iter().map(|key| text_of(Box::new(item.children()), key)).collect::<Option<Id>>()
        else {
            continue;
        };
        match groups.last_mut().filter(|(known, _)| *known == id) {
            Some((_, elements)) => *elements += &text[item.range()],
            None => groups.push((id, text[item.range()].into())),
        }
    }
    let replies =
        groups.into_iter().map(|(id, elements)| (id, format!("{start}{elements}{end}").into_bytes())).collect();
    Some(Page { replies, count: items.len(), next })
}

/// Whether two replies to one read say the same of the object.
pub fn is_same(rule: &Batch, one: &[u8], other: &[u8]) -> bool {
    let object = |body: &[u8]| {
        let as_xml = || {
            let document = roxmltree::Document::parse(std::str::from_utf8(body).ok()?.trim_start()).ok()?;
            let list = document.descendants().find(|node| node.tag_name().name() == rule.items)?;
            Some(
                list.descendants()
                    .map(|node| {
                        Value::from(format!("{} {}", node.tag_name().name(), node.text().unwrap_or_default().trim()))
                    })
                    .collect(),
            )
        };
        as_xml().or_else(|| Some(at(&json::parse(body).ok()?, &rule.wrap).clone()))
    };
    object(one) == object(other)
}
