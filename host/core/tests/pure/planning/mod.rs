//! Every plan obeys Terraform's rules, for random schemas, states and configurations.

mod core_rules;
mod options;
mod schemas;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::plan::{self, Plan, Unset};
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes, Nesting, Schema, object_type};

use schemas::{configs, schemas};

fn typed(schema: &Schema, value: &Value) -> Value {
    conform(&object_type(&schema.attributes), value, ExtraKeys::Refuse).unwrap()
}

fn drafted(schema: &Schema, prior: &Value, config: &Value) -> Value {
    let settings = Value::from_iter([(schemas::SETTING.to_owned(), "x".into())]);
    plan::draft(schema, &settings, prior, config, Unset::Unknown)
}

fn is_accepted(schema: &Schema, config: &Value) -> bool {
    plan::validate("it", schema, config).iter().all(|found| !found.is_error())
        && plan::duplicates("it", schema, &drafted(schema, &Value::Null, config)).is_none()
}

fn plan(schema: &Schema, prior: &Value, config: &Value) -> Plan {
    let finished = plan::finish(schema, prior, config, drafted(schema, prior, config), &[]);
    Plan { planned: typed(schema, &finished.planned), ..finished }
}

/// The state once the API has chosen what a create left open.
fn created(schema: &Schema, config: &Value) -> Value {
    let planned = plan(schema, &Value::Null, config).planned;
    typed(schema, &with_empty_blocks(&schema.attributes, schemas::chosen(&schema.attributes, &planned)))
}

/// A schema, the configuration that made the state, and today's, both before and after its unknowns are known.
fn histories(legacy: bool) -> impl Strategy<Value = (Schema, Value, Value, Value)> {
    schemas(legacy)
        .prop_flat_map(|schema| {
            let drawn = (configs(&schema.attributes), configs(&schema.attributes), any::<u64>(), any::<u64>());
            drawn.prop_map(move |(old, other, edits, hidden)| {
                // Most changes leave most of a configuration alone.
                let member = |(place, (name, value)): (usize, (&String, &Value))| {
                    (name.clone(), if edits >> place & 1 == 0 { value } else { &other[name] }.clone())
                };
                let new = typed(&schema, &old.entries().iter().enumerate().map(member).collect());
                let early = schemas::with_unknowns(&schema.attributes, &new, &mut fastrand::Rng::with_seed(hidden));
                (schema.clone(), typed(&schema, &old), typed(&schema, &early), new)
            })
        })
        .prop_filter("validation lets it through", |(schema, old, early, new)| {
            [old, early, new].iter().all(|config| is_accepted(schema, config))
        })
        .prop_filter("what is configured tells the elements of each set apart", |(schema, old, _, new)| {
            let plans = [old, new].map(|config| plan(schema, &Value::Null, config).planned);
            let made = plans.iter().map(|planned| schemas::chosen(&schema.attributes, planned));
            !made.chain(plans.clone()).any(|object| has_duplicates(&schema.attributes, &object))
        })
}

fn has_duplicates(attributes: &Attributes, planned: &Value) -> bool {
    attributes.iter().any(|(name, attribute)| {
        let Some(nested) = &attribute.nested else { return false };
        let alone: Vec<Value> =
            planned[name].items().iter().map(|element| Value::List(vec![element.clone()])).collect();
        let has_duplicate =
            |one: &Value| alone.iter().filter(|other| plan::compare::satisfies(attribute, one, other)).count() > 1;
        nested.nesting == Nesting::Set && alone.iter().any(has_duplicate)
            || tfwasm_core::nested::elements(nested, &planned[name])
                .iter()
                .any(|(_, element)| has_duplicates(&nested.attributes, element))
    })
}

