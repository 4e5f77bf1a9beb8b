use tfwasm_sdk::prelude::*;

use crate::api::{Project, keep_missing_region};
use crate::parts::{Listener, NAME, Network, Options, Pool};
use crate::{health, rules, translate, wire};

/// How often an update starts again because someone else changed the balancer at the same moment.
const CONFLICTS: u32 = 5;
/// How often a create looks whether the balancer that has its address is being deleted: for about ten seconds.
const HOLDER_LOOKS: u32 = 6;

/// A network load balancer, which passes TCP and UDP traffic to pools of servers.
#[derive(Schema)]
#[tf(resource = "stackit_loadbalancer", natural_key = "project_id, region, name")]
#[tf(import = "{project_id},{region},{name}", import = "{project_id},{name}", mirror_by = "project_id, region, name")]
#[tf(timeouts = "create 90m, update 90m, delete 15m")]
#[tf(identity = "project_id, name, region?")]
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
        if let Some(address) = &plan.external_address {
            await_address(project, address)?;
        }
        project.post("/load-balancers", &translate::request(plan)?)?;
        let key = BalancerKey { id: project.id_of(&plan.name) };
        Self::checkpoint(&key);
        health::await_settled(project, &plan.name, &Json::Null)?;
        Ok(key)
    }

    fn read(project: &Project, prior: BalancerPrior) -> Result<Option<Balancer>> {
        let Some(live) = project.balancer(&prior.name)? else { return Ok(None) };
        if let Some(trouble) = health::trouble(&live) {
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
    fn update(project: &Project, Change { prior, plan, .. }: &Change<Self>) -> Result<()> {
        let mut attempt = 0;
        loop {
            let before = existing(project, &plan.name)?;
            let body = translate::replacement(prior, plan, &before)?;
            match project.request("PUT", path!("/load-balancers/{}", plan.name)).json(&body).ok() {
                Err(error) if error.status == Some(409) && attempt < CONFLICTS => {
                    host::back_off(attempt, "another change to the load balancer to end")?;
                    attempt += 1;
                }
                Err(error) => return Err(error),
                Ok(_) => return health::await_settled(project, &plan.name, &before),
            }
        }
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

/// The same apply may be deleting the balancer that has the address, and the new one would end in an error.
fn await_address(project: &Project, address: &str) -> Result<()> {
    for attempt in 0.. {
        // The list is only a precaution, so an account that may not read it goes ahead.
        let list = project.request("GET", "/load-balancers").query("pageSize", 1000).fetch::<Json>();
        let all = list.unwrap_or_default();
        match wire::items(&all["loadBalancers"]).iter().find(|other| other["externalAddress"] == address) {
            Some(holder) if holder["status"] == "STATUS_TERMINATING" || attempt < HOLDER_LOOKS => {
                host::back_off(attempt, "another load balancer to give up the external address")?;
            }
            _ => break,
        }
    }
    Ok(())
}
