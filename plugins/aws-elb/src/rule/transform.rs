use aws_core::Xml;
use tfwasm_sdk::prelude::*;

#[derive(Schema)]
pub struct Transform {
    /// What it rewrites. Each type has the block of its name.
    #[tf(key, one_of = "host-header-rewrite, url-rewrite")]
    r#type: String,
    /// Rewrites the `Host` header.
    #[tf(block, allowed_when = "type == host-header-rewrite", required_when = "type == host-header-rewrite")]
    host_header_rewrite_config: Option<Config>,
    /// Rewrites the path and query.
    #[tf(block, allowed_when = "type == url-rewrite", required_when = "type == url-rewrite")]
    url_rewrite_config: Option<Config>,
}

#[derive(Schema)]
struct Config {
    /// The rewrite.
    #[tf(block)]
    rewrite: Option<Rewrite>,
}

#[derive(Schema)]
struct Rewrite {
    /// The regular expression to look for.
    #[tf(min_length = 1, max_length = 1024)]
    regex: String,
    /// What takes its place, in which `$1` is the first group.
    #[tf(max_length = 1024)]
    replace: String,
}

impl Transform {
    pub fn parameters(&self) -> Json {
        let config = |config: &Option<Config>| {
            let Rewrite { regex, replace } = config.as_ref()?.rewrite.as_ref()?;
            Some(json!({ "Rewrites": [{ "Regex": regex, "Replace": replace }] }))
        };
        json!({
            "Type": self.r#type,
            "HostHeaderRewriteConfig": config(&self.host_header_rewrite_config),
            "UrlRewriteConfig": config(&self.url_rewrite_config),
        })
    }

    pub fn read(live: &Xml) -> Transform {
        let rewrite = |rewrite: &Xml| Rewrite { regex: rewrite.text("Regex"), replace: rewrite.text("Replace") };
        let config =
            |name| live.find(name).map(|config| Config { rewrite: config.find("Rewrites/member").map(rewrite) });
        Transform {
            r#type: live.text("Type"),
            host_header_rewrite_config: config("HostHeaderRewriteConfig"),
            url_rewrite_config: config("UrlRewriteConfig"),
        }
    }
}

pub fn validate(transforms: &[Transform], report: &Report) {
    if matches!(transforms, [one, other] if one.r#type == other.r#type) {
        report.error("transform", "A rule can have one transform of each type.");
    }
    let mut configs = transforms.iter().flat_map(|each| [&each.host_header_rewrite_config, &each.url_rewrite_config]);
    if configs.any(|config| config.as_ref().is_some_and(|config| config.rewrite.is_none())) {
        report.error("transform", "A transform needs a `rewrite` block.");
    }
}
