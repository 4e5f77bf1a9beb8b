use std::path::PathBuf;

use anyhow::Result;

use super::test::scenarios;
use crate::check::{self, Finding, Report};
use crate::output::{line, say, status, with_progress};
use tfwasm_package::Bundle;

/// Hunt for faults in plugins by mutating their recordings, with no API
#[derive(clap::Args)]
#[command(after_help = "\
To accept a finding, put this in a check.toml beside the scenarios:
  format = 1

  [[exception]]
  type = \"acme_note\"
  attribute = \"title\"
  fault = \"not_read\"
  reason = \"Why it is no fault\"")]
pub struct Check {
    /// Where to look for scenarios
    #[arg(default_value = ".")]
    folders: Vec<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub async fn run(self, bundle: Bundle) -> Result<bool> {
        let exceptions = check::load_exceptions(&self.folders)?;
        let mut report = Report::default();
        for (name, scenarios) in scenarios(&self.folders)? {
            let examine = async {
                check::check(crate::compile::fresh_source(&name, bundle)?.load().await?, &scenarios, &mut report).await
            };
            with_progress(format!("Checking {name}"), examine).await?;
        }
        let (used, stale): (Vec<_>, Vec<_>) =
            exceptions.iter().partition(|exception| report.findings.iter().any(|finding| exception.covers(finding)));
        report.findings.retain(|finding| !used.iter().any(|exception| exception.covers(finding)));
        let Report { findings, unexercised, runs } = &report;
        if self.json {
            let json = serde_json::json!({ "format": 1, "findings": findings, "exceptions": used, "stale_exceptions": stale, "unexercised": unexercised, "runs": runs });
            line(&serde_json::to_string_pretty(&json)?);
            return Ok(findings.is_empty());
        }
        for (type_name, arguments) in unexercised {
            say!("No recording of {type_name} sets: {}", arguments.join(", "));
        }
        for exception in stale {
            say!(
                "The exception for {} {} matched nothing; remove it if all scenarios were checked.",
                exception.type_name,
                exception.attribute
            );
        }
        for Finding { type_name, attribute, fault, mutation, fix } in findings {
            let fault = serde_json::to_value(fault)?;
            status(
                false,
                "FAULT",
                &format!(
                    "{type_name} {attribute} ({})\n      {mutation}\n      Fix: {fix}",
                    fault.as_str().unwrap_or_default()
                ),
            );
        }
        say!("{} findings and {} exceptions, in {runs} runs", findings.len(), used.len());
        Ok(findings.is_empty())
    }
}
