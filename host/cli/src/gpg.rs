//! Signs with the user's own `gpg`, so that tfwasm never holds a key.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tfwasm_package::registry::Signature;

pub struct Key {
    id: String,
    /// HashiCorp's registry takes only RSA and DSA.
    pub is_elliptic: bool,
}

fn gpg(arguments: &[&str], input: Stdio) -> Result<Result<Vec<u8>, String>> {
    let output = Command::new("gpg").arg("--batch").args(arguments).stdin(input).output();
    let output = output.context("cannot run gpg, which signs a release. Install GnuPG")?;
    Ok(if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).trim().into())
    })
}

impl Key {
    pub fn find(name: &str) -> Result<Key> {
        let listed = gpg(&["--with-colons", "--list-secret-keys", "--", name], Stdio::null())?.unwrap_or_default();
        let listed = String::from_utf8_lossy(&listed);
        let keys: Vec<Vec<&str>> =
            listed.lines().filter(|line| line.starts_with("sec:")).map(|line| line.split(':').collect()).collect();
        let [_, validity, _, algorithm, id, _, _, _, _, _, _, uses, ..] = (match &keys[..] {
            [] => bail!(
                "gpg has no secret key {name:?}. `gpg --list-secret-keys` shows those that it has, and `gpg --quick-generate-key NAME rsa4096` makes one"
            ),
            [only] => &only[..],
            _ => bail!("{name:?} names {} keys. Give the fingerprint of one", keys.len()),
        }) else {
            bail!("gpg's list of keys is not as GnuPG 2 prints it. Install that");
        };
        ensure!(*validity != "e", "the key {id} has expired. Extend it with `gpg --quick-set-expire`, or name another");
        ensure!(*validity != "r" && uses.contains('S'), "the key {id} has been revoked, or cannot sign. Name another");
        Ok(Key { id: id.to_string(), is_elliptic: !["1", "3", "17"].contains(algorithm) })
    }

    pub fn sign(&self, text: &str) -> Result<Signature> {
        let mut input = tempfile::tempfile()?;
        input.write_all(text.as_bytes()).and_then(|()| input.rewind())?;
        let failed = |said| {
            anyhow::anyhow!(
                "gpg cannot sign with {}. If it has a passphrase, unlock it in gpg's agent first: {said}",
                self.id
            )
        };
        let detached = gpg(
            &["--no-armor", "--no-textmode", "--local-user", &self.id, "--output", "-", "--detach-sign"],
            input.into(),
        )?
        .map_err(failed)?;
        let public_key = gpg(&["--armor", "--export", &self.id], Stdio::null())?.map_err(failed)?;
        Ok(Signature { detached, key_id: self.id.clone(), public_key: String::from_utf8(public_key)? })
    }
}
