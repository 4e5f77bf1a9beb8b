//! Image references. A disk reports only the image that it was made from, never the family that was asked for.

use google_core::json::{self, Members};
use google_core::links;
use tfwasm_sdk::prelude::*;

use crate::api::COMPUTE;

/// The public project that a word in an image's name suggests. The first that fits wins.
const PUBLISHERS: [(&str, &str); 11] = [
    ("sql", "windows-sql-cloud"),
    ("windows", "windows-cloud"),
    ("debian", "debian-cloud"),
    ("ubuntu", "ubuntu-os-cloud"),
    ("centos", "centos-cloud"),
    ("rhel", "rhel-cloud"),
    ("rocky-linux", "rocky-linux-cloud"),
    ("opensuse", "opensuse-cloud"),
    ("sles", "suse-cloud"),
    ("fedora-coreos", "fedora-coreos-cloud"),
    ("cos-", "cos-cloud"),
];

struct Reference<'a> {
    project: Option<&'a str>,
    name: &'a str,
    /// None if it may be either an image or a family.
    is_family: Option<bool>,
    /// Whether the API takes it as it is.
    is_path: bool,
}

fn parse(text: &str) -> Reference<'_> {
    let (name, is_path) = (links::name(text), text.contains("global/images/"));
    let (project, is_family) = match text.split_once('/') {
        _ if is_path => (links::project(text), Some(text.contains("global/images/family/"))),
        Some(("family", _)) => (None, Some(true)),
        Some((project, _)) => (Some(project), None),
        None => (None, None),
    };
    Reference { project, name, is_family, is_path }
}

fn find(project: &str, name: &str, is_family: bool) -> Result<Option<Json>> {
    json::find(COMPUTE.get(match is_family {
        true => path!("/projects/{}/global/images/family/{}", project, name),
        false => path!("/projects/{}/global/images/{}", project, name),
    }))
}

/// The `sourceImage` for what the attribute at `path` holds.
pub fn resolve(text: &str, own_project: &str, path: &str) -> Result<String> {
    let Reference { project, name, is_family, is_path } = parse(text);
    if is_path {
        return Ok(text.into());
    }
    let publisher = PUBLISHERS.iter().find(|(word, _)| name.contains(word)).map(|(_, publisher)| *publisher);
    let projects =
        project.map_or_else(|| [own_project].into_iter().chain(publisher).collect(), |project| vec![project]);
    for as_family in is_family.map_or(vec![false, true], |is_family| vec![is_family]) {
        for project in &projects {
            if find(project, name, as_family)?.is_some() {
                return Ok(format!(
                    "projects/{project}/global/images/{}{name}",
                    if as_family { "family/" } else { "" }
                ));
            }
        }
    }
    let searched = projects.join(" or ");
    Err(Error::new(format!("There is no image or image family {name:?} in the project {searched}.")).at(path))
}

/// Whether the image at `link` is the one that `text` names, or belongs to the family that it names.
pub fn fits(text: &str, link: &str) -> Result<bool> {
    let (wanted, actual) = (parse(text), parse(link));
    if wanted.project.zip(actual.project).is_some_and(|(wanted, actual)| wanted != actual) {
        return Ok(false);
    }
    if wanted.name == actual.name || wanted.is_family == Some(false) {
        return Ok(wanted.name == actual.name);
    }
    if suggests_family(actual.name, wanted.name) {
        return Ok(true);
    }
    let Some(project) = actual.project.filter(|_| actual.is_family == Some(false)) else { return Ok(false) };
    Ok(find(project, actual.name, false)?.is_some_and(|image| image.text("family") == wanted.name))
}

/// Most images are named after their family, which can be told even when the image has been deleted.
fn suggests_family(image: &str, family: &str) -> bool {
    let stem = family.trim_end_matches("-arm64").trim_end_matches("-amd64").trim_end_matches("-lts");
    format!("-{image}-").contains(&format!("-{stem}-")) && image.contains("-arm64") == family.contains("-arm64")
}

/// Keeps the prior image while it fits the configured one, so that a family's next release replaces nothing.
pub fn plan<R: Schema>(draft: &mut Draft<R>, path: &str) -> Result<()> {
    let (prior, planned) = (draft.prior_value.at(&path.into()), draft.plan_value.at(&path.into()));
    if let (Some(link), Some(text)) = (prior.as_str(), planned.as_str())
        && link != text
        && !link.is_empty()
        && fits(text, link)?
    {
        draft.keep(path);
    }
    Ok(())
}
