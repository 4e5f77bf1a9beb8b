//! Provider zips, and the index files of Terraform's network mirror protocol.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use serde_json::{Value as Json, json};
use tfwasm_manifest::address::platform;
use tfwasm_system::files;
use zip::write::SimpleFileOptions;

use crate::layout::{Files, is_executable};

pub fn zip_name(provider_type: &str, version: &str) -> String {
    format!("terraform-provider-{provider_type}_{version}_{}.zip", platform())
}

pub fn zip(files: &Files) -> Result<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
        archive.start_file(name, options.unix_permissions(if is_executable(name) { 0o755 } else { 0o644 }))?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

fn unzip(bytes: &[u8]) -> Result<Files> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let indexes = 0..archive.len();
    let file = |index| {
        let (mut file, mut bytes) = (archive.by_index(index)?, Vec::new());
        (&mut file).take(tfwasm_core::limits::FILE_BYTES).read_to_end(&mut bytes)?;
        Ok((file.name().to_owned(), bytes))
    };
    indexes.map(file).collect()
}

/// The `h1:` hash that a lock file holds.
pub fn lock_hash(files: &Files) -> String {
    hash_of_digests(files.iter().map(|(name, bytes)| (name.clone(), tfwasm_system::digest::sha256(bytes))).collect())
}

/// The same for a package that lies in a folder.
pub fn lock_hash_of(folder: &Path) -> Result<String> {
    let mut digests = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        let path = entry?.into_path();
        if path.is_file() {
            digests.insert(
                path.strip_prefix(folder)?.to_string_lossy().into(),
                tfwasm_system::digest::sha256_of_file(&path)?,
            );
        }
    }
    Ok(hash_of_digests(digests))
}

fn hash_of_digests(digests: BTreeMap<String, String>) -> String {
    let listing: String = digests.iter().map(|(name, digest)| format!("{digest}  {name}\n")).collect();
    format!("h1:{}", BASE64_STANDARD.encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, listing.as_bytes())))
}

/// The hashes that an index lists for a zip.
fn hashes(zip: &[u8], path: &Path) -> Result<[String; 2]> {
    let files = unzip(zip).with_context(|| format!("{} is damaged; remove it, or package it again", path.display()))?;
    Ok([lock_hash(&files), format!("zh:{}", tfwasm_system::digest::sha256(zip))])
}

/// Checks every zip before it writes any.
pub fn add(folder: &Path, zips: &Files, may_replace: bool) -> Result<()> {
    for (path, zip) in zips.iter().map(|(name, zip)| (folder.join(name), zip)) {
        ensure!(
            may_replace || !std::fs::read(&path).is_ok_and(|existing| existing != *zip),
            "{} holds another package, and changing it breaks every lock file that names it. Choose another --version, or add --force",
            path.display()
        );
    }
    zips.iter().try_for_each(|(name, zip)| files::replace(&folder.join(name), zip))?;
    write_index(folder)
}

/// Each zip of a provider's folder: its version, platform and path.
fn zips(folder: &Path) -> Result<Vec<(String, String, PathBuf)>> {
    let entries = std::fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let parse = |path: PathBuf| {
        let stem = path.file_name()?.to_str()?.strip_suffix(".zip")?.to_owned();
        let [processor, system, version, _] = stem.rsplitn(4, '_').collect::<Vec<_>>().try_into().ok()?;
        Some((version.to_owned(), format!("{system}_{processor}"), path))
    };
    Ok(entries.flatten().filter_map(|entry| parse(entry.path())).collect())
}

/// The zips of a provider's folder in another mirror, by name.
pub fn read_zips(folder: &Path) -> Result<Files> {
    let read = |(_, _, path): (_, _, PathBuf)| {
        let zip = files::read(&path)?;
        hashes(&zip, &path)?;
        Ok((path.file_name().unwrap_or_default().to_string_lossy().into(), zip))
    };
    zips(folder)?.into_iter().map(read).collect()
}

/// Lists every zip in the folder, so that a mirror is always the sum of its zips.
fn write_index(folder: &Path) -> Result<()> {
    let mut versions: BTreeMap<String, BTreeMap<String, Json>> = BTreeMap::new();
    for (version, platform, path) in zips(folder)? {
        let hashes = hashes(&files::read(&path)?, &path)?;
        versions.entry(version).or_default().insert(
            platform,
            json!({ "url": path.file_name().unwrap_or_default().to_string_lossy(), "hashes": hashes }),
        );
    }
    for (version, archives) in &versions {
        files::replace(
            &folder.join(format!("{version}.json")),
            &serde_json::to_vec_pretty(&json!({ "archives": archives }))?,
        )?;
    }
    let listed: BTreeMap<&String, Json> = versions.keys().map(|version| (version, json!({}))).collect();
    files::replace(&folder.join("index.json"), &serde_json::to_vec_pretty(&json!({ "versions": listed }))?)
}
