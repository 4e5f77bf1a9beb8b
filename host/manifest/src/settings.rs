//! A provider block's values, with the variables and defaults for what it leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, bail};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_model::schema::Attribute;
use tfwasm_model::{Type, Value};

use crate::Manifest;

#[derive(Clone)]
pub struct Settings {
    manifest: Arc<Manifest>,
    /// The provider block alone.
    pub block: Value,
    resolved: Value,
    /// Where each value that is not from the block came from.
    origins: BTreeMap<String, String>,
    defaulted: BTreeSet<String>,
    variables: Arc<BTreeMap<String, String>>,
    pub warnings: Vec<Diagnostic>,
}

/// The process's environment, less what is not text.
pub fn process_variables() -> BTreeMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

impl Settings {
    pub fn resolve(manifest: Arc<Manifest>, block: Value, variables: BTreeMap<String, String>) -> Result<Settings> {
        let mut settings = Settings {
            manifest: manifest.clone(),
            resolved: block.clone(),
            block,
            origins: BTreeMap::new(),
            defaulted: BTreeSet::new(),
            variables: Arc::new(variables),
            warnings: Vec::new(),
        };
        for (name, variables) in &manifest.environment {
            let set = variables.iter().find_map(|variable| Some((variable, settings.variable(variable)?)));
            if let Some((variable, text)) = set.filter(|_| settings.get(name).is_empty()) {
                let value = parse_variable(variable, text, manifest.provider.get(name))?;
                settings.imply(name, value, &format!("the variable {variable}"));
            }
        }
        for (name, setting) in &manifest.provider {
            if settings.get(name).is_empty() && !setting.default.is_null() {
                settings.imply(name, setting.default.clone(), "the provider's default");
                settings.defaulted.insert(name.clone());
            }
        }
        Ok(settings)
    }

    /// Gives a setting a value found elsewhere, such as in a profile, unless it has one.
    pub fn imply(&mut self, name: &str, value: Value, origin: &str) {
        if self.get(name).is_empty() && !value.is_null() {
            self.resolved.set(name, value);
            self.origins.insert(name.into(), origin.into());
        }
    }

    /// Tells the user that a setting is not used, and why.
    pub fn warn(&mut self, setting: &str, message: String) {
        let summary = format!("Ineffective argument of the {} provider", self.manifest.name());
        self.warnings.push(Diagnostic::warning(summary, message).at(setting.into()));
    }

    pub fn get(&self, name: &str) -> &Value {
        &self.resolved[name]
    }

    /// A string setting without the white space around it; None if that leaves nothing.
    pub fn text(&self, name: &str) -> Option<&str> {
        non_blank(self.get(name).as_str()?)
    }

    /// Spaces may be part of a password. The line break at the end of a file is not.
    pub fn password(&self, name: &str) -> Option<&str> {
        let text = self.get(name).as_str()?;
        let variables = self.manifest.environment.get(name).into_iter().flatten();
        let mut untrimmed =
            variables.filter_map(|variable| self.variables.get(variable)).filter(|raw| raw.trim() == text);
        let exact = untrimmed.next().filter(|_| self.block[name].is_empty()).map_or(text, String::as_str);
        Some(exact.trim_end_matches(['\r', '\n'])).filter(|exact| !exact.trim().is_empty())
    }

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).as_text().is_some_and(|text| text == "true")
    }

    /// An environment variable, as [`text`](Settings::text) gives a setting.
    pub fn variable(&self, name: &str) -> Option<&str> {
        non_blank(self.variables.get(name)?)
    }

    /// The variables whose names start like this, by the rest of their names.
    pub fn variables_after(&self, prefix: &str) -> impl Iterator<Item = (&str, &str)> {
        let all = self.variables.iter();
        all.filter_map(move |(name, text)| {
            Some((name.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, &text[..]))
        })
    }

    /// Whether nothing but the manifest gave a setting its value.
    pub fn is_default(&self, name: &str) -> bool {
        self.get(name).is_null() || self.defaulted.contains(name)
    }

    /// `$VARIABLE`, `setting`, or `block.setting` from the first such block that has it.
    pub fn look_up(&self, source: &str) -> Option<&str> {
        match (source.strip_prefix('$'), source.split_once('.')) {
            (Some(variable), _) => self.variable(variable),
            (_, Some((block, name))) => {
                let blocks = self.get(block);
                blocks.items().iter().chain([blocks]).find_map(|block| non_blank(block[name].as_str()?))
            }
            _ => self.text(source),
        }
    }

    /// Where a setting's value came from, for an error.
    pub fn origin(&self, name: &str) -> String {
        self.origins.get(name).cloned().unwrap_or_else(|| format!("`{name}` in the provider block"))
    }

    /// Where a setting can be given, for an error.
    pub fn places(&self, name: &str) -> String {
        self.manifest.places(name)
    }

    /// What plugins may see.
    pub fn visible(&self) -> Value {
        self.manifest.visible.iter().map(|name| (name.get_ref().clone(), self.get(name.get_ref()).clone())).collect()
    }
}

fn non_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// An error never has the value, which may be a credential that was put in the wrong variable.
fn parse_variable(variable: &str, text: &str, setting: Option<&Attribute>) -> Result<Value> {
    let Some(setting) = setting else { return Ok(text.into()) };
    Ok(match (&setting.ty, text.to_ascii_lowercase().as_str()) {
        (Some(Type::Bool), "1" | "true" | "t" | "yes") => true.into(),
        (Some(Type::Bool), "0" | "false" | "f" | "no") => false.into(),
        (Some(Type::Bool), _) => bail!("The variable {variable} is not a bool. Set it to true or false."),
        (Some(Type::Number), _) => match text.parse() {
            Ok(number) => Value::Number(number),
            Err(_) => bail!("The variable {variable} is not a number. Set it to a number."),
        },
        (Some(Type::List(_) | Type::Set(_)), _) => text.split(',').map(|item| Value::from(item.trim())).collect(),
        _ => match (&setting.unsupported, tfwasm_core::plan::check_text(setting, text)) {
            (Some(reason), _) => bail!("The variable {variable} is not supported: {reason}. Unset it."),
            (None, Err(rule)) => bail!("The variable {variable} must {rule}. Correct or unset it."),
            (None, Ok(())) => text.into(),
        },
    })
}
