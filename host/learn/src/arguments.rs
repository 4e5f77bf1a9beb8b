//! Tries each argument by itself, in a create and in an update.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value as Json, json};
use tfwasm_core::plan::compare::equivalent;
use tfwasm_mapping::{Leaf, Member, Request, Send};
use tfwasm_model::Value;
use tfwasm_model::schema::Mode;
use tfwasm_openapi::samples;

use crate::differences::{Difference, place_of};
use crate::objects::Object;
use crate::sample::with;
use crate::{Learner, Sample};

/// Of one argument, in each of the two.
const VALUES: usize = 3;

/// The best last.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Effect {
    #[default]
    Untried,
    Refused,
    /// The object is as it would be without the value.
    Ignored,
    /// The API made something else of the value, or does not tell.
    Unclear,
    Works,
}

/// What came of the best of an argument's values.
#[derive(Default)]
struct Trial {
    effect: Effect,
    value: Json,
    /// What was seen, where it did not work.
    seen: String,
}

impl Trial {
    fn note(&mut self, effect: Effect, value: &Json, seen: String) {
        if effect > self.effect {
            *self = Trial { effect, value: value.clone(), seen };
        }
    }
}

/// For each attribute that is not configured, the arguments whose update changed it.
type Moves = BTreeMap<String, BTreeSet<String>>;

impl Learner {
    pub(crate) async fn try_arguments(&mut self, plain: &Object) -> Result<()> {
        let (mapping, mut moves) = (self.mapping(), Moves::new());
        let is_tried = |member: &Member| {
            member.field.options.is_argument() && !member.field.path_only && !member.field.options.local
        };
        let mut names: Vec<&str> = mapping.members("").filter(is_tried).map(|member| member.name).collect();
        // The first update shows which body the API wants, so it should be one that is sure to be valid.
        names.sort_by_key(|name| (!mapping.sample_update.contains_key(*name), !mapping.sample.contains_key(*name)));
        let mut has_updated = false;
        for name in names {
            self.try_argument(name, plain, &mut has_updated, &mut moves).await?;
        }
        let mapping = self.mapping();
        for (name, causes) in moves.iter_mut() {
            causes.retain(|cause| mapping.attributes.contains_key(cause));
            let Some(options) = mapping
                .attributes
                .get(name)
                .map(|field| &field.options)
                .filter(|options| options.is_computed() && !options.volatile)
            else {
                continue;
            };
            causes.extend(options.changes_with.iter().cloned());
            if causes.len() > options.changes_with.len() {
                let is_volatile =
                    causes.len() > 3 && !options.is_argument() && !mapping.keys().contains(&name.as_str());
                let option = if is_volatile { ("volatile", json!(true)) } else { ("changes_with", json!(causes)) };
                let reason = format!(
                    "`{name}` changes with an update of {}.",
                    tfwasm_core::text::quoted(causes.iter().take(4), ", ")
                );
                self.correct_attribute(name, &[option], reason).await?;
            }
        }
        Ok(())
    }

    /// Values that differ from what the object has without them.
    async fn values(&mut self, member: Member<'_>, object: &Object) -> Vec<Json> {
        let (mapping, stem) = (self.mapping(), self.stem.clone());
        let referred = samples::reference(&mapping, member, &stem, &self.others());
        let attributes = mapping.resource().attributes;
        let mut found = Vec::new();
        // An API may know only some keys of a map, such as those of the sample.
        let sampled = mapping.sample.get(member.name).and_then(Json::as_object).into_iter();
        let varied = sampled.flat_map(|map| {
            map.iter().filter_map(|(key, old)| {
                let other = samples::texts(key, &Default::default(), None).into_iter().find(|text| old != text)?;
                Some(map.clone().into_iter().chain([(key.clone(), other.into())]).collect::<Json>())
            })
        });
        for value in referred
            .into_iter()
            .chain(varied.collect::<Vec<_>>())
            .chain(mapping.sample_update.get(member.name).cloned())
            .chain(samples::candidates(&mapping, member))
        {
            let Ok(config) = self.configure(&stem, &with(&mapping.sample, member.name, &value), &object.unique).await
            else {
                continue;
            };
            let is_other = attributes
                .get(member.name)
                .is_some_and(|attribute| !equivalent(attribute, &config[member.name], &object.state[member.name]));
            found.extend((is_other && found.len() < VALUES && !found.contains(&value)).then_some(value));
        }
        found
    }

