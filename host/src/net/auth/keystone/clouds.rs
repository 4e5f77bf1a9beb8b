//! An entry of clouds.yaml, laid over its profile in clouds-public.yaml and under its part of secure.yaml.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_norway::Value as Yaml;

use crate::files;
use crate::settings::Settings;

pub struct Entry {
    /// The first that has a value wins.
    layers: Vec<Yaml>,
    pub origin: String,
}

impl Entry {
    pub fn find(settings: &Settings, name: &str) -> Result<Entry> {
        let mut places = candidates(settings, "clouds");
        if let Some(named) = settings.variable("OS_CLIENT_CONFIG_FILE") {
            places.insert(0, files::expand_home(named));
        }
        let wanted = format!("{name:?}, which {} names", settings.origin("cloud"));
        let Some((path, clouds)) = first(&places)? else {
            let searched: Vec<_> = places.iter().map(|path| path.display().to_string()).collect();
            bail!("There is no clouds.yaml for the cloud {wanted}. These do not exist: {}.", searched.join(", "));
        };
        let part = |stem, section: &str, name: &str| -> Result<Yaml> {
            Ok(first(&candidates(settings, stem))?.map(|(_, file)| file[section][name].clone()).unwrap_or_default())
        };
        let layers = vec![part("secure", "clouds", name)?, clouds["clouds"][name].clone()];
        if layers.iter().all(Yaml::is_null) {
            let known: Vec<_> =
                clouds["clouds"].as_mapping().into_iter().flat_map(|map| map.keys()).filter_map(text).collect();
            bail!("{} has no cloud {wanted}. It has: [{}].", path.display(), known.join(", "));
        }
        let mut entry = Entry { layers, origin: format!("the cloud {name:?} in {}", path.display()) };
        if let Some(profile) = entry.get("profile").or_else(|| entry.get("cloud")) {
            entry.layers.push(part("clouds-public", "public-clouds", &profile)?);
        }
        Ok(entry)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.layers.iter().find_map(|layer| text(&layer[name]))
    }

    /// What its `auth` table has for one of the provider's settings.
    pub fn auth(&self, setting: &str) -> Option<String> {
        let names = [&setting.replace("tenant_", "project_").replace("user_name", "username"), setting];
        self.layers.iter().find_map(|layer| names.iter().find_map(|name| text(&layer["auth"][*name])))
    }

    pub fn warn_of_overruled(&self, settings: &mut Settings) {
        for (name, value) in settings.block.entries().clone() {
            if value.as_str().zip(self.auth(&name)).is_some_and(|(given, used)| !given.is_empty() && given != used) {
                settings.warn(&name, format!("`{name}` is not used, because {} has its own. Remove one.", self.origin));
            }
        }
    }

    /// Supplies what the block and the variables leave unsaid about where and how to connect.
    pub fn imply_connection(&self, settings: &mut Settings) {
        let names = [
            ("region", "region_name"),
            ("endpoint_type", "endpoint_type"),
            ("endpoint_type", "interface"),
            ("cacert_file", "cacert"),
            ("cert", "cert"),
            ("key", "key"),
        ];
        for (setting, name) in names {
            settings.imply(setting, self.get(name).into(), &self.origin);
        }
        let insecure = self.get("verify").map(|verify| ["false", "no"].contains(&verify.to_ascii_lowercase().as_str()));
        settings.imply("insecure", insecure.into(), &self.origin);
    }
}

fn candidates(settings: &Settings, stem: &str) -> Vec<PathBuf> {
    let in_home = settings.variable("HOME").map(|home| Path::new(home).join(".config/openstack"));
    let folders = [Some(".".into()), in_home, Some("/etc/openstack".into())].into_iter().flatten();
    folders.flat_map(|folder: PathBuf| ["yaml", "yml"].map(|end| folder.join(format!("{stem}.{end}")))).collect()
}

fn first(places: &[PathBuf]) -> Result<Option<(&Path, Yaml)>> {
    let Some(path) = places.iter().find(|path| path.exists()) else { return Ok(None) };
    let malformed = || format!("{} is malformed", path.display());
    let mut file: Yaml = serde_norway::from_str(&files::read_text(path)?).with_context(malformed)?;
    file.apply_merge().with_context(malformed)?;
    Ok(Some((path, file)))
}

/// Ids and passwords of digits alone are often left unquoted.
fn text(scalar: &Yaml) -> Option<String> {
    match scalar {
        Yaml::String(text) if !text.is_empty() => Some(text.clone()),
        Yaml::Number(number) => Some(number.to_string()),
        Yaml::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}
