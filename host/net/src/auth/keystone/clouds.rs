//! An entry of clouds.yaml, laid over its profile in clouds-public.yaml and under its part of secure.yaml.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde_norway::Value as Yaml;
use tfwasm_manifest::settings::Settings;
use tfwasm_system::files;

use super::yaml;
use crate::auth::malformed_yaml;

/// What a login takes from an entry's `auth` table.
const AUTH_KEYS: &str = "auth_url token username user_name user_id password application_credential_id \
    application_credential_name application_credential_secret system_scope project_name project_id tenant_name tenant_id \
    user_domain_name user_domain_id project_domain_name project_domain_id domain_name domain_id default_domain trust_id";

pub struct Entry {
    /// The first that has a value wins.
    layers: Vec<Yaml>,
    pub origin: String,
}

impl Entry {
    pub fn find(settings: &Settings, name: &str) -> Result<Entry> {
        let mut places = candidates("clouds");
        if let Some(named) = settings.variable("OS_CLIENT_CONFIG_FILE") {
            places.insert(0, files::expand_home(named));
        }
        let wanted = format!("{name:?}, which {} names", settings.origin("cloud"));
        let Some((path, clouds)) = first(&places)? else {
            let searched: Vec<_> = places.iter().map(|path| files::shown(path)).collect();
            bail!("There is no clouds.yaml for the cloud {wanted}. These do not exist: {}.", searched.join(", "));
        };
        let part = |stem, section: &str, name: &str| -> Result<Yaml> {
            Ok(first(&candidates(stem))?.map(|(_, file)| file[section][name].clone()).unwrap_or_default())
        };
        let layers = vec![part("secure", "clouds", name)?, clouds["clouds"][name].clone()];
        if layers.iter().all(Yaml::is_null) {
            let known: Vec<_> =
                clouds["clouds"].as_mapping().into_iter().flat_map(|map| map.keys()).filter_map(text).collect();
            bail!("{} has no cloud {wanted}. It has: [{}].", path.display(), known.join(", "));
        }
        let mut entry = Entry { layers, origin: format!("the cloud {name:?} in {}", path.display()) };
        if let Some(profile) = entry.get("profile").or_else(|| entry.get("cloud")) {
            let public = part("clouds-public", "public-clouds", &profile)?;
            ensure!(
                !public.is_null(),
                "{} names the profile {profile:?}, which no clouds-public.yaml has. Add it there, or remove the name.",
                entry.origin
            );
            entry.layers.push(public);
        }
        let region = settings.text("region").map(String::from).or_else(|| entry.get("region_name"));
        let mut regions = entry.layers.iter().flat_map(|layer| layer["regions"].as_sequence()).flatten();
        if let Some(listed) = regions.find(|listed| region.is_some() && text(&listed["name"]) == region) {
            let values = listed["values"].clone();
            entry.layers.insert(0, values);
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

    pub fn warn_of_unused(&self, settings: &mut Settings) {
        for (name, value) in settings.block.entries().clone() {
            if value.as_str().zip(self.auth(&name)).is_some_and(|(given, used)| !given.is_empty() && given != used) {
                settings.warn(&name, format!("`{name}` is not used, because {} has its own. Remove one.", self.origin));
            }
        }
        let keys = self.layers.iter().flat_map(|layer| layer["auth"].as_mapping()).flat_map(|auth| auth.keys());
        for key in keys.filter_map(text).filter(|key| !AUTH_KEYS.split_whitespace().any(|known| known == key)) {
            // A line with no space after its colon is all key.
            let key = key.split([':', '=', ' ']).next().unwrap_or_default();
            settings.warn("cloud", format!("`auth.{key}` of {} is not used. Remove it.", self.origin));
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

fn candidates(stem: &str) -> Vec<PathBuf> {
    let folders = [".", "~/.config/openstack", "/etc/openstack"].into_iter().map(files::expand_home);
    folders.flat_map(|folder| ["yaml", "yml"].map(|end| folder.join(format!("{stem}.{end}")))).collect()
}

fn first(places: &[PathBuf]) -> Result<Option<(&Path, Yaml)>> {
    let Some(path) = places.iter().find(|path| path.exists()) else { return Ok(None) };
    let file = yaml::parse(&files::read_text(path)?).map_err(|cause| malformed_yaml(path, &cause))?;
    Ok(Some((path, file)))
}

fn text(scalar: &Yaml) -> Option<String> {
    scalar.as_str().filter(|text| !text.is_empty()).map(String::from)
}
