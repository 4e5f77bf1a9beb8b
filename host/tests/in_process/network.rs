//! The parts of the network that need no server.

use std::time::{Duration, Instant};

use tfwasm_core::http::Request;
use tfwasm_core::operation::Phase;
use tfwasm_core::secrets::Secrets;
use tfwasm_manifest::world::Call;
use tfwasm_manifest::{Access, Rate, Service};
use tfwasm_net::Rates;
use tfwasm_net::auth::aws::partitions::host;
use tfwasm_net::auth::fly::{authorization, parts};
use tfwasm_net::auth::token::{Issued, Renewing};

/// The expected names are those that botocore's endpoint rules give.
#[test]
fn aws_hosts_follow_the_partition_fips_and_dual_stack() {
    for (region, is_fips, is_dual_stack, expected) in [
        ("us-east-1", false, false, "ec2.us-east-1.amazonaws.com"),
        ("us-east-1", true, false, "ec2-fips.us-east-1.amazonaws.com"),
        ("us-east-1", false, true, "ec2.us-east-1.api.aws"),
        ("us-east-1", true, true, "ec2-fips.us-east-1.api.aws"),
        ("us-gov-west-1", true, false, "ec2.us-gov-west-1.amazonaws.com"),
        ("us-gov-west-1", true, true, "ec2-fips.us-gov-west-1.api.aws"),
        ("cn-north-1", false, false, "ec2.cn-north-1.amazonaws.com.cn"),
        ("cn-north-1", false, true, "ec2.cn-north-1.api.amazonwebservices.com.cn"),
        ("us-iso-east-1", true, false, "ec2-fips.us-iso-east-1.c2s.ic.gov"),
    ] {
        assert_eq!(host("ec2", region, is_fips, is_dual_stack), expected);
    }
}

#[test]
fn each_fly_api_gets_the_tokens_that_it_takes() {
    let mixed = parts(" Bearer flyv1 fo1_user, fm2_root,fm2_discharge\n");
    assert_eq!(authorization(&mixed, false), "FlyV1 fm2_root,fm2_discharge");
    assert_eq!(authorization(&mixed, true), "FlyV1 fm2_root,fm2_discharge,fo1_user");
    assert_eq!(authorization(&parts("FlyV1 fo1_user"), false), "Bearer fo1_user");
}

#[test]
fn a_rate_limit_applies_to_any_root_field_of_a_query() {
    let rate = Rate { operations: vec!["query app".into()], per_second: 1.0, burst: 1, per_path: false };
    let call = Call {
        request: &Request::default(),
        service: &Service { rate: vec![rate], ..Service::default() },
        operations: &["query app", "query viewer"],
        access: Access::Read,
        phase: Phase::Read,
        secrets: &Secrets::default(),
        log: &drop,
    };
    let (rates, now) = (Rates::default(), Instant::now());
    assert_eq!([(); 3].map(|()| rates.reserve(&call, now)), [0, 1, 2].map(Duration::from_secs));
    assert_eq!(rates.reserve(&Call { operations: &["query viewer"], ..call }, now), Duration::ZERO);
}

#[tokio::test]
async fn a_late_refusal_of_the_old_token_does_not_cost_the_new_one() {
    let token = Renewing::default();
    let get = |value: u8| token.get(async move { Ok(Issued { value, lifetime: None }) });
    assert_eq!(get(1).await.unwrap(), 1);
    let signed = Instant::now();

    token.forget(signed).await;
    // Some clocks are coarse.
    while Instant::now() == signed {}
    assert_eq!(get(2).await.unwrap(), 2);
    token.forget(signed).await;

    assert_eq!(get(3).await.unwrap(), 2);
}
