//! Each call into the plugin.

use std::sync::Arc;
use tfwasm_core::plan::compare::satisfies;

use tfwasm_core::codec::ExtraKeys;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::plan::legacy;
use tfwasm_model::Value;
use tfwasm_sandbox::{Amendments, Change, Instance, Opened, Page};

use super::Session;
use super::requests::{CallInProgress, Rights};

impl Session {
    async fn instance(self: &Arc<Self>, rights: Rights) -> Result<Instance<'_>, Failure> {
        *self.call.lock() = CallInProgress::new(rights);
        self.route.plugin.instantiate(self.clone()).await
    }

    fn ended<T>(&self, answer: Result<T, Failure>) -> Result<T, Failure> {
        answer.map_err(|failure| self.explained(failure))
    }

    fn ended_with_object(&self, answer: Result<Value, Failure>) -> Result<Value, Failure> {
        self.ended(answer).inspect(|object| self.secrets.learn_attributes(&self.schema().attributes, object))
    }

    pub async fn validate(self: &Arc<Self>, config: &Value) -> Result<(), Failure> {
        self.ended(self.instance(Rights::Read).await?.validate(&self.route.name, self.route.kind, config).await)
    }

    pub async fn plan(self: &Arc<Self>, change: Change<'_>) -> Result<Amendments, Failure> {
        self.ended(self.instance(Rights::Read).await?.plan(&self.route.name, change).await)
    }

    pub async fn create(self: &Arc<Self>, planned: &Value) -> Result<Value, Failure> {
        self.progress.lock().subject = planned.clone();
        self.ended_with_object(self.instance(Rights::Write).await?.create(&self.route.name, planned).await)
    }

    /// The object as the API has it, in the resource's type.
    pub async fn read(self: &Arc<Self>, known: &Value) -> Result<Value, Failure> {
        let known = legacy::for_plugin(self.schema(), known);
        let found = self.ended_with_object(self.instance(Rights::Read).await?.read(&self.route.name, &known).await)?;
        self.release_log();
        self.typed(&found, ExtraKeys::Refuse)
    }

    pub async fn update(self: &Arc<Self>, change: Change<'_>) -> Result<(), Failure> {
        self.ended(self.instance(Rights::Write).await?.update(&self.route.name, change).await)
    }

    pub async fn delete(self: &Arc<Self>, prior: &Value) -> Result<(), Failure> {
        let prior = legacy::for_plugin(self.schema(), prior);
        self.ended(self.instance(Rights::Write).await?.delete(&self.route.name, &prior).await)
    }

    pub async fn import(self: &Arc<Self>, parsed: &Value) -> Result<Value, Failure> {
        self.ended_with_object(self.instance(Rights::Read).await?.import(&self.route.name, parsed).await)
    }

    /// The key of the object that has the planned natural key, if there is one.
    pub async fn look_up(self: &Arc<Self>, planned: &Value) -> Result<Option<Value>, Failure> {
        let key = match self.ended(self.instance(Rights::Read).await?.look_up(&self.route.name, planned).await) {
            Ok(Some(key)) => key,
            Err(failure) if !failure.is_gone() => return Err(failure),
            _ => return Ok(None),
        };
        self.secrets.learn_attributes(&self.schema().attributes, &key);
        let was_redirected = self.call.lock().was_redirected;
        Ok((!was_redirected || self.still_has_name(planned, &key).await?).then_some(key))
    }

    /// The former name of a renamed object may lead to it, and yet be free.
    async fn still_has_name(self: &Arc<Self>, planned: &Value, key: &Value) -> Result<bool, Failure> {
        let mut known = planned.with_unknowns_as_null();
        key.entries().iter().for_each(|(name, value)| known.set(name, value.clone()));
        let schema = self.schema();
        let is_same = |found: &Value, name: &String| {
            schema
                .attributes
                .get(name)
                .is_none_or(|part| !part.is_returned() || satisfies(part, &planned[name], &found[name]))
        };
        match self.read(&known).await {
            Err(failure) if failure.is_gone() => Ok(false),
            found => found.map(|found| schema.natural_key.iter().all(|name| is_same(&found, name))),
        }
    }

    pub async fn upgrade(self: &Arc<Self>, stored_type: &str, version: u32, stored: &Value) -> Result<Value, Failure> {
        let instance = self.instance(Rights::Read).await?;
        self.ended_with_object(instance.upgrade(&self.route.name, stored_type, version, stored).await)
    }

    pub async fn read_data(self: &Arc<Self>, config: &Value) -> Result<Value, Failure> {
        let found =
            self.ended_with_object(self.instance(Rights::Read).await?.read_data(&self.route.name, config).await)?;
        self.release_log();
        self.typed(&found, ExtraKeys::Refuse)
    }

    pub async fn list_page(self: &Arc<Self>, filter: &Value, cursor: Option<&str>) -> Result<Page, Failure> {
        self.ended(self.instance(Rights::Read).await?.list_page(&self.route.name, filter, cursor).await)
    }

    pub async fn open(self: &Arc<Self>, config: &Value) -> Result<Opened, Failure> {
        self.ended(self.instance(Rights::Ephemeral).await?.open(&self.route.name, config).await)
    }

    pub async fn renew(self: &Arc<Self>, config: &Value, lease: &Value) -> Result<Option<u32>, Failure> {
        self.ended(self.instance(Rights::Ephemeral).await?.renew(&self.route.name, config, lease).await)
    }

    pub async fn close(self: &Arc<Self>, config: &Value, lease: &Value) -> Result<(), Failure> {
        self.ended(self.instance(Rights::Ephemeral).await?.close(&self.route.name, config, lease).await)
    }

    pub async fn evaluate(self: &Arc<Self>, arguments: &Value) -> Result<Value, Failure> {
        self.ended(self.instance(Rights::Read).await?.evaluate(&self.route.name, arguments).await)
    }

    pub async fn invoke(self: &Arc<Self>, config: &Value) -> Result<(), Failure> {
        self.ended(self.instance(Rights::Write).await?.invoke(&self.route.name, config).await)
    }
}
