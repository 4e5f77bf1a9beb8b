//! The network: rate limits and retries, then authentication, then the wire.

pub mod auth;
mod credentials;
mod echoes;
mod links;
mod live;
mod network;
mod pace;
mod rate;
mod retries;
mod sharing;
mod transport;

pub use live::{Live, Planned};
pub use network::Network;
pub use pace::Paces;
pub use rate::Rates;
