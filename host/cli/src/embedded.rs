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
    /// None of its components is older than its source.
    pub fn source(self, provider: &str) -> Result<Source> {
        let source = Source::find(provider, self.providers)?;
        crate::compile::refresh(&source)?;
        Ok(source)
    }

    /// The files of a project's `vendor` folder, each with its path there.
    pub fn vendored(self) -> impl Iterator<Item = (&'static str, String)> {
        let own = self.template.iter().filter_map(|(path, text)| Some((path.strip_prefix("vendor/")?, text)));
        let versioned = own.map(|(path, text)| {
            let text = text.replace("TFWASM_VERSION", env!("CARGO_PKG_VERSION"));
            (path.trim_end_matches(".in"), text.replace("TFWASM_RUST", env!("CARGO_PKG_RUST_VERSION")))
        });
        versioned.chain(self.sdk.iter().map(|(path, text)| (*path, text.to_string())))
    }
}
