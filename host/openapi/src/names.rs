//! Terraform's names for what a document has, and what a name says of its value.

use heck::ToSnakeCase;

const NAME_LENGTH: usize = 100;

/// Empty if the name has no letter or digit.
pub fn snake(name: &str) -> String {
    let plain = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_").to_snake_case();
    let mut named = if plain.starts_with(|first: char| first.is_ascii_digit()) { format!("n{plain}") } else { plain };
    named.truncate(NAME_LENGTH);
    named
}

pub fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None if word.ends_with("lves") => word.replace("lves", "lf"),
        None if ["sses", "ches", "shes", "xes", "tuses", "iases"].iter().any(|end| word.ends_with(end)) => {
            word[..word.len() - 2].into()
        }
        None if ["ss", "us", "dns", "tls"].iter().any(|end| word.ends_with(end)) => word.into(),
        None => word.strip_suffix('s').filter(|stem| !stem.is_empty()).unwrap_or(word).into(),
    }
}

pub fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split('/').filter(|segment| !segment.is_empty())
}

pub fn is_parameter(segment: &str) -> bool {
    segment.starts_with('{')
}

/// What the objects at a path are called: `label` for `/repos/{repo}/labels/{id}`.
pub fn noun(path: &str) -> String {
    singular(&snake(segments(path).rfind(|segment| !is_parameter(segment)).unwrap_or_default()))
}

pub fn is_secret(name: &str) -> bool {
    let endings =
        ["password", "passphrase", "secret", "token", "private_key", "api_key", "secret_key", "authorization_header"];
    let plain = snake(name.rsplit('.').next().unwrap_or_default());
    endings.iter().any(|ending| plain.ends_with(ending))
}

/// Whether an output is likely to change by itself, or with any update.
pub fn is_volatile(name: &str) -> bool {
    let words = ["updated", "modified", "changed", "status", "state", "count", "etag", "revision", "version", "serial"];
    name.split('_').any(|word| words.contains(&word))
}

/// The name itself, or else it with the first number that makes it free.
pub fn unused(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let mut numbered = (2..).map(|number| format!("{name}_{number}"));
    if is_taken(&name) { numbered.find(|other| !is_taken(other)).unwrap_or_default() } else { name }
}
