//! The variables that change how a provider runs.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::secrets::RedactedName;
use tfwasm_core::text::excerpt;
use tfwasm_lifecycle::journal::Journal;
use tfwasm_lifecycle::{Options, Provider};
use tfwasm_model::schema::Attributes;
use tfwasm_package::{Package, mirror};

use crate::cassette::{Player, Recorder};
use crate::runner::{Mode, Runner};

impl Runner {
    /// Touches no cassette, since most of a command's processes never do any work.
    pub fn from_environment(package: Package) -> Result<Runner> {
        let guards_warn = match std::env::var("TFWASM_GUARDS").unwrap_or_default().as_str() {
            "" | "error" => false,
            "warn" => true,
            other => bail!("TFWASM_GUARDS is {other:?}. Set it to warn, or unset it."),
        };
        let redact = redacted_names(&package)?;
        let (name, folder) =
            (package.manifest.name(), |name| std::env::var_os(name).filter(|folder| !folder.is_empty()));
        let mode = match (folder("TFWASM_RECORD"), folder("TFWASM_REPLAY")) {
            (Some(_), Some(_)) => bail!("TFWASM_RECORD and TFWASM_REPLAY are both set. Unset one."),
            (Some(folder), None) => Mode::Record(Recorder::new(Path::new(&folder), name, !redact.is_empty())?),
            (None, Some(folder)) => Mode::Replay(Player::new(Path::new(&folder), name)),
            (None, None) => Mode::Live,
        };
        let journal = if matches!(mode, Mode::Replay(_)) { Journal::default() } else { Journal::of(name) };
        let options = Options { guards_warn, redact, never_settles: false, shows_logs: package.shows_logs };
        Ok(Runner::new(Provider::new(package, options, journal), mode))
    }

    /// Tells of each variable that changes what this run means.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mode = match &self.mode {
            Mode::Live => None,
            Mode::Record(recorder) => Some(recorder.warning()),
            Mode::Replay(player) => Some(player.warning()),
        };
        let mut idle: Vec<_> =
            self.provider.options().redact.iter().filter(|entry| !matches(&self.provider.package, entry)).collect();
        if !idle.is_empty() {
            let others = mirror::initialised().unwrap_or_default();
            idle.retain(|entry| !others.iter().any(|package| matches(package, entry)));
        }
        idle.into_iter().map(idle_warning).chain(mode).collect()
    }
}

fn redacted_names(package: &Package) -> Result<Vec<RedactedName>> {
    let names = RedactedName::parse_list(&std::env::var("TFWASM_REDACT").unwrap_or_default());
    for RedactedName { type_name, name } in &names {
        let Some(owner) = type_name else { continue };
        let is_block = package
            .routes()
            .any(|route| route.schema.attributes.get(owner).is_some_and(|found| found.nested.is_some()));
        ensure!(
            !is_block && !name.contains('.'),
            "TFWASM_REDACT has \"{owner}.{name}\", which is not NAME or TYPE.NAME. Name a block's member without its block, \
             and a data source without `data.`."
        );
    }
    Ok(names)
}

fn matches(package: &Package, entry: &RedactedName) -> bool {
    fn has(attributes: &Attributes, name: &str) -> bool {
        let mut nested = attributes.values().filter_map(|attribute| attribute.nested.as_ref());
        attributes.contains_key(name) || nested.any(|nested| has(&nested.attributes, name))
    }
    entry.type_name.is_none() && has(&package.manifest.provider, &entry.name)
        || package.routes().any(|route| entry.applies_to(&route.name) && has(&route.schema.attributes, &entry.name))
}

fn idle_warning(RedactedName { type_name, name }: &RedactedName) -> Diagnostic {
    let entry = excerpt(&type_name.as_ref().map_or_else(|| name.clone(), |owner| format!("{owner}.{name}")), 200);
    let detail = "No type of this module's tfwasm providers has that attribute, so the value that you meant may not be hidden. \
                  Write NAME or TYPE.NAME, and for a key of a map, name the map.";
    Diagnostic::warning(format!("TFWASM_REDACT has {entry}, which matches nothing"), detail)
}
