//! The data sources, which find objects by EC2's filters.

pub mod security_group;
pub mod subnets;
pub mod vpc;
pub mod zones;

use aws_core::Xml;
use aws_core::tags::Tags;
use tfwasm_sdk::prelude::*;

use crate::api::{Ec2, Kind};

#[derive(Schema, Clone)]
pub struct Filter {
    /// The filter's name in EC2's reference, such as `tag:Name`.
    name: String,
    /// Any of these must match. `*` and `?` are wildcards.
    #[tf(required, set)]
    values: Vec<String>,
}

/// All that a data source asks for.
pub struct Search(Vec<Filter>);

impl Search {
    pub fn new(filters: &[Filter]) -> Search {
        Search(filters.to_vec())
    }

    /// Adds a filter for an argument, if that is set.
    pub fn with(mut self, name: &str, value: Option<&str>) -> Search {
        self.0.extend(value.map(|value| Filter { name: name.into(), values: vec![value.into()] }));
        self
    }

    pub fn tagged(self, tags: &Option<Tags>) -> Search {
        tags.iter().flatten().fold(self, |search, (key, tag)| search.with(&format!("tag:{key}"), Some(tag)))
    }

    /// The members of `list` in the replies to `action`.
    pub fn all(&self, api: &Ec2, action: &'static str, list: &str, mut parameters: Json) -> Result<Vec<Xml>> {
        // A filter with no values cannot be written in a request.
        if self.0.iter().any(|filter| filter.values.is_empty()) {
            return Ok(Vec::new());
        }
        parameters["Filter"] =
            self.0.iter().map(|filter| json!({ "Name": filter.name, "Value": filter.values })).collect();
        api.call(action, parameters).pages(list)
    }

    pub fn only(&self, api: &Ec2, kind: &Kind) -> Result<Xml> {
        let mut found = self.all(api, kind.describe, kind.list, json!({}))?;
        let terms: Vec<String> = self.0.iter().map(|filter| format!("{} = {:?}", filter.name, filter.values)).collect();
        let asked = if terms.is_empty() { "a query with no arguments".into() } else { terms.join(", ") };
        if found.len() > 1 {
            let some: Vec<String> = found.iter().take(5).filter_map(|object| kind.id_of(object).ok()).collect();
            bail!("{} objects match {asked}, among them {}; narrow the query to one", found.len(), some.join(", "));
        }
        found.pop().ok_or_else(|| Error::new(format!("no {} in {} matches {asked}", kind.name, api.region)))
    }
}
