//! Which elements of two versions of a list in a machine's config are the same one.

use std::collections::VecDeque;

use tfwasm_sdk::prelude::*;

/// The members that identify an element, from the surest match to the loosest. Empty if the list has no such members.
fn identities(list: &str) -> &'static [&'static [&'static str]] {
    match list {
        "services" => {
            &[&["protocol", "internal_port", "ports"], &["protocol", "internal_port"], &["protocol", "ports"]]
        }
        "ports" => &[&["port", "start_port", "end_port"]],
        "checks" => &[&["type", "path", "port"], &["type", "path"]],
        "files" => &[&["guest_path"]],
        // There is only one, and Fly may have changed its volume.
        "mounts" => &[&[]],
        _ => &[],
    }
}

/// Whether the list may also hold elements that the configuration does not manage.
pub fn is_shared(list: &str) -> bool {
    matches!(list, "checks" | "files")
}

/// For each of `elements`, the position of its partner among `others`.
pub fn partners(list: &str, elements: &[Value], others: &[Value]) -> Vec<Option<usize>> {
    let mut partners = vec![None; elements.len()];
    let mut is_taken = vec![false; others.len()];
    for members in identities(list) {
        let mut free: BTreeMap<Value, VecDeque<usize>> = BTreeMap::new();
        for (position, other) in others.iter().enumerate().filter(|(position, _)| !is_taken[*position]) {
            free.entry(key(other, members)).or_default().push_back(position);
        }
        for (element, partner) in elements.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&key(element, members)).and_then(VecDeque::pop_front);
            if let Some(position) = *partner {
                is_taken[position] = true;
            }
        }
    }
    partners
}

/// As [`partners`], giving the elements themselves, and null where there is none.
pub fn counterparts<'a>(list: &str, elements: &[Value], others: &'a [Value]) -> Vec<&'a Value> {
    partners(list, elements, others).into_iter().map(|found| found.map_or(&Value::Null, |at| &others[at])).collect()
}

fn key(element: &Value, members: &[&str]) -> Value {
    let part = |name: &&str| match *name {
        "ports" => element["ports"].items().iter().map(|port| key(port, identities("ports")[0])).collect(),
        _ => element[*name].clone(),
    };
    members.iter().map(part).collect()
}
