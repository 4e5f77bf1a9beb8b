//! Write a tfwasm plugin in Rust. `docs/sdk.md` is the reference.
//!
//! Declare a struct with `#[derive(Schema)]`, implement [`Resource`] for it, and list it in [`export!`].

mod attribute;
mod dispatch;
mod error;
mod hooks;
pub mod host;
pub mod http;
mod resource;

pub use attribute::{Attribute, Convert};
pub use dispatch::Mirror;
pub use error::{Error, ErrorKind, Result};
pub use hooks::{Change, Draft, Report};
pub use resource::{Api, DataSource, LookUp, Resource, Schema, Update};
pub use serde_json;
pub use tfwasm_derive::{Attribute, Schema};
pub use tfwasm_model::{Condition, Map, Number, Path, Type, Value, schema};

/// All that a typical resource needs.
pub mod prelude {
    pub use std::collections::BTreeMap;
    pub use std::net::IpAddr;

    pub use serde_json::{Value as Json, json};

    pub use crate::host::{self, poll};
    pub use crate::http::{self, Service};
    pub use crate::{Api, Attribute, Change, Convert, DataSource, Draft, Error, LookUp, Mirror, Report};
    pub use crate::{Resource, Result, Schema, Update, Value, bail, path};
}

/// What the macros expand to. Not for plugins to name.
#[doc(hidden)]
pub mod internal {
    pub use serde;
    pub use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

    pub use crate::attribute::{as_list_of_one, as_set, attributes_of, field, list_of_one, nested, unless_blank};
    pub use crate::dispatch::{Catalog, DataEntry, Exports, ResourceEntry, data_source, resource};
    pub use crate::resource::{Fields, Managed};

    pub mod bindings {
        wit_bindgen::generate!({ path: "../wit", pub_export_macro: true, export_macro_name: "export_plugin" });
    }
}

/// Makes the listed types a plugin.
///
/// ```ignore
/// tfwasm_sdk::export! {
///     resources: [ip::Ip, volume::Volume],
///     data_sources: [Mirror<volume::Volume>],
/// }
/// ```
#[macro_export]
macro_rules! export {
    (resources: [$($resource:ty),* $(,)?] $(, data_sources: [$($source:ty),* $(,)?])? $(,)?) => {
        pub struct PluginTypes;

        impl $crate::internal::Catalog for PluginTypes {
            fn resources() -> Vec<$crate::internal::ResourceEntry> {
                vec![$($crate::internal::resource::<$resource>()),*]
            }

            fn data_sources() -> Vec<$crate::internal::DataEntry> {
                vec![$($($crate::internal::data_source::<$source, _>()),*)?]
            }
        }

        #[cfg(target_arch = "wasm32")]
        const _: () = {
            // A call spends much of its time allocating, and this is quicker than the standard library's.
            #[global_allocator]
            static ALLOCATOR: $crate::internal::WasmDynamicTalc = $crate::internal::new_wasm_dynamic_allocator();

            type Plugin = $crate::internal::Exports<PluginTypes>;
            $crate::internal::bindings::export_plugin!(Plugin with_types_in $crate::internal::bindings);
        };
    };
}
