//! A provider's mappings, as the types and grants of one more plugin.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use tfwasm_mapping::{FORMAT, Mapping, Paging};
use tfwasm_model::schema::Document;
use tfwasm_system::files;

/// Its name in the manifest, and that of its crate.
pub const PLUGIN: &str = "mapped";

/// By the name of the type.
#[derive(Default)]
pub struct Mappings(BTreeMap<String, Mapping>);

impl Mappings {
    /// Those that a manifest's text names, which need not be valid without them.
    pub fn of(manifest: &str, folder: &Path) -> Result<Mappings> {
        let top: toml::Table = manifest.parse().unwrap_or_default();
        let text = |key| top.get(key).and_then(toml::Value::as_str);
        let Some((provider, own)) = text("name").zip(text("mappings")) else { return Ok(Mappings::default()) };
        let read = |(stem, path): (String, std::path::PathBuf)| {
            let parse = || {
                let is_plain = stem.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '_'));
                ensure!(
                    is_plain,
                    "its name ends that of a type, so it may hold only lower-case letters, digits and underscores"
                );
                let mapping: Mapping = files::parse_toml(&files::read_text(&path)?, FORMAT)?;
                mapping.check().map_err(|fault| anyhow!(fault))?;
                let services = top.get("services").and_then(|services| services.get(mapping.service()));
                ensure!(services.is_some(), "the manifest has no [services.{}]", mapping.service());
                tfwasm_core::schema::check(&mapping.resource()).map(|()| mapping)
            };
            Ok((
                format!("{provider}_{stem}"),
                parse().with_context(|| format!("the mapping {} is not valid", path.display()))?,
            ))
        };
        let all = files::named_with_ending(&folder.join(own), "toml")?;
        ensure!(!all.is_empty(), "{} has no mapping", folder.join(own).display());
        Ok(Mappings(all.into_iter().map(read).collect::<Result<_>>()?))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What the manifest's text is to end with, so that a package shows all that it grants.
    pub fn manifest_table(&self) -> String {
        let listed = |lines: Vec<&String>| {
            lines.into_iter().map(|line| format!("  {},\n", toml::Value::from(line.as_str()))).collect::<String>()
        };
        let mut grants: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        self.0.values().for_each(|mapping| grants.entry(mapping.service()).or_default().extend(mapping.grants()));
        let lists =
            listed(self.0.iter().filter(|(_, mapping)| mapping.filter().is_some()).map(|(name, _)| name).collect());
        let types = listed(self.0.keys().collect());
        let allowed = grants.iter().map(|(service, lines)| {
            format!("allow.{} = [\n{}]\n", toml::Value::from(*service), listed(lines.iter().collect()))
        });
        format!(
            "\n[plugins.{PLUGIN}]\nresources = [\n{types}]\ndata_sources = [\n{types}]\nlists = [\n{lists}]\n{}",
            allowed.chain(self.0.values().filter_map(batch_rule)).collect::<String>()
        )
    }

    pub fn schemas(&self) -> Document {
        let of =
            |schema: fn(&Mapping) -> _| self.0.iter().map(|(name, mapping)| (name.clone(), schema(mapping))).collect();
        Document {
            format: tfwasm_model::schema::FORMAT,
            resources: of(Mapping::resource),
            data_sources: of(Mapping::data_source),
            lists: self.0.iter().filter_map(|(name, mapping)| Some((name.clone(), mapping.filter()?))).collect(),
            ..Document::default()
        }
    }

    /// As the plugin is given them.
    pub fn to_json(&self) -> Result<BTreeMap<String, String>> {
        let bare = |mapping: &Mapping| {
            let mut bare = mapping.clone();
            bare.attributes
                .values_mut()
                .for_each(|field| (field.example, field.options.description) = Default::default());
            serde_json::to_string(&bare)
        };
        self.0.iter().map(|(name, mapping)| Ok((name.clone(), bare(mapping)?))).collect()
    }
}

/// For a list that `answers_reads`.
fn batch_rule(mapping: &Mapping) -> Option<String> {
    let (read, list) = mapping.read.0.first().zip(mapping.list.0.first()).filter(|(_, list)| list.answers_reads)?;
    let id: Vec<&str> =
        read.request.path.names().filter(|name| list.request.names().all(|other| other != *name)).collect();
    let key: Vec<String> = id.iter().filter_map(|name| Some(mapping.member(name)?.read_at())).collect();
    let target = list.request.to_string().split_once(' ')?.1.to_owned();
    let mut rule = serde_json::json!({
        "operation": read.request.operation(), "id": id, "list": target, "items": list.reply, "key": key, "wrap": read.reply,
    });
    match &list.paging {
        Some(Paging::Page { parameter, first: None | Some(1) }) => rule["page"] = parameter.as_str().into(),
        Some(Paging::Offset { parameter }) => rule["offset"] = parameter.as_str().into(),
        Some(Paging::Cursor { parameter, next }) => rule["next"] = serde_json::json!({ parameter: next }),
        // The first page still answers for those that it has.
        _ => {}
    }
    let lines = toml::Table::try_from(rule).ok()?.into_iter().map(|(key, value)| format!("{key} = {value}\n"));
    Some(format!("\n[[services.{}.batch]]\n{}", toml::Value::from(mapping.service()), lines.collect::<String>()))
}
