//! Fly.io's apps, addresses, certificates, volumes, machines and secrets.

mod api;
mod app;
mod app_data;
mod cert;
mod ip;
mod lists;
mod machine;
mod region;
mod secret;
mod size;
mod volume;

use tfwasm_sdk::Mirror;

tfwasm_sdk::export! {
    resources: [app::App, cert::Cert, ip::Ip, machine::Machine, secret::Secret, volume::Volume],
    data_sources: [app_data::AppData, Mirror<cert::Cert>, Mirror<ip::Ip>, Mirror<volume::Volume>, volume::Snapshots],
    lists: [lists::Apps, lists::Certs, lists::Ips, lists::Machines, lists::Secrets, lists::Volumes],
    actions: [machine::restart::Restart],
}
