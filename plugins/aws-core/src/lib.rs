//! What the AWS plugins share: the Query protocol, replies, tags and waits.

mod query;
pub mod reply;
pub mod tags;
pub mod wait;
mod xml;

use tfwasm_sdk::{Result, Value, host};

pub use query::{Call, Client, Dialect};
pub use xml::Xml;

/// A state from before hashicorp/aws 6 has no region of its own until it is refreshed.
pub fn region(subject: &Value) -> String {
    let own = subject["region"].as_str().map(String::from);
    own.or_else(|| host::settings()["region"].as_str().map(String::from)).unwrap_or_default()
}

/// Such as `aws` or `aws-cn`.
pub fn partition() -> Result<String> {
    Ok(host::fact("partition")?.unwrap_or_else(|| "aws".into()))
}

/// The prefix of a name that the host generated, or `""` for any other name.
pub fn name_prefix(name: &str) -> String {
    let suffix = name.len().checked_sub(26).and_then(|start| name.split_at_checked(start));
    let is_generated = |suffix: &str| {
        suffix.bytes().take(18).all(|byte| byte.is_ascii_digit()) && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    suffix.filter(|(_, suffix)| is_generated(suffix)).map(|(prefix, _)| prefix.into()).unwrap_or_default()
}
