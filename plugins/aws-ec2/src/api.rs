//! EC2's API, and what is alike for every kind of object in it.

use std::ops::Deref;

use aws_core::tags::{self, Tagged};
use aws_core::{Call, Client, Dialect, Xml};
use tfwasm_sdk::prelude::*;

/// How the API spells one kind of object.
pub struct Kind {
    /// In ARNs and tag specifications.
    pub name: &'static str,
    pub id: &'static str,
    pub describe: &'static str,
    pub list: &'static str,
    gone: &'static [&'static str],
}

pub const VPC: Kind =
    Kind { name: "vpc", id: "VpcId", describe: "DescribeVpcs", list: "vpcSet", gone: &["InvalidVpcID.NotFound"] };
pub const SUBNET: Kind = Kind {
    name: "subnet",
    id: "SubnetId",
    describe: "DescribeSubnets",
    list: "subnetSet",
    gone: &["InvalidSubnetID.NotFound"],
};
pub const GROUP: Kind = Kind {
    name: "security-group",
    id: "GroupId",
    describe: "DescribeSecurityGroups",
    list: "securityGroupInfo",
    gone: &["InvalidGroup.NotFound", "InvalidSecurityGroupID.NotFound"],
};
pub const RULE: Kind = Kind {
    name: "security-group-rule",
    id: "SecurityGroupRuleId",
    describe: "DescribeSecurityGroupRules",
    list: "securityGroupRuleSet",
    gone: &["InvalidSecurityGroupRuleId.NotFound", "InvalidGroup.NotFound"],
};
pub const GATEWAY: Kind = Kind {
    name: "internet-gateway",
    id: "InternetGatewayId",
    describe: "DescribeInternetGateways",
    list: "internetGatewaySet",
    gone: &["InvalidInternetGatewayID.NotFound"],
};
pub const TABLE: Kind = Kind {
    name: "route-table",
    id: "RouteTableId",
    describe: "DescribeRouteTables",
    list: "routeTableSet",
    gone: &["InvalidRouteTableID.NotFound"],
};

impl Kind {
    /// A call that names an object of this kind, which may have gone.
    pub fn about<'a>(&self, call: Call<'a>) -> Call<'a> {
        call.gone_on(self.gone)
    }

    /// Replies spell the id's name with a small first letter.
    pub fn id_of(&self, object: &Xml) -> Result<String> {
        let (first, rest) = self.id.split_at(1);
        object.required(&(first.to_lowercase() + rest))
    }

    /// The one object in the answer to [`Ec2::describe`].
    pub fn only(&self, answer: Result<Xml>) -> Result<Option<Xml>> {
        match answer {
            Err(error) if error.is_gone() => Ok(None),
            answer => match answer?.find(self.list) {
                Some(list) => Ok(list.children.first().cloned()),
                None => bail!("the reply to {} has no {}", self.describe, self.list),
            },
        }
    }

    /// The parameter that tags an object as it is made.
    pub fn tag_specification(&self, tagged: &Tagged) -> Json {
        match tags::parameter(&tagged.tags_all) {
            Json::Null => Json::Null,
            tags => json!([{ "ResourceType": self.name, "Tag": tags }]),
        }
    }
}

pub struct Ec2 {
    client: Client,
    pub region: String,
}

impl Api for Ec2 {
    fn connect(subject: &Value) -> Result<Ec2> {
        let region = aws_core::region(subject);
        let service = Service::new("ec2").in_region(Some(&region));
        Ok(Ec2 { client: Client { service, version: "2016-11-15", dialect: Dialect::Ec2 }, region })
    }
}

impl Deref for Ec2 {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub fn filters(wanted: &[(&str, &str)]) -> Json {
    json!({ "Filter": wanted.iter().map(|(name, value)| json!({ "Name": name, "Value": [value] })).collect::<Json>() })
}

impl Ec2 {
    pub fn describe(&self, kind: &Kind, id: &str) -> Call<'_> {
        kind.about(self.call(kind.describe, json!({ kind.id: [id] })))
    }

    pub fn find(&self, kind: &Kind, id: &str) -> Result<Option<Xml>> {
        kind.only(self.describe(kind, id).send())
    }

    pub fn search(&self, kind: &Kind, wanted: &[(&str, &str)]) -> Result<Vec<Xml>> {
        self.call(kind.describe, filters(wanted)).pages(kind.list)
    }

    /// The id of a listed object that `is_wanted`. A listing can lag behind a delete, so the object is asked too.
    pub fn id_where(
        &self,
        kind: &Kind,
        wanted: &[(&str, &str)],
        is_wanted: impl Fn(&Xml) -> bool,
    ) -> Result<Option<String>> {
        for listed in self.search(kind, wanted)?.into_iter().filter(is_wanted) {
            let id = kind.id_of(&listed)?;
            if self.find(kind, &id)?.is_some() {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    /// An object that an update is about to change.
    pub fn get(&self, kind: &Kind, id: &str) -> Result<Xml> {
        self.find(kind, id)?.ok_or_else(|| Error::gone(format!("{id} no longer exists")))
    }

    /// The object, once it is visible and `is_ready`.
    pub fn wait_for(&self, kind: &Kind, id: &str, is_ready: impl Fn(&Xml) -> Result<bool>) -> Result<Xml> {
        poll(&format!("{id} to be ready"), || match self.find(kind, id)? {
            Some(object) if is_ready(&object)? => Ok(Some(object)),
            _ => Ok(None),
        })
    }

    pub fn delete(&self, kind: &Kind, action: &'static str, id: &str) -> Result<()> {
        kind.about(self.call(action, json!({ kind.id: id }))).send().map(drop)
    }

    pub fn arn(&self, kind: &Kind, owner: &str, id: &str) -> Result<String> {
        Ok(format!("arn:{}:ec2:{}:{owner}:{}/{id}", aws_core::partition()?, self.region, kind.name))
    }

    pub fn retag(&self, id: &str, prior: &Tagged, planned: &Tagged) -> Result<()> {
        let difference = prior.difference(planned);
        if !difference.removed.is_empty() {
            let keys: Json = difference.removed.iter().map(|key| json!({ "Key": key })).collect();
            self.call("DeleteTags", json!({ "ResourceId": [id], "Tag": keys })).send()?;
        }
        if !difference.set.is_empty() {
            self.call("CreateTags", json!({ "ResourceId": [id], "Tag": tags::parameter(&difference.set) })).send()?;
        }
        Ok(())
    }
}
