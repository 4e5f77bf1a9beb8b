use tfwasm_sdk::prelude::*;

use crate::api::{Project, keep_missing_region};
use crate::parts::{Listener, NAME, Network, Options, Pool};
use crate::{rules, translate, wire};

/// How often an update starts again because someone else changed the balancer at the same moment.
const CONFLICTS: u32 = 5;

/// A network load balancer, which passes TCP and UDP traffic to pools of servers.
#[derive(Schema)]
#[tf(resource = "stackit_loadbalancer", natural_key = "project_id, region, name")]
#[tf(import = "{project_id},{region},{name}", import = "{project_id},{name}", mirror_by = "project_id, region, name")]
#[tf(timeouts = "create 90m, update 90m, delete 15m")]
pub struct Balancer {
    /// The project, region and name, joined by commas.
    #[tf(computed, key)]
    pub id: String,
    /// The project that owns the balancer.
    #[tf(replace, format = "uuid")]
    pub project_id: String,
    /// The region, such as `eu01`.
    #[tf(replace, computed, default_from = "default_region")]
    pub region: String,
    /// A name that is unique in the project and region.
    #[tf(replace, pattern = NAME)]
    pub name: String,
    /// One of the project's public addresses. Set this or `options.private_network_only`.
    #[tf(replace, format = "ip", equivalence = "cidr")]
    pub external_address: Option<String>,
    /// The address inside the network. STACKIT may change it at any time.
    #[tf(computed, filled_when = "options.private_network_only")]
    pub private_address: Option<String>,
    /// The size: `p10`, which is the default, `p50`, `p250` or `p750`.
    #[tf(optional, computed)]
    pub plan_id: Option<String>,
    /// Whether to leave the targets' security groups alone, so that targets may lie in other networks.
    #[tf(replace, computed, default = false)]
    pub disable_security_group_assignment: bool,
    /// The security group that lets the balancer reach its targets, to assign to them yourself.
    #[tf(computed)]
    pub security_group_id: Option<String>,
    /// The security group of the balancer's own machines.
    #[tf(computed)]
    pub load_balancer_security_group_id: Option<String>,
    /// A mark that changes with every update.
    #[tf(computed, volatile)]
    pub version: String,
    /// The one network that holds the listeners and the targets.
    #[tf(required, replace, min_items = 1, max_items = 1)]
    pub networks: Vec<Network>,
    /// The ports that take traffic.
    #[tf(required, min_items = 1, max_items = 20)]
    pub listeners: Vec<Listener>,
    /// Who may connect, and where logs and metrics go.
    #[tf(optional, computed)]
    pub options: Option<Options>,
    /// The groups of servers that listeners pass traffic to.
    #[tf(required, min_items = 1, max_items = 20)]
    pub target_pools: Vec<Pool>,
}

impl Resource for Balancer {
    type Api = Project;

    fn validate(config: &BalancerPlan, report: &Report) {
        rules::check(config, report);
    }

    fn plan(_: &Project, draft: &mut Draft<Self>) -> Result<()> {
        keep_missing_region(draft);
        Ok(())
    }

    fn create(project: &Project, plan: &BalancerPlan) -> Result<BalancerKey> {
        project.post("/load-balancers", &translate::request(plan)?)?;
        let key = BalancerKey { id: project.id_of(&plan.name) };
        Self::checkpoint(&key);
        await_ready(project, &plan.name)?;
        Ok(key)
    }

    fn read(project: &Project, prior: BalancerPrior) -> Result<Option<Balancer>> {
        let Some(live) = project.balancer(&prior.name)? else { return Ok(None) };
        if let Some(trouble) = trouble(&live) {
            host::warn("", &trouble);
        }
        translate::state(&live, project.id_of(&prior.name), project.region.clone(), prior).map(Some)
    }

    fn delete(project: &Project, prior: BalancerPrior) -> Result<()> {
        project.request("DELETE", path!("/load-balancers/{}", prior.name)).ok()?;
        poll("the load balancer to be deleted", || match project.balancer(&prior.name) {
            Err(error) if error.status == Some(410) => Ok(Some(())),
            found => Ok(found?.is_none().then_some(())),
        })
    }
}

impl Update for Balancer {
    fn update(project: &Project, Change { plan, .. }: &Change<Self>) -> Result<()> {
        for attempt in 0.. {
            let body = translate::replacement(plan, &existing(project, &plan.name)?)?;
            match project.request("PUT", path!("/load-balancers/{}", plan.name)).json(&body).ok() {
                Err(error) if error.status == Some(409) && attempt < CONFLICTS => {
                    host::back_off(attempt, "another change to the load balancer to end")?;
                }
                Err(error) => return Err(error),
                Ok(_) => break,
            }
        }
        await_ready(project, &plan.name)
    }
}

impl LookUp for Balancer {
    fn look_up(project: &Project, plan: &BalancerPlan) -> Result<Option<BalancerKey>> {
        Ok(project.balancer(&plan.name)?.map(|_| BalancerKey { id: project.id_of(&plan.name) }))
    }
}

fn existing(project: &Project, name: &str) -> Result<Json> {
    project
        .balancer(name)?
        .ok_or_else(|| Error::new(format!("the load balancer {name} has been deleted by other means")))
}

fn await_ready(project: &Project, name: &str) -> Result<()> {
    poll("the load balancer to be ready", || {
        let live = existing(project, name)?;
        match trouble(&live) {
            Some(trouble) => Err(Error::new(trouble)),
            None => Ok((live["status"] == "STATUS_READY").then_some(())),
        }
    })
}

/// Why the balancer does not work. The API checks addresses only after it has accepted a request.
fn trouble(live: &Json) -> Option<String> {
    let text = |json: &Json| json.as_str().unwrap_or_default().to_owned();
    let reason = |error: &Json| format!("\n- {}: {}", text(&error["type"]), text(&error["description"]));
    let (status, reasons) =
        (text(&live["status"]), wire::items(&live["errors"]).iter().map(reason).collect::<String>());
    let is_broken = !reasons.is_empty() || ["STATUS_ERROR", "STATUS_TERMINATING"].contains(&status.as_str());
    is_broken.then(|| format!("the load balancer {} exists, but is in {status}{reasons}", text(&live["name"])))
}
