use tfwasm_core::import_id::remedy;

use crate::parsed;

#[test]
fn an_import_is_advised_by_identity_where_its_id_would_not_parse() {
    let schema =
        parsed(r#"{"attributes": {}, "import": ["{zone}/{name}"], "identity": {"required": ["zone", "name"]}}"#);
    let advice = |zone| remedy("dns_record", &schema, &parsed(&format!(r#"{{"zone": "{zone}", "name": "www"}}"#)));
    assert!(advice("example").contains(r#"id = "example/www""#));
    assert!(advice("0/26").contains(r#"identity = { zone = "0/26", name = "www" }"#));
}