    fn effect(&self, name: &str, differences: &[Difference], object: &Object, without: &Value) -> (Effect, String) {
        let attributes = self.mapping().resource().attributes;
        let Some(attribute) = attributes.get(name).filter(|attribute| attribute.is_returned()) else {
            return (Effect::Unclear, String::new());
        };
        match differences.iter().find(|difference| difference.top() == name) {
            None if differences.is_empty() => (Effect::Works, String::new()),
            Some(difference) if equivalent(attribute, &object.state[name], without) => {
                (Effect::Ignored, difference.to_string())
            }
            _ => (Effect::Unclear, differences.first().map(ToString::to_string).unwrap_or_default()),
        }
    }

    /// A document may call an argument unreturned that replies have under another name.
    async fn find_in_reply(&mut self, name: &str, object: &mut Object) -> Result<()> {
        let mapping = self.mapping();
        let Some(field) =
            mapping.attributes.get(name).filter(|field| field.options.unreturned && !field.options.sensitive)
        else {
            return Ok(());
        };
        let is_alone = |text: &&str| {
            text.contains(&object.unique)
                && object.config.entries().values().filter(|value| value.as_str() == Some(text)).count() == 1
        };
        let Some(place) = object.config[name].as_str().filter(is_alone).and_then(|text| place_of(text, &object.raw, 1))
        else {
            return Ok(());
        };
        let mode = if field.options.mode == Mode::Required { Mode::Required } else { Mode::OptionalComputed };
        let options = [("read", json!(place)), ("unreturned", Json::Null), ("mode", json!(mode))];
        self.correct_attribute(name, &options, format!("replies have `{name}` at {place}.")).await?;
        self.read(object).await.map(drop)
    }

    async fn try_create(&mut self, name: &str, value: &Json, plain: &Object, trial: &mut Trial) -> Result<()> {
        let (stem, sample) = (self.stem.clone(), with(&self.mapping().sample, name, value));
        match self.create(&stem, &sample).await? {
            Err(refusal) => trial.note(Effect::Refused, value, refusal.to_string()),
            Ok(mut object) => {
                let found = self.find_in_reply(name, &mut object).await;
                let differences = self.reconcile(&mut object).await;
                // What the API derives from a name differs from one object to the next.
                let without = plain.state[name].map_leaves(&mut |leaf| {
                    leaf.as_str()
                        .map_or_else(|| leaf.clone(), |text| text.replace(&plain.unique, &object.unique).into())
                });
                let judged =
                    differences.map(|differences| (self.effect(name, &differences, &object, &without), differences));
                self.discard(object).await;
                let ((effect, seen), differences) = found.and(judged)?;
                self.drop_members(&differences).await?;
                trial.note(effect, value, seen);
            }
        }
        Ok(())
    }

    /// A member that never shows, in an object whose other members do.
    async fn drop_members(&mut self, differences: &[Difference]) -> Result<()> {
        for difference in
            differences.iter().filter(|difference| difference.path.contains('.') && difference.found.is_null())
        {
            let mapping = self.mapping();
            let parent = difference.path.rsplit_once('.').map_or("", |(parent, _)| parent);
            let is_optional =
                mapping.attributes.get(&difference.path).is_some_and(|field| field.options.mode != Mode::Required);
            if is_optional && mapping.members(parent).count() > 1 && !mapping.sample.contains_key(difference.top()) {
                self.drop_argument(&difference.path, &difference.to_string()).await?;
            }
        }
        Ok(())
    }

    /// Gives what differs afterwards, or the refusal.
    async fn change(
        &mut self,
        object: &mut Object,
        sample: &Sample,
    ) -> Result<std::result::Result<Vec<Difference>, String>> {
        Ok(match self.update(object, sample).await? {
            Ok(()) => Ok(self.reconcile(object).await?),
            Err(refusal) => Err(refusal.to_string()),
        })
    }

