//! A provider block's values, with the variables and defaults that stand in for what it leaves out.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use tfwasm_model::{Type, Value};

use crate::diagnostic::Diagnostic;
use crate::manifest::Manifest;

#[derive(Clone)]
pub struct Settings {
    manifest: Arc<Manifest>,
    /// The provider block alone.
    pub block: Value,
    resolved: Value,
    /// Where each value that is not from the block came from.
    origins: BTreeMap<String, String>,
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
            variables: Arc::new(variables),
            warnings: Vec::new(),
        };
        for (name, variables) in &manifest.environment {
            let set = variables.iter().find_map(|variable| Some((variable, settings.variable(variable)?)));
            if let Some((variable, text)) = set.filter(|_| settings.get(name).is_empty()) {
                let value = parse_variable(
                    variable,
                    text,
                    manifest.provider.get(name).and_then(|setting| setting.ty.as_ref()),
                )?;
                settings.imply(name, value, &format!("the variable {variable}"));
            }
        }
        for (name, setting) in &manifest.provider {
            settings.imply(name, setting.default.clone(), "the provider's default");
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

    pub fn flag(&self, name: &str) -> bool {
        self.get(name).as_text().is_some_and(|text| text == "true")
    }

    /// An environment variable, as [`text`](Settings::text) gives a setting.
    pub fn variable(&self, name: &str) -> Option<&str> {
        non_blank(self.variables.get(name)?)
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

fn parse_variable(variable: &str, text: &str, ty: Option<&Type>) -> Result<Value> {
    Ok(match (ty, text.to_ascii_lowercase().as_str()) {
        (Some(Type::Bool), "1" | "true" | "t" | "yes") => true.into(),
        (Some(Type::Bool), "0" | "false" | "f" | "no") => false.into(),
        (Some(Type::Bool), _) => bail!("The variable {variable} is {text:?}. Set it to true or false."),
        (Some(Type::Number), _) => match text.parse() {
            Ok(number) => Value::Number(number),
            Err(_) => bail!("The variable {variable} is {text:?}. Set it to a number."),
        },
        (Some(Type::List(_) | Type::Set(_)), _) => text.split(',').map(|item| Value::from(item.trim())).collect(),
        _ => text.into(),
    })
}
