//! How the API says that an object does not exist.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value as Json, json};
use tfwasm_core::http::Response;
use tfwasm_mapping::{Gone, pointer};
use tfwasm_system::timing::pause;

use crate::Learner;
use crate::finding::filled;
use crate::objects::Object;
use crate::server::json_of;

const PHRASES: [&str; 8] = [
    "not found",
    "notfound",
    "not_found",
    "does not exist",
    "no such",
    "could not find",
    "couldn't be found",
    "unknown",
];
/// A delete may take a while to show.
const WAITS: [u64; 5] = [0, 200, 1000, 3000, 10_000];

/// The phrases that a body has, as it spells them.
fn phrases(body: &str) -> impl Iterator<Item = String> {
    let lower = body.to_ascii_lowercase();
    PHRASES
        .into_iter()
        .filter_map(move |phrase| lower.find(phrase).map(|start| body[start..start + phrase.len()].to_owned()))
}

impl Learner {
    pub(crate) async fn has_gone(&mut self, object: &mut Object) -> bool {
        let before = object.raw.clone();
        for wait in WAITS {
            pause(Duration::from_millis(wait)).await;
            if object.stem == self.stem {
                // A correction that is not valid leaves the mapping as it was.
                let _ = self.learn_absence(object, &before).await;
            }
            if matches!(self.read(object).await, Ok(false)) {
                return true;
            }
        }
        false
    }

    /// From an object that is known not to exist. `before` is what it was while it did.
    pub(crate) async fn learn_absence(&mut self, object: &Object, before: &Json) -> Result<()> {
        let mapping = self.mapping();
        let known = if object.state.is_null() { &object.config } else { &object.state };
        let read = mapping
            .read
            .0
            .first()
            .filter(|read| read.select.is_empty() && read.gone.is_none() && read.request.query.is_empty());
        let Some((read, path)) = read.and_then(|read| Some((read, filled(&read.request.path, known)?))) else {
            return Ok(());
        };
        let response = self.server.get(mapping.service(), &path).await;
        let (mut file, status) = (self.file()?, response.as_ref().map_or(500, |response| response.status));
        let response = response.unwrap_or_default();
        let (body, now) = (response.text(), pointer::get(&json_of(&response), &read.reply));
        let is_mark = |(name, value): &(&String, &Json)| {
            let says_so = pointer::text(value).is_some_and(|text| {
                ["deleted", "removed", "destroyed", "terminated"].contains(&text.to_lowercase().as_str())
            });
            before[*name] != **value
                && (says_so
                    || **value == true
                        && ["deleted", "removed", "archived"].iter().any(|word| name.to_lowercase().contains(word)))
        };
        let gone = match status {
            404 => return self.learn_not_found(mapping.service(), &path, &response).await,
            410 => Some(json!({ "status": 410 })),
            200..300 if before.is_null() => return Ok(()),
            200..300 if now.as_object().is_none_or(|members| members.is_empty()) => {
                mapping.keys().last().and_then(|name| mapping.member(name)).map(|key| json!({ "field": key.read_at() }))
            }
            200..300 => match now.as_object().into_iter().flatten().find(is_mark) {
                Some((name, value)) => Some(json!({ "field": pointer::of(name), "values": [value] })),
                None => return Ok(()),
            },
            _ if !Gone::may_have(status) => None,
            _ => phrases(&body).next().map(|phrase| json!({ "status": status, "body": phrase })),
        };
        let answer = format!("the API answers {status} for an object that does not exist");
        if let Some(gone) = gone {
            file.set(&["read", "gone"], &gone);
            return self.correct(file, &["read"], format!("{answer}: {}", tfwasm_core::text::excerpt(&body, 80))).await;
        }
        let (Json::Object(_) | Json::String(_), Some(key)) = (&file.json()?["list"], mapping.keys().last().copied())
        else {
            return Ok(());
        };
        file.set(&["read"], &file.json()?["list"]);
        file.set(&["read", "select"], &json!([key]));
        self.correct(file, &["read"], format!("{answer}, so it is read from its list.")).await
    }

    /// Text that the API's own 404 has, and that of a wrong path lacks, spares a confirming request.
    async fn learn_not_found(&mut self, service: &str, path: &str, response: &Response) -> Result<()> {
        let (stated, body) = (self.project.manifest.json()?["services"][service]["not_found"].clone(), response.text());
        let mut rules = stated.as_array().cloned().unwrap_or_default();
        let is_known = |rule: &Json| {
            rule["body"].as_array().into_iter().flatten().filter_map(Json::as_str).any(|text| body.contains(text))
        };
        if rules.iter().any(is_known) {
            return Ok(());
        }
        let foreign = self.server.get(service, "/tfwasm-no-such-path/1").await.unwrap_or_default();
        let json = json_of(response);
        let fields = json.as_object().into_iter().flatten().map(|(name, _)| format!("\"{name}\":"));
        // A gateway may well use these words too, so a phrase counts only inside the API's own JSON.
        let own = fields.flat_map(|field| {
            let start = body.find(&field).unwrap_or_default();
            phrases(&body[start..])
                .filter_map(|phrase| Some(body[start..start + body[start..].find(&phrase)? + phrase.len()].to_owned()))
                .filter(|text| text.len() < 60 && !text.contains(char::is_numeric))
                .chain([field.clone()])
                .collect::<Vec<_>>()
        });
        let mut own: Vec<String> = own.filter(|text| body.contains(text) && !foreign.text().contains(text)).collect();
        // One that names this object would fit no other.
        own.retain(|text| path.rsplit('/').next().is_none_or(|key| !text.contains(key.trim_end_matches('.'))));
        own.retain(|text| !["\"message\":", "\"error\":", "\"detail\":"].contains(&text.as_str()));
        let Some(text) = own.into_iter().min_by_key(String::len).filter(|_| !stated.is_null()) else { return Ok(()) };
        rules.insert(0, json!({ "body": [text] }));
        let reason = format!("the API's own 404 has `{text}`, which that of a wrong path lacks.");
        self.project.manifest.set(&["services", service, "not_found"], &rules.into());
        self.project.manifest.explain(&["services", service, "not_found"], &format!("Learnt: {reason}"));
        self.report.corrections.push(reason);
        self.adopt(self.file()?).await
    }
}
