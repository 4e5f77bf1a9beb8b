//! What the binary carries. It is handed in from above, so that a changed plugin compiles no part of the host.

use anyhow::Result;
use tfwasm_package::{Bundled, Source};

/// Each with its path.
type Files = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy)]
pub struct Embedded {
    pub providers: &'static [Bundled],
    pub sdk: Files,
    pub template: Files,
}

impl Embedded {
    /// `provider` is a bundled name, a manifest's path, or a folder with a `tfwasm.toml`.
    pub fn source(self, provider: &str) -> Result<Source> {
        Source::find(provider, self.providers)
    }
}
