//! What Terraform does for one resource.

use std::sync::Arc;

use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_model::Value;
use tfwasm_package::Route;
use tfwasm_runner::{Planned, Runner};

pub struct Applier<'a> {
    pub runner: &'a Runner,
    pub route: &'a Arc<Route>,
    /// Null to destroy.
    pub config: Value,
}

fn succeeded(outcome: Outcome) -> Result<Outcome, String> {
    match outcome.error() {
        Some(error) => Err(error.to_string()),
        None => Ok(outcome),
    }
}

impl Applier<'_> {
    pub async fn run(&self, kind: Kind, inputs: Inputs) -> Outcome {
        self.runner.run(Operation::new(kind, &self.route.name, inputs), Planned::default()).await
    }

    pub async fn refresh(&self, state: Value) -> Result<Value, String> {
        match state.is_null() {
            true => Ok(state),
            false => Ok(succeeded(self.run(Kind::Read, Inputs { prior: state, ..Inputs::default() }).await)?.state),
        }
    }

    /// The next write, or None if the plan is empty.
    pub async fn plan(&self, prior: &Value, is_tainted: bool) -> Result<Option<(Kind, Inputs)>, String> {
        let delete = (!prior.is_null()).then(|| (Kind::Delete, Inputs { prior: prior.clone(), ..Inputs::default() }));
        if self.config.is_null() || is_tainted && delete.is_some() {
            return Ok(delete);
        }
        let inputs = Inputs { prior: prior.clone(), config: self.config.clone(), ..Inputs::default() };
        let plan = succeeded(self.run(Kind::Plan, inputs.clone()).await)?;
        let kind = if prior.is_null() { Kind::Create } else { Kind::Update };
        Ok(match plan.replace.is_empty() {
            true => (plan.state != *prior).then_some((kind, Inputs { planned: plan.state, ..inputs })),
            false => delete,
        })
    }

    /// One apply, which must succeed and leave an empty plan.
    pub async fn converge(&self, state: Value, is_tainted: bool) -> Result<Value, String> {
        let mut state = self.refresh(state).await?;
        if let Some((kind, inputs)) = self.plan(&state, is_tainted).await? {
            state = succeeded(self.run(kind, inputs).await)?.state;
        }
        if let Some((kind, inputs)) = self.plan(&state, false).await?.filter(|_| state.is_null()) {
            state = succeeded(self.run(kind, inputs).await)?.state;
        }
        let state = self.refresh(state).await?;
        match self.plan(&state, false).await? {
            Some((kind, inputs)) => {
                let changed = tfwasm_core::plan::changed(&self.route.schema.attributes, &state, &inputs.planned);
                Err(format!("the next plan would {} it, for {changed:?}", kind.verb()))
            }
            None => Ok(state),
        }
    }
}
