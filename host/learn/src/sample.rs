//! Finds a sample that the API accepts and gives back.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde_json::{Value as Json, json};
use tfwasm_core::codec::json::print;
use tfwasm_core::text::excerpt;
use tfwasm_mapping::pointer;
use tfwasm_model::schema::Mode;
use tfwasm_openapi::samples::{self, Others, UNIQUE};

use crate::objects::{Object, Refusal};
use crate::{Learner, Sample, refusals};

const ATTEMPTS: usize = 80;

/// An argument that was changed, with what the API had said before.
type Step = (String, String);

pub fn with(sample: &Sample, name: &str, value: &Json) -> Sample {
    let mut changed = sample.clone();
    changed.insert(name.into(), value.clone());
    changed.retain(|_, value| !value.is_null());
    changed
}

/// A refusal without what differs from one attempt to the next.
fn gist(refusal: &Refusal) -> String {
    let is_lasting = |word: &&str| {
        !word.contains(char::is_numeric) && !["tfwasm", "other"].iter().any(|ours| word.to_lowercase().contains(ours))
    };
    let mut json: Json = serde_json::from_str(&refusal.text).unwrap_or_else(|_| refusal.text.as_str().into());
    // Some echo the request.
    json.as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|name, _| !name.contains("body") && !name.contains("input")));
    json.to_string().split([' ', '"', ',']).filter(is_lasting).collect()
}

