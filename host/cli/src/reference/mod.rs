//! Reference pages from schemas, in the Terraform Registry's layout.

mod attributes;
pub mod prose;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use tfwasm_core::text::quoted;
use tfwasm_manifest::Manifest;
use tfwasm_model::schema::{Attribute, Attributes};
use tfwasm_package::{Package, Route};
use tfwasm_system::files;

/// How every page starts.
pub const MARK: &str = "---\n# Written by `tfwasm docs`.";

/// What a provider's pages need besides its schemas.
pub struct Project<'a> {
    /// The address that users write.
    pub source: String,
    /// Where `examples` lies, laid out as for HashiCorp's `tfplugindocs`.
    pub folder: Option<&'a Path>,
}

impl Project<'_> {
    fn example(&self, file: &str) -> Result<Vec<String>> {
        let path = self.folder.map(|folder| folder.join("examples").join(file)).filter(|path| path.exists());
        let Some(text) = path.map(|path| files::read_text(&path)).transpose()? else { return Ok(Vec::new()) };
        Ok(vec![prose::EXAMPLE.into(), format!("```terraform\n{}\n```", text.replace("\r\n", "\n").trim())])
    }
}

/// By path.
pub fn pages(package: &Package, project: &Project) -> Result<BTreeMap<String, String>> {
    let provider = package.manifest.name();
    let mut pages = BTreeMap::from([("index.md".into(), index(package, project)?)]);
    for route in package.routes() {
        let is_alias_of = |other: &&std::sync::Arc<Route>| {
            other.kind == route.kind && other.schema == route.schema && other.name.len() < route.name.len()
        };
        let folder = route.kind.docs_folder();
        let example = project.example(&format!("{folder}/{}/{}.tf", route.name, folder.trim_end_matches('s')))?;
        let original = package.routes().find(is_alias_of).map(|other| &**other);
        pages.insert(file_of(provider, route), page(provider, route, original, example));
    }
    Ok(pages)
}

fn short_name<'a>(provider: &str, route: &'a Route) -> &'a str {
    route.name.strip_prefix(provider).and_then(|rest| rest.strip_prefix('_')).unwrap_or(&route.name)
}

fn file_of(provider: &str, route: &Route) -> String {
    format!("{}/{}.md", route.kind.docs_folder(), short_name(provider, route))
}

fn head(title: &str, heading: &str, description: &str) -> Vec<String> {
    // JSON strings are YAML.
    let [title, summary] = [title, description].map(serde_json::Value::from);
    vec![
        format!(
            "{MARK} It keeps the paragraphs and sections that you add.\npage_title: {title}\ndescription: {summary}\n---"
        ),
        format!("# {heading}"),
        description.into(),
    ]
}

fn joined(paragraphs: Vec<String>) -> String {
    paragraphs.into_iter().filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn index(package: &Package, project: &Project) -> Result<String> {
    let (manifest, name) = (&package.manifest, package.manifest.name());
    let mut parts = head(&format!("{name} Provider"), &format!("{name} Provider"), &manifest.description);
    parts.push(format!(
        "```terraform\nterraform {{\n  required_providers {{\n    {name} = {{ source = \"{}\" }}\n  }}\n}}\n```",
        project.source
    ));
    parts.push(format!("Credentials come from {}.", manifest.credential_sources()));
    parts.extend(project.example("provider/provider.tf")?);
    parts.push("## Types".into());
    let listed = package.routes().map(|route| format!("- [`{}`]({})", route.label(), file_of(name, route)));
    parts.push(listed.collect::<Vec<_>>().join("\n"));
    parts.extend(attributes::sections(&with_variables(manifest)));
    Ok(joined(parts))
}

fn with_variables(manifest: &Manifest) -> Attributes {
    let described = |(name, setting): (&String, &Attribute)| {
        let variables = manifest.environment.get(name).filter(|variables| !variables.is_empty());
        let source = variables.map(|variables| format!(" When unset, it comes from `{}`.", variables.join("` or `")));
        (
            name.clone(),
            Attribute {
                description: format!("{}{}", setting.description, source.unwrap_or_default()),
                ..setting.clone()
            },
        )
    };
    manifest.provider.iter().map(described).collect()
}

fn page(provider: &str, route: &Route, original: Option<&Route>, example: Vec<String>) -> String {
    let (Route { name, schema, .. }, kind) = (route, route.kind.title());
    let mut parts = head(&format!("{name} {kind} - {provider}"), &format!("{name} ({kind})"), &schema.description);
    if let Some(original) = original {
        parts.push(format!("It has the schema of [`{}`]({}.md).", original.name, short_name(provider, original)));
        return joined(parts);
    }
    parts.extend(schema.deprecated.iter().map(|reason| format!("~> **Deprecated.** {reason}")));
    parts.extend(schema.moved_from.iter().map(|old| format!("A `moved` block can turn a `{old}` into this type.")));
    parts.extend(example);
    if let Some(ty) = &schema.returns {
        parts.push(format!(
            "`provider::{provider}::{name}({})` gives a value of the type {ty}.",
            schema.parameters.join(", ")
        ));
    }
    parts.extend(attributes::sections(&schema.attributes));
    if let Some(form) = schema.import.first() {
        let forms: Vec<String> = schema.import.iter().map(|form| form.replace("*}", "}")).collect();
        parts.push("## Import".into());
        parts.push(format!("The id is `{}`.", forms.join("` or `")));
        parts.push(format!(
            "```terraform\nimport {{\n  to = {name}.example\n  id = \"{}\"\n}}\n```",
            form.replace("*}", "}")
        ));
    }
    parts.extend(schema.identity.iter().map(|identity| {
        let optional =
            (!identity.optional.is_empty()).then(|| format!(", and optionally {}", quoted(&identity.optional, ", ")));
        format!(
            "An `import` block may give an `identity` instead, with {}{}.",
            quoted(&identity.required, ", "),
            optional.unwrap_or_default()
        )
    }));
    joined(parts)
}
