//! hashicorp/terraform#20486, as Fastly's provider met it: a key inside a set is stored as its hash.

use std::hash::{DefaultHasher, Hash, Hasher};

use tfwasm_sdk::prelude::*;

use super::api::Client;
use crate::FAULTY;

#[derive(Schema)]
#[tf(resource = "probe_service", import = "{id}")]
pub struct Cdn {
    #[tf(computed, key)]
    id: String,
    #[tf(replace, block, set)]
    s3logging: Vec<Logger>,
}

#[derive(Schema)]
pub struct Logger {
    #[tf(key)]
    name: String,
    #[tf(sensitive)]
    s3_secret_key: String,
}

impl Resource for Cdn {
    type Api = Client;

    fn create(api: &Client, plan: &CdnPlan) -> Result<CdnKey> {
        api.create("service", plan)
    }

    fn read(api: &Client, prior: CdnPrior) -> Result<Option<Cdn>> {
        let mut found: Option<Cdn> = api.read("service", &prior.id)?;
        for logger in found.iter_mut().flat_map(|service| &mut service.s3logging).filter(|_| FAULTY) {
            let mut hasher = DefaultHasher::new();
            logger.s3_secret_key.hash(&mut hasher);
            logger.s3_secret_key = format!("{:x}", hasher.finish());
        }
        Ok(found)
    }

    fn delete(api: &Client, prior: CdnPrior) -> Result<()> {
        api.delete("service", &prior.id)
    }
}
