//! Cassettes: one Terraform command's operations, recorded and replayed. `docs/recording.md` has the format.

mod edits;
mod format;
mod index;
pub mod matching;
mod moment;
mod player;
mod recorder;
mod recording;
mod replay;
mod shared_secrets;
mod stand_ins;

pub use format::{Answer, Cassette, Exchange, Fact, Origin, Record, request_value, without_nulls};
pub use player::{Player, forget_claims, unclaimed};
pub use recorder::Recorder;
pub use recording::Recording;
pub use replay::Replay;
pub use shared_secrets::SharedSecrets;
