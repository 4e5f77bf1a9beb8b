//! Values as the flat lists of nodes that cross the WIT boundary.

use crate::{MAX_DEPTH, Value};

/// How many nodes one value may have.
pub const MAX_NODES: usize = 1_000_000;

/// One part of a value, as `node` in the WIT.
#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Not set.
    Null,
    /// Not known until apply.
    Unknown,
    /// True or false.
    Boolean(bool),
    /// An exact decimal.
    Number(String),
    /// A string.
    Text(String),
    /// The positions of a list's elements.
    Items(Vec<u32>),
    /// The keys of a map, each with the position of its value.
    Entries(Vec<(String, u32)>),
}

/// Converts between [`Node`] and the `node` variant that a WIT binding generated.
#[macro_export]
macro_rules! convert_node {
    ($node:expr, $from:ident => $to:ident) => {
        match $node {
            $from::Null => $to::Null,
            $from::Unknown => $to::Unknown,
            $from::Boolean(flag) => $to::Boolean(flag),
            $from::Number(digits) => $to::Number(digits),
            $from::Text(text) => $to::Text(text),
            $from::Items(indexes) => $to::Items(indexes),
            $from::Entries(entries) => $to::Entries(entries),
        }
    };
}

/// The root comes last.
pub fn flatten(value: &Value) -> Vec<Node> {
    let mut nodes = Vec::new();
    push(value, &mut nodes);
    nodes
}

fn push(value: &Value, nodes: &mut Vec<Node>) -> u32 {
    let node = match value {
        Value::Null => Node::Null,
        Value::Unknown => Node::Unknown,
        Value::Bool(flag) => Node::Boolean(*flag),
        Value::Number(number) => Node::Number(number.as_str().into()),
        Value::String(text) => Node::Text(text.clone()),
        Value::List(items) => Node::Items(items.iter().map(|item| push(item, nodes)).collect()),
        Value::Map(entries) => {
            Node::Entries(entries.iter().map(|(key, item)| (key.clone(), push(item, nodes))).collect())
        }
        Value::Typed(typed) => return push(&typed.1, nodes),
    };
    nodes.push(node);
    nodes.len() as u32 - 1
}

/// Rebuilds a value from nodes that cannot be trusted to form a tree.
pub fn assemble(nodes: impl ExactSizeIterator<Item = Node>) -> Result<Value, String> {
    if nodes.len() > MAX_NODES {
        return Err(format!("it has more than the limit of {MAX_NODES} nodes"));
    }
    // Each finished subtree with its depth, until a parent takes it.
    let mut subtrees: Vec<Option<(Value, usize)>> = Vec::with_capacity(nodes.len());
    for node in nodes {
        let mut depth = 1;
        let mut take = |index: u32| {
            let (child, below) = subtrees.get_mut(index as usize).and_then(Option::take).ok_or_else(|| {
                format!("it is not a tree: node {index} is missing, is used twice, or does not come before its parent")
            })?;
            depth = depth.max(below + 1);
            Ok::<Value, String>(child)
        };
        let value = match node {
            Node::Null => Value::Null,
            Node::Unknown => Value::Unknown,
            Node::Boolean(flag) => Value::Bool(flag),
            Node::Number(digits) => Value::Number(digits.parse().map_err(|cause| format!("it holds {cause}"))?),
            Node::Text(text) => Value::String(text),
            Node::Items(indexes) => indexes.into_iter().map(take).collect::<Result<_, _>>()?,
            Node::Entries(entries) => {
                entries.into_iter().map(|(key, index)| take(index).map(|item| (key, item))).collect::<Result<_, _>>()?
            }
        };
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more deeply than the limit of {MAX_DEPTH}"));
        }
        subtrees.push(Some((value, depth)));
    }
    match subtrees.pop().flatten() {
        Some((root, _)) if subtrees.iter().all(Option::is_none) => Ok(root),
        _ => Err("it is not a tree: the last node must be the root of all the others".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_not_a_bounded_tree_is_refused() {
        let cyclic = vec![Node::Items(vec![0])];
        let shared = vec![Node::Null, Node::Items(vec![0, 0])];
        let stray = vec![Node::Null, Node::Null];
        let deep = [Node::Null].into_iter().chain((0..1000).map(|below| Node::Items(vec![below]))).collect();
        for nodes in [vec![], cyclic, shared, stray, deep, vec![Node::Number("NaN".into())]] {
            assert!(assemble(nodes.into_iter()).is_err());
        }
    }
}
