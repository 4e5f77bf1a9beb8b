//! Fastly's VCL services, what their dictionaries, ACLs and dynamic snippets hold, domains and TLS subscriptions.

mod acl_entries;
mod api;
mod blocks;
mod dictionary_items;
mod domain;
mod lists;
mod purge;
mod service;
mod snippet_content;
mod tls;

tfwasm_sdk::export! {
    resources: [
        service::v1::ServiceV1,
        service::vcl::ServiceVcl,
        dictionary_items::DictionaryItems,
        acl_entries::AclEntries,
        snippet_content::SnippetContent,
        domain::Domain,
        tls::Subscription,
        tls::Validation,
    ],
    lists: [lists::Acls, lists::Dictionaries, lists::Domains, lists::Services, lists::Snippets, lists::Subscriptions],
    actions: [purge::Purge],
}
