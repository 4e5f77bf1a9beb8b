//! Tells one Terraform command's provider processes from another's.

/// The parent's id, and its start time where the system gives it, since ids are used again.
pub fn id() -> String {
    let parent = std::os::unix::process::parent_id();
    let stat = std::fs::read_to_string(format!("/proc/{parent}/stat")).unwrap_or_default();
    let started = stat.rsplit(')').next().and_then(|fields| fields.split_whitespace().nth(19)).unwrap_or_default();
    format!("{parent}-{started}")
}
