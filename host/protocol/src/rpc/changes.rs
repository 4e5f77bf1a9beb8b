//! The calls that plan and apply.

use std::sync::atomic::Ordering;

use anyhow::Result;
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::plan::is_unset;
use tfwasm_core::text::quoted;
use tfwasm_model::Value;
use tfwasm_package::Route;
use tfwasm_runner::Planned;
use tfwasm_system::digest::sha256;

use super::Calls;
use crate::overrides;
use crate::private::{self, Marks, Noted};
use crate::values::{self, decode_object, diagnostics, encode_object};
use crate::wire;

impl Calls {
    pub(super) async fn plan(&self, request: wire::PlanRequest) -> Result<wire::PlanResponse> {
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let (prior, config) = (decode_object(route, &request.prior)?, decode_object(route, &request.config)?);
        let (_, stored) = private::unwrap(request.private);
        let mut outcome = Outcome::default();
        if !config.is_null() {
            let is_imported = !prior.is_null() && !Noted::Imported.words(&stored).is_empty();
            let inputs = Inputs { prior: prior.clone(), config: config.clone(), is_imported, ..Inputs::default() };
            let operation = Operation::new(Kind::Plan, &route.name, inputs);
            outcome = self.runner.run(operation, self.with_meta(&request.provider_meta)).await;
        }
        if !prior.is_null() && !config.is_null() {
            outcome.diagnostics.extend(removal_warnings(route, &stored, &config, &outcome.state));
            self.keep_the_planned_action(route, &prior, &config, &mut outcome);
        }
        if let Some(id) = prior["id"].as_text().filter(|_| config.is_null() || !outcome.replace.is_empty()) {
            outcome.plan_notes.insert(format!("{} delete {id}", route.plugin.name), Some(String::new()));
        }
        let mut marks = Marks {
            provider: self.package().manifest.name().into(),
            is_create: prior.is_null() && !config.is_null(),
            overrides: self.overrides.digest(),
            notes: outcome.plan_notes,
        };
        self.plan_notes.add(&mut marks);
        Ok(wire::PlanResponse {
            planned: encode_object(route, &outcome.state)?,
            requires_replace: outcome.replace.iter().map(|path| values::path(&route.ty, path)).collect(),
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            legacy_type_system: route.schema.legacy || outcome.is_relaxed,
            identity: request.identity.filter(|_| !prior.is_null()),
            private: private::wrap(marks, stored),
        })
    }

    /// Terraform plans again during an apply, and would blame the provider if an update became a replacement then.
    fn keep_the_planned_action(&self, route: &Route, prior: &Value, config: &Value, outcome: &mut Outcome) {
        // No plugin's name has a colon.
        let key = || format!(": update {} {}", route.name, sha256(prior.to_string().as_bytes()));
        if outcome.replace.is_empty() {
            outcome.plan_notes.extend((!config.is_known()).then(|| (key(), Some(String::new()))));
            return;
        }
        let earlier = self.plan_notes.earlier();
        if earlier.is_saved_plan || !self.has_refreshed.load(Ordering::Relaxed) && earlier.notes.contains_key(&key()) {
            let detail = format!(
                "The plan showed an update. With the values that are known now, the change to {} needs a new object. This \
                 one has not been touched. Apply again, and that plan will show the replacement.",
                quoted(&outcome.replace, ", ")
            );
            let refusal = Diagnostic::error(format!("Cannot update {} in place", route.name), detail);
            *outcome = Outcome::of(prior.clone()).with(refusal.at(outcome.replace.swap_remove(0)));
        }
    }

    pub(super) async fn apply(&self, request: wire::ApplyRequest) -> Result<wire::ApplyResponse> {
        let route = self.route(TypeKind::Resource, &request.type_name)?;
        let inputs = Inputs {
            prior: decode_object(route, &request.prior)?,
            planned: decode_object(route, &request.planned)?,
            config: decode_object(route, &request.config)?,
            ..Inputs::default()
        };
        let kind = match (inputs.prior.is_null(), inputs.planned.is_null()) {
            (_, true) => Kind::Delete,
            (true, _) => Kind::Create,
            _ => Kind::Update,
        };
        let (marks, mut stored) = private::unwrap(request.private);
        if kind != Kind::Delete {
            stored = Noted::Configured.set(stored, &configured_with_warning(route, &inputs.config));
        }
        let (operation, earlier) = (Operation::new(kind, &route.name, inputs), self.plan_notes.earlier());
        let in_force = Some(self.overrides.digest()).filter(|digest| !digest.is_empty());
        let mut outcome = if earlier.overrides.iter().eq(&in_force) {
            let is_replacement = kind == Kind::Delete && marks.is_create;
            let planned =
                Planned { is_replacement, notes: earlier.notes.clone(), ..self.with_meta(&request.provider_meta) };
            self.runner.run(operation, planned).await
        } else {
            let detail = format!(
                "The overrides in {} are not those that the plan used, so nobody has reviewed what they would do. Make the plan again.",
                overrides::FILE
            );
            operation.refused("The overrides have changed since the plan", detail)
        };
        if outcome.error().is_none() {
            stored = Noted::Imported.set(stored, &[]);
        }
        Ok(wire::ApplyResponse {
            state: encode_object(route, &outcome.state)?,
            identity: self.identity(route, &mut outcome, &request.identity).await?,
            diagnostics: diagnostics(&route.ty, outcome.diagnostics),
            legacy_type_system: route.schema.legacy,
            private: stored,
        })
    }
}

/// The arguments with `warn_when_removed` that a configuration sets.
fn configured_with_warning<'a>(route: &'a Route, config: &Value) -> Vec<&'a str> {
    let watched = route.schema.attributes.iter().filter(|(_, attribute)| attribute.warn_when_removed.is_some());
    let set = watched.filter(|(name, attribute)| !is_unset(attribute, &config[name], route.schema.legacy));
    set.map(|(name, _)| name.as_str()).collect()
}

fn removal_warnings(route: &Route, stored: &[u8], config: &Value, planned: &Value) -> Vec<Diagnostic> {
    let warning = |name: String| {
        let attribute = route.schema.attributes.get(&name)?;
        let has_no_effect = is_unset(attribute, &config[&name], route.schema.legacy) && !planned[&name].is_empty();
        let advice = attribute.warn_when_removed.as_ref().filter(|_| has_no_effect)?;
        let detail = format!(
            "`{name}` is no longer configured. {advice} To keep it without this warning, add it to `ignore_changes`."
        );
        Some(Diagnostic::warning(format!("Removing `{name}` from {} changes nothing", route.name), detail))
    };
    Noted::Configured.words(stored).into_iter().filter_map(warning).collect()
}