#[test]
fn set_elements_that_differ_only_by_a_default_are_refused_or_for_a_legacy_type_merged() {
    let rules = r#"{"attributes": {"rule": {"nested": {"nesting": "set", "attributes": {"port": {"type": "number", "default": 80}}}}}}"#;
    let strict: Schema = serde_json::from_str(rules).unwrap();
    let config = typed(&strict, &serde_json::from_str(r#"{"rule": [{}, {"port": 80}]}"#).unwrap());
    assert!(plan::validate("it", &strict, &config)[0].detail.starts_with("`rule` has two elements"));

    let legacy = Schema { legacy: true, ..strict };
    assert_eq!(plan::validate("it", &legacy, &config), []);
    assert_eq!(
        plan::draft(&legacy, &Value::Null, &Value::Null, &config, Unset::Unknown).to_string(),
        "{rule = [{port = 80}]}"
    );
}

fn shown(schema: &Schema) -> String {
    serde_json::to_string(schema).unwrap()
}

#[test]
fn the_random_histories_reach_every_option() {
    fn collect(attributes: &Attributes, reached: &mut BTreeSet<String>) {
        for attribute in attributes.values() {
            reached.extend(serde_json::to_value(attribute).unwrap().as_object().unwrap().keys().cloned());
            attribute.nested.iter().for_each(|nested| collect(&nested.attributes, reached));
        }
    }
    let (mut runner, mut reached) = (TestRunner::new(crate::seeded(1)), BTreeSet::new());
    let strategy = prop_oneof![histories(false), histories(true)];
    for _ in 0..1000 {
        collect(&strategy.new_tree(&mut runner).unwrap().current().0.attributes, &mut reached);
    }
    // The refusal of an unknown option lists every known one, so a new option fails this test until it is drawn.
    let refusal = serde_json::from_str::<Attribute>(r#"{"?": 0}"#).unwrap_err().to_string();
    let all: BTreeSet<String> = refusal.split('`').skip(3).step_by(2).map(String::from).collect();
    assert_eq!(reached, all);
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_non_legacy_plan_is_valid((schema, old, early, new) in histories(false)) {
        for prior in [Value::Null, created(&schema, &old)] {
            for config in [&early, &new] {
                let Plan { planned, replace, is_relaxed } = plan(&schema, &prior, config);
                // Terraform does not hold a relaxed plan to its configuration. The one during the apply is never relaxed.
                prop_assert!(!is_relaxed || !config.is_known());
                let invalid = core_rules::invalid(&schema.attributes, &prior, config, &planned).filter(|_| !is_relaxed);
                prop_assert_eq!(invalid, None, "schema {}, prior {}, config {}, plan {}", shown(&schema), prior, config, planned);
                for path in replace {
                    prop_assert!(!prior.at(&path).is_null() || !planned.at(&path).is_null(), "{} is in neither value", path);
                }
            }
        }
    }

    #[test]
    fn the_plan_after_an_apply_is_empty((schema, old, ..) in prop_oneof![histories(false), histories(true)]) {
        let state = created(&schema, &old);
        let Plan { planned, replace, .. } = plan(&schema, &state, &old);
        prop_assert_eq!(planned.to_string(), state.to_string(), "schema {}, config {}", shown(&schema), old);
        prop_assert_eq!(replace, vec![], "schema {}, config {}, state {}", shown(&schema), old, state);
    }

    #[test]
    fn the_plan_during_apply_keeps_what_the_saved_plan_knew((schema, old, early, new) in prop_oneof![histories(false), histories(true)]) {
        for prior in [Value::Null, created(&schema, &old)] {
            let (saved, last) = (plan(&schema, &prior, &early), plan(&schema, &prior, &new));
            // A replacement is planned again as a create.
            if saved.replace.is_empty() {
                let ty = object_type(&schema.attributes);
                prop_assert!(core_rules::compatible(&ty, &saved.planned, &last.planned), "schema {}, prior {}, early {}, new {}, saved {}, last {}", shown(&schema), prior, early, new, saved.planned, last.planned);
                prop_assert_eq!(last.replace, vec![], "an update became a replacement: schema {}, prior {}, early {}, new {}", shown(&schema), prior, early, new);
            }
        }
    }
}
