//! The first requests, which show whether the manifest is right about the server.

use anyhow::{Result, bail};
use serde_json::json;
use tfwasm_manifest::Auth;

use crate::Learner;

const PREFIXES: [&str; 4] = ["Bearer ", "Token ", "token ", ""];
const SERVICE: &str = "api";
const PATHS: usize = 10;

impl Learner {
    /// Fails at once if the server is not there or refuses the credentials. Gives a line for each correction.
    pub async fn make_contact(&mut self) -> Result<Vec<String>> {
        let corrections = [self.sign_in().await?, self.find_confirming_path().await?];
        Ok(corrections.into_iter().flatten().map(|reason| format!("tfwasm.toml: {reason}")).collect())
    }

    /// The collections that can be read with no argument, whole lists first.
    fn plain_paths(&self) -> Vec<String> {
        let own = self.mappings.values().filter(|mapping| mapping.service() == SERVICE);
        let lists = own.flat_map(|mapping| &mapping.list.0).map(|list| list.request.path.0.as_str());
        let mut paths: Vec<_> =
            lists.map(|path| (path.contains('{'), path.split("/{").next().unwrap_or(path))).collect();
        paths.sort();
        paths.dedup();
        paths
            .into_iter()
            .map(|(_, path)| path.to_owned())
            .filter(|path| !path.is_empty() && !path.contains('{'))
            .collect()
    }

    async fn sign_in(&mut self) -> Result<Option<String>> {
        let Some(path) = self.plain_paths().into_iter().next() else { return Ok(None) };
        let first = self.server.get(SERVICE, &path).await?;
        if first.status != 401 {
            return Ok(None);
        }
        let has_token = match self.server.trusting.auth.0.first() {
            Some(Auth::Header(key)) => self.server.network.settings.text(&key.setting).is_some(),
            _ => false,
        };
        let before = self.project.manifest.clone();
        for prefix in PREFIXES.into_iter().filter(|_| has_token) {
            self.project.manifest.set(&["auth", "prefix"], &prefix.into());
            self.project.save()?;
            self.server.reopen().await?;
            if self.server.get(SERVICE, &path).await?.status != 401 {
                let reason = format!("the server takes the token after {prefix:?}.");
                self.project.manifest.explain(&["auth"], &format!("Learnt: {reason}"));
                return self.project.save().map(|()| Some(reason));
            }
        }
        self.project.manifest = before;
        self.project.save()?;
        let sources = self.server.trusting.credential_sources();
        bail!("the server refuses the credentials, which come from {sources}: {}", first.excerpt())
    }

    async fn answers(&self, path: &str) -> bool {
        self.server.get(SERVICE, path).await.is_ok_and(|response| response.is_success() && !response.is_web_page())
    }

    /// A 404 is believed only once the confirming path answers, so that must be one that does.
    async fn find_confirming_path(&mut self) -> Result<Option<String>> {
        let place = ["services", SERVICE, "not_found"];
        let mut rules = self.project.manifest.json()?["services"][SERVICE]["not_found"].clone();
        let rule = rules.as_array_mut().into_iter().flatten().find_map(|rule| rule.get_mut("confirm"));
        let Some(confirm) = rule else { return Ok(None) };
        let Some(stated) = confirm.as_str().filter(|path| !path.contains('{')).map(String::from) else {
            return Ok(None);
        };
        if self.answers(&stated).await {
            return Ok(None);
        }
        for path in self.plain_paths().into_iter().take(PATHS) {
            if self.answers(&path).await {
                let reason = format!("the server does not answer {stated}, so {path} confirms a 404.");
                *confirm = json!(path);
                self.project.manifest.set(&place, &rules);
                self.project.manifest.explain(&place, &format!("Learnt: {reason}"));
                self.project.save()?;
                return self.server.reopen().await.map(|()| Some(reason));
            }
        }
        bail!("the server answers neither {stated} nor any list. Check its address, and `base_path` in tfwasm.toml")
    }
}
