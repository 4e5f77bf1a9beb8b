//! A provider as a whole: its manifest, its plugins, and the route from each type to one.

pub mod address;
pub mod build;
pub mod fit;
pub mod layout;
pub mod mirror;
pub mod network_mirror;
pub mod overrides;
mod source;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use tfwasm_model::Type;
use tfwasm_model::schema::{Document, Schema, object_type};

pub use source::{SDK_SOURCES, Source, TEMPLATE, bundled_names};

use crate::manifest::Manifest;
use crate::sandbox::Plugin;

pub struct Route {
    pub name: String,
    pub is_data_source: bool,
    pub schema: Schema,
    pub ty: Type,
    pub plugin: Arc<Plugin>,
}

impl Route {
    pub fn new(name: &str, is_data_source: bool, schema: Schema, plugin: Arc<Plugin>) -> Route {
        let schema = crate::schema::with_timeouts_block(schema);
        Route { name: name.into(), is_data_source, ty: object_type(&schema.attributes), schema, plugin }
    }

    /// Its name, after `data.` for a data source.
    pub fn label(&self) -> String {
        format!("{}{}", if self.is_data_source { "data." } else { "" }, self.name)
    }
}

#[derive(Clone)]
pub struct Package {
    pub manifest: Arc<Manifest>,
    pub resources: BTreeMap<String, Arc<Route>>,
    pub data_sources: BTreeMap<String, Arc<Route>>,
    pub overlay: Option<layout::Overlay>,
}

impl Package {
    fn assemble(manifest: Arc<Manifest>, plugins: Vec<(Arc<Plugin>, Document)>) -> Result<Package> {
        let mut package = Package {
            manifest: manifest.clone(),
            resources: BTreeMap::new(),
            data_sources: BTreeMap::new(),
            overlay: None,
        };
        for (plugin, mut document) in plugins {
            let entry = manifest
                .plugin(&plugin.name)
                .with_context(|| format!("the manifest has no [plugins.{}]", plugin.name))?;
            let kinds = [
                (false, &entry.resources, &mut document.resources, &mut package.resources),
                (true, &entry.data_sources, &mut document.data_sources, &mut package.data_sources),
            ];
            for (is_data_source, names, schemas, routes) in kinds {
                for name in names.iter().map(toml::Spanned::get_ref) {
                    let schema = schemas.remove(name).with_context(|| {
                        format!("the manifest routes `{name}` to the plugin {}, which does not have it. Add it to the plugin's `export!` and build again", plugin.name)
                    })?;
                    routes.insert(name.clone(), Arc::new(Route::new(name, is_data_source, schema, plugin.clone())));
                }
            }
        }
        Ok(package)
    }

    /// Leaves every other type to the native provider. A bare name stands for a data source too.
    fn route_only(&mut self, names: &[String]) {
        for routes in [&mut self.resources, &mut self.data_sources] {
            routes.retain(|name, route| names.is_empty() || names.contains(name) || names.contains(&route.label()));
        }
    }

    pub fn routes(&self) -> impl Iterator<Item = &Arc<Route>> {
        self.resources.values().chain(self.data_sources.values())
    }
}
