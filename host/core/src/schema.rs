//! Checks a plugin's schema before anything relies on it, and adds what the host supplies.

use anyhow::{Context, Result, bail, ensure};
use tfwasm_model::schema::{self, Attribute, Attributes, Format, Mode, Nested, Nesting, Schema, Syntax};
use tfwasm_model::{Path, Type};

use crate::codec::{ExtraKeys, conform};
use crate::limits;

pub fn check(schema: &Schema) -> Result<()> {
    check_attributes(&schema.attributes, schema.legacy)?;
    check_references(&schema.attributes, &schema.attributes)?;
    for name in &schema.natural_key {
        ensure!(schema.attributes.contains_key(name), "`natural_key` names `{name}`, which is not an attribute");
    }
    let is_function = schema.returns.is_some();
    let are_in_order = schema.parameters.len() == schema.attributes.len()
        && schema.attributes.keys().all(|name| schema.parameters.contains(name));
    ensure!(!is_function || are_in_order, "`parameters` must name each attribute once");
    for (step, default) in &schema.timeouts {
        ensure!(["create", "read", "update", "delete"].contains(&step.as_str()), "there is no timeout for `{step}`");
        ensure!(
            crate::text::parse_duration(default).is_some(),
            "the timeout of `{step}` is {default:?}, not a duration such as 10m"
        );
    }
    for form in &schema.import {
        crate::import_id::check_form(form).with_context(|| format!("the import form {form:?}"))?;
    }
    Ok(())
}

pub fn check_attributes(attributes: &Attributes, legacy: bool) -> Result<()> {
    check_at_depth(attributes, legacy, 0)
}

fn check_at_depth(attributes: &Attributes, legacy: bool, depth: usize) -> Result<()> {
    ensure!(depth <= limits::SCHEMA_DEPTH, "it is nested more deeply than the limit of {}", limits::SCHEMA_DEPTH);
    for (name, attribute) in attributes {
        let is_plain =
            !name.is_empty() && name.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '_'));
        ensure!(is_plain, "the name {name:?} may hold only lower-case letters, digits and underscores");
        check_attribute(attribute, legacy, depth).with_context(|| format!("`{name}`"))?;
    }
    Ok(())
}

fn check_attribute(attribute: &Attribute, legacy: bool, depth: usize) -> Result<()> {
    match (&attribute.ty, &attribute.nested) {
        (Some(ty), None) => ensure!(!has_dynamic_elements(ty), "a dynamic type cannot lie inside a collection"),
        (None, Some(nested)) => {
            check_at_depth(&nested.attributes, legacy, depth + 1)?;
            ensure!(!has_dynamic_elements(&attribute.value_type()), "a dynamic type cannot lie inside a collection");
            let writes_only = nested.attributes.values().any(|inner| inner.write_only);
            ensure!(!writes_only || nested.nesting != Nesting::Set, "a set cannot hold a write-only attribute");
        }
        _ => bail!("it needs either `type` or `nested`"),
    }
    if attribute.is_block() {
        ensure!(!attribute.write_only, "a block cannot be write-only; mark its members instead");
        ensure!(attribute.mode != Mode::Computed, "a block cannot be computed; use `objects` or a nested attribute");
        ensure!(
            legacy || !attribute.is_computed(),
            "only a legacy type can have computed blocks; use a nested attribute"
        );
    }
    ensure!(
        legacy || !(attribute.keep_unset || attribute.resolved || attribute.store.is_some()),
        "`keep_unset`, `resolved` and `store` are for legacy types"
    );
    ensure!(
        !attribute.write_only || !(attribute.is_computed() || attribute.has_default()),
        "a write-only attribute cannot be computed or have a default"
    );
    ensure!(
        attribute.warn_when_removed.is_none() || depth == 0 && attribute.is_argument() && attribute.is_computed(),
        "`warn_when_removed` is for a top-level argument that is also computed"
    );
    ensure!(
        attribute.generate.is_none() || attribute.mode == Mode::OptionalComputed,
        "`generate` needs the mode `optional_computed`"
    );
    conform(&attribute.value_type(), &attribute.default, ExtraKeys::Refuse)
        .map_err(|mismatch| anyhow::anyhow!("its default {}", mismatch.cause))?;
    if let Some(pattern) = &attribute.pattern {
        regex_lite::Regex::new(pattern).context("its pattern")?;
    }
    Ok(())
}

