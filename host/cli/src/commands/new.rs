use std::path::{Path, PathBuf};
use tfwasm_core::text::excerpt;

use anyhow::{Context, Result, ensure};
use tfwasm_manifest::is_plain_name;
use tfwasm_system::files;

use crate::output::say;
use tfwasm_package::Bundle;

/// Start a provider: in Rust from a template, or with no compiler from an OpenAPI document
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tfwasm new acme && cd acme && tfwasm build && tfwasm test\n  tfwasm new gitea --openapi swagger.json && cd gitea && tfwasm learn"
)]
pub struct New {
    /// The folder to make. Its name is the provider's, and starts the name of each type
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Make its types from this document, in JSON or YAML. Give a newer one later, and your edits stay
    #[arg(long, value_name = "FILE")]
    openapi: Option<PathBuf>,
}

impl New {
    pub fn run(self, bundle: Bundle) -> Result<()> {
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
        if let Some(document) = &self.openapi {
            return self.map(&name, document, bundle);
        }
        let is_free = self.folder.read_dir().map_or(!self.folder.exists(), |mut entries| entries.next().is_none());
        ensure!(is_free, "{shown} exists and is not an empty folder. Choose another name");

        let variable_prefix = name.to_uppercase().replace('-', "_") + "_";
        let named = |text: &str| text.replace("acme", &name).replace("ACME_", &variable_prefix);
        // The ending keeps cargo, git and `tfwasm test` from taking the template for a project.
        let own = bundle.texts("template")?.into_iter().filter(|(path, _)| !path.starts_with("vendor/"));
        let own = own.map(|(path, text)| (named(path.trim_end_matches(".in")), named(&text)));
        let vendored =
            crate::project::vendored(bundle)?.into_iter().map(|(path, text)| (format!("vendor/{path}"), text));
        for (path, text) in own.chain(vendored) {
            files::replace(&self.folder.join(path), text.as_bytes()).with_context(|| format!("cannot make {shown}"))?;
        }
        say!("Wrote the {name} provider, with the resource {name}_note. Next:\n");
        say!(
            "  cd {shown}\n  tfwasm build\n  tfwasm test\n  tfwasm check\n\nIts README.md says what each file is for."
        );
        Ok(())
    }

    fn map(&self, name: &str, document: &Path, bundle: Bundle) -> Result<()> {
        let generated = tfwasm_openapi::generate(name, document)?;
        let (made, left_out) = (
            Vec::from_iter(generated.mappings.keys().map(|stem| format!("  {name}_{stem}"))),
            generated.left_out.clone(),
        );
        let reasons: String = left_out
            .iter()
            .map(|(path, reason)| format!("\n  {}: {}", excerpt(path, 200), excerpt(reason, 500)))
            .collect();
        ensure!(
            !made.is_empty(),
            "{} gives no type. One needs operations that create, read and delete it{reasons}",
            document.display()
        );
        let is_again = self.folder.join("tfwasm.toml").exists();
        let changes = tfwasm_openapi::write_generated(&self.folder, generated)?;
        for (path, text) in
            bundle.texts("template")?.iter().filter(|(path, _)| !is_again && path.starts_with(".github/"))
        {
            files::replace(&self.folder.join(path), text.replace("acme", name).as_bytes())?;
        }
        say!("Made {} types:\n{}", made.len(), made.join("\n"));
        if !left_out.is_empty() {
            say!("\nLeft out {}:{reasons}", left_out.len());
        }
        if is_again {
            say!(
                "\n{}",
                if changes.is_empty() {
                    "Nothing has changed.".into()
                } else {
                    format!("Changes:\n  {}", changes.join("\n  "))
                }
            );
        }
        let variable = name.to_uppercase().replace('-', "_");
        say!("\nSet {variable}_URL and {variable}_TOKEN for a test server. Then:\n");
        say!("  cd {}\n  tfwasm learn\n  tfwasm install .", self.folder.display());
        Ok(())
    }
}
