//! The data sources. Each finds one object, and shows it as its resource type does.

pub mod balancer;
pub mod hosted_zone;
pub mod listener;
pub mod rule;
pub mod target_group;
pub mod trust_store;

use std::marker::PhantomData;

use aws_core::Xml;
use aws_core::tags::Tags;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema;

use crate::api::{Elb, Kind, Live};

/// A resource type that a data source shows.
pub trait Shown: Attribute {
    /// Whether the data source lacks this attribute. None has `tags_all` or `name_prefix`.
    fn hides(name: &str) -> bool;
}

fn shows<R: Shown>(name: &str) -> bool {
    !matches!(name, "tags_all" | "name_prefix") && !R::hides(name)
}

/// A resource's attributes as outputs. Flatten it first, so that the arguments after it take their names' place.
pub struct Outputs<R>(Value, PhantomData<R>);

impl<R: Shown> From<R> for Outputs<R> {
    fn from(resource: R) -> Self {
        let shown = resource.to_value().entries().clone().into_iter().filter(|(name, _)| shows::<R>(name));
        Outputs(shown.collect(), PhantomData)
    }
}

impl<R> Convert for Outputs<R> {
    fn to_value(&self) -> Value {
        self.0.clone()
    }

    fn from_value(_: &Value) -> Result<Self> {
        Ok(Outputs(Value::Null, PhantomData))
    }
}

impl<R: Shown> Attribute for Outputs<R> {
    fn declare() -> schema::Attribute {
        let mut outputs = R::declare().to_computed();
        outputs.nested.get_or_insert_default().attributes.retain(|name, _| shows::<R>(name));
        outputs
    }
}

/// What a data source was asked for, in its user's words.
pub struct Search<'a> {
    elb: &'a Elb,
    kind: &'a Kind,
    asked: String,
}

impl<'a> Search<'a> {
    pub fn new(elb: &'a Elb, kind: &'a Kind, query: &impl Convert) -> Search<'a> {
        let query = query.to_value();
        let set = query.entries().iter().filter(|(name, value)| *name != "region" && !value.is_empty());
        let terms: Vec<String> = set.map(|(name, value)| format!("{name} = {value}")).collect();
        let asked = if terms.is_empty() { "a query with no arguments".into() } else { terms.join(", ") };
        Search { elb, kind, asked }
    }

    /// The objects with this ARN, or else with this name, or else all.
    pub fn named(&self, arn: &Option<String>, name: &Option<String>) -> Result<Vec<Xml>> {
        let by_name = || json!({ "Names": name.as_ref().map(|name| [name]) });
        self.elb.list(self.kind, arn.as_ref().map_or_else(by_name, |arn| self.kind.by_arn(arn)))
    }

    /// Those of the objects that have all these tags.
    pub fn tagged(&self, mut objects: Vec<Xml>, wanted: &Tags) -> Result<Vec<Xml>> {
        const MOST_IN_A_CALL: usize = 20;
        if wanted.is_empty() {
            return Ok(objects);
        }
        let arns: Vec<String> = objects.iter().map(|object| self.kind.arn_of(object)).collect::<Result<_>>()?;
        let describe = |arns: &[String]| self.elb.call("DescribeTags", json!({ "ResourceArns": arns }));
        let calls: Vec<_> = arns.chunks(MOST_IN_A_CALL).map(describe).collect();
        let mut matching = Vec::new();
        for reply in self.elb.client.send_each(calls.iter())? {
            for described in reply?.list("TagDescriptions") {
                let tags = described.pairs("Tags");
                if wanted.iter().all(|(key, tag)| tags.get(key) == Some(tag)) {
                    matching.push(described.text("ResourceArn"));
                }
            }
        }
        objects.retain(|object| self.kind.arn_of(object).is_ok_and(|arn| matching.contains(&arn)));
        Ok(objects)
    }

    pub fn only<'o>(&self, objects: &'o [Xml]) -> Result<&'o Xml> {
        let (noun, region, asked) = (self.kind.noun, &self.elb.region, &self.asked);
        match objects {
            [only] => Ok(only),
            [] => bail!("no {noun} in {region} matches {asked}"),
            _ => {
                let some: Vec<_> = objects.iter().take(5).filter_map(|object| self.kind.arn_of(object).ok()).collect();
                bail!(
                    "{} {noun}s match {asked}, among them {}; narrow the query to one",
                    objects.len(),
                    some.join(", ")
                )
            }
        }
    }

    /// The only object with its tags, and with its attributes if they are wanted.
    pub fn complete(&self, objects: &[Xml], with_attributes: bool) -> Result<Live> {
        let object = self.only(objects)?;
        let arn = self.kind.arn_of(object)?;
        let attributes = self.elb.attributes(self.kind, &arn).filter(|_| with_attributes);
        let [attributes, tags] = self.elb.client.send_all([attributes, Some(self.elb.tags(&arn))])?;
        Live::new(self.kind, object, attributes, tags)
    }
}
