//! Random types, and random values of them.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_model::{Type, Value};

pub fn types() -> impl Strategy<Value = Type> {
    let primitive = proptest::sample::select(vec![Type::String, Type::Number, Type::Bool, Type::Dynamic]);
    primitive.prop_recursive(4, 24, 4, |inner| {
        let element = inner.clone().prop_filter("no dynamic elements", |ty| !ty.has_dynamic()).prop_map(Box::new);
        prop_oneof![
            element.clone().prop_map(Type::List),
            element.clone().prop_map(Type::Set),
            element.prop_map(Type::Map),
            vec(inner.clone(), 0..4).prop_map(Type::Tuple),
            btree_map("[a-z_]{1,6}", inner, 0..4).prop_map(Type::Object),
        ]
    })
}

fn numbers() -> impl Strategy<Value = String> {
    prop_oneof![
        any::<i64>().prop_map(|whole| whole.to_string()),
        any::<u64>().prop_map(|whole| whole.to_string()),
        "-?[0-9]{1,60}(\\.[0-9]{1,60})?(e-?[0-9]{1,2})?",
    ]
}

/// `holes` are what may stand in place of a value at any depth: null, and perhaps unknown.
pub fn values_of(ty: &Type, holes: &'static [Value]) -> BoxedStrategy<Value> {
    let of = |ty: &Type| values_of(ty, holes);
    let whole = match ty {
        Type::String => any::<String>().prop_map(Value::from).boxed(),
        Type::Number => numbers().prop_map(|text| Value::Number(text.parse().unwrap())).boxed(),
        Type::Bool => any::<bool>().prop_map(Value::from).boxed(),
        Type::Dynamic => types()
            .prop_filter("a dynamic value has a concrete type", |ty| !ty.has_dynamic())
            .prop_flat_map(move |ty| {
                typed(&ty, holes).prop_map(move |value| Value::Typed(Box::new((ty.clone(), value))))
            })
            .boxed(),
        Type::List(element) | Type::Set(element) => vec(of(element), 0..4).prop_map(Value::List).boxed(),
        Type::Map(element) => btree_map(any::<String>(), of(element), 0..4).prop_map(Value::Map).boxed(),
        Type::Tuple(elements) => Vec::from_iter(elements.iter().map(of)).prop_map(Value::List).boxed(),
        Type::Object(fields) => object(fields.iter().map(|(name, ty)| (name.clone(), of(ty))).collect()),
    };
    prop_oneof![6 => whole, 1 => proptest::sample::select(holes)].boxed()
}

/// Values as Terraform holds them.
pub fn typed(ty: &Type, holes: &'static [Value]) -> BoxedStrategy<Value> {
    let ty = ty.clone();
    values_of(&ty, holes).prop_map(move |value| conform(&ty, &value, ExtraKeys::Refuse).unwrap()).boxed()
}

pub fn object(members: BTreeMap<String, BoxedStrategy<Value>>) -> BoxedStrategy<Value> {
    let named = members.into_iter().map(|(name, member)| (Just(name), member));
    Vec::from_iter(named).prop_map(Value::from_iter).boxed()
}
