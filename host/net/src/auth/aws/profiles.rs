//! The shared config and credentials files.

use std::path::PathBuf;

use anyhow::{Context, Result};
use aws_config::profile::{Profile, ProfileSet};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_runtime::env_config::property::PropertiesKey;
use aws_types::os_shim_internal::{Env, Fs};
use regex_lite::{Captures, Regex};
use tfwasm_manifest::settings::Settings;
use tfwasm_model::Value;
use tfwasm_system::files;

pub struct Profiles {
    pub all: ProfileSet,
    /// The files that were looked for, for an error.
    pub files: String,
}

impl Profiles {
    pub async fn load(settings: &Settings) -> Result<Profiles> {
        let (mut contents, mut names) = (EnvConfigFiles::builder(), Vec::new());
        for (kind, setting, variable, default) in [
            (EnvConfigFileKind::Config, "shared_config_files", "AWS_CONFIG_FILE", "~/.aws/config"),
            (
                EnvConfigFileKind::Credentials,
                "shared_credentials_files",
                "AWS_SHARED_CREDENTIALS_FILE",
                "~/.aws/credentials",
            ),
        ] {
            let listed: Vec<&str> = settings.get(setting).items().iter().filter_map(Value::as_str).collect();
            for given in if listed.is_empty() { vec![settings.variable(variable).unwrap_or(default)] } else { listed } {
                let path = expand(settings, given)?;
                let text = if path.exists() { files::read_text(&path)? } else { String::new() };
                contents = contents.with_contents(kind, text);
                names.push(files::shown(&path));
            }
        }
        let (files, selected) = (names.join(" or "), settings.text("profile").unwrap_or("default").to_owned());
        let all = aws_config::profile::load(&Fs::real(), &Env::real(), &contents.build(), Some(selected.into())).await;
        Ok(Profiles { all: all.with_context(|| format!("{files} is malformed"))?, files })
    }

    /// Fills the settings that the selected profile has.
    pub fn imply(&self, settings: &mut Settings) {
        let origin = |key: &str| format!("`{key}` in the profile {}", self.all.selected_profile());
        for (setting, key) in [("region", "region"), ("custom_ca_bundle", "ca_bundle")] {
            settings.imply(setting, self.get(key).into(), &origin(key));
        }
        for key in ["use_fips_endpoint", "use_dualstack_endpoint"] {
            settings.imply(key, self.get(key).map(|text| text.eq_ignore_ascii_case("true")).into(), &origin(key));
        }
        for key in ["ec2_metadata_service_endpoint", "ec2_metadata_service_endpoint_mode"] {
            let variable = format!("AWS_{}", key.to_uppercase());
            let given: Value = settings.variable(&variable).into();
            settings.imply(key, given, &format!("the variable {variable}"));
            settings.imply(key, self.get(key).into(), &origin(key));
        }
    }

    /// None only if no profile is asked for and there is no default one.
    pub fn selected(&self, settings: &Settings) -> Result<Option<&Profile>> {
        match settings.text("profile").filter(|name| *name != "default") {
            Some(name) => self.named(name, &settings.origin("profile")).map(Some),
            None => Ok(self.all.get_profile("default")),
        }
    }

    pub fn named(&self, name: &str, origin: &str) -> Result<&Profile> {
        self.all.get_profile(name).with_context(|| {
            format!("There is no profile {name:?} in {}. Correct {origin}, or add it with `aws configure`.", self.files)
        })
    }

    /// A key of the selected profile.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.all.get(key).filter(|text| !text.is_empty())
    }

    /// From the `[services NAME]` section that the selected profile names.
    pub fn service_endpoint(&self, service: &str) -> Option<&str> {
        let section = PropertiesKey::builder().section_key("services").section_name(self.get("services")?);
        let key = section.property_name(service).sub_property_name("endpoint_url").build().ok()?;
        self.all.other_sections().get(&key).map(String::as_str)
    }
}

/// The official provider takes `~` and `$HOME` in these paths.
pub fn expand(settings: &Settings, path: &str) -> Result<PathBuf> {
    if !path.contains('$') {
        return Ok(files::expand_home(path));
    }
    let value = |found: &Captures| settings.variable(&found[1]).unwrap_or_default().to_owned();
    Ok(files::expand_home(&Regex::new(r"\$\{?(\w+)\}?")?.replace_all(path, value)))
}
