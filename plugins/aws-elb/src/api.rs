//! The calls that are alike for every kind of object with an ARN.

use aws_core::tags::{self, Tagged, Tags};
use aws_core::{Call, Client, Dialect, Xml};
use tfwasm_sdk::prelude::*;

use crate::arn;
use crate::attributes::Attributes;

/// The API's words for one kind of object.
pub struct Kind {
    /// As messages name it.
    pub noun: &'static str,
    /// The stem of its parameters: `TargetGroup` gives `TargetGroupArn` and `TargetGroups`.
    pub stem: &'static str,
    pub create: &'static str,
    pub describe: &'static str,
    pub delete: &'static str,
    /// The actions that describe and modify its attributes, if it has any.
    pub attributes: Option<(&'static str, &'static str)>,
    /// The codes that say that it, or the parent that was asked about, does not exist.
    pub not_found: &'static [&'static str],
}

impl Kind {
    pub fn arn_of(&self, object: &Xml) -> Result<String> {
        object.required(&format!("{}Arn", self.stem))
    }

    /// The parameters that name one object in an action on it.
    pub fn naming(&self, arn: &str) -> Json {
        json!({ format!("{}Arn", self.stem): arn })
    }

    /// The parameters that ask `describe` for one object.
    pub fn by_arn(&self, arn: &str) -> Json {
        json!({ format!("{}Arns", self.stem): [arn] })
    }

    pub fn list(&self) -> String {
        format!("{}s", self.stem)
    }

    /// The object of a reply that is about one.
    pub fn only<'a>(&self, reply: &'a Xml) -> Result<&'a Xml> {
        reply.list(&self.list()).first().ok_or_else(|| Error::new(format!("AWS's reply lists no {}", self.noun)))
    }
}

/// All that the API has on one object.
pub struct Live {
    pub arn: String,
    pub object: Xml,
    pub attributes: Attributes,
    pub tags: Tags,
}

impl Live {
    /// From the object and the replies to [`Elb::attributes`] and [`Elb::tags`].
    pub fn new(kind: &Kind, object: &Xml, attributes: Result<Xml>, tags: Result<Xml>) -> Result<Live> {
        Ok(Live {
            arn: kind.arn_of(object)?,
            object: object.clone(),
            attributes: attributes?.pairs("Attributes"),
            tags: tags?.pairs("TagDescriptions/member/Tags"),
        })
    }
}

pub struct Elb {
    pub client: Client,
    pub region: String,
}

impl Api for Elb {
    fn connect(subject: &Value) -> Result<Elb> {
        // The list of a parent's children has only that parent.
        let of_parent = subject.entries().values().find_map(|value| arn::region(value.as_str()?));
        let region = of_parent.filter(|_| !subject.entries().contains_key("region"));
        let region = region.map_or_else(|| aws_core::region(subject), String::from);
        let service = Service::new("elbv2").in_region(Some(&region));
        let client = Client { service, version: "2015-12-01", dialect: Dialect::Query };
        Ok(Elb { client, region })
    }
}

impl Elb {
    pub fn call(&self, action: &'static str, parameters: Json) -> Call<'_> {
        self.client.call(action, parameters)
    }

    /// Sends an action on one object.
    pub fn act(&self, kind: &Kind, action: &'static str, arn: &str, parameters: Json) -> Result<()> {
        self.call(action, merged(parameters, kind.naming(arn))).send().map(drop)
    }

    pub fn describe(&self, kind: &Kind, arn: &str) -> Call<'_> {
        self.call(kind.describe, kind.by_arn(arn)).gone_on(kind.not_found)
    }

