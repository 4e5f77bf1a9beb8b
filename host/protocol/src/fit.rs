//! Whether one schema can take the place of another, on the same configurations and the same state.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

/// What Terraform sees of a type.
#[derive(Default)]
pub struct Outline {
    pub version: i64,
    /// By dotted path.
    pub members: BTreeMap<String, Member>,
    /// The identity's version and members, in words.
    pub identity: Option<String>,
}

#[derive(PartialEq)]
pub struct Member {
    /// Its type, or its kind of nesting.
    pub shape: String,
    pub is_required: bool,
    pub is_argument: bool,
    pub is_sensitive: bool,
    pub is_write_only: bool,
}

pub fn differences(old: &Outline, new: &Outline) -> Vec<String> {
    let mut found = Vec::new();
    if old.version != new.version {
        found.push(format!("the state version is {}, and must be {}", new.version, old.version));
    }
    if let Some(identity) = old.identity.as_ref().filter(|_| old.identity != new.identity) {
        found.push(format!("the identity is {}, and must be {identity}", new.identity.as_deref().unwrap_or("missing")));
    }
    let has_parent = |path: &str, outline: &Outline| {
        path.rsplit_once('.').is_none_or(|(parent, _)| outline.members.contains_key(parent))
    };
    for (path, was) in &old.members {
        found.extend(match new.members.get(path) {
            None => has_parent(path, new).then(|| format!("`{path}` is missing")),
            Some(is) if is.shape != was.shape => Some(format!("`{path}` is {}, and must be {}", is.shape, was.shape)),
            Some(is) if is.is_sensitive != was.is_sensitive => {
                Some(format!("`{path}` must {}be sensitive", if was.is_sensitive { "" } else { "not " }))
            }
            Some(is) if is.is_write_only != was.is_write_only => {
                Some(format!("`{path}` must {}be write-only", if was.is_write_only { "" } else { "not " }))
            }
            Some(is) if is.is_required && !was.is_required => Some(format!("`{path}` must not be required")),
            Some(is) if was.is_argument && !is.is_argument => Some(format!("`{path}` must be an argument")),
            Some(_) => None,
        });
    }
    let added = new
        .members
        .iter()
        .filter(|(path, is)| is.is_required && !old.members.contains_key(*path) && has_parent(path, old));
    found.extend(added.map(|(path, _)| format!("`{path}` is new, so it must be optional")));
    found
}

pub fn require(differences: Vec<String>) -> Result<()> {
    let remedy = "It must keep the state version and each attribute's type and sensitivity, and may add only optional attributes";
    ensure!(differences.is_empty(), "its schema does not fit: {}. {remedy}", differences.join("; "));
    Ok(())
}
