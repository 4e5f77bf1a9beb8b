use tfwasm_manifest::Manifest;

use crate::MANIFEST;

#[test]
fn a_mistake_in_a_manifest_is_refused_by_name() {
    for (right, wrong, expected) in [
        (r#"setting = "token""#, r#"setting = "tokn""#, "tokn"),
        (r#"unless = "anonymous""#, r#"unless = "anonymus""#, "anonymus"),
        (r#"{ body = ["NoSuch"] }"#, "{}", "needs `body` or `confirm`"),
        (r#"confirm = "/shelves"#, r#"confirm = "shelves"#, "starts with /"),
        (r#"target_prefix = "Shop_2026""#, "", "`target_prefix`"),
        ("repeatable DELETE", "read DELETE", "is not a read"),
        ("format = 2", "format = 3", "format 3"),
    ] {
        assert!(MANIFEST.contains(right), "{right}");
        let refusal = format!("{:#}", Manifest::parse(&MANIFEST.replace(right, wrong)).unwrap_err());
        assert!(refusal.contains(expected), "{wrong}: {refusal}");
    }
}
