//! Reading the files that users write, and replacing files safely.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfwasm_core::limits;

use crate::unix::{self, Access};

/// A path for an error. A user may have put a key where its file's name belongs, so anything that does not look like
/// a path is left out.
pub fn shown(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_in_a_folder = path.parent().is_some_and(Path::is_dir) && !text.contains(['"', '\n']);
    let is_ending = |ending: &str| ending.len() <= 5 && ending.chars().all(|character| character.is_ascii_lowercase());
    let is_named_as_a_file = text.len() < 256
        && !text.contains(['"', '\n', '='])
        && path.extension().and_then(|ending| ending.to_str()).is_some_and(is_ending);
    let is_in_home = home().is_some_and(|home| home.parent().is_some() && path.starts_with(home));
    if path.exists() || is_in_a_folder || is_named_as_a_file || is_in_home {
        text.into()
    } else {
        "a path that is not shown, since it may be a secret in the place of its file's name".into()
    }
}

fn read_limited(file: impl Read, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limits::FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", shown(path)))?;
    ensure!(
        bytes.len() as u64 <= limits::FILE_BYTES,
        "{} is larger than the limit of {} MiB",
        shown(path),
        limits::FILE_BYTES >> 20
    );
    Ok(bytes)
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_limited(std::fs::File::open(path).with_context(|| format!("cannot open {}", shown(path)))?, path)
}

/// Reads a file that another file names, which must lie below `folder`, links included.
pub fn read_below(folder: &Path, relative: &Path) -> Result<Vec<u8>> {
    let opened = cap_std::fs::Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .and_then(|folder| folder.open(relative));
    let file = opened.with_context(|| format!("cannot open {} below {}", relative.display(), folder.display()))?;
    read_limited(file, relative)
}

/// UTF-8 text, without the byte order mark that some editors add.
pub fn read_text(path: &Path) -> Result<String> {
    let text = String::from_utf8(read(path)?)
        .ok()
        .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub fn home() -> Option<PathBuf> {
    std::env::home_dir()
}

/// Puts the home folder in place of a leading `~/`.
pub fn expand_home(path: &str) -> PathBuf {
    path.strip_prefix("~/").and_then(|rest| Some(home()?.join(rest))).unwrap_or_else(|| path.into())
}

/// Writes beside the file and renames, so that no reader sees half of it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(Access::Everyone, path, bytes)
}

pub fn replace_with(access: Access, path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(access.permissions()).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Where Terraform keeps a working directory's own data, and tfwasm's folder there.
pub fn data_folder() -> PathBuf {
    PathBuf::from(std::env::var_os("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into())).join("tfwasm")
}

/// tfwasm's folder under `$XDG_CACHE_HOME`, say, or else under its default in the home folder.
pub fn user_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let configured = std::env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(configured.or_else(|| Some(home()?.join(in_home)))?.join("tfwasm"))
}

/// A cache folder that only this user can write to, or else none.
pub fn private_cache(name: &str) -> Option<PathBuf> {
    let folder = user_folder("XDG_CACHE_HOME", ".cache")?.join(name);
    unix::make_private_folder(&folder).ok()?.then_some(folder)
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// A newer format is the likely cause of any other complaint, so it is reported in their place.
fn parse<T, E>(parsed: Result<T, E>, found: Option<Versioned>, known: u32) -> Result<T>
where
    E: std::error::Error + Send + Sync + 'static,
{
    match found {
        Some(Versioned { format }) if format > known => {
            bail!("it has format {format}, and this tfwasm reads up to format {known}; upgrade tfwasm")
        }
        Some(Versioned { format: 0 }) => bail!("it has format 0, and formats start at 1"),
        _ => Ok(parsed?),
    }
}

pub fn parse_toml<T: DeserializeOwned>(text: &str, known_format: u32) -> Result<T> {
    let table = toml::de::DeTable::parse(text)?;
    let format = table.get_ref().get("format").map(|format| toml::de::ValueDeserializer::from(format.clone()));
    let found = format.and_then(|format| Some(Versioned { format: u32::deserialize(format).ok()? }));
    let mut parsed = T::deserialize(toml::Deserializer::from(table));
    if let Err(fault) = &mut parsed {
        fault.set_input(Some(text));
    }
    parse(parsed, found, known_format)
}

pub fn parse_json<T: DeserializeOwned>(text: &str, known_format: u32) -> Result<T> {
    parse(serde_json::from_str(text), serde_json::from_str(text).ok(), known_format)
}

/// The files of a folder that have this ending, each with the rest of its name. Editors keep hidden ones there.
pub fn named_with_ending(folder: &Path, ending: &str) -> Result<std::collections::BTreeMap<String, PathBuf>> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let named = |path: PathBuf| {
        let stem = path.file_name()?.to_str()?.strip_suffix(ending)?.strip_suffix('.')?.to_owned();
        (!stem.starts_with('.')).then_some((stem, path))
    };
    Ok(entries.flatten().filter_map(|entry| named(entry.path())).collect())
}
