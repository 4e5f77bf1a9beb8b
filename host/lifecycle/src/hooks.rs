//! Validation and planning, with the plugin's say in each.

use std::sync::Arc;

use tfwasm_core::codec::{ExtraKeys, conform};
use tfwasm_core::diagnostic::{Diagnostic, Failure, FailureKind};
use tfwasm_core::operation::{Inputs, Outcome};
use tfwasm_core::plan::compare::equivalent;
use tfwasm_core::plan::{self, Plan, Unset, legacy};
use tfwasm_model::schema::{Schema, along};
use tfwasm_model::{Path, Value};
use tfwasm_sandbox::Change;

use crate::placeholders;
use crate::session::Session;

pub async fn validate(session: &Arc<Session>, config: &Value) -> Outcome {
    let schema = session.schema();
    let mut outcome =
        Outcome { diagnostics: plan::validate(&session.route.name, schema, config), ..Outcome::default() };
    outcome.diagnostics.iter_mut().for_each(|found| found.detail = session.shown(&found.detail, 1200));
    if session.route.kind.is_stored() && !outcome.diagnostics.iter().any(Diagnostic::is_error) {
        let drafted = plan::draft(schema, &Value::Null, &Value::Null, config, Unset::Null);
        let validated = session.validate(&plan::for_plugin(schema, &drafted, config)).await;
        outcome.diagnostics.extend(validated.err().map(|failure| session.diagnose(failure)));
    }
    outcome
}

pub async fn plan(session: &Arc<Session>, inputs: &Inputs) -> Outcome {
    match try_plan(session, inputs).await {
        Ok(Plan { planned, mut replace, is_relaxed }) => {
            // A plugin that has asked the API knows more than the import did.
            let diagnostics = if inputs.is_imported && !session.has_asked() {
                spare_imported(session, inputs, &planned, &mut replace)
            } else {
                Vec::new()
            };
            let is_relaxed = is_relaxed || plan::has_inexact_number(&inputs.config);
            Outcome { state: planned, replace, diagnostics, is_relaxed, ..Outcome::default() }
        }
        Err(failure) => Outcome::of(inputs.prior.clone()).with(session.diagnose(failure)),
    }
}

/// An import cannot learn an argument that the API does not return, so a difference there is no reason to destroy.
fn spare_imported(
    session: &Session,
    Inputs { prior, config, .. }: &Inputs,
    planned: &Value,
    replace: &mut Vec<Path>,
) -> Vec<Diagnostic> {
    let schema = session.schema();
    let known = plan::unreturned::as_stored(&schema.attributes, prior, planned);
    let certain = plan::finish(schema, prior, config, known.clone(), &[]).replace;
    let is_spared = |path: &mut Path| !certain.contains(path) && known.at(path) != planned.at(path);
    let warning = |path: Path| {
        let detail = format!(
            "The API does not tell `{path}`, so the import could not. The state takes it from the configuration, and the \
             object stays as it is. If the object was made with another value, apply with -replace."
        );
        Diagnostic::warning(format!("An imported {} is taken on trust", session.route.name), detail).at(path)
    };
    replace.extract_if(.., is_spared).map(warning).collect()
}

