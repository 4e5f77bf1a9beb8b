//! What a `region` argument allows: a code, an area such as `eu`, or a list of them such as `iad,ord`.

use tfwasm_sdk::prelude::*;

const AREAS: [(&[&str], &[&str]); 5] = [
    (&["us", "usa", "na"], &["dfw", "ewr", "iad", "lax", "ord", "sjc"]),
    (&["na"], &["yyz"]),
    (&["sa"], &["gru"]),
    (&["eu"], &["ams", "arn", "cdg", "fra", "lhr"]),
    (&["apac"], &["bom", "nrt", "sin", "syd"]),
];
/// The regions that Fly has closed, by the one that took their place.
const CLOSED: [(&str, &[&str]); 10] = [
    ("ams", &["waw"]),
    ("cdg", &["mad"]),
    ("dfw", &["atl", "den", "gdl", "mia", "qro"]),
    ("ewr", &["bos"]),
    ("fra", &["otp"]),
    ("gru", &["bog", "eze", "gig", "scl"]),
    ("lax", &["phx"]),
    ("sin", &["hkg"]),
    ("sjc", &["sea"]),
    ("yyz", &["yul"]),
];

/// The `region` to store. Nobody but Fly can move an object, so once it has been seen in place, a difference is no drift.
pub fn stored(wanted: Option<String>, placed: &str, was_seen: bool) -> String {
    wanted.filter(|wanted| was_seen || allows(wanted, placed)).unwrap_or_else(|| placed.into())
}

/// Plans no replacement for a new `region` that allows the place where the object already is. True if it did so.
pub fn keep_if_allowed<R: Schema>(draft: &mut Draft<R>) -> bool {
    let placed = draft.prior_value["placed_region"].as_str().or(draft.prior_value["region"].as_str());
    let is_allowed = draft.plan_value["region"].as_str().zip(placed).is_some_and(|(new, placed)| allows(new, placed));
    if is_allowed {
        draft.keep("region");
    }
    is_allowed
}

pub fn allows(wanted: &str, placed: &str) -> bool {
    wanted
        .split(',')
        .any(|choice| choice == "any" || choice == placed || successor(choice) == placed || is_in(choice, placed))
}

fn is_in(area: &str, region: &str) -> bool {
    let is_area = AREAS.iter().any(|(names, _)| names.contains(&area));
    let home = AREAS.iter().find(|(_, regions)| regions.contains(&successor(region)));
    // A region that opened after this table was written may be in any area.
    is_area && home.is_none_or(|(names, _)| names.contains(&area))
}

fn successor(region: &str) -> &str {
    CLOSED.iter().find(|(_, closed)| closed.contains(&region)).map_or(region, |(open, _)| open)
}
