use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{self, SHA256};

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&SHA256, bytes))
}

/// A native provider may be too large to hold in memory.
pub fn sha256_of_file(path: &Path) -> Result<String> {
    let mut file = std::fs::File::open(path).context("cannot open it")?;
    ensure!(file.metadata()?.is_file(), "it is not a file");
    let (mut hash, mut buffer) = (digest::Context::new(&SHA256), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hash.finish())),
            length => hash.update(&buffer[..length]),
        }
    }
}
