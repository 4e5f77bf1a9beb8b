"""A fake of ELBv2, STS and EC2's networks that follows AWS's documents where moto does not.

Requests are checked against botocore's service models and their signatures are verified. State is kept by account
(that of the assumed role, if any) and region. An id depends only on the object's name and parents and on how often
that name has been used. Each region starts with a default VPC that has no subnets.

Knobs are attributes of the stand-in. A delay is a number of requests that look at the object, and is fixed when the
delay begins. All delays are 0 at first.

    page_size = 400          the most items in a page, whatever the request allows
    invisible_for            a new object is not found, and is missing from lists
    provisioning_for         a load balancer is `provisioning`, a trust store `CREATING`, a capacity reservation
                             `pending`, a VPC or subnet `pending` and an IPv6 block `associating`
    provisioning_fails = ""  a reason: load balancers made while it is set end up `failed`
    draining_for             a deregistered target is `draining`, unless its group's delay is 0
    interfaces_linger_for    a deleted load balancer's network interfaces still hold its subnets and groups
    throttle_next = 0        this many further requests are throttled
    throttle_every = 0       every Nth request is throttled, until /_fake/unlimited
    session_lasts_for = None credentials from STS expire after this many requests
    credentials              static secret keys by access key id
    external_ids = {}        the external id that a role's ARN demands
    any_text = False         True lets ELBv2 tags and security groups hold characters that AWS refuses, such as `<`

Whatever belongs to another service exists if its id is well formed, except as these say:

    missing = set()          instances, functions, certificates, roles, web identity tokens, address allocations,
                             IPAM pools, log buckets and "bucket/key" objects that do not exist
    s3_entries = {}          certificates or revocations in each "bucket/key": 1 if not listed, and 0 is invalid

Not modelled: adjustable quotas, IAM policies, clock skew, SSO, and the internet gateway that a public load balancer
needs.
"""

from clouds.aws_strict.server import StandIn

__all__ = ["StandIn"]
