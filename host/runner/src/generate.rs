//! Generated configuration: the state's arguments, less those that validation objects to and a plan can do without.

use std::sync::Arc;

use tfwasm_core::operation::{Inputs, Kind, Operation};
use tfwasm_core::plan::{self, generate};
use tfwasm_model::Value;
use tfwasm_net::Planned;
use tfwasm_package::Route;

use crate::runner::Runner;

impl Runner {
    pub async fn generate_config(&self, route: &Arc<Route>, state: &Value) -> Value {
        let mut config = generate::arguments(&route.schema, state);
        // Each round removes something, so this ends.
        while let Some(smaller) = self.reduced(route, state, &config).await {
            config = smaller;
        }
        config
    }

    async fn reduced(&self, route: &Arc<Route>, state: &Value, config: &Value) -> Option<Value> {
        let complaints = self.provider.validate(route, config).await;
        let candidates: Vec<Value> =
            complaints.iter().flat_map(|found| generate::reductions(&route.schema, config, &found.path)).collect();
        let changes = if candidates.is_empty() { return None } else { self.changes(route, state, config).await };
        for smaller in candidates {
            let is_sounder = self.provider.validate(route, &smaller).await.len() < complaints.len();
            if is_sounder && self.changes(route, state, &smaller).await <= changes {
                return Some(smaller);
            }
        }
        None
    }

    /// How many attributes a plan of the imported object would change.
    async fn changes(&self, route: &Route, state: &Value, config: &Value) -> usize {
        let inputs = Inputs { prior: state.clone(), config: config.clone(), is_imported: true, ..Inputs::default() };
        let planned = self.run(Operation::new(Kind::Plan, &route.name, inputs), Planned::default()).await;
        if planned.error().is_some() {
            usize::MAX
        } else {
            plan::changed(&route.schema.attributes, state, &planned.state).len()
        }
    }
}
