//! What `terraform test -json` said. Its exit status is not enough: OpenTofu's is 0 after a failed teardown.

use std::process::Output;

use anyhow::{Result, ensure};
use serde_json::Value as Json;

#[derive(Default)]
pub struct Report {
    runs: usize,
    faults: Vec<String>,
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn described(event: &Json) -> String {
    let (found, range) = (&event["diagnostic"], &event["diagnostic"]["range"]);
    let run = event["@testrun"].as_str().map(|run| format!("run {run:?}"));
    let line = range["filename"].as_str().map(|file| format!("{file}:{}", range["start"]["line"]));
    let places = Vec::from_iter(run.into_iter().chain(found["address"].as_str().map(String::from)).chain(line));
    let values = found["snippet"]["values"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|value| format!("\n  {} {}", text(&value["traversal"]), text(&value["statement"])));
    format!(
        "{} ({})\n{}{}",
        text(&found["summary"]),
        places.join(", "),
        text(&found["detail"]),
        values.collect::<String>()
    )
}

impl Report {
    pub fn of(output: &Output) -> Report {
        let mut report = Report::default();
        for event in
            output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Json>(line).ok())
        {
            let found = &event["diagnostic"];
            let fault = match text(&event["type"]) {
                "diagnostic" if found["severity"] == "error" || found["summary"] == "The cassette is incomplete" => {
                    described(&event)
                }
                "test_cleanup" | "test_interrupt" => {
                    format!("{} {}", text(&event["@message"]), event[text(&event["type"])])
                }
                "test_summary" => {
                    report.runs = event["test_summary"]["passed"].as_u64().unwrap_or_default() as usize;
                    continue;
                }
                _ => continue,
            };
            if !report.faults.contains(&fault) {
                report.faults.push(fault);
            }
        }
        if !output.status.success() && report.faults.is_empty() {
            report.faults.push(format!("It ended with {}. {}", output.status, String::from_utf8_lossy(&output.stderr)));
        }
        report
    }

    /// The number of runs, if all passed.
    pub fn into_result(self) -> Result<usize> {
        ensure!(self.faults.is_empty(), "\n\n{}", self.faults.join("\n\n"));
        ensure!(self.runs > 0, "it has no `run` that this CLI ran");
        Ok(self.runs)
    }
}
