use std::fmt;

/// The way from a resource to a value inside it: attribute names, map keys and list indexes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Path(Vec<String>);

impl Path {
    /// The resource itself.
    pub fn root() -> Path {
        Path::default()
    }

    /// This path with a name, a key or an index after it.
    pub fn join(&self, step: impl ToString) -> Path {
        let mut longer = self.clone();
        longer.0.push(step.to_string());
        longer
    }

    /// Its names, keys and indexes, outermost first.
    pub fn steps(&self) -> &[String] {
        &self.0
    }

    /// Whether it has no steps.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }
}

/// Reads the dotted form, `health_check.0.port`.
impl From<&str> for Path {
    fn from(dotted: &str) -> Path {
        dotted.split('.').filter(|step| !step.is_empty()).map(String::from).collect()
    }
}

impl FromIterator<String> for Path {
    fn from_iter<I: IntoIterator<Item = String>>(steps: I) -> Path {
        Path(steps.into_iter().collect())
    }
}

/// Writes Terraform's form, `health_check[0].port`.
impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match (position, step.parse::<usize>()) {
                (_, Ok(index)) => write!(out, "[{index}]")?,
                (0, _) => write!(out, "{step}")?,
                _ => write!(out, ".{step}")?,
            }
        }
        Ok(())
    }
}
