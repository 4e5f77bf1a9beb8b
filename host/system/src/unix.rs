//! All that is particular to Unix.

use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use tokio::signal::unix::{Signal, SignalKind, signal};

pub use std::os::unix::process::parent_id;
pub use tokio::net::{UnixListener as Listener, UnixStream as Stream};

/// macOS refuses a higher limit on open files, whatever its hard limit says.
const MOST_OPEN_FILES: u64 = if cfg!(target_os = "macos") { 10_240 } else { 1 << 20 };

/// Who may use a file.
#[derive(Clone, Copy)]
pub enum Access {
    Everyone,
    /// Everyone may run it.
    Program,
    Owner,
    /// For a folder.
    OwnerEnters,
}

impl Access {
    fn mode(self) -> u32 {
        match self {
            Access::Everyone => 0o644,
            Access::Program => 0o755,
            Access::Owner => 0o600,
            Access::OwnerEnters => 0o700,
        }
    }

    pub fn permissions(self) -> Permissions {
        Permissions::from_mode(self.mode())
    }

    /// Options that give a new file this access.
    pub fn options(self) -> OpenOptions {
        let mut options = File::options();
        options.mode(self.mode());
        options
    }
}

/// Makes the folder if need be, and says whether only this user can enter it.
pub fn make_private_folder(folder: &Path) -> io::Result<bool> {
    DirBuilder::new().recursive(true).mode(Access::OwnerEnters.mode()).create(folder)?;
    let found = std::fs::metadata(folder)?;
    Ok(found.uid() == rustix::process::geteuid().as_raw() && found.mode() & 0o077 == 0)
}

/// Changes with any write, since nobody can set back the time of the last status change.
pub fn change_stamp(file: &Metadata) -> String {
    let (modified, changed) = ((file.mtime(), file.mtime_nsec()), (file.ctime(), file.ctime_nsec()));
    format!("{} {} {} {modified:?} {changed:?}", file.dev(), file.ino(), file.size())
}

/// Reads an open file from its start, without moving its position.
pub fn read_whole(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len() as usize];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(bytes)
}

pub fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Each operation in progress holds a few files, and the usual soft limit is as low as 256.
pub fn raise_open_file_limit() {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MOST_OPEN_FILES);
    if current.is_some_and(|current| current < wanted) {
        // The old limit may well be enough.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// As by `ulimit -v`.
pub fn is_address_space_limited() -> bool {
    getrlimit(Resource::As).current.is_some()
}

pub struct Signals {
    _interrupts: Signal,
    terminations: Signal,
}

impl Signals {
    /// From here on Ctrl-C is ignored. It reaches the whole process group, and Terraform follows it with a call to Stop.
    pub fn listen() -> io::Result<Signals> {
        Ok(Signals { _interrupts: signal(SignalKind::interrupt())?, terminations: signal(SignalKind::terminate())? })
    }

    pub async fn terminated(&mut self) {
        self.terminations.recv().await;
    }
}

#[cfg(target_os = "linux")]
pub fn die_with_us(command: &mut tokio::process::Command) {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
    let us = getpid();
    // The signal comes when the spawning thread ends, so the runtime must keep its threads.
    // SAFETY: between fork and exec the closure makes two system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            if getppid() == Some(us) { Ok(()) } else { Err(io::ErrorKind::BrokenPipe.into()) }
        });
    }
}

#[cfg(not(target_os = "linux"))]
pub fn die_with_us(_: &mut tokio::process::Command) {}

/// Lets the program take this process's place, so that it gets Ctrl-C and gives the exit status. Returns only if it cannot.
pub fn become_program(mut command: std::process::Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

pub fn link(target: &Path, place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, place)
}

/// Gives each the other's name, in one step where the file system can.
pub fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).or_else(|_| {
        let aside = one.with_extension("exchanged");
        [(one, &*aside), (other, one), (&aside, other)].into_iter().try_for_each(|(from, to)| std::fs::rename(from, to))
    })
}