    /// One update of a new object. Gives what it erased of the other arguments, if anything.
    async fn try_update(
        &mut self,
        name: &str,
        value: &Json,
        trial: &mut Trial,
        moves: &mut Moves,
    ) -> Result<Option<String>> {
        let (stem, mapping) = (self.stem.clone(), self.mapping());
        let Ok(mut object) = self.create(&stem, &mapping.sample).await? else { return Ok(None) };
        let before = object.state.clone();
        let changed = self.change(&mut object, &with(&mapping.sample, name, value)).await;
        let after = object.clone();
        self.discard(object).await;
        let differences = match changed? {
            Ok(differences) => differences,
            Err(refusal) => {
                trial.note(Effect::Refused, value, refusal);
                return Ok(None);
            }
        };
        let is_moved = |key: &&str| after.config[*key].is_null() && before[*key] != after.state[*key];
        if let Some(key) = mapping.keys().into_iter().find(is_moved) {
            trial.note(Effect::Ignored, value, format!("the object gets another `{key}`"));
            return Ok(None);
        }
        let others = || {
            mapping.members("").filter(|member| member.name != name && before[member.name] != after.state[member.name])
        };
        let is_erased = |member: &Member| {
            member.field.options.is_argument() && after.state[member.name].is_zero() && !before[member.name].is_zero()
        };
        let erased = others().find(is_erased).map(|member| member.name.to_owned());
        let (effect, seen) = self.effect(name, &differences, &after, &before[name]);
        for member in others().filter(|member| effect == Effect::Works && after.config[member.name].is_null()) {
            moves.entry(member.name.into()).or_default().insert(name.into());
        }
        trial.note(effect, value, seen);
        Ok(erased)
    }

    /// Tries the other bodies, and keeps the first with which the update is accepted and erases nothing.
    async fn try_bodies(
        &mut self,
        name: &str,
        value: &Json,
        fault: String,
        trial: &mut Trial,
        moves: &mut Moves,
    ) -> Result<()> {
        let (file, mapping) = (self.file()?, self.mapping());
        let Some(current) = mapping.update.0.first() else { return Ok(()) };
        // Where a path takes both, its PATCH may be for something else.
        let methods =
            [current.request.method.as_str()].into_iter().chain((current.request.method == "PATCH").then_some("PUT"));
        let ways = methods.flat_map(|method| [Send::All, Send::Merged, Send::Changed].map(|send| (method, send)));
        for (method, send) in ways.filter(|way| *way != (&current.request.method, current.send)).collect::<Vec<_>>() {
            let (mut other, mut again) = (file.clone(), Trial::default());
            other.set(&["update", "send"], &json!(send));
            other.set(&["update", "request"], &json!(Request { method: method.into(), ..current.request.clone() }));
            self.adopt(other).await?;
            if self.try_update(name, value, &mut again, moves).await?.is_none() && again.effect == Effect::Works {
                *trial = again;
                let reason = format!("a {} that sends {} {fault}", current.request.method, json!(current.send));
                return self.correct(self.file()?, &["update"], reason).await;
            }
        }
        self.adopt(file).await
    }

    async fn try_argument(
        &mut self,
        name: &str,
        plain: &Object,
        has_updated: &mut bool,
        moves: &mut Moves,
    ) -> Result<()> {
        let mapping = self.mapping();
        let Some(member) = mapping.member(name) else { return Ok(()) };
        let (options, is_sampled) = (&member.field.options, mapping.sample.get(name));
        if is_sampled.is_some_and(|value| !samples::references(value).is_empty()) {
            return Ok(());
        }
        let mut values = self.values(member, plain).await;
        // Only a list of several shows whether the API keeps their order.
        values.sort_by_key(|value| value.as_array().is_some_and(|items| items.len() < 2));
        // Nothing could show what these do, and they may do anything.
        if !options.is_returned() {
            values.truncate(usize::from(member.field.shape.leaf == Leaf::String && member.field.shape.is_scalar()));
        }
        let (mut created, mut updated) = (Trial::default(), Trial::default());
        if let Some(value) = is_sampled {
            created.note(if options.is_returned() { Effect::Works } else { Effect::Unclear }, value, String::new());
        }
        for value in values.iter().filter(|_| !member.field.after_create) {
            if created.effect != Effect::Works {
                self.try_create(name, value, plain, &mut created).await?;
            }
        }
        for value in values.iter().filter(|_| !options.replace && !mapping.update.0.is_empty()) {
            if updated.effect == Effect::Works {
                break;
            }
            let erased = self.try_update(name, value, &mut updated, moves).await?;
            let fault = match (erased, updated.effect) {
                (Some(erased), _) => Some(format!("erases `{erased}`.")),
                (None, Effect::Refused) => Some(format!("is refused: {}", updated.seen)),
                (None, Effect::Ignored) => Some(format!("does nothing: {}", updated.seen)),
                _ => None,
            };
            if let Some(fault) = fault.filter(|_| !*has_updated) {
                self.try_bodies(name, value, fault, &mut updated, moves).await?;
            }
        }
        *has_updated |= updated.effect == Effect::Works;
        // Only a value that a create takes shows that it is the update that is refused, and not the value.
        if matches!(updated.effect, Effect::Refused | Effect::Ignored) && created.effect == Effect::Works {
            let mut same = Trial::default();
            self.try_create(name, &updated.value.clone(), plain, &mut same).await?;
            updated.effect = if same.effect == Effect::Works && (*has_updated || updated.effect == Effect::Ignored) {
                Effect::Ignored
            } else {
                Effect::Untried
            };
        }
        self.conclude(name, created, updated).await
    }