fn has_dynamic_elements(ty: &Type) -> bool {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => element.has_dynamic(),
        Type::Tuple(elements) => elements.iter().any(has_dynamic_elements),
        Type::Object(fields) => fields.values().any(has_dynamic_elements),
        _ => false,
    }
}

/// A rule that names a missing attribute would never fire.
pub fn check_references(attributes: &Attributes, root: &Attributes) -> Result<()> {
    for (name, attribute) in attributes {
        let Attribute { replace_when, applies_when, allowed_when, required_when, filled_when, .. } = attribute;
        let conditions = [replace_when, applies_when, allowed_when, required_when, filled_when];
        let tested = conditions
            .into_iter()
            .flatten()
            .chain(attribute.refuse_when.iter().map(|refusal| &refusal.when))
            .flat_map(|condition| condition.paths())
            .map(|(path, from_root)| (path.clone(), from_root));
        let siblings = attribute
            .conflicts_with
            .iter()
            .chain(&attribute.requires)
            .chain(&attribute.exactly_one_of)
            .chain(attribute.generate.iter().flat_map(|generate| &generate.prefix_from));
        let named = siblings.map(|name| (name, false)).chain(attribute.changes_with.iter().map(|name| (name, true)));
        for (path, from_root) in tested.chain(named.map(|(name, from_root)| (Path::from(name.as_str()), from_root))) {
            let passed = schema::along(if from_root { root } else { attributes }, &path);
            let names = path.steps().iter().filter(|step| step.parse::<usize>().is_err()).count();
            let has_free_keys =
                |last: &Attribute| last.nested.as_ref().is_none_or(|nested| nested.nesting == Nesting::Map);
            let exists = passed.last().is_some_and(|last| passed.len() >= names || has_free_keys(last));
            ensure!(exists, "a rule of `{name}` names `{path}`, which is not an attribute there");
        }
        if let Some(nested) = &attribute.nested {
            check_references(&nested.attributes, root).with_context(|| format!("`{name}`"))?;
        }
    }
    Ok(())
}

pub fn with_timeouts_block(mut schema: Schema) -> Schema {
    let member = |(step, default): (&String, &String)| {
        let description = format!("How long a {step} may take. The default is {default}.");
        (
            step.clone(),
            Attribute { description, format: Some(Format::Duration), ..Attribute::of(Type::String, Mode::Optional) },
        )
    };
    if !schema.timeouts.is_empty() {
        let nested = Nested {
            nesting: Nesting::Single,
            syntax: Syntax::Block,
            attributes: schema.timeouts.iter().map(member).collect(),
        };
        schema
            .attributes
            .insert("timeouts".into(), Attribute { nested: Some(nested), local: true, ..Attribute::default() });
    }
    schema
}

pub fn identity_type(schema: &Schema) -> Option<Type> {
    let identity = schema.identity.as_ref()?;
    let ty = |name: &String| schema.attributes.get(name).map_or(Type::String, Attribute::value_type);
    Some(Type::Object(
        identity.required.iter().chain(&identity.optional).map(|name| (name.clone(), ty(name))).collect(),
    ))
}

/// Terraform removes from a stored state whatever the schema lacks, unless the version has changed. So it is told of
/// each `renamed_from` name, as an output that is always null. None if there is no such name.
pub fn with_former_names(attributes: &Attributes) -> Option<Attributes> {
    let mut changes = Attributes::new();
    for (name, attribute) in attributes {
        for former in attribute.renamed_from.iter().filter(|former| !attributes.contains_key(*former)) {
            let description = format!("Always null. It is now `{name}`.");
            let sensitive = attribute.sensitive;
            let output = Attribute { description, sensitive, ..Attribute::of(attribute.value_type(), Mode::Computed) };
            changes.insert(former.clone(), output);
        }
        // A configuration must spell out every member of a plain object, so none can be added there.
        if let Some(nested) = attribute.nested.as_ref().filter(|nested| nested.syntax != Syntax::Objects)
            && let Some(inner) = with_former_names(&nested.attributes)
        {
            let nested = Some(Nested { attributes: inner, ..nested.clone() });
            changes.insert(name.clone(), Attribute { nested, ..attribute.clone() });
        }
    }
    (!changes.is_empty()).then(|| attributes.clone().into_iter().chain(changes).collect())
}
