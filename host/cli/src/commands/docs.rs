use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tfwasm_core::kind::TypeKind;
use tfwasm_manifest::address::Address;
use tfwasm_system::files;

use crate::output::{say, status, with_progress};
use crate::reference::{self, Project, prose};
use tfwasm_package::Bundle;

/// Write a provider's reference pages, in the Terraform Registry's layout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tfwasm docs\n  tfwasm docs aws --out docs/reference/aws --check")]
pub struct Docs {
    /// A bundled provider's name, a manifest, or a folder with a tfwasm.toml
    #[arg(default_value = ".")]
    provider: String,
    /// The folder for index.md, resources/ and data-sources/
    #[arg(long, value_name = "DIR", default_value = "docs")]
    out: PathBuf,
    /// The address that users write, in place of the manifest's `source`
    #[arg(long, value_name = "ADDRESS")]
    source: Option<String>,
    /// Write nothing, and fail if a page is missing, stale or left over
    #[arg(long)]
    check: bool,
}

/// The pages that an earlier run wrote. Whatever else lies there is the author's own.
fn written_before(folder: &Path) -> BTreeMap<PathBuf, String> {
    let listed =
        TypeKind::ALL.into_iter().flat_map(|kind| folder.join(kind.docs_folder()).read_dir()).flatten().flatten();
    let paths = listed.map(|entry| entry.path()).chain([folder.join("index.md")]);
    let pages = paths.filter_map(|path| Some((files::read_text(&path).ok()?.replace("\r\n", "\n"), path)));
    pages.filter(|(text, _)| text.starts_with(reference::MARK)).map(|(text, path)| (path, text)).collect()
}

impl Docs {
    pub async fn run(self, bundle: Bundle) -> Result<bool> {
        let source = crate::compile::fresh_source(&self.provider, bundle)?;
        let package = with_progress(format!("Loading {}", source.manifest.name()), source.load()).await?;
        let named = self.source.or(package.manifest.source.clone());
        named.iter().try_for_each(|address| Address::parse(address).map(drop))?;
        let address = named.unwrap_or_else(|| Address::own(package.manifest.name()).to_string());
        let pages = reference::pages(&package, &Project { source: address, folder: source.folder() })?;
        let (mut left_over, mut stale) = (written_before(&self.out), Vec::new());
        for (name, text) in &pages {
            let path = self.out.join(name);
            let old = left_over.remove(&path);
            ensure!(
                old.is_some() || !path.exists(),
                "{} was not written by `tfwasm docs`. Move it, or choose another --out",
                path.display()
            );
            let text = prose::carried_over(old.as_deref().unwrap_or_default(), text);
            stale.extend((old.as_ref() != Some(&text)).then_some((path, text)));
        }
        if self.check {
            let wrong: Vec<&PathBuf> = stale.iter().map(|(path, _)| path).chain(left_over.keys()).collect();
            wrong.iter().for_each(|path| status(false, "STALE", &path.display().to_string()));
            if !wrong.is_empty() {
                say!("Run this again without --check.");
            }
            return Ok(wrong.is_empty());
        }
        if let Some((path, _)) = left_over.iter().find(|(_, text)| !prose::own_paragraphs(text).is_empty()) {
            bail!(
                "{} is the page of a type that has gone, and has text of yours. Move that, and remove the page",
                path.display()
            );
        }
        stale.iter().try_for_each(|(path, text)| files::replace(path, text.as_bytes()))?;
        for path in left_over.keys() {
            std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        say!("{} has {} pages, of which {} changed.", self.out.display(), pages.len(), stale.len());
        Ok(true)
    }
}
