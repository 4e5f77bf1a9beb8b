"""A fake of ELBv2, STS, EC2's networks, and parts of Route 53, Lambda and WAF, that follows AWS's documents.

Requests are checked against botocore's service models and their signatures are verified. State is kept by account
(that of the assumed role, if any) and region. An id depends only on the object's name and parents and on how often
that name has been used. Each region starts with a default VPC that has no subnets. Each account starts with
the hosted zones of `route53.ZONES`.

Knobs are attributes of the fake. A delay is a number of requests that look at the object, and is fixed when the
delay begins. All delays are 0 at first.

    page_size = 400          the most items in a page, whatever the request allows
    invisible_for            a new object is not found, and is missing from lists
    stale_for                after a write, reads show what was there before [1]
    listings_stale_for       the same, but only reads that name no object by its id [1]
    egress_hidden_for        a new security group is described without its default egress rule [2]
    certificate_unknown_for  a listener is refused a certificate that has not been used before [1]
    provisioning_for         a load balancer is `provisioning`, a trust store `CREATING`, a capacity reservation
                             `pending`, a VPC or subnet `pending` and an IPv6 block `associating`, a change of
                             records `PENDING`, a function busy after a change of its policy, and a web ACL unavailable
    provisioning_fails = ""  a reason: load balancers made while it is set end up `failed`
    draining_for             a deregistered target is `draining`, unless its group's delay is 0
    interfaces_linger_for    a deleted load balancer's network interfaces still hold its subnets and groups
    lambda_interfaces = {}   subnets and groups that Lambda has used, each with the requests for which its interface
                             stays attached. Then it is left behind until someone deletes it [3]
    unavailable = []         actions that are answered once each with a 503, and have no effect [4]
    account_tags = {}        what the account's automation adds to each new ELBv2 object [5]
    unsupported = set()      load balancer attributes that this place lacks [6]
    throttle_next = 0        this many further requests are throttled
    throttle_every = 0       every Nth request is throttled, until /_fake/unlimited
    session_lasts_for = None credentials from STS expire after this many requests
    credentials              static secret keys by access key id
    external_ids = {}        the external id that a role's ARN demands
    any_text = False         True lets ELBv2 tags and security groups hold characters that AWS refuses, such as `<`

Whatever belongs to another service exists if its id is well formed, except as these say:

    missing = set()          instances, functions, certificates, roles, web identity tokens, address allocations,
                             IPAM pools, web ACLs, log buckets and "bucket/key" objects that do not exist
    s3_entries = {}          certificates or revocations in each "bucket/key": 1 if not listed, and 0 is invalid

Sources. Paths under internal/ are in hashicorp/terraform-provider-aws.

    [1] internal/service/ec2/wait.go and internal/service/elbv2/listener.go wait or retry for five minutes.
        go-to-k/cdkd#1307 saw a stale subnet attribute. A stale listing after a delete is assumed
    [2] plugins/modules/ec2_security_group.py of ansible-collections/amazon.aws polls until the rule shows
    [3] deleteLingeringLambdaENI in internal/service/ec2
    [4] EC2's list of server errors
    [5] c7n/actions/autotag.py of cloud-custodian/cloud-custodian
    [6] internal/service/elbv2/load_balancer.go, with the message from issue 34135 there

"Recorded" in a comment means the replies of AWS in tests/corpus of go-to-k/cdk-real-drift.

Not modelled: adjustable quotas, IAM policies, clock skew, SSO, and the internet gateway that a public load balancer
needs.
"""

from clouds.aws_strict.server import StandIn

__all__ = ["StandIn"]
