use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Project, keep_missing_region};
use crate::wire;

const OLD_NAME: &str = "stackit_loadbalancer_credential";

/// The login with which load balancers push their logs and metrics.
#[derive(Schema)]
#[tf(resource = "stackit_loadbalancer_observability_credential")]
#[tf(alias = "stackit_loadbalancer_credential", moved_from = "stackit_loadbalancer_credential")]
#[tf(import = "{project_id},{region},{credentials_ref}", import = "{project_id},{credentials_ref}")]
#[tf(identity = "project_id, credentials_ref, region?")]
pub struct Credential {
    /// The project, region and reference, joined by commas.
    #[tf(computed)]
    id: String,
    /// The project that owns the credential.
    #[tf(replace, format = "uuid")]
    project_id: String,
    /// The region, such as `eu01`.
    #[tf(replace, computed, default_from = "default_region")]
    region: String,
    /// A name for people, which may repeat.
    #[tf(pattern = "[0-9a-z]([0-9a-z-]{0,251}[0-9a-z])?")]
    display_name: String,
    /// The user to log in as.
    #[tf(min_length = 1)]
    username: String,
    /// That user's password. STACKIT never returns it, so the first apply after an import sets it.
    #[tf(sensitive, unreturned, min_length = 1)]
    password: String,
    /// What a load balancer's `options.observability` names this credential by.
    #[tf(computed, key)]
    credentials_ref: String,
}

fn body(plan: &CredentialPlan) -> Json {
    json!({ "displayName": plan.display_name, "username": plan.username, "password": plan.password })
}

fn member(credential: &Json, name: &str) -> Result<String> {
    credential[name].as_str().map(String::from).ok_or_else(|| Error::new(format!("the API's reply has no {name}")))
}

impl Resource for Credential {
    type Api = Project;

    fn amend(name: &str, schema: &mut schema::Schema) {
        if name == OLD_NAME {
            schema.moved_from.clear();
            schema.deprecated = Some(format!("rename it to {} with a `moved` block", Self::NAMES[0]));
        }
    }

    fn plan(_: &Project, draft: &mut Draft<Self>) -> Result<()> {
        keep_missing_region(draft);
        Ok(())
    }

    fn create(project: &Project, plan: &CredentialPlan) -> Result<CredentialKey> {
        let namesakes = || {
            let all: Json = project.request("GET", "/credentials").fetch()?;
            let named = wire::items(&all["credentials"]).iter().filter(|it| it["displayName"] == *plan.display_name);
            named.map(|credential| member(credential, "credentialsRef")).collect()
        };
        let make = || member(&project.post("/credentials", &body(plan))?["credential"], "credentialsRef");
        let credentials_ref = host::create_among(&project.id_of(&plan.display_name), namesakes, make)?;
        Ok(CredentialKey { credentials_ref })
    }

    fn read(project: &Project, prior: CredentialPrior) -> Result<Option<Credential>> {
        let reply: Json = project.request("GET", path!("/credentials/{}", prior.credentials_ref)).fetch()?;
        Ok(Some(Credential {
            id: project.id_of(&prior.credentials_ref),
            project_id: prior.project_id,
            region: project.region.clone(),
            display_name: member(&reply["credential"], "displayName")?,
            username: member(&reply["credential"], "username")?,
            password: String::new(),
            credentials_ref: prior.credentials_ref,
        }))
    }

    fn delete(project: &Project, prior: CredentialPrior) -> Result<()> {
        project.request("DELETE", path!("/credentials/{}", prior.credentials_ref)).ok().map(drop)
    }
}

impl Update for Credential {
    fn update(project: &Project, Change { prior, plan, changed, .. }: &Change<Self>) -> Result<()> {
        let path = path!("/credentials/{}", prior.credentials_ref);
        let (live, mut body) = (project.request("GET", &path).fetch::<Json>()?, body(plan));
        // The password is always sent, since the API may take a missing one for an empty one.
        for (name, is_changed) in [("displayName", changed.display_name), ("username", changed.username)] {
            if !is_changed {
                body[name] = member(&live["credential"], name)?.into();
            }
        }
        project.request("PUT", path).json(&body).ok().map(drop)
    }
}
