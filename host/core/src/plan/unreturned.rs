//! Arguments that the API never gives back, so that an import cannot learn them.

use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes};

use super::compare::counterparts;
use crate::nested::map_elements;

pub fn has_unreturned(attributes: &Attributes) -> bool {
    let inside =
        |attribute: &Attribute| attribute.nested.as_ref().is_some_and(|nested| has_unreturned(&nested.attributes));
    attributes.values().any(|attribute| attribute.is_argument() && (attribute.unreturned || inside(attribute)))
}

/// The plan as it would be if each `unreturned` argument had the value that the state has.
pub fn as_stored(attributes: &Attributes, prior: &Value, planned: &Value) -> Value {
    let member = |name: &String, attribute: &Attribute| match &attribute.nested {
        _ if attribute.unreturned && attribute.is_argument() => prior[name].clone(),
        Some(nested) => {
            let sought = map_elements(nested, &planned[name], |_, element| {
                as_stored(&nested.attributes, &Value::Unknown, element)
            });
            let priors = counterparts(attribute, nested, &sought, &prior[name]);
            map_elements(nested, &planned[name], |position, element| {
                let partner = if prior.is_unknown() { prior } else { priors[position] };
                if partner.is_null() { element.clone() } else { as_stored(&nested.attributes, partner, element) }
            })
        }
        None => planned[name].clone(),
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), member(name, attribute))).collect()
}
