//! The route from each type to the plugin that serves it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::schema::{with_former_names, with_timeouts_block};
use tfwasm_manifest::Manifest;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attributes, Document, Schema, object_type};
use tfwasm_sandbox::Plugin;

pub struct Route {
    pub name: String,
    pub kind: TypeKind,
    pub schema: Schema,
    pub ty: Type,
    /// What Terraform is told, where that also has the names of older states.
    pub with_former_names: Option<(Attributes, Type)>,
    pub plugin: Arc<Plugin>,
}

impl Route {
    pub fn new(name: &str, kind: TypeKind, schema: Schema, plugin: Arc<Plugin>) -> Route {
        let schema = with_timeouts_block(schema);
        let declared = (kind == TypeKind::Resource).then(|| with_former_names(&schema.attributes)).flatten();
        let with_former_names = declared.map(|attributes| {
            let ty = object_type(&attributes);
            (attributes, ty)
        });
        Route { name: name.into(), kind, ty: object_type(&schema.attributes), schema, with_former_names, plugin }
    }

    pub fn label(&self) -> String {
        self.kind.label(&self.name)
    }

    /// The same for a type and its aliases, which have the same attributes.
    pub fn family(&self) -> String {
        Vec::from_iter(self.schema.attributes.keys().map(String::as_str)).join(" ")
    }
}

/// The native provider under an overlay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Native {
    pub sha256: String,
    /// It works only after it has been asked for its schema.
    pub needs_schema_call: bool,
    #[serde(default)]
    pub generates_config: bool,
    pub provider_type: Type,
}

#[derive(Clone)]
pub struct Overlay {
    pub native: Native,
    pub folder: PathBuf,
}

#[derive(Clone)]
pub struct Package {
    pub manifest: Arc<Manifest>,
    routes: BTreeMap<TypeKind, BTreeMap<String, Arc<Route>>>,
    pub overlay: Option<Overlay>,
    /// Its plugins' log lines are shown as warnings.
    pub shows_logs: bool,
}

impl Package {
    pub(crate) fn assemble(manifest: Arc<Manifest>, plugins: Vec<(Arc<Plugin>, Document)>) -> Result<Package> {
        let mut package =
            Package { manifest: manifest.clone(), routes: BTreeMap::new(), overlay: None, shows_logs: false };
        for (plugin, mut document) in plugins {
            let entry = manifest
                .plugin(&plugin.name)
                .with_context(|| format!("the manifest has no [plugins.{}]", plugin.name))?;
            for kind in TypeKind::ALL {
                for name in entry.types(kind).iter().map(|name| name.get_ref()) {
                    let schema = kind.schemas(&mut document).remove(name).with_context(|| {
                        format!(
                            "the manifest routes `{name}` to the plugin {}, which does not have it. Add it to the \
                             plugin's `export!` and build again",
                            plugin.name
                        )
                    })?;
                    package.insert(Route::new(name, kind, schema, plugin.clone()));
                }
            }
        }
        Ok(package)
    }

    /// Takes the place of any route for the same type.
    pub fn insert(&mut self, route: Route) {
        self.routes.entry(route.kind).or_default().insert(route.name.clone(), Arc::new(route));
    }

    /// Leaves every other type to the native provider. A bare name stands for every kind of that name.
    pub(crate) fn route_only(&mut self, names: &[String]) {
        for routes in self.routes.values_mut() {
            routes.retain(|name, route| names.is_empty() || names.contains(name) || names.contains(&route.label()));
        }
    }

    /// Leaves these types to the native provider. A list goes with its resource type.
    pub(crate) fn leave_out(&mut self, labels: &[String]) {
        self.routes.values_mut().for_each(|routes| routes.retain(|_, route| !labels.contains(&route.label())));
        let resources = self.routes.get(&TypeKind::Resource).cloned().unwrap_or_default();
        self.routes.entry(TypeKind::List).or_default().retain(|name, _| resources.contains_key(name));
    }

    pub fn route(&self, kind: TypeKind, name: &str) -> Option<&Arc<Route>> {
        self.routes.get(&kind)?.get(name)
    }

    pub fn labelled(&self, label: &str) -> Option<&Arc<Route>> {
        let (kind, name) = TypeKind::parse_label(label);
        self.route(kind, name)
    }

    pub fn routes_of(&self, kind: TypeKind) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.get(&kind).into_iter().flat_map(BTreeMap::values)
    }

    pub fn routes(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.values().flat_map(BTreeMap::values)
    }
}
