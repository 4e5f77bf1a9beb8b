//! A native provider's values as a cassette has them.

use tfwasm_core::nested::map_elements;
use tfwasm_core::secrets::{SHORT, Secrets};
use tfwasm_model::Value;
use tfwasm_model::schema::{Attribute, Attributes};
use tfwasm_system::digest::sha256;

/// Words in the name of a setting that could make the native provider act as someone else.
const IDENTITY_WORDS: [&str; 10] =
    ["token", "secret", "password", "credential", "auth", "assume", "role", "profile", "impersonat", "key"];
/// Those of them that say that the value itself is a credential. Many providers do not mark one as sensitive.
const SECRET_WORDS: [&str; 5] = ["token", "secret", "password", "credential", "key"];
/// Words in the name of a setting that only says how to reach the API, which a replay does not.
const CONNECTION_WORDS: [&str; 15] = [
    "endpoint", "url", "uri", "host", "address", "server", "proxy", "path", "file", "cert", "insecure", "retr",
    "timeout", "user", "header",
];

fn has_any(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| name.to_lowercase().contains(word))
}

pub fn chooses_identity(name: &str) -> bool {
    has_any(name, &IDENTITY_WORDS) && !name.ends_with("endpoint")
}

/// Without the members that say nothing, and with text for each secret number. It also learns the secrets.
pub fn compact(attributes: &Attributes, object: &Value, secrets: &Secrets) -> Value {
    let Value::Map(members) = object else { return object.clone() };
    let member = |(name, value): (&String, &Value)| {
        let attribute = attributes.get(name)?;
        let is_implied = value.is_null() || attribute.is_block() && *value == Value::List(Vec::new());
        (!is_implied).then(|| (name.clone(), compact_member(name, attribute, value, secrets)))
    };
    members.iter().filter_map(member).collect()
}

fn compact_member(name: &str, attribute: &Attribute, value: &Value, secrets: &Secrets) -> Value {
    match (&attribute.nested, value) {
        _ if secrets.hides(name, attribute) => {
            let text = value.map_leaves(&mut |leaf| {
                if let Value::Number(number) = leaf { number.as_str().into() } else { leaf.clone() }
            });
            secrets.learn(&text);
            text
        }
        // Blocks of mixed types, which must stay whole.
        (Some(nested), Value::Typed(typed)) => {
            typed.1.children().for_each(|element| secrets.learn_attributes(&nested.attributes, element));
            value.clone()
        }
        (Some(nested), _) => map_elements(nested, value, |_, element| compact(&nested.attributes, element, secrets)),
        (None, _) => value.clone(),
    }
}

/// A provider block.
#[derive(Default)]
pub struct Block {
    /// A digest of each setting that may change what the provider makes.
    pub settings: Value,
    /// Its credentials, and those of the environment.
    pub credentials: Vec<String>,
}

impl Block {
    pub fn of(attributes: &Attributes, block: &Value) -> Block {
        fn learn(value: &Value, secrets: &Secrets) {
            value
                .entries()
                .iter()
                .filter(|(name, _)| has_any(name, &SECRET_WORDS))
                .for_each(|(_, member)| secrets.learn(member));
            value.children().for_each(|child| learn(child, secrets));
        }
        let secrets = Secrets::default();
        secrets.learn_attributes(attributes, block);
        learn(block, &secrets);
        learn(
            &std::env::vars_os()
                .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?.into())))
                .collect(),
            &secrets,
        );
        let matters = |(name, value): &(&String, &Value)| {
            let is_secret = attributes.get(*name).is_some_and(|setting| setting.sensitive);
            !value.is_zero()
                && !is_secret
                && !has_any(name, &IDENTITY_WORDS)
                && !has_any(name, &CONNECTION_WORDS)
                && !name.starts_with("skip_")
        };
        let digest = |(name, value): (&String, &Value)| {
            (name.clone(), format!("{:.12}", sha256(value.to_string().as_bytes())).into())
        };
        let mut credentials = secrets.learnt();
        credentials.retain(|credential| credential.len() >= SHORT);
        credentials.sort();
        Block { settings: block.entries().iter().filter(matters).map(digest).collect(), credentials }
    }
}
