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
        ("read GET /things/{id}", "read GET /things/v{id}", "line 45: `v{id}` would match no request"),
        ("read GET /things/{id}", "read TRACE /things", "line 45: TRACE is no call to an API"),
        (r#"["x-trace"]"#, r#"["authorization"]"#, "line 17: `Authorization` carries the credential"),
        (r#"request_headers = ["x-trace"]"#, r#"base_path = "api/""#, "Write it as /api/v1"),
        (r#"request_headers = ["x-trace"]"#, r#"authentication = { scheme = "aws" }"#, "Make it the one [auth]"),
        (
            r#"request_headers = ["x-trace"]"#,
            r#"authentication = { scheme = "query", parameter = "name", setting = "token" }"#,
            "line 44: `name` carries the credential",
        ),
        (
            r#"request_headers = ["x-trace"]"#,
            r#"authentication = { scheme = "oauth2", client_id = "token", client_secret = "token" }"#,
            "needs `token_url`",
        ),
        ("[auth]", "[[auth]]\nscheme = \"none\"\n[[auth]]", "Put it last"),
        ("style = \"action\"\nurl = \"https://shop.example\"", r#"style = "action""#, "there is no address"),
    ] {
        assert!(MANIFEST.contains(right), "{right}");
        let refusal = format!("{:#}", Manifest::parse(&MANIFEST.replace(right, wrong)).unwrap_err());
        assert!(refusal.contains(expected), "{wrong}: {refusal}");
    }
}

#[test]
fn a_listing_must_name_the_parents_of_its_read_and_nothing_else() {
    for (operation, list, expected) in [
        ("GET /a/{parent}/b/{id}", "/b", "lacks {parent}"),
        ("GET /a/{parent}/b/{id}", "/a/{parent}/b?c={other}", "has {other}"),
        ("GET /a/{parent*}/b/{id}", "/a/{parent}/b", "cannot cover"),
    ] {
        let rule =
            format!("[[services.rest.batch]]\noperation = {operation:?}\nid = ['id']\nkey = ['/id']\nlist = {list:?}");
        let refusal = format!("{:#}", Manifest::parse(&format!("{MANIFEST}\n{rule}")).unwrap_err());
        assert!(refusal.contains(expected), "{list}: {refusal}");
    }
}
