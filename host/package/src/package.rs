//! The route from each type to the plugin that serves it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::schema::{with_former_names, with_timeouts_block};
use tfwasm_manifest::Manifest;
use tfwasm_model::Type;
use tfwasm_model::schema::{Attributes, Schema, object_type};
use tfwasm_sandbox::Plugin;

use crate::answers::Answers;
use crate::schemas::{Deferred, Schemas};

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

/// Made on first use, since Terraform launches a provider several times in each command, for a few of its types.
type LazyRoute = Arc<LazyLock<serde_json::Result<Arc<Route>>, Deferred<Arc<Route>>>>;

#[derive(Clone)]
pub struct Package {
    pub manifest: Arc<Manifest>,
    routes: BTreeMap<TypeKind, BTreeMap<String, LazyRoute>>,
    /// None once a route has been replaced.
    pub answers: Option<Answers>,
    pub overlay: Option<Overlay>,
    /// Its plugins' log lines are shown as warnings.
    pub shows_logs: bool,
}

impl Package {
    pub(crate) fn assemble(manifest: Arc<Manifest>, plugins: Vec<(Arc<Plugin>, impl Schemas)>) -> Result<Package> {
        let mut package = Package {
            manifest: manifest.clone(),
            routes: BTreeMap::new(),
            answers: None,
            overlay: None,
            shows_logs: false,
        };
        for (plugin, mut schemas) in plugins {
            let entry = manifest
                .plugin(&plugin.name)
                .with_context(|| format!("the manifest has no [plugins.{}]", plugin.name))?;
            for kind in TypeKind::ALL {
                for name in entry.types(kind).iter().map(|name| name.get_ref()) {
                    let schema = schemas.take(kind, name).with_context(|| {
                        format!(
                            "the manifest routes `{name}` to the plugin {}, which does not have it. Add it to the \
                             plugin's `export!` and build again",
                            plugin.name
                        )
                    })?;
                    let (own_name, plugin) = (name.clone(), plugin.clone());
                    let make = move || Ok(Arc::new(Route::new(&own_name, kind, schema()?, plugin)));
                    package.defer(kind, name.clone(), Box::new(make));
                }
            }
        }
        Ok(package)
    }

    /// Takes the place of any route for the same type.
    pub fn insert(&mut self, route: Route) {
        self.answers = None;
        self.defer(route.kind, route.name.clone(), Box::new(|| Ok(Arc::new(route))));
    }

    fn defer(&mut self, kind: TypeKind, name: String, make: Deferred<Arc<Route>>) {
        self.routes.entry(kind).or_default().insert(name, Arc::new(LazyLock::new(make)));
    }

    /// Reads every schema that is still stored, so that no damaged one passes for a missing type.
    pub(crate) fn read_schemas(&self) -> Result<()> {
        for (name, route) in self.routes.values().flatten() {
            if let Err(cause) = LazyLock::force(route) {
                bail!("cannot read the schema of {name}: {cause}");
            }
        }
        Ok(())
    }

    /// Leaves every other type to the native provider. A bare name stands for every kind of that name.
    pub(crate) fn route_only(&mut self, names: &[String]) {
        for (kind, routes) in &mut self.routes {
            routes.retain(|name, _| names.is_empty() || names.contains(name) || names.contains(&kind.label(name)));
        }
    }

    /// Leaves these types to the native provider. A list goes with its resource type.
    pub(crate) fn leave_out(&mut self, labels: &[String]) {
        for (kind, routes) in &mut self.routes {
            routes.retain(|name, _| !labels.contains(&kind.label(name)));
        }
        let resources = self.routes.get(&TypeKind::Resource).cloned().unwrap_or_default();
        self.routes.entry(TypeKind::List).or_default().retain(|name, _| resources.contains_key(name));
    }

    pub fn route(&self, kind: TypeKind, name: &str) -> Option<&Arc<Route>> {
        self.routes.get(&kind)?.get(name)?.as_ref().as_ref().ok()
    }

    pub fn labelled(&self, label: &str) -> Option<&Arc<Route>> {
        let (kind, name) = TypeKind::parse_label(label);
        self.route(kind, name)
    }

    pub fn routes_of(&self, kind: TypeKind) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.get(&kind).into_iter().flat_map(BTreeMap::values).filter_map(|route| route.as_ref().as_ref().ok())
    }

    pub fn routes(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.routes.keys().flat_map(|kind| self.routes_of(*kind))
    }
}