    pub fn attributes(&self, kind: &Kind, arn: &str) -> Option<Call<'_>> {
        kind.attributes.map(|(describe, _)| self.call(describe, kind.naming(arn)))
    }

    pub fn tags(&self, arn: &str) -> Call<'_> {
        self.call("DescribeTags", json!({ "ResourceArns": [arn] }))
    }

    /// Reads an object in one round trip. One that does not exist is a "gone" error.
    pub fn read(&self, kind: &Kind, arn: &str) -> Result<Live> {
        let calls = [Some(self.describe(kind, arn)), self.attributes(kind, arn), Some(self.tags(arn))];
        let [described, attributes, tags] = self.client.send_all(calls)?;
        Live::new(kind, kind.only(&described?)?, attributes, tags)
    }

    /// Every object that the parameters select.
    pub fn list(&self, kind: &Kind, parameters: Json) -> Result<Vec<Xml>> {
        let listed = self.call(kind.describe, parameters).gone_on(kind.not_found).pages(&kind.list());
        Ok(http::unless_gone(listed)?.unwrap_or_default())
    }

    pub fn arn_by_name(&self, kind: &Kind, name: &str) -> Result<Option<String>> {
        self.arn_where(kind, json!({ "Names": [name] }), |_| true)
    }

    /// The listed object that `is_wanted`. A listing can lag behind a delete or a move, so the object is asked too.
    pub fn arn_where(&self, kind: &Kind, parameters: Json, is_wanted: impl Fn(&Xml) -> bool) -> Result<Option<String>> {
        for listed in self.list(kind, parameters)?.into_iter().filter(&is_wanted) {
            let arn = kind.arn_of(&listed)?;
            if self.list(kind, kind.by_arn(&arn))?.iter().any(&is_wanted) {
                return Ok(Some(arn));
            }
        }
        Ok(None)
    }

    /// An object as it is now, without its attributes and tags.
    pub fn get(&self, kind: &Kind, arn: &str) -> Result<Xml> {
        kind.only(&self.describe(kind, arn).send()?).cloned()
    }

    /// Makes an object with its tags, checkpoints it, and gives its ARN.
    pub fn create(&self, kind: &Kind, parameters: Json, tagged: &Tagged) -> Result<String> {
        let tags = json!({ "Tags": tags::parameter(&tagged.tags_all) });
        let (reply, has_tags) = match self.call(kind.create, merged(parameters.clone(), tags)).send() {
            Err(error) if !tagged.tags_all.is_empty() && refuses_tags(&error)? => {
                (self.call(kind.create, parameters).send()?, false)
            }
            reply => (reply?, true),
        };
        let arn = kind.arn_of(kind.only(&reply)?)?;
        host::checkpoint(&["arn", "id"].map(|name| (name.to_owned(), arn.as_str().into())).into_iter().collect());
        if !has_tags {
            self.retag(&arn, &Tagged::default(), tagged)?;
        }
        Ok(arn)
    }

    /// Polls an object, which may not be visible yet, until it is ready.
    pub fn await_ready(&self, kind: &Kind, arn: &str, is_ready: impl Fn(&Xml) -> Result<bool>) -> Result<()> {
        poll(&format!("the {} to become active", kind.noun), || {
            let Some(reply) = http::unless_gone(self.describe(kind, arn).send())? else { return Ok(None) };
            Ok(is_ready(kind.only(&reply)?)?.then_some(()))
        })
    }

    /// Sends the attributes of `planned` that `prior` does not already have.
    pub fn set_attributes(&self, kind: &Kind, arn: &str, prior: &Attributes, planned: &Attributes) -> Result<()> {
        const MOST_IN_A_CALL: usize = 20;
        let Some((_, modify)) = kind.attributes else { return Ok(()) };
        let changed = planned.iter().filter(|(key, value)| prior.get(*key) != Some(value));
        let changed: Vec<Json> = changed.map(|(key, value)| json!({ "Key": key, "Value": value })).collect();
        changed.chunks(MOST_IN_A_CALL).try_for_each(|some| self.act(kind, modify, arn, json!({ "Attributes": some })))
    }

    pub fn retag(&self, arn: &str, prior: &Tagged, planned: &Tagged) -> Result<()> {
        let difference = prior.difference(planned);
        // Removals go first, to stay within the limit on tags.
        if !difference.removed.is_empty() {
            self.call("RemoveTags", json!({ "ResourceArns": [arn], "TagKeys": difference.removed })).send()?;
        }
        if !difference.set.is_empty() {
            self.call("AddTags", json!({ "ResourceArns": [arn], "Tags": tags::parameter(&difference.set) })).send()?;
        }
        Ok(())
    }

    pub fn delete(&self, kind: &Kind, arn: &str) -> Result<()> {
        self.call(kind.delete, kind.naming(arn)).gone_on(kind.not_found).send().map(drop)
    }
}

/// Two sets of parameters as one.
pub fn merged(mut parameters: Json, more: Json) -> Json {
    if let Json::Object(more) = more {
        more.into_iter().for_each(|(name, value)| parameters[name] = value);
    }
    parameters
}

/// Legacy state has `""` or `0` for what is unset.
pub fn given<T: Default + PartialEq>(value: &Option<T>) -> Option<&T> {
    value.as_ref().filter(|value| **value != T::default())
}

/// A list as a parameter, left out if it is empty: the Query protocol would send `Name=`.
pub fn unless_empty(members: impl IntoIterator<Item = impl Into<Json>>) -> Json {
    let members: Vec<Json> = members.into_iter().map(Into::into).collect();
    if members.is_empty() { Json::Null } else { members.into() }
}

/// The parameters of `planned` that `prior` has otherwise.
pub fn differing(planned: Json, prior: &Json) -> Json {
    let Json::Object(planned) = planned else { return planned };
    planned.into_iter().filter(|(name, value)| prior[name] != *value).collect()
}

/// Whether a create was refused for its tags, which may still be added afterwards.
fn refuses_tags(error: &Error) -> Result<bool> {
    // What hashicorp/aws takes to mean that a partition lacks a feature.
    const UNSUPPORTED: [&str; 7] = [
        "AccessDenied",
        "InvalidAction",
        "InvalidParameterValue",
        "OperationDisabled",
        "OperationNotPermitted",
        "UnsupportedFeature",
        "UnsupportedOperation",
    ];
    let is_unsupported =
        UNSUPPORTED.iter().any(|code| error.has_code(code)) || error.message.contains("not support tagging");
    // The parts of a Gateway Load Balancer say so in any partition.
    Ok(error.message.contains("cannot specify tags on creation") || is_unsupported && aws_core::partition()? != "aws")
}