impl Learner {
    pub(crate) fn others(&self) -> Others<'_> {
        self.mappings.iter().filter(|(stem, _)| **stem != self.stem && !self.unproved.contains(*stem)).collect()
    }

    /// Searches in depth: an amendment is kept while the API objects to something else than before.
    async fn accepted(&mut self, start: Sample, steps: &mut Vec<Step>) -> Result<(Sample, Object)> {
        let stem = self.stem.clone();
        let first = match self.create(&stem, &start).await? {
            Ok(object) => return Ok((start, object)),
            Err(refusal) => refusal,
        };
        ensure!(!matches!(first.status, Some(401 | 405 | 501)), "its create is refused: {first}");
        let next = |learner: &Learner, sample: &Sample, refusal: &Refusal| {
            refusals::amendments(&learner.mapping(), &stem, &learner.others(), sample, &refusal.text).into_iter()
        };
        let (mut heard, mut tried) = (BTreeSet::from([gist(&first)]), BTreeSet::new());
        let mut trail = vec![(next(self, &start, &first), start, first.to_string(), String::new())];
        while let Some((amendments, sample, said, _)) = trail.last_mut().filter(|_| tried.len() < ATTEMPTS) {
            let Some((name, value)) = amendments.next() else {
                trail.pop();
                continue;
            };
            let (sample, said) = (with(sample, &name, &value), said.clone());
            if !tried.insert(json!(sample).to_string()) || self.configure(&stem, &sample, "unique").await.is_err() {
                continue;
            }
            match self.create(&stem, &sample).await? {
                Ok(object) => {
                    steps.extend(
                        trail.windows(2).map(|pair| (pair[1].3.clone(), pair[0].2.clone())).chain([(name, said)]),
                    );
                    return Ok((sample, object));
                }
                Err(refusal) if heard.insert(gist(&refusal)) => {
                    trail.push((next(self, &sample, &refusal), sample, refusal.to_string(), name))
                }
                Err(_) => {}
            }
        }
        bail!("its create is refused: {first}")
    }

    /// Gives the object that the sample makes, which has been deleted again.
    pub(crate) async fn settle_sample(&mut self) -> Result<Object> {
        let (stem, start, mut steps) = (self.stem.clone(), self.mapping().sample, Vec::new());
        let config = self.configure(&stem, &start, "absent").await?;
        self.learn_absence(&Object { config, ..Object::default() }, &Json::Null).await?;
        let (mut sample, mut tried) = (start.clone(), BTreeSet::new());
        let object = loop {
            let mut object;
            (sample, object) = self.accepted(sample, &mut steps).await?;
            let examined = self.examine(&mut object).await;
            if let Some(cause) = self.discard(object.clone()).await {
                bail!("it cannot be deleted: {cause}");
            }
            let Some(difference) = examined?.into_iter().next() else { break object };
            let (mapping, name) = (self.mapping(), difference.top().to_owned());
            let Some(member) = mapping.member(&name) else { bail!("{difference}") };
            // What the API made of a value is likely to stay as it is.
            let made = print(&object.state[&name])
                .ok()
                .and_then(|text| serde_json::from_str::<Json>(&text.replace(&object.unique, UNIQUE)).ok());
            let made = made.filter(|_| !difference.found.is_zero() && member.field.options.mode == Mode::Required);
            let without = (member.field.options.mode != Mode::Required).then_some(Json::Null);
            tried.insert((name.clone(), json!(sample.get(&name)).to_string()));
            let mut values =
                without.into_iter().chain(samples::candidates(&mapping, member).into_iter().take(4)).chain(made);
            let Some(value) = values.find(|value| tried.insert((name.clone(), value.to_string()))) else {
                bail!("{difference}")
            };
            sample = with(&sample, &name, &value);
            steps.push((name, difference.to_string()));
        };
        self.keep_sample(&start, sample, steps).await?;
        Ok(object)
    }

    async fn examine(&mut self, object: &mut Object) -> Result<Vec<crate::differences::Difference>> {
        if self.mend_wrapper("read", &object.reply).await? {
            self.read(object).await?;
        }
        let mapping = self.mapping();
        let created = pointer::get(&object.created, mapping.create.0.first().map_or("", |call| &call.reply));
        for member in mapping
            .members("")
            .filter(|member| !member.field.options.is_argument() && member.field.options.is_returned())
        {
            let [then, now] = [&created, &object.raw].map(|reply| pointer::get(reply, &member.read_at()));
            let is_lost = then.as_str().is_some_and(|text| {
                text.len() >= 16 && now.as_str().is_none_or(|now| now.is_empty() || now.contains("***"))
            });
            if is_lost && !mapping.keys().contains(&member.name) {
                let options = [("unreturned", json!(true)), ("sensitive", json!(true)), ("volatile", Json::Null)];
                self.correct_attribute(
                    member.name,
                    &options,
                    format!("`{}` is given only once, by the create.", member.name),
                )
                .await?;
            }
        }
        self.reconcile(object).await
    }

    /// Writes what has changed, less any addition that the API turns out not to need.
    async fn keep_sample(&mut self, start: &Sample, mut sample: Sample, steps: Vec<Step>) -> Result<()> {
        let (stem, mapping) = (self.stem.clone(), self.mapping());
        let added: Vec<String> = sample.keys().filter(|name| !start.contains_key(*name)).cloned().collect();
        for name in added.iter().filter(|_| added.len() > 1) {
            let without = with(&sample, name, &Json::Null);
            if let Ok(mut object) = self.create(&stem, &without).await? {
                let is_sound = self.reconcile(&mut object).await.is_ok_and(|differences| differences.is_empty());
                self.discard(object).await;
                sample = if is_sound { without } else { sample };
            }
        }
        for member in mapping.members("").filter(|member| start.get(member.name) != sample.get(member.name)) {
            let (name, mut file) = (member.name, self.file()?);
            let said = excerpt(steps.iter().find(|(changed, _)| changed == name).map_or("", |(_, said)| said), 160);
            file.set(&["sample", name], sample.get(name).unwrap_or(&Json::Null));
            if mapping.sample_update.contains_key(name) {
                file.set(&["sample_update", name], &Json::Null);
            }
            if start.contains_key(name) {
                self.correct(file, &["sample", name], format!("the first sample of `{name}` would not do: {said}"))
                    .await?;
            } else {
                file.set(&["attributes", name, "mode"], &json!(Mode::Required));
                file.set(&["attributes", name, "after_create"], &Json::Null);
                self.correct(file, &["attributes", name], format!("`{name}` is required. Without it: {said}")).await?;
            }
        }
        Ok(())
    }
}
