//! `tfwasm test --module`: a module's own tests, with every provider recorded or replayed. See `docs/modules.md`.

mod providers;
mod report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tfwasm_core::text::quoted;
use tfwasm_package::Bundle;
use tfwasm_package::mirror::Mirror;
use tfwasm_runner::cassette::{self, Cassette};

use self::providers::Providers;
use self::report::Report;
use crate::module::configuration::Configuration;
use crate::module::shadow::Shadow;
use crate::module::{Module, lock_file};
use crate::output::{say, status, with_progress};

const TESTS: &str = "tests";
const CASSETTES: &str = "tests/cassettes";
const PLACEHOLDERS: &str = "A cassette has text such as __secret_1__ or __hidden_id_1__ for every value that reaches a \
                            sensitive attribute, so a test can compare such a value only with itself.\n";
const ENDINGS: [&str; 4] = [".tftest.hcl", ".tftest.json", ".tofutest.hcl", ".tofutest.json"];

pub struct ModuleTests {
    module: Module,
    /// Below the module.
    files: Vec<PathBuf>,
}

/// The name of a test file's cassette.
fn stem(file: &Path) -> Option<&str> {
    ENDINGS.iter().find_map(|ending| file.file_name()?.to_str()?.strip_suffix(ending))
}

impl ModuleTests {
    /// `chosen` is a module's folder, or some of its test files.
    pub fn find(chosen: &[PathBuf], cli: Option<String>) -> Result<ModuleTests> {
        let first = chosen.first().map_or(Path::new("."), PathBuf::as_path);
        let first = first.canonicalize().with_context(|| format!("there is no {}", first.display()))?;
        let folder = if first.is_dir() { &first } else { first.parent().unwrap_or(&first) };
        let module = Module::at(folder.parent().filter(|_| folder.ends_with(TESTS)).unwrap_or(folder), cli)?;
        let listed = |place: &'static str| {
            module
                .folder
                .join(place)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(move |entry| Path::new(place).join(entry.file_name()))
        };
        let mut files: Vec<PathBuf> = listed("").chain(listed(TESTS)).filter(|file| stem(file).is_some()).collect();
        // Only OpenTofu reads a `.tofutest` file, and then not the `.tftest` one of that name.
        let is_tofu = Path::new(&module.cli).file_name().is_some_and(|name| name.to_string_lossy().contains("tofu"));
        files.retain(|file| {
            let name = file.to_string_lossy();
            let has_twin =
                name.contains(".tftest.") && module.folder.join(name.replace(".tftest.", ".tofutest.")).exists();
            if is_tofu { !has_twin } else { !name.contains(".tofutest.") }
        });
        files.sort_by(|one, other| stem(one).cmp(&stem(other)));
        if let Some([one, other]) = files.array_windows().find(|[one, other]| stem(one) == stem(other)) {
            anyhow::bail!("{} and {} would share a cassette. Rename one", one.display(), other.display());
        }
        ensure!(!files.is_empty(), "{} has no *.tftest.hcl, in itself or in {TESTS}/", module.folder.display());
        if !first.is_dir() || chosen.len() > 1 {
            let own = |path: &PathBuf| {
                let found =
                    files.iter().find(|file| module.folder.join(file).canonicalize().ok() == path.canonicalize().ok());
                found.cloned().with_context(|| {
                    format!(
                        "{} is not a test file of {}. Name one module, or files of one",
                        path.display(),
                        module.folder.display()
                    )
                })
            };
            files = chosen.iter().map(own).collect::<Result<_>>()?;
        }
        Ok(ModuleTests { module, files })
    }

    /// `arguments` are for `terraform test`.
    pub async fn run(&self, records: bool, arguments: &[String], bundle: Bundle) -> Result<bool> {
        let (shadow, cassettes) = (Shadow::of(&self.module)?, self.module.folder.join(CASSETTES));
        let providers = with_progress("Setting up the providers".into(), self.set_up(&shadow, records, bundle)).await?;
        // Terraform gets Ctrl-C too, and must be left to destroy what it has made.
        let interrupted = tokio::spawn(tokio::signal::ctrl_c());
        let mut passed = 0;
        for file in self.files.iter().take_while(|_| !interrupted.is_finished()) {
            let (began, cassette) = (Instant::now(), cassettes.join(stem(file).unwrap_or_default()));
            let run = async {
                if records {
                    record(&shadow, file, &cassette, arguments).await
                } else {
                    replay(&shadow, file, &cassette, arguments).await
                }
            };
            match with_progress(file.display().to_string(), run).await {
                Ok(runs) => {
                    passed += 1;
                    let (plural, took) = (if runs == 1 { "" } else { "s" }, began.elapsed().as_millis());
                    status(true, "ok", &format!("{} ({runs} run{plural}, {took} ms)", file.display()));
                }
                Err(cause) => status(false, "FAIL", &format!("{}: {cause:#}", file.display())),
            }
        }
        if records && passed > 0 {
            providers.save(&cassettes)?;
            say!("Read {CASSETTES} before you commit it: a provider is not told which variables are sensitive.");
        }
        say!("{passed} passed, {} failed", self.files.len() - passed);
        Ok(passed == self.files.len())
    }

    /// Gives the shadow a package of tfwasm's for each provider, and no other.
    async fn set_up(&self, shadow: &Shadow, records: bool, bundle: Bundle) -> Result<Providers> {
        let (own, arguments) = (&shadow.module, ["-backend=false".to_owned()]);
        let providers = if records {
            own.init(&arguments).await?;
            // The originals stay in use, so they make way for the packages that wrap them.
            let originals = Module { data: shadow.scratch.path().join("originals"), ..own.clone() };
            std::fs::create_dir(&originals.data)?;
            let _ = std::fs::rename(own.data.join("providers"), originals.data.join("providers"));
            Providers::survey(&originals, &Configuration::read(own, &[Path::new(TESTS)])?.words(), bundle).await?
        } else {
            Providers::read(&self.module.folder.join(CASSETTES))?
        };
        // Modules may need the user's credentials for a registry, which the next `init` does not have.
        if !records {
            own.run(["get", "-no-color"]).await?;
        }
        let mirror = Mirror(shadow.scratch.path().join("mirror"));
        std::fs::create_dir(&mirror.0)?;
        providers.install(&mirror, &self.module, bundle).await?;
        let _ = std::fs::remove_dir_all(own.data.join("providers"));
        for stale in
            [own.folder.join(lock_file::NAME), own.data.join("plugin_path"), own.data.join("terraform.tfstate")]
        {
            let _ = std::fs::remove_file(stale);
        }
        // With no configuration, so that no plugin cache is given these packages, and no override is used in their place.
        let mut init = own.command();
        init.args(["init", "-no-color", "-backend=false", "-plugin-dir"]).arg(&mirror.0);
        let output = isolated(&mut init, shadow)?.output().await.with_context(|| own.cannot_run())?;
        ensure!(
            output.status.success(),
            "`{} init` failed. If the module needs other providers now, record again:\n{}",
            own.cli,
            String::from_utf8_lossy(&output.stderr).trim_end()
        );
        Ok(providers)
    }
}

