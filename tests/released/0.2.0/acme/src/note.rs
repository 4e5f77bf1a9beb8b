use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use crate::api::Client;

/// A short note.
#[derive(Schema, Deserialize)]
#[tf(resource = "acme_note", import = "{id}")]
pub struct Note {
    /// What the note says.
    #[tf(min_length = 1)]
    text: String,
    /// Whether it stays at the top.
    #[tf(default = false)]
    pinned: bool,
    /// The language that it is written in.
    #[tf(replace, default = "en")]
    language: String,
    /// The API's identifier for it.
    #[tf(computed, key)]
    id: String,
    /// Where it can be read.
    #[tf(computed)]
    url: String,
}

#[derive(Deserialize)]
struct Created {
    id: String,
}

impl Resource for Note {
    type Api = Client;

    fn create(api: &Client, plan: &NotePlan) -> Result<NoteKey> {
        let body = json!({ "text": plan.text, "pinned": plan.pinned, "language": plan.language });
        let Created { id } = api.service.post("/v1/notes").json(&body).fetch()?;
        Ok(NoteKey { id })
    }

    fn read(api: &Client, prior: NotePrior) -> Result<Option<Note>> {
        api.service.get(path!("/v1/notes/{}", prior.id)).find()
    }

    fn delete(api: &Client, prior: NotePrior) -> Result<()> {
        api.service.delete(path!("/v1/notes/{}", prior.id)).ok().map(drop)
    }
}

impl Update for Note {
    fn update(api: &Client, change: &Change<Note>) -> Result<()> {
        api.service.patch(path!("/v1/notes/{}", change.prior.id)).json(&change.patch()).ok().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use tfwasm_sdk::testing::Script;

    use super::*;

    #[test]
    fn a_refusal_is_an_error_in_the_words_of_the_api() {
        let api = Script::new();
        api.reply("POST /v1/notes", 422, json!({ "error": "too long" }));

        let error = api.create::<Note>(json!({ "text": "Buy milk" })).unwrap_err();

        assert_eq!(error.message, "the API answered 422: too long");
        assert_eq!(api.sent()[0].json(), json!({ "text": "Buy milk", "pinned": false, "language": "en" }));
    }
}
