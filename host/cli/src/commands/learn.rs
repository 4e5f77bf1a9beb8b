use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use tfwasm_learn::{Learner, Report};
use tfwasm_package::Bundle;

use crate::output::{say, status, with_progress};

/// Live each mapped type's life on a test server, and correct its mapping for what the server does
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tfwasm learn\n  tfwasm learn --yes org repo_label")]
pub struct Learn {
    /// Only these types, by the names of their mappings
    types: Vec<String>,
    /// The provider's folder
    #[arg(long, value_name = "DIR", default_value = ".")]
    provider: PathBuf,
    /// Do not ask before writing to the server
    #[arg(long)]
    yes: bool,
}

fn confirm() -> Result<()> {
    eprint!("Go on? [y/N] ");
    std::io::stderr().flush()?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    let is_yes = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    ensure!(is_yes, "nothing has been sent. Answer y, or add --yes");
    Ok(())
}

impl Learn {
    pub async fn run(self, bundle: Bundle) -> Result<()> {
        let mut learner = Learner::open(&self.provider, bundle).await?;
        let stems = learner.order(&self.types)?;
        say!(
            "This creates, changes and deletes objects of {} types on {}.",
            stems.len(),
            learner.servers().join(" and ")
        );
        say!("It touches only what it makes. Use a test server, or an account that has nothing in it.");
        if !self.yes {
            confirm()?;
        }
        let stop = learner.stop_flag();
        tokio::spawn(async move {
            if tokio::signal::ctrl_c().await.is_ok() {
                say!("Stopping, once what was made has been deleted.");
                stop.store(true, std::sync::atomic::Ordering::Relaxed);
            }
        });
        learner.make_contact().await?.iter().for_each(|line| say!("{line}"));
        let mut reports: Vec<Report> = Vec::new();
        for stem in &stems {
            let report = with_progress(format!("Learning {stem}"), learner.learn(stem)).await?;
            if !report.corrections.is_empty() {
                say!("\n{}\n  {}", report.type_name, report.corrections.join("\n  "));
            }
            reports.push(report);
        }
        learner.finish()?.iter().for_each(|line| say!("{line}"));
        say!("");
        let width = reports.iter().map(|report| report.type_name.len()).max().unwrap_or_default();
        for Report { type_name, failure, unconfirmed, .. } in &reports {
            match failure {
                Some(cause) => status(false, "not proved", &format!("{type_name:width$}  {cause}")),
                None if unconfirmed.is_empty() => status(true, "proved    ", type_name),
                None => status(
                    true,
                    "proved    ",
                    &format!("{type_name:width$}  but no read shows its {}", unconfirmed.join(", ")),
                ),
            }
        }
        say!(
            "{} of {} types are proved.",
            reports.iter().filter(|report| report.failure.is_none()).count(),
            reports.len()
        );
        let left = learner.left_behind();
        if !left.is_empty() {
            say!("\nThese could not be removed. Delete them yourself:\n  {}", left.join("\n  "));
        }
        Ok(())
    }
}
