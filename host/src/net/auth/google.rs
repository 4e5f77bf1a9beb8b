use anyhow::{Result, bail};

use super::{About, Scheme};
use crate::settings::Settings;

pub(super) const ABOUT: About = About { sources: "nowhere", credential_settings: &[] };

pub fn open(_settings: &mut Settings) -> Result<Box<dyn Scheme>> {
    bail!("This build has no google authentication.")
}
