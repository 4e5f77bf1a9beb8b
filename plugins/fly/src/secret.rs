use serde::Deserialize;
use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};

/// A secret that an app's machines get as an environment variable. Its value is in no plan or state.
#[derive(Schema)]
#[tf(resource = "fly_secret", import = "{app},{name}", natural_key = "app, name")]
#[tf(identity = "app, name")]
pub struct Secret {
    /// The name of the app.
    #[tf(replace, min_length = 1)]
    app: String,
    /// The name of the variable.
    #[tf(replace, pattern = "[A-Za-z_][A-Za-z0-9_]*")]
    name: String,
    /// The value. It is sent when the secret is created, and whenever `value_wo_version` changes.
    #[tf(write_only, sensitive)]
    value_wo: String,
    /// Change this to send the value again. A refresh clears it if someone else has changed the secret.
    #[tf(required, min = 1)]
    value_wo_version: Option<u32>,
    /// Fly's digest of the value.
    #[tf(computed, key, changes_with = "value_wo_version")]
    digest: String,
    /// The version of the app's secrets that the last write made, for a machine's `min_secrets_version`.
    #[tf(computed, unreturned, changes_with = "value_wo_version")]
    version: Option<i64>,
}

#[derive(Deserialize)]
struct Live {
    name: String,
    digest: String,
}

impl Resource for Secret {
    type Api = Fly;

    fn create(_: &Fly, plan: &SecretPlan) -> Result<SecretKey> {
        lock(&plan.app, &plan.name)?;
        let written: Json =
            MACHINES.post(secret(&plan.app, &plan.name)).json(&json!({ "value": plan.value_wo })).fetch()?;
        let digest = String::deserialize(&written["digest"])?;
        Ok(SecretKey { digest, version: written["version"].as_i64().or(written["Version"].as_i64()) })
    }

    fn read(_: &Fly, prior: SecretPrior) -> Result<Option<Secret>> {
        let request = MACHINES.get(secret(&prior.app, &prior.name));
        // Without the version a read may be older than our write. An app that was made again does not have it.
        let fresh = prior.version.map(|version| request.clone().query("min_version", version).fetch());
        let Live { name, digest } = match fresh {
            Some(Err(error)) if matches!(error.status, Some(400 | 412)) => request.fetch()?,
            Some(answer) => answer?,
            None => request.fetch()?,
        };
        let is_ours = prior.digest.is_none_or(|known| known == digest);
        let value_wo_version = prior.value_wo_version.filter(|_| is_ours);
        Ok(Some(Secret {
            app: prior.app,
            name,
            value_wo: String::new(),
            value_wo_version,
            digest,
            version: prior.version,
        }))
    }

    fn delete(_: &Fly, prior: SecretPrior) -> Result<()> {
        lock(&prior.app, &prior.name)?;
        MACHINES.delete(secret(&prior.app, &prior.name)).ok().map(drop)
    }
}

impl Update for Secret {
    fn update(fly: &Fly, change: &Change<Secret>) -> Result<()> {
        Self::checkpoint(&Self::create(fly, &change.plan)?);
        Ok(())
    }
}

impl LookUp for Secret {
    fn look_up(_: &Fly, plan: &SecretPlan) -> Result<Option<SecretKey>> {
        let found: Option<Live> = MACHINES.get(secret(&plan.app, &plan.name)).find()?;
        Ok(found.map(|live| SecretKey { digest: live.digest, version: None }))
    }
}

/// When a name passes to another resource, the delete must see it gone before the create brings it back.
fn lock(app: &str, name: &str) -> Result<()> {
    host::lock(&format!("secret {name} of {app}"))
}

fn secret(app: &str, name: &str) -> UrlPath {
    path!("/v1/apps/{}/secrets/{}", app, name)
}
