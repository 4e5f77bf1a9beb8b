//! The folder of a provider that is made of mappings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfwasm_system::files;

use crate::edit::MappingFile;
use crate::scenario::{self, Mappings};
use crate::{Generated, merge, samples};

const MANIFEST: &str = "tfwasm.toml";
const BASE: &str = "generated.json";
const FORMAT: u32 = 1;

/// Each file as the last document gave it, which tells later edits from the document's own changes.
#[derive(Default, Serialize, Deserialize)]
struct Base {
    format: u32,
    files: BTreeMap<String, String>,
}

pub struct Project {
    pub folder: PathBuf,
    pub name: String,
    pub manifest: MappingFile,
    mappings_folder: PathBuf,
    pub files: BTreeMap<String, MappingFile>,
}

fn read(path: &Path) -> Result<MappingFile> {
    MappingFile::parse(&files::read_text(path)?).with_context(|| format!("{} is not valid", path.display()))
}

fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    let is_same = files::read_text(path).is_ok_and(|old| old.replace("\r\n", "\n") == text);
    if is_same { Ok(()) } else { files::replace(path, text.as_bytes()) }
}

impl Project {
    pub fn open(folder: &Path) -> Result<Project> {
        let manifest = read(&folder.join(MANIFEST))?;
        let json = manifest.json()?;
        let mappings = json["mappings"]
            .as_str()
            .context("this provider has no mappings. `tfwasm new NAME --openapi FILE` makes one that has")?;
        let mappings_folder = folder.join(mappings);
        let listed = files::named_with_ending(&mappings_folder, "toml")?.into_iter();
        let files = listed.map(|(stem, path)| Ok((stem, read(&path)?))).collect::<Result<_>>()?;
        Ok(Project {
            folder: folder.into(),
            name: json["name"].as_str().unwrap_or_default().into(),
            manifest,
            mappings_folder,
            files,
        })
    }

    pub fn mappings(&self) -> Result<Mappings> {
        let parse = |(stem, file): (&String, &MappingFile)| {
            Ok((stem.clone(), file.mapping().with_context(|| format!("the mapping {stem}.toml is not valid"))?))
        };
        self.files.iter().map(parse).collect()
    }

    /// The types that this one's scenario makes, each after its parents. The last is itself.
    pub fn needed(mappings: &Mappings, stem: &str) -> Result<Vec<String>> {
        Ok(scenario::needed(mappings, stem)?.into_iter().cloned().collect())
    }

    pub fn save(&self) -> Result<()> {
        write_if_changed(&self.folder.join(MANIFEST), &self.manifest.to_string())?;
        let path = |stem| self.mappings_folder.join(format!("{stem}.toml"));
        self.files.iter().try_for_each(|(stem, file)| write_if_changed(&path(stem), &file.to_string()))
    }

    /// Gives a line for each file that it leaves alone.
    pub fn write_scenarios(&self) -> Result<Vec<String>> {
        let (mappings, mut kept) = (self.mappings()?, Vec::new());
        for stem in mappings.keys().filter(|stem| !mappings[*stem].sample.is_empty()) {
            for (name, text) in scenario::files(&self.name, &mappings, stem)
                .with_context(|| format!("{stem}.toml gives no scenario"))?
            {
                let path = self.folder.join("scenarios").join(stem).join(name);
                if files::read_text(&path).map_or(true, |old| scenario::is_untouched(&old)) {
                    write_if_changed(&path, &text)?;
                } else {
                    kept.push(format!("scenarios/{stem}/{name} has been edited, so it is left as it is"));
                }
            }
        }
        Ok(kept)
    }
}

/// Puts a plain value in place of each reference that leads nowhere, or in a circle.
fn untangle(files: &mut BTreeMap<String, MappingFile>) -> Result<()> {
    let mut mappings: Mappings =
        files.iter().map(|(stem, file)| Ok((stem.clone(), file.mapping()?))).collect::<Result<_>>()?;
    let all = std::mem::take(&mut mappings);
    // Each reference is added to a set that is sound so far.
    mappings.extend(all.iter().map(|(stem, mapping)| (stem.clone(), mapping.without_samples())));
    for (stem, mapping) in &all {
        for (name, value) in &mapping.sample {
            let is_sound = |(parent, _): &(&str, &str)| {
                scenario::needed(&mappings, parent).is_ok_and(|needed| !needed.contains(&stem))
            };
            if samples::references(value).iter().all(is_sound) {
                mappings.entry(stem.clone()).or_default().sample.insert(name.clone(), value.clone());
            } else if let Some((file, member)) = files.get_mut(stem).zip(mapping.member(name)) {
                file.set(&["sample", name], samples::candidates(mapping, member).first().unwrap_or(&Json::Null));
            }
        }
    }
    Ok(())
}

/// Writes a new provider, or brings a newer document into one. Gives a line for each change to that.
pub fn write_generated(folder: &Path, mut generated: Generated) -> Result<Vec<String>> {
    let is_new = folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(
        is_new || folder.join(BASE).is_file(),
        "{} exists, and has no {BASE} from an earlier document. Choose another name",
        folder.display()
    );
    let base: Base = if is_new {
        Base::default()
    } else {
        files::parse_json(&files::read_text(&folder.join(BASE))?, FORMAT)
            .with_context(|| format!("{BASE} is not valid"))?
    };
    untangle(&mut generated.mappings)?;
    let mappings = generated.mappings.iter().map(|(stem, file)| (format!("mappings/{stem}.toml"), file.to_string()));
    let fresh = Base { format: FORMAT, files: mappings.chain([(MANIFEST.into(), generated.manifest)]).collect() };

    let (mut written, mut changes) = (Vec::new(), Vec::new());
    for (name, text) in &fresh.files {
        let path = folder.join(name);
        match (base.files.get(name), path.exists()) {
            (None, false) => {
                changes.extend((!is_new).then(|| format!("{name}: new")));
                written.push((path, text.clone()));
            }
            (None, true) => changes.push(format!("{name}: kept yours, though the document now has this type")),
            // It was removed on purpose.
            (Some(_), false) => {}
            (Some(old), true) => {
                let mut file = read(&path)?;
                let merged = merge::merge(&mut file, &MappingFile::parse(old)?, &MappingFile::parse(text)?)?;
                match file.mapping().err().filter(|_| name != MANIFEST) {
                    Some(cause) => {
                        changes.push(format!("{name}: kept yours, since with the document's changes {cause:#}"))
                    }
                    None => {
                        changes.extend(merged.iter().map(|change| format!("{name}: {change}")));
                        written.push((path, file.to_string()));
                    }
                }
            }
        }
    }
    let dropped = base.files.keys().filter(|name| !fresh.files.contains_key(*name) && folder.join(name).exists());
    changes.extend(dropped.map(|name| format!("{name}: kept, though the document no longer has this type")));
    written.iter().try_for_each(|(path, text)| write_if_changed(path, text))?;
    files::replace(&folder.join(BASE), &serde_json::to_vec_pretty(&fresh)?)?;
    if is_new {
        files::replace(&folder.join(".gitignore"), b"/target\n.terraform\n.terraform.lock.hcl\n*.tfstate*\n")?;
    }
    changes.extend(Project::open(folder)?.write_scenarios()?);
    Ok(changes)
}
