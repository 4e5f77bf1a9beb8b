//! Written with the SDK of 0.1.0, which also made the recordings in `scenario`. Its API is tests/clouds/probe.

use tfwasm_sdk::prelude::*;

const API: Service = Service::new("api");

pub struct Client;

impl Api for Client {
    fn connect(_: &Value) -> Result<Client> {
        Ok(Client)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    /// None, or one in the schema or the manifest.
    NoneInCode,
    DeletesNothing,
    EchoesPrior,
    ReadsOnePage,
    KeepsPassword,
}

fn accounts(kind: &str, bug: Bug) -> Result<Vec<Json>> {
    let mut all = Vec::new();
    for number in 1.. {
        let page: Vec<Json> = API.get(path!("/v1/{}", kind)).query("page", number).fetch()?;
        let is_last = page.is_empty() || bug == Bug::ReadsOnePage;
        all.extend(page);
        if is_last {
            break;
        }
    }
    Ok(all)
}

macro_rules! account {
    ($module:ident, $name:tt, $bug:ident, revision($($revision:tt)*), issued($($issued:tt)*)) => {
        mod $module {
            use super::*;

            const KIND: &str = concat!("account_", stringify!($module));

            #[derive(Schema)]
            #[tf(resource = $name, import = "{id}")]
            pub struct Account {
                #[tf(computed, key)]
                id: String,
                name: String,
                #[tf(write_only)]
                passphrase: Option<String>,
                #[tf(unreturned)]
                passphrase_version: Option<i64>,
                #[tf(replace, unreturned, default = false)]
                with_samples: bool,
                #[tf($($revision)*)]
                revision: i64,
                #[tf($($issued)*)]
                issued: Option<String>,
            }

            impl Resource for Account {
                type Api = Client;

                fn create(_: &Client, plan: &AccountPlan) -> Result<AccountKey> {
                    let body = json!({ "name": plan.name, "passphrase": plan.passphrase, "with_samples": plan.with_samples });
                    let made: Json = API.post(path!("/v1/{}", KIND)).json(&body).fetch()?;
                    let id = made["id"].as_str().ok_or_else(|| Error::new("the reply has no id"))?.into();
                    Ok(AccountKey { id, issued: made["issued"].as_str().map(String::from) })
                }

                fn read(_: &Client, prior: AccountPrior) -> Result<Option<Account>> {
                    let Some(found) = accounts(KIND, Bug::$bug)?.into_iter().find(|each| each["id"] == *prior.id) else {
                        return Ok(None);
                    };
                    let name = found["name"].as_str().ok_or_else(|| Error::new("the reply has no name"))?.to_owned();
                    Ok(Some(Account {
                        id: prior.id,
                        name: prior.name.filter(|_| Bug::$bug == Bug::EchoesPrior).unwrap_or(name),
                        revision: found["revision"].as_i64().unwrap_or_default(),
                        passphrase: None,
                        passphrase_version: None,
                        with_samples: false,
                        issued: None,
                    }))
                }

                fn delete(_: &Client, prior: AccountPrior) -> Result<()> {
                    if Bug::$bug != Bug::DeletesNothing {
                        API.delete(path!("/v1/{}/{}", KIND, prior.id)).ok()?;
                    }
                    Ok(())
                }
            }

            impl Update for Account {
                fn update(_: &Client, change: &Change<Account>) -> Result<()> {
                    let mut body = json!({ "name": change.plan.name });
                    if change.changed.passphrase_version && Bug::$bug != Bug::KeepsPassword {
                        body["passphrase"] = json!(change.plan.passphrase);
                    }
                    API.patch(path!("/v1/{}/{}", KIND, change.prior.id)).json(&body).ok().map(drop)
                }
            }
        }
    };
    ($module:ident, $name:tt, $bug:ident) => {
        account!($module, $name, $bug, revision(computed, volatile), issued(computed, unreturned, sensitive));
    };
}

account!(sound, "planted_sound", NoneInCode);
account!(undeleted, "planted_undeleted", DeletesNothing);
account!(echoed, "planted_echoed", EchoesPrior);
account!(unpaged, "planted_unpaged", ReadsOnePage);
account!(repeated, "planted_repeated", NoneInCode);
account!(unchanged, "planted_unchanged", KeepsPassword);
account!(stale, "planted_stale", NoneInCode, revision(computed), issued(computed, unreturned, sensitive));
account!(leaked, "planted_leaked", NoneInCode, revision(computed, volatile), issued(computed, unreturned));

tfwasm_sdk::export! {
    resources: [
        sound::Account,
        undeleted::Account,
        echoed::Account,
        unpaged::Account,
        repeated::Account,
        unchanged::Account,
        stale::Account,
        leaked::Account,
    ]
}
