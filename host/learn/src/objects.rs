//! The objects that `learn` makes. It changes and deletes no other.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value as Json;
use tfwasm_core::codec::{ExtraKeys, conform, with_empty_blocks};
use tfwasm_core::operation::{Inputs, Kind};
use tfwasm_mapping::pointer;
use tfwasm_model::Value;
use tfwasm_openapi::samples::{UNIQUE, references};
use tfwasm_runner::cassette::{Exchange, Record};

use crate::server::json_of;
use crate::{Learner, Sample};

#[derive(Clone, Default)]
pub struct Object {
    pub stem: String,
    /// What `${unique}` stands for in it.
    pub unique: String,
    pub config: Value,
    pub state: Value,
    /// The whole reply to its create.
    pub created: Json,
    /// The whole reply to its last read, and the object in that.
    pub reply: Json,
    pub raw: Json,
}

/// Why a write had no effect.
pub struct Refusal {
    pub status: Option<u16>,
    /// The API's own words, or the host's.
    pub text: String,
}

pub type Attempt<T> = std::result::Result<T, Refusal>;

impl Refusal {
    fn of(record: &Record) -> Option<Refusal> {
        let error = record.result.error()?;
        let refused =
            record.exchanges.iter().rev().find(|exchange| is_write(exchange)).and_then(|write| write.answer().ok());
        Some(match refused.filter(|response| response.status >= 400) {
            Some(response) => Refusal { status: Some(response.status), text: response.excerpt() },
            None => Refusal {
                status: None,
                text: error.detail.split("\n\nAn object may exist").next().unwrap_or_default().into(),
            },
        })
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.status.map_or(Ok(()), |status| write!(out, "{status} "))?;
        out.write_str(&self.text)
    }
}

fn is_write(exchange: &Exchange) -> bool {
    exchange.request["method"].as_str() != Some("GET")
}

fn reply_of(exchange: &Exchange) -> Json {
    exchange.answer().map(|response| json_of(&response)).unwrap_or_default()
}

impl Learner {
    /// As far as it still fits the type, whose mapping may have changed.
    pub(crate) fn typed(&self, stem: &str, object: &Value) -> Value {
        let Some(route) = self.server.provider.package.labelled(&self.type_name(stem)) else { return Value::Null };
        let attributes = &route.schema.attributes;
        let fitting = attributes.iter().map(|(name, attribute)| {
            (name.clone(), conform(&attribute.value_type(), &object[name], ExtraKeys::Drop).unwrap_or_default())
        });
        with_empty_blocks(attributes, fitting.collect())
    }

    fn resolved(&self, sample: &Json, unique: &str) -> Value {
        let of_parent = |stem: &str, name: &str| {
            self.parents
                .iter()
                .find(|parent| parent.stem == stem)
                .map(|parent| parent.state[name].clone())
                .unwrap_or_default()
        };
        match sample {
            Json::String(text) => {
                let mut filled = text.replace(UNIQUE, unique);
                for (stem, name) in references(sample) {
                    if *text == format!("${{{stem}.{name}}}") {
                        return of_parent(stem, name);
                    }
                    filled = filled
                        .replace(&format!("${{{stem}.{name}}}"), &of_parent(stem, name).as_text().unwrap_or_default());
                }
                filled.into()
            }
            Json::Array(items) => items.iter().map(|item| self.resolved(item, unique)).collect(),
            Json::Object(members) => {
                members.iter().map(|(key, member)| (key.clone(), self.resolved(member, unique))).collect()
            }
            other => serde_json::from_value(other.clone()).unwrap_or_default(),
        }
    }

    /// Makes the parents that the sample refers to, unless they are there.
    pub(crate) async fn configure(&mut self, stem: &str, sample: &Sample, unique: &str) -> Result<Value> {
        for (parent, _) in sample.values().flat_map(references) {
            for needed in tfwasm_openapi::Project::needed(&self.mappings, parent)? {
                ensure!(
                    !self.unproved.contains(&needed),
                    "it needs a {}, which is not proved",
                    self.type_name(&needed)
                );
                ensure!(needed != stem, "its sample needs an object of its own type");
                if self.parents.iter().all(|made| made.stem != needed) {
                    let sample = self.mappings[&needed].sample.clone();
                    let made = Box::pin(self.create(&needed, &sample)).await?;
                    self.parents.push(
                        made.map_err(|refusal| anyhow!("its {} was refused: {refusal}", self.type_name(&needed)))?,
                    );
                }
            }
        }
        Ok(self.typed(stem, &sample.iter().map(|(name, value)| (name.clone(), self.resolved(value, unique))).collect()))
    }

