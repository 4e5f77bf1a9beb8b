//! The types that a configuration names. It is searched and not parsed, so any version of the language will do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex_lite::Regex;
use serde_json::Value as Json;
use tfwasm_core::kind::TypeKind;
use tfwasm_system::files;

use super::Module;

const ENDINGS: [&str; 9] = [
    ".tf",
    ".tofu",
    ".tftest.hcl",
    ".tofutest.hcl",
    ".tfquery.hcl",
    ".tf.json",
    ".tofu.json",
    ".tftest.json",
    ".tofutest.json",
];
const BLOCKS: [(&str, TypeKind); 5] = [
    ("resource", TypeKind::Resource),
    ("data", TypeKind::DataSource),
    ("list", TypeKind::List),
    ("ephemeral", TypeKind::Ephemeral),
    ("action", TypeKind::Action),
];

/// The text of each file.
pub struct Configuration(Vec<String>);

impl Configuration {
    /// That of a module, of those that `init` has found it to call, and of any further folders.
    pub fn read(module: &Module, more: &[&Path]) -> Result<Configuration> {
        let called: Json = files::read_text(&module.data.join("modules/modules.json"))
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let called =
            called["Modules"].as_array().into_iter().flatten().filter_map(|each| each["Dir"].as_str().map(Path::new));
        let folders: BTreeSet<PathBuf> = called
            .chain(more.iter().copied())
            .chain([Path::new("")])
            .map(|folder| module.folder.join(folder))
            .collect();
        let paths: BTreeSet<PathBuf> =
            folders.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path()).collect();
        let is_source =
            |path: &&PathBuf| path.is_file() && ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending));
        Ok(Configuration(paths.iter().filter(is_source).map(|path| files::read_text(path)).collect::<Result<_>>()?))
    }

    pub fn digest(&self) -> String {
        tfwasm_system::digest::sha256(self.0.join("\0").as_bytes())
    }

    /// Every name that occurs, in a comment too.
    pub fn words(&self) -> BTreeSet<&str> {
        self.0
            .iter()
            .flat_map(|text| text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character)))
            .collect()
    }

    /// The label of each of a provider's types that has a block, and of each of its functions that is called.
    pub fn labels(&self, provider: &str) -> Result<BTreeSet<String>> {
        let block = Regex::new(r#"(?m)^\s*(resource|data|list|ephemeral|action)\s+"?([\w-]+)"?\s+"?[\w-]+"?\s*\{"#)?;
        let (call, comment) =
            (Regex::new(&format!(r"provider::{provider}::(\w+)"))?, Regex::new(r"(?ms)^\s*/\*.*?\*/")?);
        let mut found = BTreeSet::new();
        for text in &self.0 {
            let (json, text) = (serde_json::from_str::<Json>(text).unwrap_or_default(), comment.replace_all(text, ""));
            let blocks = Vec::from_iter(block.captures_iter(&text));
            for (keyword, kind) in BLOCKS {
                let objects =
                    json[keyword].as_array().into_iter().flatten().chain([&json[keyword]]).filter_map(Json::as_object);
                let names = blocks
                    .iter()
                    .filter(|block| &block[1] == keyword)
                    .map(|block| &block[2])
                    .chain(objects.flat_map(|types| types.keys().map(String::as_str)));
                found
                    .extend(names.filter(|name| name.split('_').next() == Some(provider)).map(|name| kind.label(name)));
            }
            found.extend(call.captures_iter(&text).map(|call| TypeKind::Function.label(&call[1])));
        }
        Ok(found)
    }
}
