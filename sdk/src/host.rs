//! What a plugin can ask of the host, besides HTTP.

use std::time::Duration;

use tfwasm_model::Value;

use crate::dispatch::{from_wit, to_wit};
use crate::imports::{deletion, host as wit, plan_notes};
use crate::{Error, Result};

/// The provider settings that the manifest marks visible.
pub fn settings() -> Value {
    from_wit(wit::settings())
}

/// Something that authentication learnt, such as `account_id`.
pub fn fact(name: &str) -> Result<Option<String>> {
    wit::fact(name).map_err(Error::from_wit)
}

/// Hands the host attributes that only this call knows, and tells it that the object exists.
pub fn checkpoint(attributes: &Value) {
    wit::checkpoint(&to_wit(attributes));
}

/// Asks until there is an answer, at the host's pace and within the resource's timeout.
pub fn poll<T>(awaited: &str, mut ask: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let mut attempt = 0;
    loop {
        if let Some(answer) = ask()? {
            return Ok(answer);
        }
        back_off(attempt, awaited)?;
        attempt += 1;
    }
}

/// One wait of a loop that [`poll`] cannot express.
pub fn back_off(attempt: u32, awaited: &str) -> Result<()> {
    wit::back_off(attempt, awaited).map_err(Error::from_wit)
}

/// Waits for a known time. A replay skips it, and Ctrl-C or a timeout ends it.
pub fn sleep(time: Duration) -> Result<()> {
    wit::sleep(time.as_millis().try_into().unwrap_or(u32::MAX)).map_err(Error::from_wit)
}

/// Holds `key` against this provider's other operations until this one ends.
pub fn lock(key: &str) -> Result<()> {
    wit::lock(key).map_err(Error::from_wit)
}

/// Makes an object whose name may repeat, so that no natural key can find it, and gives its id. If the answer
/// is lost, the object is the one namesake that was not there before. `name` is locked meanwhile, so that no
/// sibling is mistaken for it.
pub fn create_among(
    name: &str,
    namesakes: impl Fn() -> Result<Vec<String>>,
    create: impl FnOnce() -> Result<String>,
) -> Result<String> {
    lock(&format!("create {name}"))?;
    let before = namesakes()?;
    create().or_else(|error| {
        let was_refused = error.kind == crate::ErrorKind::Denied || error.status.is_some_and(|status| status < 500);
        let mut new = if was_refused { Vec::new() } else { namesakes().unwrap_or_default() };
        new.retain(|id| !before.contains(id));
        <[String; 1]>::try_from(new).map(|[id]| id).map_err(|_| error)
    })
}

/// In `delete`: whether a new object takes this one's place as soon as it has gone.
pub fn is_replacement() -> bool {
    deletion::is_replacement()
}

/// In `delete`: says that the object is meant to stay, so that the host does not wait for it to go.
pub fn leave_in_place() {
    deletion::leave_in_place();
}

/// In `plan`: leaves a note that any of this plugin's resources can read with [`planned`] during the apply.
/// None removes it. Notes are stored in the plan, so they are not for secrets.
pub fn note_plan(key: &str, text: Option<&str>) {
    plan_notes::set(key, text);
}

/// What [`note_plan`] left in the plan that is being applied.
pub fn planned(key: &str) -> Option<String> {
    plan_notes::get(key)
}

/// The time since 1970.
pub fn now() -> Duration {
    Duration::from_millis(wit::now())
}

/// Recorded randomness: for names and tokens, not for secrets.
pub fn random() -> u64 {
    wit::random()
}

/// A version 4 UUID, for a request that the API deduplicates.
pub fn uuid() -> String {
    let hex = format!("{:016x}{:016x}", random(), random());
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

/// In an action: shows the user a line.
pub fn progress(message: &str) {
    crate::imports::progress::report(message);
}

/// Writes a line that `tfwasm dev` and `TF_LOG=DEBUG` show.
pub fn log(message: &str) {
    wit::log(message);
}

/// Warns the user about the attribute at a dotted path, or about the whole resource if that is empty.
pub fn warn(path: &str, message: &str) {
    wit::report(wit::Severity::Warning, Some(path), message);
}

pub(crate) fn refuse(path: &str, message: &str) {
    wit::report(wit::Severity::Error, Some(path), message);
}

/// Formats a line for [`host::log`](crate::host::log). A plugin has no standard output, so `println!` shows nowhere.
#[macro_export]
macro_rules! log {
    ($($format:tt)*) => { $crate::host::log(&format!($($format)*)) };
}