    async fn conclude(&mut self, name: &str, created: Trial, updated: Trial) -> Result<()> {
        let mapping = self.mapping();
        let Some(field) = mapping.attributes.get(name) else { return Ok(()) };
        match (created.effect, updated.effect) {
            (Effect::Works, Effect::Ignored) => {
                let mut file = self.file()?;
                file.set(&["attributes", name, "replace"], &json!(true));
                if mapping.sample_update.contains_key(name) {
                    file.set(&["sample_update", name], &Json::Null);
                }
                self.correct(
                    file,
                    &["attributes", name],
                    format!("an update cannot change `{name}`: {}.", updated.seen),
                )
                .await
            }
            (Effect::Ignored | Effect::Refused, Effect::Works) if !mapping.sample.contains_key(name) => {
                let reason = format!("only an update takes `{name}`. In a create: {}.", created.seen);
                self.correct_attribute(name, &[("after_create", json!(true))], reason).await
            }
            (Effect::Ignored, Effect::Ignored | Effect::Untried) | (Effect::Untried, Effect::Ignored)
                if field.options.mode != Mode::Required =>
            {
                let value = if created.seen.is_empty() { &updated.value } else { &created.value };
                if self.works_with_switches(name, value).await? {
                    self.report.unconfirmed.push(name.into());
                    return Ok(());
                }
                self.drop_argument(name, if created.seen.is_empty() { &updated.seen } else { &created.seen }).await
            }
            (_, Effect::Works)
                if mapping.sample_update.is_empty() && !mapping.keys().contains(&name)
                    || mapping
                        .sample_update
                        .get(name)
                        .is_some_and(|value| *value != updated.value && updated.effect == Effect::Works) =>
            {
                let mut file = self.file()?;
                file.set(&["sample_update", name], &updated.value);
                self.adopt(file).await
            }
            (Effect::Works, _) | (_, Effect::Works) => Ok(()),
            _ => {
                self.report.unconfirmed.push(name.into());
                Ok(())
            }
        }
    }

    /// An argument may count only once a switch of a like name is on, as `push_users` beside `enable_push`.
    async fn works_with_switches(&mut self, name: &str, value: &Json) -> Result<bool> {
        let (stem, mapping) = (self.stem.clone(), self.mapping());
        let is_switch = |other: &Member| {
            let is_alike = other.name.split('_').skip(1).any(|word| name.split('_').any(|own| own == word));
            other.field.shape.leaf == Leaf::Bool
                && other.field.options.is_argument()
                && other.field.options.is_returned()
                && other.name != name
                && is_alike
        };
        let switches: Vec<Member> = mapping.members("").filter(is_switch).collect();
        if switches.is_empty() {
            return Ok(false);
        }
        let sample = switches
            .iter()
            .fold(with(&mapping.sample, name, value), |sample, switch| with(&sample, switch.name, &true.into()));
        let Ok(mut object) = self.create(&stem, &sample).await? else { return Ok(false) };
        let differences = self.reconcile(&mut object).await;
        self.discard(object).await;
        Ok(differences?.iter().all(|difference| difference.top() != name))
    }

    /// It stays as an output if replies have it.
    async fn drop_argument(&mut self, path: &str, seen: &str) -> Result<()> {
        let (mut file, mapping) = (self.file()?, self.mapping());
        let Some(field) = mapping.attributes.get(path) else { return Ok(()) };
        file.remove_attribute(path);
        if !seen.ends_with("null") && field.shape.leaf != Leaf::Object {
            let description = Some(&field.options.description).filter(|text| !text.is_empty());
            let output = json!({ "type": field.shape, "mode": Mode::Computed, "field": field.field, "read": field.read, "description": description });
            file.set(&["attributes", path], &output);
        }
        self.correct(
            file,
            &["attributes", path],
            format!("the API drops `{path}`, so it is no longer an argument: {seen}."),
        )
        .await
    }
}
