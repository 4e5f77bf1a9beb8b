//! Cassettes: one Terraform command's operations, recorded and replayed. `docs/recording.md` has the format.

mod command;
mod format;
mod matching;
mod record;
mod replay;

use std::path::Path;

use anyhow::{Result, bail};

pub use format::{Answer, Cassette, Exchange, Fact, Origin, Record, request_value, without_nulls};
pub use record::{Recorder, Recording};
pub use replay::{Player, Replay, unclaimed};

#[derive(Default)]
pub enum Mode {
    #[default]
    Live,
    Record(Recorder),
    Replay(Player),
}

impl Mode {
    /// Touches no file, since most of a command's processes never do any work.
    pub fn from_environment(provider: &str) -> Result<Mode> {
        let folder = |name| std::env::var_os(name).filter(|folder| !folder.is_empty());
        Ok(match (folder("TFWASM_RECORD"), folder("TFWASM_REPLAY")) {
            (Some(_), Some(_)) => bail!("TFWASM_RECORD and TFWASM_REPLAY are both set. Unset one."),
            (Some(folder), None) => Mode::Record(Recorder::new(Path::new(&folder), provider)?),
            (None, Some(folder)) => Mode::Replay(Player::new(Path::new(&folder), provider)),
            (None, None) => Mode::Live,
        })
    }
}
