//! A user's Terraform module, and the CLI that works on it.

pub mod configuration;
pub mod lock_file;
pub mod shadow;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tfwasm_package::layout;
use tfwasm_system::{files, unix};
use tokio::process::Command;

use self::lock_file::{LockFile, Locked};

#[derive(Clone)]
pub struct Module {
    pub folder: PathBuf,
    /// Its `.terraform`.
    pub data: PathBuf,
    pub cli: String,
}

impl Module {
    /// Without `cli`, it is OpenTofu if the lock file is that one's, or if there is no Terraform.
    pub fn at(folder: &Path, cli: Option<String>) -> Result<Module> {
        let folder = folder.canonicalize().with_context(|| format!("there is no folder {}", folder.display()))?;
        let has = |program: &str| {
            std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
                .any(|folder| folder.join(program).is_file())
        };
        let is_of_tofu =
            LockFile::read(&folder)?.entries().iter().any(|locked| locked.address.host.contains("opentofu"));
        let usual = if has("tofu") && (is_of_tofu || !has("terraform")) { "tofu" } else { "terraform" };
        Ok(Module {
            data: folder.join(files::data_folder().with_file_name("")),
            folder,
            cli: cli.unwrap_or(usual.into()),
        })
    }

    /// Where `init` puts a provider.
    pub fn installed(&self, locked: &Locked) -> PathBuf {
        self.data
            .join("providers")
            .join(locked.address.to_string())
            .join(&locked.version)
            .join(tfwasm_manifest::address::platform())
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.cli);
        command
            .current_dir(&self.folder)
            .env("TF_DATA_DIR", &self.data)
            .envs([("TF_INPUT", "0"), ("CHECKPOINT_DISABLE", "1")]);
        command.env_remove("TFWASM_RECORD").env_remove("TFWASM_REPLAY").stdin(Stdio::null());
        command
    }

    pub fn cannot_run(&self) -> String {
        format!("cannot run {}. Install it, or name another with --cli", self.cli)
    }

    /// Gives what it printed. It must be one that is safe to kill.
    pub async fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        let mut command = self.command();
        unix::die_with_us(command.args(arguments).kill_on_drop(true));
        let output = command.output().await.with_context(|| self.cannot_run())?;
        let verb = command.as_std().get_args().next().unwrap_or_default().display();
        ensure!(
            output.status.success(),
            "`{} {verb}` failed:\n{}",
            self.cli,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(output.stdout)
    }

    /// Takes providers from where the last `init` did.
    pub async fn init(&self, arguments: &[String]) -> Result<()> {
        let earlier = files::read_text(&self.data.join("plugin_path"))
            .ok()
            .and_then(|text| serde_json::from_str::<Vec<String>>(&text).ok());
        let folders = earlier.into_iter().flatten().map(|folder| format!("-plugin-dir={folder}"));
        self.run(["init", "-no-color"].map(String::from).into_iter().chain(folders).chain(arguments.iter().cloned()))
            .await
            .map(drop)
    }
}

pub fn is_of_tfwasm(package: &Path) -> bool {
    package.join(layout::INDEX).is_file()
}

/// The file of a package that Terraform would run.
pub fn executable(package: &Path) -> Result<PathBuf> {
    let names = package.read_dir()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let name = names.filter(|name| layout::is_executable(name) && package.join(name).is_file()).min();
    Ok(package.join(name.with_context(|| format!("{} has no provider", package.display()))?))
}
