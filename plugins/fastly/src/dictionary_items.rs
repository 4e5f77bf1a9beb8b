use tfwasm_sdk::prelude::*;

use crate::api::{Fastly, items_path, text};

type Items = BTreeMap<String, String>;

/// The items of a dictionary. They change at once, with no new version.
#[derive(Schema)]
#[tf(resource = "fastly_service_dictionary_items", legacy, natural_key = "service_id, dictionary_id")]
#[tf(import = "{service_id}/{dictionary_id}")]
#[tf(identity = "service_id, dictionary_id")]
pub struct DictionaryItems {
    /// The service's id.
    #[tf(replace)]
    service_id: String,
    /// The `dictionary_id` of one of its `dictionary` blocks.
    #[tf(replace)]
    dictionary_id: String,
    /// The keys and their values.
    #[tf(max_items = 25000)]
    items: BTreeMap<String, String>,
    /// Whether to keep the dictionary equal to `items`. Otherwise they are written once, and then left to others.
    #[tf(default = false)]
    manage_items: bool,
    /// The two ids, joined by a slash.
    #[tf(computed)]
    id: String,
}

/// None for a write-only dictionary.
fn held(fastly: &Fastly, service_id: &str, dictionary_id: &str) -> Result<Option<Items>> {
    let item = |item: &Value| (text(&item["item_key"]).into(), text(&item["item_value"]).into());
    Ok(fastly.pages(&items_path(service_id, dictionary_id))?.map(|listed| listed.iter().map(item).collect()))
}

fn unreadable() -> Error {
    Error::new("the dictionary is write-only, so its items cannot be managed. Set `manage_items = false`")
        .at("manage_items")
}

fn write(fastly: &Fastly, service_id: &str, dictionary_id: &str, old: &Items, new: &Items) -> Result<()> {
    let removed = old.keys().filter(|key| !new.contains_key(*key));
    let written = new.iter().filter(|(key, value)| old.get(*key) != Some(value));
    let operations: Vec<Json> = removed
        .map(|key| json!({ "op": "delete", "item_key": key }))
        .chain(written.map(|(key, value)| json!({ "op": "upsert", "item_key": key, "item_value": value })))
        .collect();
    fastly.send_batches(&items_path(service_id, dictionary_id), "items", &operations)
}

impl Resource for DictionaryItems {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &DictionaryItemsPlan) -> Result<()> {
        fastly.open_contents(&plan.service_id)?;
        Self::checkpoint(&());
        write(fastly, &plan.service_id, &plan.dictionary_id, &Items::new(), &plan.items)
    }

    fn read(fastly: &Fastly, prior: DictionaryItemsPrior) -> Result<Option<Self>> {
        let DictionaryItemsPrior { service_id, dictionary_id, .. } = prior;
        fastly.open_contents(&service_id)?;
        // An import has no such setting yet, and is for seeing the items.
        let manage_items = prior.manage_items.unwrap_or(true);
        let items = match manage_items {
            true => match http::unless_gone(held(fastly, &service_id, &dictionary_id))? {
                Some(items) => items.ok_or_else(unreadable)?,
                None => return Ok(None),
            },
            false => prior.items,
        };
        let id = format!("{service_id}/{dictionary_id}");
        Ok(Some(DictionaryItems { service_id, dictionary_id, items, manage_items, id }))
    }

    fn delete(fastly: &Fastly, prior: DictionaryItemsPrior) -> Result<()> {
        // The dictionary stays, with any items of others.
        host::leave_in_place();
        fastly.open_contents(&prior.service_id)?;
        let mut own = prior.items;
        if let Some(held) = held(fastly, &prior.service_id, &prior.dictionary_id)? {
            own.retain(|key, _| held.contains_key(key));
        }
        write(fastly, &prior.service_id, &prior.dictionary_id, &own, &Items::new())
    }

    fn validate(config: &DictionaryItemsPlan, report: &Report) {
        if config.items.contains_key("") {
            report.error("items", "A key may not be empty.");
        }
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        let is_in_place = draft.prior.is_some() && !draft.changed.service_id && !draft.changed.dictionary_id;
        if is_in_place && draft.plan_value["manage_items"].is_zero() && draft.changed.items {
            draft.keep("items");
            host::warn("items", "These differ from the state's, but are not written unless `manage_items = true`.");
        }
        Ok(())
    }
}

impl Update for DictionaryItems {
    fn update(fastly: &Fastly, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        if !plan.manage_items {
            return Ok(());
        }
        fastly.open_contents(&plan.service_id)?;
        let mut old = held(fastly, &plan.service_id, &plan.dictionary_id)?.ok_or_else(unreadable)?;
        // Only what the plan changes is written. A state that did not manage its items says nothing of their values.
        let is_touched = |key: &String| match (prior.items.get(key), plan.items.get(key)) {
            (None, None) => false,
            (before, after) => before != after || prior.manage_items != Some(true),
        };
        let mut new = plan.items.clone();
        old.retain(|key, _| is_touched(key));
        new.retain(|key, _| is_touched(key));
        write(fastly, &plan.service_id, &plan.dictionary_id, &old, &new)
    }
}

impl LookUp for DictionaryItems {
    /// Another's items are no obstacle, unless one has a planned key.
    fn look_up(fastly: &Fastly, plan: &DictionaryItemsPlan) -> Result<Option<()>> {
        fastly.open_contents(&plan.service_id)?;
        match held(fastly, &plan.service_id, &plan.dictionary_id)? {
            None if plan.manage_items => Err(unreadable()),
            held => Ok(held.unwrap_or_default().keys().any(|key| plan.items.contains_key(key)).then_some(())),
        }
    }
}