    pub(crate) async fn run(&self, kind: Kind, stem: &str, inputs: Inputs) -> Record {
        self.server.run(kind, &self.type_name(stem), inputs).await
    }

    pub(crate) async fn plan(&self, stem: &str, prior: &Value, config: &Value) -> Attempt<Record> {
        let route = self.server.provider.package.labelled(&self.type_name(stem));
        let found = match route {
            Some(route) => self.server.provider.validate(route, config).await,
            None => Vec::new(),
        };
        if let Some(error) = found.into_iter().find(|found| found.is_error()) {
            return Err(Refusal { status: None, text: error.detail });
        }
        let record = self
            .run(Kind::Plan, stem, Inputs { prior: prior.clone(), config: config.clone(), ..Inputs::default() })
            .await;
        Refusal::of(&record).map_or(Ok(record), Err)
    }

    /// The outer error is for what no other sample could mend.
    pub(crate) async fn create(&mut self, stem: &str, sample: &Sample) -> Result<Attempt<Object>> {
        ensure!(!self.stop.load(Ordering::Relaxed), "it was interrupted");
        let unique: String = std::iter::repeat_with(fastrand::lowercase).take(6).collect();
        let config = self.configure(stem, sample, &unique).await?;
        let planned = match self.plan(stem, &Value::Null, &config).await {
            Ok(plan) => plan.result.state,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut object = Object { stem: stem.into(), unique, config: config.clone(), ..Object::default() };
        let before = self.listing_before(&object).await;
        let record = self.run(Kind::Create, stem, Inputs { config, planned, ..Inputs::default() }).await;
        let (write, refusal) = (record.exchanges.iter().find(|exchange| is_write(exchange)), Refusal::of(&record));
        let was_accepted = write.is_some_and(|write| write.answer().is_ok_and(|response| response.status < 400));
        (object.created, object.state) = (write.map(reply_of).unwrap_or_default(), record.result.state.clone());
        if let (Some(refusal), false, true) = (Refusal::of(&record), was_accepted, object.state.is_null()) {
            return Ok(Err(refusal));
        }
        let mut found =
            self.read(&mut object).await.and_then(|exists| if exists { Ok(()) } else { bail!("it cannot be read") });
        if stem == self.stem && (found.is_err() || !self.is_ours(&object, &before)) {
            let cause = refusal.as_ref().map(ToString::to_string).or(found.err().map(|cause| cause.to_string()));
            found = self
                .find_again(&mut object, &before)
                .await
                .context(cause.unwrap_or("another object is read in its place".into()));
            // What failed was the read, which has been mended.
            if found.is_ok() {
                return Ok(Ok(object));
            }
        }
        if let Err(cause) = found {
            self.leave(&object, "it cannot be found again");
            return Err(cause.context("it is created, and cannot be read"));
        }
        Ok(match refusal {
            // A later step was refused.
            Some(refusal) => {
                self.discard(object).await;
                Err(refusal)
            }
            None => Ok(object),
        })
    }

    /// False if it has gone.
    pub(crate) async fn read(&self, object: &mut Object) -> Result<bool> {
        let known = if object.state.is_null() { &object.config } else { &object.state };
        let record = self
            .run(Kind::Read, &object.stem, Inputs { prior: self.typed(&object.stem, known), ..Inputs::default() })
            .await;
        let mapping = &self.mappings[&object.stem];
        let call = mapping.read.0.first().context("it has no read")?;
        let replies = record.exchanges.iter().filter(|exchange| exchange.operation == call.request.operation());
        object.reply = replies.map(reply_of).next_back().unwrap_or_default();
        object.raw = pointer::get(&object.reply, &call.reply);
        if let (Some(key), Json::Array(elements)) =
            (call.select.last().and_then(|name| mapping.member(name)), &object.raw)
        {
            let is_it = |element: &&Json| {
                pointer::text(&pointer::get(element, &key.read_at())).as_deref() == known[key.name].as_text().as_deref()
            };
            object.raw = elements.iter().find(is_it).cloned().unwrap_or_default();
        }
        if let Some(error) = record.result.error() {
            bail!("{}", error.detail);
        }
        let exists = !record.result.state.is_null();
        if exists {
            object.state = record.result.state;
        }
        Ok(exists)
    }

    /// Applies another sample, and reads the object again.
    pub(crate) async fn update(&mut self, object: &mut Object, sample: &Sample) -> Result<Attempt<()>> {
        let config = self.configure(&object.stem, sample, &object.unique).await?;
        let prior = self.typed(&object.stem, &object.state);
        let planned = match self.plan(&object.stem, &prior, &config).await {
            Ok(plan) if plan.result.replace.is_empty() => plan.result.state,
            Ok(_) => return Ok(Err(Refusal { status: None, text: "the change needs a new object".into() })),
            Err(refusal) => return Ok(Err(refusal)),
        };
        let record = self
            .run(Kind::Update, &object.stem, Inputs { prior, config: config.clone(), planned, ..Inputs::default() })
            .await;
        let refusal = Refusal::of(&record);
        let reply = record.exchanges.iter().rfind(|exchange| is_write(exchange)).map(reply_of).unwrap_or_default();
        if !record.result.state.is_null() {
            object.state = record.result.state;
        }
        let has_moved = !self.read(object).await?;
        if has_moved && !self.follow(object, &reply).await {
            self.leave(object, "it cannot be found after an update");
            bail!("it cannot be found after an update");
        }
        let refusal = refusal.filter(|_| !has_moved);
        if refusal.is_none() {
            object.config = config;
        }
        Ok(refusal.map_or(Ok(()), Err))
    }

    /// An update may give an object another key, which its reply then has. False if that leads to no object of ours.
    async fn follow(&self, object: &mut Object, reply: &Json) -> bool {
        let (mapping, mut moved) = (&self.mappings[&object.stem], object.clone());
        let found = pointer::get(reply, mapping.read.0.first().map_or("", |call| &call.reply));
        for key in mapping.keys().iter().filter_map(|name| mapping.member(name)) {
            if let Some(text) = pointer::text(&pointer::get(&found, &key.read_at())) {
                moved.state.set(key.name, text);
            }
        }
        let is_ours = matches!(self.read(&mut moved).await, Ok(true)) && moved.raw.to_string().contains(&object.unique);
        if is_ours {
            *object = moved;
        }
        is_ours
    }

    pub(crate) async fn delete(&self, object: &Object) -> Attempt<()> {
        let inputs = Inputs { prior: self.typed(&object.stem, &object.state), ..Inputs::default() };
        let record = self.run(Kind::Delete, &object.stem, inputs).await;
        let was_accepted = record
            .exchanges
            .iter()
            .rfind(|exchange| is_write(exchange))
            .is_some_and(|write| write.answer().is_ok_and(|response| response.status < 400));
        Refusal::of(&record).filter(|_| !was_accepted).map_or(Ok(()), Err)
    }

    /// Gives the cause if it stays, and is then among those to tell of.
    pub(crate) async fn discard(&mut self, mut object: Object) -> Option<String> {
        let cause = match self.delete(&object).await {
            Err(refusal) => refusal.to_string(),
            Ok(()) if self.has_gone(&mut object).await => return None,
            Ok(()) => "its delete is accepted, but no read says that it has gone".into(),
        };
        self.leave(&object, &cause);
        Some(cause)
    }

    pub(crate) fn leave(&mut self, object: &Object, cause: &str) {
        let mapping = &self.mappings[&object.stem];
        let telling =
            mapping.members("").filter(|member| member.field.shape.is_scalar() && !member.field.options.sensitive);
        let known =
            |name: &str| if object.state[name].is_null() { &object.config[name] } else { &object.state[name] }.clone();
        let shown =
            telling.filter(|member| mapping.keys().contains(&member.name) || !object.config[member.name].is_null());
        let shown: Value = shown.map(|member| (member.name.to_owned(), known(member.name))).collect();
        let id = pointer::text(&object.created["id"]).map(|id| format!(" (id {id})")).unwrap_or_default();
        self.left_behind
            .push(tfwasm_core::text::excerpt(&format!("{} {shown}{id}: {cause}", self.type_name(&object.stem)), 600));
    }
}
