//! Each type makes its report's mistake while `FAULTY` is set.

mod api;
mod aws;
mod fastly;
mod fly;
mod google;
mod openstack;
mod stackit;

tfwasm_sdk::export! {
    resources: [aws::TargetGroup, fastly::Cdn, fly::Ip, google::Instance, openstack::Secgroup, stackit::Balancer],
}
