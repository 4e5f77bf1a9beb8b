//! The manifest, which a user reviews and trusts, and the rules that follow from it. `docs/manifest.md` is its reference.

pub mod address;
mod auth;
mod batch;
mod grant;
mod manifest;
pub mod not_found;
pub mod policy;
pub mod retry;
mod service;
pub mod settings;
mod style;
pub mod world;

pub use auth::{Auth, BasicAuth, ClientCredentials, HeaderAuth, QueryAuth, Schemes};
pub use batch::{Batch, Covered};
pub use grant::{Access, Grant};
pub use manifest::{Manifest, PluginEntry, is_plain_name};
pub use service::{NotFound, Rate, Retry, Service, Span};
pub use style::Style;
