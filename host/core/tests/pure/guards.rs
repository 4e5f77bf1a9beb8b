//! What the guards make of a write, as tables.

use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::guards::{ReadBack, missing_values, reconcile};
use tfwasm_core::plan::{self, Unset};
use tfwasm_model::Value;
use tfwasm_model::schema::{Schema, object_type};

use crate::parsed;

const SCHEMA: &str = r#"{"attributes": {
    "colour": {"type": "string", "equivalence": ["case"]},
    "size": {"type": "number", "default": 1},
    "script": {"type": "string"},
    "password": {"type": "string", "sensitive": true},
    "seed": {"type": "string", "unreturned": true},
    "tags": {"type": ["map", "string"]},
    "zones": {"type": ["set", "string"]},
    "rule": {"nested": {"nesting": "set", "syntax": "block", "attributes": {
        "port": {"type": "number", "mode": "required", "key": true},
        "note": {"type": "string"}
    }}}
}}"#;

fn typed(schema: &Schema, json: &str) -> Value {
    let value = conform(&object_type(&schema.attributes), &parsed(json), ExtraKeys::Refuse).unwrap();
    with_empty_blocks(&schema.attributes, value)
}

/// Each finding, after "error: " or "warning: ".
fn findings(prior: Option<&str>, config: &str, found: &str) -> Vec<String> {
    let schema: Schema = parsed(SCHEMA);
    let prior = prior.map_or(Value::Null, |prior| typed(&schema, prior));
    let config = typed(&schema, config);
    let planned = plan::draft(&schema, &Value::Null, &prior, &config, Unset::Unknown);
    let write = ReadBack { schema: &schema, prior: &prior, config: &config, planned: &planned, redact: &str::to_owned };
    let mismatches = write.mismatches(&typed(&schema, found));
    mismatches
        .iter()
        .map(|each| format!("{}: {}", if each.is_error { "error" } else { "warning" }, each.finding))
        .collect()
}

