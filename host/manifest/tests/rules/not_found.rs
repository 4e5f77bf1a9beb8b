use tfwasm_core::operation::Phase;
use tfwasm_manifest::not_found::{Verdict, confirms, judge};

use crate::{request, response, with_call};

const ITEM: &str = "rest GET /shelves/a%20b/items/7";

#[test]
fn a_404_is_about_an_object_only_in_the_words_of_the_api() {
    for (line, body, expected) in [
        ("rest GET /things/7", r#"{"code": "NoSuchThing"}"#, Verdict::OfTheObject),
        ("rest GET /things/7", "404 page not found", Verdict::Foreign),
        ("rest DELETE /things/7", "", Verdict::Foreign),
        (ITEM, r#"{"code": "NoSuchItem"}"#, Verdict::OfTheObject),
        (ITEM, "", Verdict::Confirm(request("rest GET /shelves/a%20b").into())),
    ] {
        assert_eq!(with_call(line, Phase::Read, |call| judge(call, &response(404, body))), expected, "{line}: {body}");
    }
}

#[test]
fn only_the_api_itself_confirms_a_404() {
    for (status, body, expected) in [
        (200, "{}", true),
        (404, "NoSuchShelf", true),
        (404, "", false),
        (403, "NoSuchShelf", false),
        (200, "<html>Sign in</html>", false),
    ] {
        assert_eq!(
            with_call(ITEM, Phase::Read, |call| confirms(call.service, &response(status, body))),
            expected,
            "{status} {body}"
        );
    }
}
