//! The elements of a collection that are worth mutating. A plugin treats elements of one shape alike, and each run
//! costs as much as the whole collection, so trying them all would cost its square.

use std::collections::HashMap;

use tfwasm_model::Value;

const OF_EACH_SHAPE: usize = 2;
const IN_ALL: usize = 64;

/// The place and text of each thing that an element holds.
pub type Leaves = Vec<(String, String)>;

/// The positions of the elements to try.
pub fn choose(elements: impl Iterator<Item = Leaves>) -> Vec<usize> {
    let mut counts: HashMap<Vec<String>, usize> = HashMap::new();
    let mut is_among_the_first = |leaves: Leaves| {
        let count = counts.entry(shape(leaves)).or_default();
        *count += 1;
        *count <= OF_EACH_SHAPE
    };
    elements
        .enumerate()
        .filter_map(|(position, leaves)| is_among_the_first(leaves).then_some(position))
        .take(IN_ALL)
        .collect()
}

/// Which places are filled. In a pair of a key and a value, the key says what it is as well.
fn shape(leaves: Leaves) -> Vec<String> {
    let is_pair = leaves.len() <= 2;
    let described = |(place, text): (String, String)| {
        let is_key = is_pair && ["key", "name"].iter().any(|name| place.to_ascii_lowercase().ends_with(name));
        if is_key {
            format!("{place}={}", text.replace(|character: char| character.is_ascii_digit(), ""))
        } else {
            place
        }
    };
    let mut shape: Vec<String> = leaves.into_iter().map(described).collect();
    shape.sort();
    shape.dedup();
    shape
}

pub fn leaves(value: &Value) -> Leaves {
    let below = |(name, member): (&String, &Value)| {
        leaves(member).into_iter().map(|(place, text)| (format!(".{name}{place}"), text)).collect::<Leaves>()
    };
    let own = value.as_text().filter(|_| !value.is_zero()).map(|text| (String::new(), text.into()));
    own.into_iter().chain(value.items().iter().flat_map(leaves)).chain(value.entries().iter().flat_map(below)).collect()
}

pub fn xml_leaves(element: roxmltree::Node) -> Leaves {
    let texts =
        element.descendants().filter(|node| node.is_text() && node.text().is_some_and(|text| !text.trim().is_empty()));
    let place = |text: roxmltree::Node| {
        let above = text.ancestors().skip(1).take_while(|above| *above != element).map(|above| above.tag_name().name());
        Vec::from_iter(above).into_iter().rev().collect::<Vec<_>>().join(".")
    };
    texts.map(|text| (place(text), text.text().unwrap_or_default().into())).collect()
}
