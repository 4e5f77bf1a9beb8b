//! A release's files, and a registry of static files around them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::{Value as Json, json};
use tfwasm_manifest::address::Address;
use tfwasm_system::digest::sha256;
use tfwasm_system::files;

use crate::layout::Files;

const DISCOVERY: &str = ".well-known/terraform.json";
const BASE: &str = "v1/providers";
const PROTOCOLS: [&str; 1] = ["6.0"];

pub struct Release {
    pub address: Address,
    pub version: String,
    /// By platform.
    pub zips: BTreeMap<String, Vec<u8>>,
}

pub struct Signature {
    pub detached: Vec<u8>,
    pub key_id: String,
    pub public_key: String,
}

/// Refuses what a registry or a CLI would.
pub fn check_names(source: &str, version: &str) -> Result<Address> {
    let is_whole = source.split('/').count() == 3;
    let address = Address::parse(source)?
        .pop()
        .filter(|_| is_whole)
        .context("--source needs its host. Write HOST/NAMESPACE/NAME, as in example.com/acme/notes")?;
    for part in source.split('/').skip(1) {
        let is_word =
            |word: &str| !word.is_empty() && word.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9'));
        ensure!(
            part.split('-').all(is_word),
            "a registry would refuse {part:?}. Use lower-case letters, digits and single hyphens"
        );
    }
    ensure!(
        !address.name.starts_with("terraform-"),
        "a provider's name may not start with `terraform-`. Leave that part out"
    );
    let is_fit = semver::Version::parse(version).is_ok_and(|parsed| parsed.build.is_empty());
    ensure!(
        is_fit,
        "a registry would refuse the version {version:?}. Write it as 1.2.3 or 1.2.3-beta.1, with no `v` and no `+`"
    );
    Ok(address)
}

impl Release {
    fn name(&self, ending: &str) -> String {
        format!("terraform-provider-{}_{}_{ending}", self.address.name, self.version)
    }

    pub fn folder(&self, out: &Path) -> PathBuf {
        out.join(BASE).join(&self.address.namespace).join(&self.address.name).join(&self.version)
    }

    fn summed(&self) -> Files {
        let manifest = json!({ "version": 1, "metadata": { "protocol_versions": PROTOCOLS } });
        let zips = self.zips.iter().map(|(platform, zip)| (self.name(&format!("{platform}.zip")), zip.clone()));
        zips.chain([(self.name("manifest.json"), format!("{manifest:#}\n").into())]).collect()
    }

    /// What is to be signed.
    pub fn sums(&self) -> String {
        self.summed().iter().map(|(name, bytes)| format!("{}  {name}\n", sha256(bytes))).collect()
    }

    /// Whether the folder has this very release. Another of its version is an error.
    pub fn is_published(&self, out: &Path) -> Result<bool> {
        let folder = self.folder(out);
        let is_same =
            std::fs::read(folder.join(self.name("SHA256SUMS"))).is_ok_and(|sums| sums == self.sums().as_bytes());
        ensure!(
            is_same || !folder.exists(),
            "{} holds another release, and changing it breaks every lock file that names it. Choose another --version",
            folder.display()
        );
        Ok(is_same)
    }

    fn files(&self, signature: Signature) -> Files {
        let mut all = self.summed();
        for (platform, zip) in &self.zips {
            let ((os, arch), filename) =
                (platform.split_once('_').unwrap_or_default(), self.name(&format!("{platform}.zip")));
            let download = json!({
                "protocols": PROTOCOLS,
                "os": os,
                "arch": arch,
                "filename": filename,
                "shasum": sha256(zip),
                "download_url": format!("../../{filename}"),
                "shasums_url": format!("../../{}", self.name("SHA256SUMS")),
                "shasums_signature_url": format!("../../{}", self.name("SHA256SUMS.sig")),
                "signing_keys": { "gpg_public_keys": [{ "key_id": signature.key_id, "ascii_armor": signature.public_key }] },
            });
            all.insert(format!("download/{os}/{arch}"), format!("{download:#}\n").into());
        }
        all.extend([(self.name("SHA256SUMS"), self.sums().into()), (self.name("SHA256SUMS.sig"), signature.detached)]);
        all
    }

    /// Writes the version beside `out` and then moves it in, so that a killed release leaves no part of one.
    pub fn publish(&self, out: &Path, signature: Signature) -> Result<()> {
        let out = std::path::absolute(out)?;
        let (all, folder) = (self.files(signature), self.folder(&out));
        let staged_in = |place: &Path| {
            std::fs::create_dir_all(place)?;
            let staging = tempfile::Builder::new().prefix(".tfwasm-release").tempdir_in(place)?;
            let staged = staging.path().join("version");
            all.iter().try_for_each(|(name, bytes)| files::replace(&staged.join(name), bytes))?;
            std::fs::create_dir_all(folder.parent().unwrap_or(&folder))?;
            anyhow::Ok(std::fs::rename(staged, &folder)?)
        };
        // A web root or a volume may be all that its user can write, or on a file system of its own.
        let moved = staged_in(out.parent().unwrap_or(&out)).or_else(|_| staged_in(&out));
        moved.with_context(|| format!("cannot write {}", folder.display()))
    }

    /// Lists every version that the folder has.
    pub fn write_index(&self, out: &Path) -> Result<()> {
        let _lock = crate::mirror::lock(out)?;
        let provider = out.join(BASE).join(&self.address.namespace).join(&self.address.name);
        let names = |folder: PathBuf| {
            let mut names = Vec::from_iter(
                folder
                    .read_dir()
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter_map(|entry| entry.file_name().into_string().ok()),
            );
            names.sort();
            names
        };
        let listed = |version: String| {
            let downloads = provider.join(&version).join("download");
            let of_system = |os: String| {
                Vec::from_iter(names(downloads.join(&os)).into_iter().map(|arch| json!({ "os": os, "arch": arch })))
            };
            let platforms: Vec<Json> = names(downloads.clone()).into_iter().flat_map(of_system).collect();
            (!platforms.is_empty())
                .then(|| json!({ "version": version, "protocols": PROTOCOLS, "platforms": platforms }))
        };
        let versions = json!({ "versions": Vec::from_iter(names(provider.clone()).into_iter().filter_map(listed)) });
        files::replace(&provider.join("versions"), format!("{versions:#}\n").as_bytes())?;
        // The host may serve modules too.
        let known = out.join(DISCOVERY).exists().then(|| files::read_text(&out.join(DISCOVERY))).transpose()?;
        let mut services: serde_json::Map<String, Json> = serde_json::from_str(known.as_deref().unwrap_or("{}"))
            .with_context(|| format!("{DISCOVERY} is not a JSON object"))?;
        services.insert("providers.v1".into(), format!("/{BASE}/").into());
        files::replace(&out.join(DISCOVERY), format!("{:#}\n", Json::from(services)).as_bytes())
    }
}
