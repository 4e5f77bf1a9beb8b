//! Terraform's plugin cache holds one package for each address and version. So a package under another provider's name
//! would displace that provider for every project that shares the cache.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex_lite::Regex;
use tfwasm_manifest::address::{Address, platform};
use tfwasm_system::files;

use crate::layout;

/// The caches of both CLIs, each with the place that names it.
fn configured() -> Result<Vec<(PathBuf, String)>> {
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(folder) = variable("TF_PLUGIN_CACHE_DIR") {
        return Ok(vec![(folder.into(), "TF_PLUGIN_CACHE_DIR".into())]);
    }
    let configurations = match variable("TF_CLI_CONFIG_FILE") {
        Some(file) => vec![file.into()],
        None => usual_configurations(),
    };
    let setting = Regex::new(r#"(?m)^[\s{]*"?plugin_cache_dir"?\s*[=:]\s*"([^"]+)""#)?;
    let cache = |file: &PathBuf| {
        let text = files::read_text(file).ok()?;
        let folder = setting.captures(&text)?[1].replace("${HOME}", "~").replace("$HOME", "~");
        Some((files::expand_home(&folder), format!("`plugin_cache_dir` in {}", file.display())))
    };
    Ok(configurations.iter().filter_map(cache).collect())
}

fn usual_configurations() -> Vec<PathBuf> {
    let tofu = files::user_folder("XDG_CONFIG_HOME", ".config").map(|ours| ours.with_file_name("opentofu"));
    let folders = tofu.into_iter().chain([files::expand_home("~/.terraform.d")]);
    let listed = folders.flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let is_configuration =
        |file: &PathBuf| ["tofurc", ".tfrc", ".tfrc.json"].iter().any(|end| file.to_string_lossy().ends_with(end));
    listed.filter(is_configuration).chain(["~/.terraformrc", "~/.tofurc"].map(files::expand_home)).collect()
}

/// Refuses an install whose next `init` would break other projects.
pub fn check_not_shared(addresses: &[Address], version: &str, mirror: &Path) -> Result<()> {
    let here = std::env::current_dir()?;
    for (cache, named_by) in configured()? {
        let cache = std::path::absolute(cache)?;
        let is_this_projects =
            cache.starts_with(&here) && mirror.starts_with(&here) && files::home() != Some(here.clone());
        let holds_another = |address: &Address| {
            let entry = cache.join(address.to_string()).join(version).join(platform());
            entry.exists() && !entry.join(layout::INDEX).exists()
        };
        // No registry's version has build metadata.
        let may_displace = |address: &&Address| address.is_public() && !version.contains('+') || holds_another(address);
        let displaced = addresses.iter().find(may_displace).filter(|_| !is_this_projects);
        ensure!(
            displaced.is_none(),
            "{named_by} shares a plugin cache between projects, and the next `init` would put this package there in the \
             place of {} {version}, for all of them. Install it as --version {version}+tfwasm, which meets any constraint \
             but an exact one. Or give this project a cache below its own folder, as with \
             TF_PLUGIN_CACHE_DIR=$PWD/terraform.d/cache, and keep that set",
            addresses.first().map(|address| format!("{}/{}", address.namespace, address.name)).unwrap_or_default()
        );
    }
    Ok(())
}
