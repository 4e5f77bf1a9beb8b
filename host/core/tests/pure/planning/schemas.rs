//! Random schemas and their configurations. Values come from a few, so that equal and equivalent ones meet often.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use tfwasm_core::nested::map_elements;
use tfwasm_model::schema::{Attribute, Attributes, Equivalence, Mode, Nested, Nesting, Schema, Syntax};
use tfwasm_model::{Type, Value};

use super::options::with_options;
use crate::values::object;

fn modes() -> impl Strategy<Value = Mode> {
    select(vec![Mode::Required, Mode::Optional, Mode::Optional, Mode::Computed, Mode::OptionalComputed])
}

/// The one provider setting.
pub const SETTING: &str = "zone";

pub fn sample_of(ty: &Type) -> Value {
    match ty {
        Type::Number => 7.into(),
        Type::Bool => true.into(),
        Type::List(element) | Type::Set(element) => Value::List(vec![sample_of(element)]),
        Type::Map(element) => Value::from_iter([("k".to_owned(), sample_of(element))]),
        _ => "chosen".into(),
    }
}

fn leaves() -> impl Strategy<Value = Attribute> {
    let text = || Box::new(Type::String);
    let types = vec![
        Type::String,
        Type::String,
        Type::String,
        Type::Number,
        Type::Bool,
        Type::List(text()),
        Type::Set(text()),
        Type::Map(text()),
    ];
    (select(types), modes(), proptest::array::uniform(proptest::bool::weighted(0.25))).prop_map(
        |(ty, mode, [default, replace, volatile, case, key])| Attribute {
            default: if default && matches!(mode, Mode::Optional | Mode::OptionalComputed) {
                sample_of(&ty)
            } else {
                Value::Null
            },
            replace: replace && mode != Mode::Computed,
            volatile: volatile && !default && matches!(mode, Mode::Computed | Mode::OptionalComputed),
            equivalence: Vec::from_iter(case.then_some(Equivalence::Case)),
            key: key && mode == Mode::Required,
            ..Attribute::of(ty, mode)
        },
    )
}

pub fn schemas(legacy: bool) -> impl Strategy<Value = Schema> {
    let attribute = leaves().prop_recursive(2, 8, 3, |inner| {
        let nestings = select(vec![Nesting::Single, Nesting::List, Nesting::Set, Nesting::Map]);
        let shapes = select(vec![
            (Syntax::Attribute, Mode::Optional),
            (Syntax::Attribute, Mode::OptionalComputed),
            (Syntax::Block, Mode::Optional),
        ]);
        (btree_map("[a-c]", inner, 1..4), nestings, shapes).prop_map(|(attributes, nesting, (syntax, mode))| {
            Attribute { nested: Some(Nested { nesting, syntax, attributes }), mode, ..Attribute::default() }
        })
    });
    let schema = btree_map("[a-e]", attribute, 1..5).prop_map(move |attributes| Schema {
        attributes,
        legacy,
        ..Schema::default()
    });
    let accepted = schema.prop_filter("the host accepts it", |schema| tfwasm_core::schema::check(schema).is_ok());
    (accepted, any::<u64>()).prop_map(|(schema, seed)| with_options(schema, &mut fastrand::Rng::with_seed(seed)))
}

/// Two spellings of one thing, and then another thing.
fn texts(attribute: &Attribute) -> Vec<&'static str> {
    match attribute.equivalence.first() {
        _ if attribute.format.is_some() => vec!["2001:db8::/32", "2001:DB8::/32", "10.0.0.0/8"],
        Some(Equivalence::Cidr) => vec!["10.0.0.1", "10.0.0.1/32", "y", ""],
        Some(Equivalence::Json) => vec!["[1]", "[ 1 ]", "y", ""],
        Some(Equivalence::Reference) => vec!["x", "things/x", "y", ""],
        Some(Equivalence::Trimmed) => vec!["x", "x ", "y", ""],
        Some(Equivalence::Duration) => vec!["60s", "1m", "y", ""],
        _ => vec!["x", "X", "y", ""],
    }
}

fn plain(ty: &Type, texts: &[&'static str]) -> BoxedStrategy<Value> {
    match ty {
        Type::Number => (0..3i64).prop_map(Value::from).boxed(),
        Type::Bool => any::<bool>().prop_map(Value::from).boxed(),
        Type::List(element) | Type::Set(element) => vec(plain(element, texts), 0..3).prop_map(Value::List).boxed(),
        Type::Map(element) => btree_map("[kl]", plain(element, texts), 0..3).prop_map(Value::Map).boxed(),
        _ => select(texts.to_vec()).prop_map(Value::from).boxed(),
    }
}

fn configured(attribute: &Attribute) -> BoxedStrategy<Value> {
    let set = match &attribute.nested {
        None => plain(&attribute.value_type(), &texts(attribute)),
        Some(Nested { nesting: Nesting::Single, attributes, .. }) => configs(attributes),
        Some(Nested { nesting: Nesting::Map, attributes, .. }) => {
            btree_map("[kl]", configs(attributes), 0..3).prop_map(Value::Map).boxed()
        }
        Some(nested) => vec(configs(&nested.attributes), 0..3).prop_map(Value::List).boxed(),
    };
    let is_never_null =
        attribute.is_block() && attribute.nested.as_ref().is_some_and(|nested| nested.nesting != Nesting::Single);
    match attribute.mode {
        Mode::Computed => Just(Value::Null).boxed(),
        mode if mode == Mode::Required || is_never_null => set,
        _ => prop_oneof![2 => set, 1 => Just(Value::Null)].boxed(),
    }
}

pub fn configs(attributes: &Attributes) -> BoxedStrategy<Value> {
    object(attributes.iter().map(|(name, attribute)| (name.clone(), configured(attribute))).collect())
}

/// The configuration while some of its values still depend on other resources.
pub fn with_unknowns(attributes: &Attributes, config: &Value, random: &mut fastrand::Rng) -> Value {
    let mut member = |attribute: &Attribute, value: &Value| match &attribute.nested {
        _ if attribute.is_argument() && random.u8(..6) == 0 => Value::Unknown,
        Some(nested) => map_elements(nested, value, |_, element| with_unknowns(&nested.attributes, element, random)),
        None => match value {
            Value::List(items) => items.iter().map(|item| perhaps_unknown(item, random)).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(key, item)| (key.clone(), perhaps_unknown(item, random))).collect()
            }
            _ => value.clone(),
        },
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), member(attribute, &config[name]))).collect()
}

fn perhaps_unknown(element: &Value, random: &mut fastrand::Rng) -> Value {
    if random.u8(..4) == 0 { Value::Unknown } else { element.clone() }
}

/// A plan with a value for each unknown.
pub fn chosen(attributes: &Attributes, planned: &Value) -> Value {
    let member = |attribute: &Attribute, value: &Value| match &attribute.nested {
        None if value.is_unknown() => sample_of(&attribute.value_type()),
        Some(_) if value.is_unknown() => Value::Null,
        Some(nested) => map_elements(nested, value, |_, element| chosen(&nested.attributes, element)),
        None => value.clone(),
    };
    attributes.iter().map(|(name, attribute)| (name.clone(), member(attribute, &planned[name]))).collect()
}
