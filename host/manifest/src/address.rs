//! A provider's source address, and this machine's platform, as Terraform writes them.

use std::fmt;

use anyhow::{Result, ensure};

pub const OWN_HOST: &str = "tfwasm.local";
const REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub host: String,
    pub namespace: String,
    pub name: String,
}

impl Address {
    pub fn own(name: &str) -> Address {
        Address { host: OWN_HOST.into(), namespace: "tfwasm".into(), name: name.into() }
    }

    /// Whether a public registry may have a provider of this name.
    pub fn is_public(&self) -> bool {
        REGISTRIES.contains(&self.host.as_str())
    }

    /// As a configuration would write it, for both CLIs.
    pub fn source(&self) -> String {
        if self.is_public() { format!("{}/{}", self.namespace, self.name) } else { self.to_string() }
    }

    /// Terraform and OpenTofu each give an address without a host their own, so that stands for both.
    pub fn parse(source: &str) -> Result<Vec<Address>> {
        let lower = source.to_ascii_lowercase();
        let parts: Vec<&str> = lower.split('/').collect();
        let is_name = |part: &&str| {
            part.starts_with(|first: char| first.is_ascii_alphanumeric())
                && part.chars().all(|character| character.is_ascii_alphanumeric() || "-_.:".contains(character))
        };
        ensure!(
            (2..=3).contains(&parts.len()) && parts.iter().all(is_name),
            "{source:?} is not a source address. Write [HOST/]NAMESPACE/TYPE, as in hashicorp/aws"
        );
        let (hosts, names) = parts.split_at(parts.len() - 2);
        let hosts = if hosts.is_empty() { &REGISTRIES[..] } else { hosts };
        Ok(hosts
            .iter()
            .map(|host| Address { host: (*host).into(), namespace: names[0].into(), name: names[1].into() })
            .collect())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// Such as `linux_amd64`.
pub fn platform() -> String {
    platform_of(std::env::consts::ARCH, std::env::consts::OS)
}

/// From Rust's names.
pub fn platform_of(processor: &str, system: &str) -> String {
    let system = if system == "macos" { "darwin" } else { system };
    let processor = match processor {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{system}_{processor}")
}
