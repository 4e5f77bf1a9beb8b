//! Finds the recorded operations that may match one, without trying every one.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use tfwasm_model::Value;

/// The recorded operations of one kind and type.
#[derive(Default)]
pub struct Index {
    groups: Vec<Group>,
    /// Each group that has an unused operation, by the rarest text of its inputs, and by the rarest that is fixed.
    by_text: HashMap<String, BTreeSet<usize>>,
    unused: BTreeSet<usize>,
}

/// The operations that have the same inputs.
pub struct Group {
    pub inputs: Value,
    /// Their positions in the cassette.
    pub positions: VecDeque<usize>,
    texts: Vec<String>,
}

fn texts(value: &Value) -> BTreeSet<String> {
    fn collect(value: &Value, found: &mut BTreeSet<String>) {
        found.extend(value.untyped().as_text().filter(|text| !text.contains("__secret_")).map(String::from));
        value.children().for_each(|child| collect(child, found));
    }
    let mut found = BTreeSet::new();
    collect(value, &mut found);
    found
}

impl Index {
    pub fn new(by_inputs: BTreeMap<Value, VecDeque<usize>>, interchangeable: &BTreeSet<String>) -> Index {
        let all_texts: Vec<BTreeSet<String>> = by_inputs.keys().map(texts).collect();
        let mut counts: HashMap<&String, usize> = HashMap::new();
        all_texts.iter().flatten().for_each(|text| *counts.entry(text).or_default() += 1);
        let mut index = Index::default();
        for (number, ((inputs, positions), texts)) in by_inputs.into_iter().zip(&all_texts).enumerate() {
            let rarest = texts.iter().min_by_key(|text| counts[text]);
            let fixed = texts.iter().filter(|text| !interchangeable.contains(*text)).min_by_key(|text| counts[text]);
            let texts: Vec<String> = rarest.into_iter().chain(fixed).cloned().collect();
            for text in &texts {
                index.by_text.entry(text.clone()).or_default().insert(number);
            }
            index.unused.insert(number);
            index.groups.push(Group { inputs, positions, texts });
        }
        index
    }

    /// Every group with an unused operation, the likeliest first. One may come twice.
    pub fn candidates(&self, inputs: &Value) -> impl Iterator<Item = (usize, &Group)> {
        let same = self.groups.binary_search_by(|group| group.inputs.cmp(inputs)).ok();
        let mut alike: Vec<&BTreeSet<usize>> = texts(inputs).iter().filter_map(|text| self.by_text.get(text)).collect();
        alike.sort_by_key(|groups| groups.len());
        let same = same.filter(|number| self.unused.contains(number));
        same.into_iter()
            .chain(alike.into_iter().flatten().chain(&self.unused).copied())
            .map(|number| (number, &self.groups[number]))
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The position of the group's next operation.
    pub fn take(&mut self, number: usize) -> Option<usize> {
        let group = &mut self.groups[number];
        let position = group.positions.pop_front();
        if group.positions.is_empty() {
            self.unused.remove(&number);
            for text in &group.texts {
                self.by_text.entry(text.clone()).or_default().remove(&number);
            }
        }
        position
    }
}
