//! References between objects: a name, a path or a full link.

/// How replies spell links. They are identifiers, and are never fetched.
pub const COMPUTE: &str = "https://www.googleapis.com/compute/v1/";

pub fn name(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or_default()
}

/// The path from `projects/` on. `home` is the collection in which a bare name lies, such as `global/networks`.
pub fn path(reference: &str, project: &str, home: &str) -> String {
    match reference.find("projects/") {
        Some(start) => reference[start..].into(),
        None if reference.contains('/') => format!("projects/{project}/{reference}"),
        None => format!("projects/{project}/{home}/{reference}"),
    }
}

pub fn project(reference: &str) -> Option<&str> {
    reference.split('/').skip_while(|segment| *segment != "projects").nth(1)
}

/// Whether both name one object, as far as the shorter says.
pub fn same(one: &str, other: &str) -> bool {
    let segments = |reference| str::rsplit(reference, '/').take_while(|segment| *segment != "projects");
    segments(one).zip(segments(other)).all(|(one, other)| one == other)
}
