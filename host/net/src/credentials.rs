//! The credentials that a provider has used, so that they can be kept out of what plugins, logs and cassettes get.

use std::collections::HashMap;

use parking_lot::Mutex;
use tfwasm_core::http::Response;
use tfwasm_core::secrets::{CREDENTIAL, Reach, Table, holds_credential, in_text_parts, spellings};

/// A shorter credential may be an ordinary word in ordinary data.
pub const SHORTEST_IN_DATA: usize = 12;
pub const SHORTEST_IN_ERRORS: usize = 6;

#[derive(Default)]
pub struct Credentials(Mutex<Known>);

#[derive(Default)]
struct Known {
    all: Vec<String>,
    /// By the length of the shortest one that they hold.
    tables: HashMap<usize, Table>,
}

fn table<'a>(credentials: impl Iterator<Item = &'a String>) -> Table {
    Table::new(credentials.flat_map(|credential| spellings(credential, CREDENTIAL)).collect(), Reach::Data)
}

impl Credentials {
    pub fn add(&self, credential: &str) {
        let mut known = self.0.lock();
        if !known.all.iter().any(|other| other == credential) {
            known.all.push(credential.into());
            known.tables.clear();
        }
    }

    pub fn count(&self) -> usize {
        self.0.lock().all.len()
    }

    /// Those that the text holds, in any encoding.
    pub fn found_in(&self, text: &str) -> Vec<String> {
        if text.len() < SHORTEST_IN_DATA || self.conceal(text, SHORTEST_IN_DATA, &[]).is_none() {
            return Vec::new();
        }
        let is_in_text = |one: &&String| holds_credential(text, one);
        self.0.lock().all.iter().filter(|one| one.len() >= SHORTEST_IN_DATA).filter(is_in_text).cloned().collect()
    }

    /// The text without any credential of at least `shortest` bytes but the `exempt` ones, or None if it holds none.
    pub fn conceal(&self, text: &str, shortest: usize, exempt: &[String]) -> Option<String> {
        let Known { all, tables } = &mut *self.0.lock();
        let build = || table(all.iter().filter(|one| one.len() >= shortest && !exempt.contains(one)));
        if exempt.is_empty() {
            tables.entry(shortest).or_insert_with(build).replace_escaped(text)
        } else {
            build().replace_escaped(text)
        }
    }

    pub fn conceal_in_message(&self, message: String) -> String {
        self.conceal(&message, SHORTEST_IN_ERRORS, &[]).unwrap_or(message)
    }

    /// Gives the body as it was, if that has changed.
    pub fn conceal_in_response(&self, response: &mut Response, exempt: &[String]) -> Option<Vec<u8>> {
        let shortest = if response.is_success() { SHORTEST_IN_DATA } else { SHORTEST_IN_ERRORS };
        let concealed = |text: &str| self.conceal(text, shortest, exempt).unwrap_or_else(|| text.into());
        response.headers.values_mut().for_each(|value| *value = concealed(value));
        self.conceal(&response.text(), shortest, exempt)?;
        let body = in_text_parts(&response.body, concealed);
        Some(std::mem::replace(&mut response.body, body))
    }
}
