//! Tells whether a scenario is as it was recorded. Only Terraform can check its steps and its configuration.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use tfwasm_system::digest::sha256;
use tfwasm_system::files;

use super::Scenario;

const FORMAT: u32 = 1;
const FILE: &str = "recorded.toml";
const ENDINGS: [&str; 6] = [".tf", ".tofu", ".tf.json", ".tfvars", ".hcl", super::FILE];

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: u32,
    sha256: String,
}

impl Scenario {
    fn digest(&self) -> Result<String> {
        let mut names =
            Vec::from_iter(self.folder.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok()));
        names.retain(|name| !name.starts_with('.') && ENDINGS.iter().any(|ending| name.ends_with(ending)));
        names.sort();
        let texts: Vec<String> =
            names.iter().map(|name| files::read_text(&self.folder.join(name))).collect::<Result<_>>()?;
        Ok(sha256(texts.join("\0").replace('\r', "").as_bytes()))
    }

    pub(super) fn write_stamp(&self) -> Result<()> {
        let stamp = toml::to_string(&Stamp { format: FORMAT, sha256: self.digest()? })?;
        files::replace(&self.cassette_folder().join(FILE), stamp.as_bytes())
    }

    /// False for cassettes that do not say what they were recorded with.
    pub fn has_changed(&self) -> Result<bool> {
        let file = self.cassette_folder().join(FILE);
        Ok(file.exists() && files::parse_toml::<Stamp>(&files::read_text(&file)?, FORMAT)?.sha256 != self.digest()?)
    }
}
