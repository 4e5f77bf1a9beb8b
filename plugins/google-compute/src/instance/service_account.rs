//! An instance's identity, and gcloud's short names for scopes.

use std::collections::BTreeSet;

use google_core::json::Members;
use tfwasm_sdk::prelude::*;

use super::Instance;

const SCOPES: &str = "service_account.0.scopes";
const EMAIL: &str = "service_account.0.email";

/// Any other short name is the end of its URL, as `cloud-platform` is.
const ALIASES: [(&str, &str); 20] = [
    ("cloud-source-repos", "source.full_control"),
    ("cloud-source-repos-ro", "source.read_only"),
    ("compute-ro", "compute.readonly"),
    ("compute-rw", "compute"),
    ("logging-write", "logging.write"),
    ("monitoring-read", "monitoring.read"),
    ("monitoring-write", "monitoring.write"),
    ("service-control", "servicecontrol"),
    ("service-management", "service.management.readonly"),
    ("sql", "sqlservice"),
    ("sql-admin", "sqlservice.admin"),
    ("storage-full", "devstorage.full_control"),
    ("storage-ro", "devstorage.read_only"),
    ("storage-rw", "devstorage.read_write"),
    ("trace", "trace.append"),
    ("trace-append", "trace.append"),
    ("trace-ro", "trace.readonly"),
    ("useraccounts-ro", "cloud.useraccounts.readonly"),
    ("useraccounts-rw", "cloud.useraccounts"),
    ("userinfo-email", "userinfo.email"),
];

#[derive(Schema)]
pub struct ServiceAccount {
    /// The account's address. `default` means the project's default account, and so does leaving it out, unless
    /// `scopes` is empty: then the instance gets no account.
    #[tf(optional, computed, filled_when = "scopes", resolved)]
    email: Option<String>,
    /// What its tokens may do: URLs, or gcloud's short names such as `cloud-platform`.
    #[tf(set, required, min_length = 1)]
    scopes: Vec<String>,
}

fn url(scope: &str) -> String {
    let end = ALIASES.iter().find(|(short, _)| *short == scope).map_or(scope, |(_, end)| end);
    if scope.contains(':') { scope.into() } else { format!("https://www.googleapis.com/auth/{end}") }
}

impl ServiceAccount {
    fn urls(&self) -> BTreeSet<String> {
        self.scopes.iter().map(|scope| url(scope)).collect()
    }

    fn is_no_account(&self) -> bool {
        self.email.is_none() && self.scopes.is_empty()
    }

    /// None if the block asks for no account.
    pub fn body(&self) -> Option<Json> {
        let email = self.email.as_deref().unwrap_or("default");
        (!self.is_no_account()).then(|| json!({ "email": email, "scopes": self.urls() }))
    }

    pub fn read(instance: &Json, prior: Option<ServiceAccount>) -> Option<ServiceAccount> {
        match instance.items("serviceAccounts").first() {
            Some(live) => Some(ServiceAccount { email: live.optional("email"), scopes: live.texts("scopes") }),
            None => prior.filter(ServiceAccount::is_no_account),
        }
    }
}

/// Plans scopes as the URLs that the API stores. Answers whether the account really changes.
pub fn plan(draft: &mut Draft<Instance>) -> bool {
    let old = draft.prior.as_ref().and_then(|prior| prior.service_account.as_ref());
    let new = draft.plan.service_account.as_ref();
    let has_known_scopes = draft.plan_value.at(&SCOPES.into()).is_known();
    let awaits_email = draft.plan_value.at(&EMAIL.into()).is_unknown() && draft.is_configured(EMAIL);
    let is_known = has_known_scopes && !awaits_email && !draft.plan_value["service_account"].is_unknown();
    if is_known && [old, new].into_iter().flatten().all(ServiceAccount::is_no_account) {
        draft.keep("service_account");
        return false;
    }
    let Some(new) = new else { return draft.changed.service_account };
    let (urls, is_default) = (new.urls(), new.email.as_deref() == Some("default"));
    let old_email = old.and_then(|old| old.email.as_deref());
    let stays_default =
        is_default && old_email.is_some_and(|email| email.ends_with("-compute@developer.gserviceaccount.com"));
    let is_same =
        is_known && old.is_some_and(|old| old.urls() == urls) && (stays_default || old_email == new.email.as_deref());
    if new.email.is_none() {
        draft.set(EMAIL, Value::Unknown);
    } else if stays_default {
        draft.keep(EMAIL);
    }
    if has_known_scopes {
        draft.set(SCOPES, Value::from_iter(urls.into_iter().map(Value::from)));
    }
    !is_same
}
