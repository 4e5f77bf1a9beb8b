//! The Terraform command that started this provider.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::{files, unix};

const PULL_TIME: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Process {
    id: String,
    program: Option<PathBuf>,
    arguments: Vec<OsString>,
}

static PARENT: LazyLock<Process> = LazyLock::new(|| {
    let parent = unix::parent_id();
    inspect(parent).unwrap_or_else(|| Process { id: parent.to_string(), ..Process::default() })
});

fn inspect(pid: u32) -> Option<Process> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    let details =
        ProcessRefreshKind::nothing().without_tasks().with_exe(UpdateKind::Always).with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, details);
    let found = system.process(pid).filter(|found| found.status() != sysinfo::ProcessStatus::Zombie)?;
    let id = format!("{pid}-{}", found.start_time());
    Some(Process { id, program: found.exe().map(PathBuf::from), arguments: found.cmd().to_vec() })
}

/// Tells one command's provider processes from another's. It has the start time, since process ids are used again.
pub fn command_id() -> &'static str {
    &PARENT.id
}

pub fn is_running(command_id: &str) -> bool {
    let pid = command_id.split('-').next().and_then(|pid| pid.parse().ok());
    pid.and_then(inspect).is_some_and(|process| process.id == command_id)
}

/// The file of `terraform apply FILE`. A provider runs in Terraform's own folder, also after `-chdir`.
pub fn saved_plan() -> Option<PathBuf> {
    const TAKE_A_FILE: [&str; 4] = ["-var-file", "-state", "-state-out", "-backup"];
    let [_, options @ .., last] = &PARENT.arguments[..] else { return None };
    let is_apply =
        options.iter().find(|word| !word.to_string_lossy().starts_with('-')).is_some_and(|verb| verb == "apply");
    let is_value =
        options.last().is_some_and(|option| TAKE_A_FILE.iter().any(|flag| option.to_string_lossy().ends_with(flag)));
    Some(PathBuf::from(last)).filter(|file| is_apply && !is_value && file.is_file())
}

/// The selected workspace.
pub fn workspace() -> String {
    let selected = || files::read_text(&files::data_folder().with_file_name("environment")).ok();
    let name = std::env::var("TF_WORKSPACE").ok().filter(|name| !name.is_empty()).or_else(selected).unwrap_or_default();
    Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("default").into()
}

/// Changes when `init` points this folder at another state.
pub fn backend_id() -> String {
    let text = files::read_text(&files::data_folder().with_file_name("terraform.tfstate")).unwrap_or_default();
    let settings: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    settings["backend"]["hash"].as_u64().map(|hash| hash.to_string()).unwrap_or_default()
}

/// The stored state, as `terraform state pull` prints it. That takes no lock and starts no provider.
pub async fn pull_state() -> Result<Vec<u8>> {
    let mut command =
        tokio::process::Command::new(PARENT.program.as_ref().context("Terraform's program is not known")?);
    command.args(["state", "pull"]).env("CHECKPOINT_DISABLE", "1").stdin(Stdio::null()).kill_on_drop(true);
    for name in ["TF_CLI_ARGS", "TF_LOG", "TF_LOG_PATH", "TF_PLUGIN_MAGIC_COOKIE"] {
        command.env_remove(name);
    }
    let output = tokio::time::timeout(PULL_TIME, command.output()).await??;
    ensure!(output.status.success(), "`state pull` ended with {}", output.status);
    Ok(output.stdout)
}
