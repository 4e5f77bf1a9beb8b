use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::is_plain_name;
use tfwasm_system::files;

use crate::embedded::Embedded;
use crate::output::say;

/// Start a provider: a manifest, one resource, a fake of its API and a recorded scenario
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tfwasm new acme && cd acme && tfwasm build && tfwasm test")]
pub struct New {
    /// The folder to make. Its name is the provider's, and starts the name of each type
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

impl New {
    pub fn run(self, embedded: Embedded) -> Result<()> {
        let (name, shown) = (self.folder.file_name().unwrap_or_default().to_string_lossy(), self.folder.display());
        let is_fit = is_plain_name(&name) && !name.ends_with('-') && !name.contains("--");
        ensure!(
            is_fit,
            "{name:?} cannot name a provider. Use lower-case letters, digits and single hyphens, as in acme-dns"
        );
        ensure!(
            !name.starts_with("terraform-"),
            "Terraform keeps names that start with `terraform-` for itself. Leave that part out"
        );
        let is_free = self.folder.read_dir().map_or(!self.folder.exists(), |mut entries| entries.next().is_none());
        ensure!(is_free, "{shown} exists and is not an empty folder. Choose another name");

        let variable_prefix = name.to_uppercase().replace('-', "_") + "_";
        let named = |text: &str| text.replace("acme", &name).replace("ACME_", &variable_prefix);
        // The ending keeps cargo, git and `tfwasm test` from taking the template for a project.
        let own = embedded.template.iter().filter(|(path, _)| !path.starts_with("vendor/"));
        let own = own.map(|(path, text)| (named(path.trim_end_matches(".in")), named(text)));
        let vendored = embedded.vendored().map(|(path, text)| (format!("vendor/{path}"), text));
        for (path, text) in own.chain(vendored) {
            files::replace(&self.folder.join(path), text.as_bytes()).with_context(|| format!("cannot make {shown}"))?;
        }
        say!("Wrote the {name} provider, with the resource {name}_note. Next:\n");
        say!(
            "  cd {shown}\n  tfwasm build\n  tfwasm test\n  tfwasm check\n\nIts README.md says what each file is for."
        );
        Ok(())
    }
}
