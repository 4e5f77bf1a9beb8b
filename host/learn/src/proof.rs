//! The life that a type's scenario has, with nothing corrected on the way.

use anyhow::{Context, Result, anyhow, ensure};
use tfwasm_core::guards::{self, ReadBack};
use tfwasm_core::operation::{Inputs, Kind};
use tfwasm_core::{import_id, plan};
use tfwasm_model::Value;

use crate::Learner;
use crate::objects::Object;

impl Learner {
    pub(crate) async fn prove(&mut self) -> Result<()> {
        let (stem, mapping) = (self.stem.clone(), self.mapping());
        let mut object = self
            .create(&stem, &mapping.sample)
            .await?
            .map_err(|refusal| anyhow!("its create is refused: {refusal}"))?;
        let lived = self.live_on(&mut object).await;
        let stays = self.discard(object).await;
        lived?;
        stays.map_or(Ok(()), |cause| Err(anyhow!("it cannot be deleted: {cause}")))
    }

    async fn live_on(&mut self, object: &mut Object) -> Result<()> {
        let mapping = self.mapping();
        self.require_settled(object).await.context("after its create")?;
        if !mapping.sample_update.is_empty() {
            let sample = mapping.sample.clone().into_iter().chain(mapping.sample_update.clone()).collect();
            self.update(object, &sample).await?.map_err(|refusal| anyhow!("its update is refused: {refusal}"))?;
            self.require_settled(object).await.context("after its update")?;
        }
        let Some(id) = import_id::of(&mapping.resource(), &object.state) else { return Ok(()) };
        let imported = self.run(Kind::Import, &object.stem, Inputs { id: id.into(), ..Inputs::default() }).await.result;
        ensure!(!imported.state.is_null(), "its import fails: {}", imported.error().map_or("", |error| &error.detail));
        let mut again = Object { state: imported.state, ..object.clone() };
        ensure!(self.read(&mut again).await?, "its import finds nothing");
        let inputs =
            Inputs { prior: again.state, config: object.config.clone(), is_imported: true, ..Inputs::default() };
        let replaced = self.run(Kind::Plan, &object.stem, inputs).await.result.replace;
        ensure!(
            replaced.is_empty(),
            "after an import, {} would replace it",
            tfwasm_core::text::quoted(&replaced, ", ")
        );
        Ok(())
    }

    /// The guards hold, and the next plan is empty.
    async fn require_settled(&self, object: &Object) -> Result<()> {
        let (schema, Object { stem, config, state, .. }) = (self.mapping().resource(), object);
        let planned = plan::draft(&schema, &Value::Null, &Value::Null, config, plan::Unset::Unknown);
        let write =
            ReadBack { schema: &schema, prior: &Value::Null, config, planned: &planned, redact: &str::to_owned };
        let mut mismatches =
            write.mismatches(state).into_iter().chain(guards::missing_values(&schema.attributes, config, state));
        if let Some(mismatch) = mismatches.find(|mismatch| mismatch.is_error) {
            anyhow::bail!(mismatch.finding);
        }
        let next = self.plan(stem, state, config).await.map_err(|refusal| anyhow!("{refusal}"))?.result.state;
        let changed = Vec::from_iter(schema.attributes.keys().filter(|name| next[*name] != state[*name]));
        ensure!(changed.is_empty(), "the next plan changes {}", tfwasm_core::text::quoted(changed, ", "));
        Ok(())
    }
}