#[test]
fn a_create_is_judged_on_what_it_asked_for() {
    for (config, found, expected) in [
        (r#"{"colour": "red"}"#, r#"{"colour": "RED", "size": 1}"#, None),
        (r#"{"seed": "7"}"#, r#"{"size": 1}"#, None),
        (r#"{"tags": {"a": "1"}}"#, r#"{"tags": {"a": "1", "owner": "billing"}, "size": 1}"#, None),
        (
            r#"{"colour": "red"}"#,
            r#"{"size": 1}"#,
            Some(r#"error: `colour` was planned as "red", but reads back as null."#),
        ),
        (r#"{"size": 2}"#, r#"{"size": 1}"#, Some("error: `size` was planned as 2, but reads back as 1.")),
        ("{}", r#"{"size": 2}"#, Some("warning: `size` was planned as 1, but reads back as 2.")),
        (r#"{"tags": {"a": ""}}"#, r#"{"size": 1}"#, Some(r#"error: `tags` lacks the planned key "a"."#)),
        (
            r#"{"zones": ["a", "b"]}"#,
            r#"{"zones": ["a"], "size": 1}"#,
            Some(r#"error: `zones` lacks the planned element "b"."#),
        ),
        (
            r#"{"zones": ["a"]}"#,
            r#"{"zones": ["a", "b"], "size": 1}"#,
            Some(r#"warning: `zones` has an element that was not planned: "b"."#),
        ),
        (r#"{"rule": [{"port": 22}]}"#, r#"{"size": 1}"#, Some("error: `rule` lacks the planned element {port = 22}.")),
        (
            r#"{"rule": [{"port": 22}]}"#,
            r#"{"rule": [{"port": 22}, {"port": 80}], "size": 1}"#,
            Some("warning: `rule` has an element that was not planned: {port = 80}."),
        ),
    ] {
        assert_eq!(findings(None, config, found), Vec::from_iter(expected), "{config} read back as {found}");
    }
}

#[test]
fn an_update_is_judged_on_what_it_changed_or_erased() {
    let prior = r#"{"colour": "red", "size": 1, "tags": {"a": "1"}, "rule": [{"port": 22}]}"#;
    let config = r#"{"colour": "red", "size": 2}"#;
    for (found, expected) in [
        (r#"{"colour": "red", "size": 2}"#, None),
        (
            r#"{"colour": "blue", "size": 2}"#,
            Some(r#"warning: `colour` was planned as "red", but reads back as "blue"."#),
        ),
        (r#"{"size": 2}"#, Some(r#"error: `colour` was planned as "red", but reads back as null."#)),
        (r#"{"colour": "red", "size": 1}"#, Some("error: `size` was planned as 2, but reads back as 1.")),
        (r#"{"colour": "red", "size": 2, "tags": {"a": "1"}}"#, Some(r#"error: `tags` still has the key "a"."#)),
        (
            r#"{"colour": "red", "size": 2, "rule": [{"port": 22}]}"#,
            Some("error: `rule` has an element that was not planned: {port = 22}."),
        ),
    ] {
        assert_eq!(findings(Some(prior), config, found), Vec::from_iter(expected), "{found}");
    }
}

#[test]
fn a_finding_shows_only_the_part_that_differs() {
    for (config, found, expected) in [
        (
            r#"{"tags": {"key": "hunter2", "mode": "Fast"}}"#,
            r#"{"tags": {"key": "hunter2", "mode": "fast"}, "size": 1}"#,
            r#"error: `tags.mode` was planned as "Fast", but reads back as "fast"."#,
        ),
        (
            r#"{"script": "login hunter2 --Quiet now"}"#,
            r#"{"script": "login hunter2 --quiet now", "size": 1}"#,
            r#"error: `script` was planned as …"Quiet"…, but reads back as …"quiet"…."#,
        ),
        (
            r#"{"script": "login with the word hunter2"}"#,
            r#"{"size": 1}"#,
            "error: `script` was planned as a text of 27 characters, but reads back as null.",
        ),
        (
            r#"{"password": "a"}"#,
            r#"{"password": "b", "size": 1}"#,
            "error: The sensitive `password` reads back with another value than was planned.",
        ),
    ] {
        assert_eq!(findings(None, config, found), [expected]);
    }
}

#[test]
fn a_computed_value_is_blank_only_where_the_schema_allows() {
    for (options, state, is_missing) in [
        ("", r#"{"address": "192.0.2.1"}"#, false),
        ("", "{}", true),
        ("", r#"{"address": ""}"#, true),
        (r#", "may_be_empty": true"#, "{}", false),
        (r#", "filled_when": "public""#, r#"{"public": false}"#, false),
        (r#", "filled_when": "public""#, r#"{"public": true}"#, true),
        (r#", "applies_when": "public""#, "{}", false),
    ] {
        let schema: Schema = parsed(&format!(
            r#"{{"attributes": {{"public": {{"type": "bool"}}, "address": {{"type": "string", "mode": "computed"{options}}}}}}}"#
        ));
        let missing = missing_values(&schema.attributes, &Value::Null, &typed(&schema, state));
        assert_eq!(missing.len(), usize::from(is_missing), "{options} with {state}");
    }
}

#[test]
fn a_state_keeps_the_spelling_and_what_the_api_cannot_tell() {
    let schema: Schema = parsed(SCHEMA);
    for (prior, found, expected) in [
        (r#"{"colour": "red"}"#, r#"{"colour": "RED"}"#, r#"{"colour": "red"}"#),
        (r#"{"colour": "red"}"#, r#"{"colour": "BLUE"}"#, r#"{"colour": "BLUE"}"#),
        (r#"{"colour": "red"}"#, "{}", "{}"),
        (r#"{"seed": "7"}"#, "{}", r#"{"seed": "7"}"#),
        ("{}", r#"{"script": "", "tags": {}}"#, "{}"),
        (r#"{"tags": {}}"#, "{}", r#"{"tags": {}}"#),
    ] {
        let state = reconcile(&schema, &typed(&schema, prior), &typed(&schema, found));
        assert_eq!(state, typed(&schema, expected), "{prior} read back as {found}");
    }
}
