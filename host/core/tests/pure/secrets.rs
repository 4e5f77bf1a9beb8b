//! Redaction.

use base64::prelude::*;
use tfwasm_core::secrets::Secrets;
use tfwasm_model::Value;

fn knowing(secret: &str) -> Secrets {
    let secrets = Secrets::default();
    secrets.learn(&secret.into());
    secrets
}

#[test]
fn a_secret_is_found_in_every_encoding() {
    let secret = "/k+e=y&\"é 1\n";
    let json = serde_json::to_string(secret).unwrap();
    let encodings = [
        secret.to_owned(),
        json[1..json.len() - 1].to_owned(),
        r#"\/k+e\u003dy\u0026\\\"\u00E9 1\\n"#.into(),
        form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
        "%2fk%252Be%3Dy%26%22%c3%a9%201%0A".into(),
        "/k+e=y&amp;&#34;&#xe9; 1\n".into(),
    ];
    for encoded in encodings {
        assert_eq!(knowing(secret).redact(&format!("a {encoded} z")), "a __secret_1__ z", "{encoded}");
    }
    for before in ["", "u", "us", "use"] {
        let packed = |inner: &str| BASE64_STANDARD.encode(format!("{before}{inner}!"));
        assert_eq!(knowing(secret).redact(&packed(secret)), packed("__secret_1__"));
        let cannot_be_unpacked = format!("x{}", packed(secret));
        assert!(knowing(secret).redact(&cannot_be_unpacked).contains("__secret_1_base64"));
    }
}

#[test]
fn each_of_many_secrets_is_found_and_so_is_one_with_no_letters() {
    let secrets = knowing("+/+/=&=&");
    (2..=500).for_each(|number| secrets.learn(&format!("shared-start/{number}").into()));
    assert_eq!(
        secrets.redact("shared-start%2F42 %2B/+/=&=& shared-start/499"),
        "__secret_42__ __secret_1__ __secret_499__"
    );
}

#[test]
fn a_short_secret_is_replaced_only_as_a_whole_value() {
    assert_eq!(
        knowing("cat").redact(r#"{"a":"cat","b":"catalog"} x=cat"#),
        r#"{"a":"__secret_1__","b":"catalog"} x=__secret_1__"#
    );
}

#[test]
fn a_message_hides_a_short_secret_wherever_it_is_a_word() {
    assert_eq!(
        knowing("cat").redact("the PIN cat is wrong; see the catalog"),
        "the PIN __secret_1__ is wrong; see the catalog"
    );
    let secrets = Secrets::default();
    secrets.learn(&471.into());
    assert_eq!(secrets.redact("471 is not below 4710"), "__secret_0__ is not below 4710");
}

#[test]
fn a_secret_of_four_digits_is_hidden_as_a_number_and_as_text_however_it_was_learnt() {
    for learnt in [Value::from(4711), "4711".into()] {
        let secrets = Secrets::default();
        secrets.learn(&Value::List(vec![learnt, 1.into()]));
        let found = Value::List(vec![4711.into(), "/pins/4711".into(), 47110.into(), 1.into()]);
        let hidden =
            Value::List(vec!["__secret_1_number__".into(), "/pins/__secret_1__".into(), 47110.into(), 1.into()]);
        assert_eq!(secrets.redact_value(&found), hidden);
    }
}

#[test]
fn a_secret_field_is_learnt_from_xml_however_it_is_written() {
    for element in [
        "<Key>open&amp;sesame</Key>",
        r#"<Key kind="new">open&amp;sesame</Key>"#,
        r#"<a:Key xmlns:a="urn:a">open&amp;sesame</a:Key>"#,
        "<Key><![CDATA[open&sesame]]></Key>",
        "<Key>&#111;pen&#x26;sesame</Key>",
    ] {
        let secrets = Secrets::default();
        secrets.learn_fields(&["Key".into()], format!("<Reply><Name>public</Name>{element}</Reply>").as_bytes());
        assert_eq!(secrets.learnt(), ["open&sesame"], "{element}");
    }
}
