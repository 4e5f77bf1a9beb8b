//! The last step of a plan: what an update makes unknown, and what needs a new object.

use tfwasm_model::schema::versioned_by;
use tfwasm_model::schema::{Attribute, Attributes, Nested, Nesting, Schema};
use tfwasm_model::{Path, Value};

use super::compare::{counterparts, equivalent, is_unordered};
use super::open;
use super::{is_unset, legacy};
use crate::nested::{below, beside, elements, map_elements};

#[derive(Debug)]
pub struct Plan {
    pub planned: Value,
    pub replace: Vec<Path>,
    /// It leaves unknown something that the configuration states. `open.rs` says why.
    pub is_relaxed: bool,
}

/// The top-level attributes that differ by more than their spelling, less those that only steer the plugin.
pub fn changed(attributes: &Attributes, prior: &Value, planned: &Value) -> Vec<String> {
    let differs = |(name, attribute): &(&String, &Attribute)| {
        // Otherwise a new password would never be sent.
        let only_steers = attribute.local && versioned_by(attributes, name).is_none();
        !only_steers && !equivalent(attribute, &prior[name], &planned[name])
    };
    attributes.iter().filter(differs).map(|(name, _)| name.clone()).collect()
}

/// `pinned` are the paths whose values the plugin chose.
pub fn finish(schema: &Schema, prior: &Value, config: &Value, drafted: Value, pinned: &[Path]) -> Plan {
    if prior.is_null() || *prior == drafted {
        return Plan { planned: drafted, replace: Vec::new(), is_relaxed: false };
    }
    let drafted = &drafted;
    let changed = changed(&schema.attributes, prior, drafted);
    let finisher = Finisher { legacy: schema.legacy, changed, pinned, root: drafted };
    let mut replace = Vec::new();
    finisher.replacements(&schema.attributes, prior, config, drafted, &Path::root(), &mut replace);
    let planned = finisher.invalidate(&schema.attributes, config, drafted, &Path::root());
    let planned = legacy::without_noise(schema, prior, config, planned);
    if config.is_known() || !replace.is_empty() {
        return Plan { planned, replace, is_relaxed: false };
    }
    let opened = open::spellings(&schema.attributes, prior, config, &planned);
    Plan { is_relaxed: opened != planned, planned: opened, replace }
}

struct Finisher<'a> {
    legacy: bool,
    changed: Vec<String>,
    pinned: &'a [Path],
    root: &'a Value,
}

impl Finisher<'_> {
    fn invalidate(&self, attributes: &Attributes, config: &Value, drafted: &Value, path: &Path) -> Value {
        if self.changed.is_empty() {
            return drafted.clone();
        }
        let value = |name: &String, attribute: &Attribute| {
            let (path, configured) = (path.join(name), &config[name]);
            let may_be_unset = configured.is_unknown() || is_unset(attribute, configured, self.legacy);
            let goes_stale =
                attribute.volatile || attribute.changes_with.iter().any(|cause| self.changed.contains(cause));
            match &attribute.nested {
                _ if self.pinned.contains(&path) => drafted[name].clone(),
                _ if goes_stale && attribute.is_computed() && may_be_unset => Value::Unknown,
                // In a set, which members were configured is no longer known.
                Some(nested) if !is_unordered(attribute) => {
                    let steps = elements(nested, &drafted[name]);
                    map_elements(nested, &drafted[name], |position, element| {
                        let step = &steps[position].0;
                        self.invalidate(
                            &nested.attributes,
                            beside(nested, configured, step),
                            element,
                            &below(&path, step),
                        )
                    })
                }
                _ => drafted[name].clone(),
            }
        };
        attributes.iter().map(|(name, attribute)| (name.clone(), value(name, attribute))).collect()
    }

    fn replacements(
        &self,
        attributes: &Attributes,
        prior: &Value,
        config: &Value,
        drafted: &Value,
        path: &Path,
        found: &mut Vec<Path>,
    ) {
        for (name, attribute) in attributes {
            let (old, new) = (&prior[name], &drafted[name]);
            let is_apis_choice =
                new.is_unknown() && attribute.is_computed() && is_unset(attribute, &config[name], self.legacy);
            if is_apis_choice || equivalent(attribute, old, new) {
                continue;
            }
            let path = path.join(name);
            let on_condition =
                attribute.replace_when.as_ref().is_some_and(|when| when.holds(drafted, self.root) != Some(false));
            match &attribute.nested {
                _ if attribute.replace || on_condition => found.push(path),
                Some(nested) => self.nested_replacements(attribute, nested, [old, &config[name], new], &path, found),
                None => {}
            }
        }
    }

    fn nested_replacements(
        &self,
        attribute: &Attribute,
        nested: &Nested,
        [old, config, new]: [&Value; 3],
        path: &Path,
        found: &mut Vec<Path>,
    ) {
        let mut inside = Vec::new();
        if new.is_unknown() {
            self.replacements(&nested.attributes, &Value::Null, new, new, path, &mut inside);
        }
        // There is no telling which element of a set was configured how, only whether any waits for a value.
        let is_awaited = |name: &&String| config.items().iter().any(|element| !element[name].is_known());
        let pooled: Value =
            nested.attributes.keys().filter(is_awaited).map(|name| (name.clone(), Value::Unknown)).collect();
        for ((step, element), prior) in elements(nested, new).iter().zip(counterparts(attribute, nested, new, old)) {
            self.replacements(
                &nested.attributes,
                prior,
                if nested.nesting == Nesting::Set { &pooled } else { beside(nested, config, step) },
                element,
                &below(path, step),
                &mut inside,
            );
        }
        let removed = elements(nested, old)
            .into_iter()
            .zip(counterparts(attribute, nested, old, new))
            .filter(|(_, kept)| kept.is_null());
        for ((step, element), _) in removed {
            self.replacements(
                &nested.attributes,
                element,
                &Value::Null,
                &Value::Null,
                &below(path, &step),
                &mut inside,
            );
        }
        // Terraform follows a path only where it exists, and never into a set.
        let has_same_shape =
            !is_unordered(attribute) && !new.is_unknown() && elements(nested, old).len() == elements(nested, new).len();
        match has_same_shape {
            true => found.append(&mut inside),
            false => found.extend(inside.first().map(|_| path.clone())),
        }
    }
}