fn isolated<'a>(command: &'a mut tokio::process::Command, shadow: &Shadow) -> Result<&'a mut tokio::process::Command> {
    let empty = shadow.scratch.path().join("empty.tfrc");
    std::fs::write(&empty, "")?;
    Ok(command.env("TF_CLI_CONFIG_FILE", empty).env_remove("TF_PLUGIN_CACHE_DIR").env_remove("TFWASM_NATIVE_DIR"))
}

/// Gives the number of runs.
async fn test(
    shadow: &Shadow,
    file: &Path,
    (variable, cassette): (&str, &Path),
    arguments: &[String],
) -> Result<usize> {
    let mut command = shadow.module.command();
    command.args(["test", "-json", &format!("-filter={}", file.display())]).args(arguments).env(variable, cassette);
    Report::of(&isolated(&mut command, shadow)?.output().await.with_context(|| shadow.module.cannot_run())?)
        .into_result()
}

async fn replay(shadow: &Shadow, file: &Path, cassette: &Path, arguments: &[String]) -> Result<usize> {
    let remedy = format!("tfwasm test --module --record {}", file.display());
    ensure!(cassette.is_dir(), "it has no cassette yet. Run: {remedy}");
    let data = shadow.module.data.join("tfwasm");
    cassette::forget_claims(&data);
    let replayed = test(shadow, file, ("TFWASM_REPLAY", cassette), arguments).await;
    replayed.and_then(|runs| refuse_unused_writes(&data, cassette).map(|()| runs)).map_err(|cause| {
        let said = format!("{cause:#}");
        let hint = if said.contains("\"__secret_") || said.contains("__hidden_id_") { PLACEHOLDERS } else { "" };
        anyhow::anyhow!("{said}\n\n{hint}If the module is meant to do something else now, run: {remedy}")
    })
}

/// A resource that has been removed asks for nothing, so no provider can object.
fn refuse_unused_writes(data: &Path, folder: &Path) -> Result<()> {
    let mut unused = BTreeSet::new();
    for file in folder.read_dir()?.flatten().map(|entry| entry.file_name()) {
        let Some(provider) = file.to_str().and_then(|name| name.strip_suffix(".json")) else { continue };
        let recorded = Cassette::load(folder, provider)?;
        let writes = cassette::unclaimed(data, provider, &recorded).into_iter().filter(|record| record.kind.is_write());
        unused.extend(writes.map(|record| format!("{} {}", record.kind.verb(), record.type_name)));
    }
    ensure!(unused.is_empty(), "it no longer does all that was recorded: {}", quoted(unused, ", "));
    Ok(())
}

/// The new cassette takes the old one's place only if the test passes.
async fn record(shadow: &Shadow, file: &Path, cassette: &Path, arguments: &[String]) -> Result<usize> {
    let above = cassette.parent().unwrap_or(cassette);
    std::fs::create_dir_all(above)?;
    let scratch = tempfile::Builder::new().prefix(".recording").tempdir_in(above)?;
    let fresh = scratch.path().join("fresh");
    let runs = test(shadow, file, ("TFWASM_RECORD", &fresh), arguments).await?;
    // It also keeps the folder in git, if the test has used no provider.
    tfwasm_system::files::replace(&fresh.join(".gitattributes"), b"*.json linguist-generated\n")?;
    if cassette.exists() {
        std::fs::rename(cassette, scratch.path().join("old"))?;
    }
    std::fs::rename(fresh, cassette)?;
    Ok(runs)
}