async fn try_plan(session: &Arc<Session>, Inputs { prior, config, settings, .. }: &Inputs) -> Result<Plan, Failure> {
    let schema = session.schema();
    if needed_settings(schema).any(|(_, setting)| settings[setting].is_empty()) {
        // An old state may lack a value that the provider does supply.
        let supplied =
            |prior| require_provider_defaults(session, &plan::draft(schema, settings, prior, config, Unset::Null));
        supplied(prior).or_else(|_| supplied(&Value::Null))?;
    }
    let mut drafted = plan::draft(schema, settings, prior, config, Unset::Unknown);
    if let Some(refusal) = plan::duplicates(&session.route.name, schema, &drafted) {
        return Err(Failure::new(refusal.detail).at(refusal.path));
    }
    placeholders::keep_unchanged(session, prior, &mut drafted).await?;
    let changed = plan::changed(&schema.attributes, prior, &drafted);
    let change = Change {
        prior: &legacy::for_plugin(schema, prior),
        planned: &plan::for_plugin(schema, &drafted, config),
        changed: &changed,
    };
    let amendments = session.plan(change).await?;

    let broke = |path: &Path, what: &str| {
        let message = format!(
            "The plugin {} amended the plan of `{}`, which {what}.",
            session.route.plugin.name,
            tfwasm_core::text::excerpt(&path.to_string(), 200)
        );
        Failure::of(FailureKind::Crashed, message)
    };
    let (mut pinned, mut is_amended) = (Vec::new(), false);
    for (path, value) in amendments.values {
        let place = drafted.at_mut(&path).filter(|_| !path.is_root());
        let place = place.ok_or_else(|| broke(&path, "is not in the plan"))?;
        // A null may have added a key that the schema lacks.
        is_amended |= place.is_null() || *place != value;
        // The plugin may have worked it out from a setting that is not known yet, and would answer otherwise at apply.
        let is_output = config.at(&path).is_null()
            && along(&schema.attributes, &path).last().is_some_and(|last| last.is_computed());
        let may_change = is_output
            && !settings.is_known()
            && (prior.is_null() || !along(&schema.attributes, &path).iter().any(|step| step.replace));
        is_amended |= may_change;
        *place = if may_change { Value::Unknown } else { value };
        pinned.push(path);
    }
    if is_amended {
        drafted = conform(&session.route.ty, &drafted, ExtraKeys::Refuse)
            .map_err(|mismatch| broke(&mismatch.path, &mismatch.cause))?;
    }
    let mut plan = plan::finish(schema, prior, config, drafted, &pinned);
    for path in amendments.replace.into_iter().filter(|_| !prior.is_null()) {
        let top =
            path.steps().first().and_then(|name| Some((name, along(&schema.attributes, &path).into_iter().next()?)));
        let (name, attribute) = top.ok_or_else(|| broke(&path, "is not in the schema"))?;
        // Terraform refuses a path that is in neither value, and ignores one whose value stays.
        if prior.at(&path) != plan.planned.at(&path) {
            plan.replace.push(path);
        } else if !equivalent(attribute, &prior[name], &plan.planned[name]) {
            plan.replace.push(Path::root().join(name));
        }
    }
    if !schema.legacy
        && !pinned.is_empty()
        && !plan.is_relaxed
        && let Some(path) = plan::rules::violation(&schema.attributes, prior, config, &plan.planned)
    {
        return Err(broke(&path, "must be planned as it is configured"));
    }
    Ok(plan)
}

/// The attributes that must have a value, each with the setting that is its default.
fn needed_settings(schema: &Schema) -> impl Iterator<Item = (&String, &String)> {
    let needed = schema.attributes.iter().filter(|(_, attribute)| attribute.is_computed() && !attribute.may_be_empty);
    needed.filter_map(|(name, attribute)| Some((name, attribute.default_from.as_ref()?)))
}

/// The configuration of a list, an ephemeral resource or an action, as its plugin is given it.
pub fn with_defaults(session: &Session, Inputs { config, settings, .. }: &Inputs) -> Result<Value, Failure> {
    let drafted = plan::draft(session.schema(), settings, &Value::Null, config, Unset::Null);
    require_provider_defaults(session, &drafted)?;
    Ok(plan::for_plugin(session.schema(), &drafted, config))
}

/// A region or project that neither the resource nor the provider gives.
pub fn require_provider_defaults(session: &Session, object: &Value) -> Result<(), Failure> {
    let Some((name, setting)) = needed_settings(session.schema()).find(|(name, _)| object[name].is_empty()) else {
        return Ok(());
    };
    let message =
        format!("There is no {setting}. Set it on the resource, or set {}.", session.shared.manifest.places(setting));
    Err(Failure::new(message).at(Path::root().join(name)))
}
