//! Image references. A disk reports only the image that it was made from, never the family that was asked for.

use google_core::json::{self, Members};
use google_core::links;
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;

use crate::api::COMPUTE;
use crate::family;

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

fn publisher(name: &str) -> Option<&'static str> {
    PUBLISHERS.iter().find(|(word, _)| name.contains(word)).map(|(_, publisher)| *publisher)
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
    let projects =
        project.map_or_else(|| [own_project].into_iter().chain(publisher(name)).collect(), |project| vec![project]);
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

/// Whether the image at `link` is the one that `text` names, or belongs to the family that it names. None if that
/// cannot be told.
fn fits(text: &str, link: &str, own_project: &str) -> Result<Option<bool>> {
    let (wanted, actual) = (parse(text), parse(link));
    let is_elsewhere = |(wanted, actual)| wanted != actual && !PUBLISHERS.contains(&(wanted, actual));
    if wanted.project.zip(actual.project).is_some_and(is_elsewhere) {
        return Ok(Some(false));
    }
    if wanted.name == actual.name || wanted.is_family == Some(false) {
        return Ok(Some(wanted.name == actual.name));
    }
    if family::is_named_after(actual.name, wanted.name) {
        return Ok(Some(true));
    }
    let Some(project) = actual.project.filter(|_| actual.is_family == Some(false)) else { return Ok(Some(false)) };
    if let Some(image) = find_readable(project, actual.name)? {
        return Ok(Some(image.text("family") == wanted.name));
    }
    // The old image is deleted or may not be read, which must not replace a disk by itself.
    let is_public = PUBLISHERS.iter().any(|(_, publisher)| *publisher == project);
    let may_be_here = wanted.project.is_some() || project == own_project || publisher(wanted.name) == Some(project);
    if !may_be_here || is_public && family::has_other_version(actual.name, wanted.name) {
        return Ok(Some(false));
    }
    if wanted.is_family.is_none() && find_readable(project, wanted.name)?.is_some() {
        return Ok(Some(false));
    }
    Ok(None)
}

fn find_readable(project: &str, name: &str) -> Result<Option<Json>> {
    match find(project, name, false) {
        Err(error) if error.kind == ErrorKind::Denied => Ok(None),
        found => found,
    }
}

/// Keeps the prior image while it fits the configured one, so that a family's next release replaces nothing.
pub fn plan<R: Schema>(draft: &mut Draft<R>, path: &str, own_project: &str) -> Result<()> {
    let (prior, planned) = (draft.prior_value.at(&path.into()), draft.plan_value.at(&path.into()));
    let (Some(link), Some(text)) = (prior.as_str(), planned.as_str()) else { return Ok(()) };
    if link == text || link.is_empty() {
        return Ok(());
    }
    match fits(text, link, own_project)? {
        Some(false) => return Ok(()),
        Some(true) => {}
        None => {
            let message = format!(
                "The disk was made from the image {}, which can no longer be read, so it is taken to be of {text:?}. \
                 If you have changed the image, plan with `-replace`.",
                links::name(link)
            );
            host::warn(path, &message);
        }
    }
    draft.keep(path);
    Ok(())
}
