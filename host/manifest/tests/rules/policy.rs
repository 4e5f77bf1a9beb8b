use tfwasm_core::http::Request;
use tfwasm_manifest::{Manifest, policy};

use crate::{MANIFEST, request};

/// `expected` is a part of the refusal, or else the access and the operations.
fn check(request: &Request, expected: Result<&str, &str>) {
    let manifest = Manifest::parse(MANIFEST).unwrap();
    let verdict = policy::judge(&manifest, "shop", request);
    match (verdict.map(|granted| format!("{:?} {}", granted.access, granted.operations.join(", "))), expected) {
        (Ok(granted), Ok(expected)) => assert_eq!(granted, expected),
        (Err(refusal), Err(expected)) => assert!(refusal.contains(expected), "{request:?}: {refusal}"),
        (found, _) => panic!("{request:?}: {found:?}, not {expected:?}"),
    }
}

fn posted(line: &str, content_type: &str, body: &str) -> Request {
    Request { headers: [("content-type".into(), content_type.into())].into(), body: body.into(), ..request(line) }
}

#[test]
fn a_rest_request_is_judged_by_its_method_path_and_query() {
    for (line, expected) in [
        ("rest GET /things?name=a", Ok("Read GET /things")),
        ("rest GET /things/7", Ok("Read GET /things/{id}")),
        ("rest DELETE /things/7", Ok("Repeatable DELETE /things/{id}")),
        ("rest POST /things/7:start", Ok("Write POST /things/{id}:start")),
        ("rest GET /files/a%2Fb", Ok("Read GET /files/{path*}")),
        ("rest GET /files/.config/a/b.yml", Ok("Read GET /files/{path*}")),
        ("rest LIST /vaults/a/b/keys", Ok("Read LIST /vaults/{path*}/keys")),
        ("rest LIST /vaults/keys", Err("does not grant")),
        ("rest GET /files/a/../../admin", Err("dot segment")),
        ("rest GET /files/a/%2e%2e/admin", Err("dot segment")),
        ("rest GET /files/a/..%3B/admin", Err("dot segment")),
        ("rest GET /files/a%5C..%5Cadmin", Err("dot segment")),
        ("rest GET /files/a//b", Err("empty segment")),
        ("rest PUT /things/7", Err(r#"add "write PUT /things/7" to `allow.rest`"#)),
        ("rest GET /things?all=1", Err("GET /things?all")),
        ("rest GET /things/7:stop", Err("does not grant")),
        ("rest GET /things/a%2Fb", Err("{name*}")),
        ("rest GET /things/..", Err("dot segment")),
        ("rest GET /files/a%2F..%2Fb", Err("dot segment")),
        ("rest GET /files/%252e%252e", Err("dot segment")),
        ("rest DELETE /things/", Err("empty segment")),
        ("rest GET things", Err("must start with /")),
        ("other GET /things", Err("no [services.other]")),
    ] {
        check(&request(line), expected);
    }
}

#[test]
fn a_plugin_sets_only_the_listed_headers() {
    for (name, value, expected) in [
        ("x-trace", "1", Ok("Read GET /things")),
        ("x-trace", "1\r\nhost: other", Err("line break")),
        ("x-other", "1", Err("`request_headers`")),
        ("authorization", "1", Err("only the host")),
        ("x-amz-target", "1", Err("only the host")),
    ] {
        check(&Request { headers: [(name.into(), value.into())].into(), ..request("rest GET /things") }, expected);
    }
}

#[test]
fn a_form_is_judged_by_its_one_action() {
    for (body, expected) in [
        ("Action=DescribeThings&Name=a", Ok("Read DescribeThings")),
        ("Action=DeleteThing", Err("write DeleteThing")),
        ("Action=DescribeThings&action=DeleteThing", Err("exactly one")),
        ("Action=DescribeThings;Action=DeleteThing", Err("not percent-encoded")),
        ("Action=DescribeThings&Operation=DeleteThing", Err("has the field")),
    ] {
        check(&posted("action POST /", "application/x-www-form-urlencoded", body), expected);
    }
}

#[test]
fn json_is_judged_by_its_target() {
    for (target, expected) in [
        ("Shop_2026.GetThing", Ok("Read GetThing")),
        ("Shop_2026.DeleteThing", Err("write DeleteThing")),
        ("Bank_2026.GetThing", Err("must start with Shop_2026.")),
    ] {
        let mut request = posted("target POST /", "application/x-amz-json-1.1", "{}");
        request.headers.insert("x-amz-target".into(), target.into());
        check(&request, expected);
    }
}

#[test]
fn graphql_is_judged_by_every_root_field() {
    for (query, expected) in [
        ("{ thing { id } shelf }", Ok("Read query shelf, query thing")),
        ("mutation { addThing }", Ok("Write mutation addThing")),
        ("{ thing: secret }", Err("read query secret")),
        ("{ thing ...more } fragment more on Query { secret }", Err("read query secret")),
        ("query a { thing } mutation b { addThing }", Err("exactly one")),
    ] {
        let body = serde_json::json!({ "query": query }).to_string();
        check(&posted("graphql POST /graphql", "application/json", &body), expected);
    }
}
