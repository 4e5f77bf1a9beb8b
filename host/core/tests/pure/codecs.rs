//! Values survive msgpack, JSON and WIT unchanged, and no bytes make a decoder panic.

use proptest::collection::vec;
use proptest::prelude::*;
use tfwasm_core::codec::{ExtraKeys, conform, flatmap, json, msgpack};
use tfwasm_model::nodes::{self, Node};
use tfwasm_model::{Type, Value};

use crate::values::{typed, types};

static KNOWN: [Value; 1] = [Value::Null];
static ANY: [Value; 2] = [Value::Null, Value::Unknown];

fn typed_values(holes: &'static [Value]) -> impl Strategy<Value = (Type, Value)> {
    types().prop_flat_map(move |ty| (typed(&ty, holes), Just(ty))).prop_map(|(value, ty)| (ty, value))
}

fn without_types(value: &Value) -> Value {
    match value.untyped() {
        Value::List(items) => items.iter().map(without_types).collect(),
        Value::Map(entries) => entries.iter().map(|(key, item)| (key.clone(), without_types(item))).collect(),
        leaf => leaf.clone(),
    }
}

fn any_node() -> impl Strategy<Value = Node> {
    prop_oneof![
        Just(Node::Null),
        "[0-9.e-]{0,6}".prop_map(Node::Number),
        vec(0..8u32, 0..3).prop_map(Node::Items),
        vec(("[ab]", any::<u32>().prop_map(|index| index % 9)), 0..3).prop_map(Node::Entries),
    ]
}

#[test]
fn a_flatmap_gives_lists_sets_and_dotted_map_keys() {
    let ty = r#"["object", {"on": "bool", "tags": ["map", "string"], "rule": ["set", ["object", {"port": "number"}]],
                            "none": ["list", "string"]}]"#;
    let flat = [("on", "1"), ("tags.%", "1"), ("tags.a.b", "c"), ("rule.#", "1"), ("rule.8812.port", "22")];
    let flat = flat.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
    let value = flatmap::decode(&crate::parsed(ty), &flat);
    assert_eq!(value.to_string(), r#"{on = true, rule = [{port = "22"}], tags = {a.b = "c"}}"#);
}

#[test]
fn a_repeated_key_loses_no_value_to_a_null() {
    assert_eq!(json::parse(br#"{"a": 1, "a": null, "b": null, "b": 2}"#).unwrap().to_string(), "{a = 1, b = 2}");
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn a_value_survives_msgpack((ty, value) in typed_values(&ANY)) {
        prop_assert_eq!(msgpack::decode(&ty, &msgpack::encode(&ty, &value).unwrap()).unwrap(), value);
    }

    #[test]
    fn a_known_value_survives_json((ty, value) in typed_values(&KNOWN)) {
        prop_assert_eq!(json::decode(&ty, json::print(&value).unwrap().as_bytes()).unwrap(), value);
    }

    #[test]
    fn a_value_survives_wit_and_gets_its_type_back((ty, value) in typed_values(&ANY)) {
        let crossed = nodes::assemble(nodes::flatten(&value).into_iter()).unwrap();
        prop_assert_eq!(&crossed, &without_types(&value));
        // Nodes carry no type, so that of a dynamic value is inferred anew.
        let retyped = conform(&ty, &crossed, ExtraKeys::Refuse).unwrap();
        prop_assert_eq!(if ty.has_dynamic() { without_types(&retyped) } else { retyped }, if ty.has_dynamic() { crossed } else { value });
    }

    #[test]
    fn a_float_from_terraform_is_the_same_float(float in proptest::num::f64::NORMAL | proptest::num::f64::SUBNORMAL) {
        let sent = [&[0xcb][..], &float.to_be_bytes()].concat();
        let Value::Number(number) = msgpack::decode(&Type::Number, &sent).unwrap() else { panic!("not a number") };
        prop_assert_eq!(number.as_f64(), float);
    }

    #[test]
    fn damaged_msgpack_is_refused_or_decodes_to_a_value_that_encodes(
        (ty, value) in typed_values(&ANY),
        damage in vec((any::<prop::sample::Index>(), any::<u8>()), 1..4),
    ) {
        let mut bytes = msgpack::encode(&ty, &value).unwrap();
        prop_assert!(msgpack::decode(&ty, &bytes[..bytes.len() - 1]).is_err());
        damage.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        if let Ok(decoded) = msgpack::decode(&ty, &bytes) {
            prop_assert!(msgpack::encode(&ty, &decoded).is_ok());
        }
    }

    #[test]
    fn nodes_are_taken_only_if_they_form_one_tree(nodes in vec(any_node(), 0..8)) {
        if let Ok(value) = nodes::assemble(nodes.clone().into_iter()) {
            prop_assert!(nodes::flatten(&value).len() <= nodes.len());
        }
    }
}
