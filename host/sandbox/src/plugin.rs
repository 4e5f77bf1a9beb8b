//! A plugin's code, linked on first use.

use std::collections::BTreeMap;
use std::sync::Arc;

use tfwasm_core::diagnostic::{Failure, FailureKind};
use tokio::sync::{OnceCell, SemaphorePermit};

use crate::code::{Code, Linked};
use crate::engines;
use crate::imports::{Imports, NoImports};
use crate::instance::Instance;

pub struct Plugin {
    /// Its name in the manifest, which gives it its rights.
    pub name: String,
    /// The SHA-256 of its `.wasm`.
    pub digest: String,
    pub code: Code,
    /// By type, for the plugin that runs mappings.
    pub mappings: BTreeMap<String, String>,
    on_demand: OnceCell<Result<Linked, String>>,
    pooled: OnceCell<Option<Linked>>,
}

impl Plugin {
    pub fn new(name: &str, digest: String, code: Code) -> Plugin {
        Plugin {
            name: name.into(),
            digest,
            code,
            mappings: BTreeMap::new(),
            on_demand: OnceCell::new(),
            pooled: OnceCell::new(),
        }
    }

    pub fn with_mappings(self, mappings: BTreeMap<String, String>) -> Plugin {
        Plugin { mappings, ..self }
    }

    /// For the pooled engine if it can take this call, and then with a slot there.
    async fn linked(&self) -> Result<(&Linked, Option<SemaphorePermit<'static>>), &String> {
        if let Some(pooled) = self.pooled.get_or_init(|| async { self.code.link(engines::pooled()?).await.ok() }).await
            && let Ok(slot) = engines::FREE_SLOTS.try_acquire()
        {
            return Ok((pooled, Some(slot)));
        }
        let link = async { self.code.link(engines::on_demand()?).await };
        Ok((
            self.on_demand.get_or_init(|| async { link.await.map_err(|cause| format!("{cause:#}")) }).await.as_ref()?,
            None,
        ))
    }

    /// A fresh instance, for one call.
    pub async fn instantiate(&self, imports: Arc<dyn Imports>) -> Result<Instance<'_>, Failure> {
        let (linked, slot) = self.linked().await.map_err(|cause| {
            Failure::of(FailureKind::Crashed, format!("The plugin {} cannot be loaded: {cause}", self.name))
        })?;
        Instance::new(&self.name, linked, slot, imports).await
    }

    /// Its schema document, as JSON.
    pub async fn describe(&self) -> Result<String, Failure> {
        self.instantiate(Arc::new(NoImports)).await?.describe().await
    }
}
