//! Write a tfwasm plugin in Rust.
//!
//! Declare a struct with `#[derive(Schema)]`, implement [`Resource`] for it, and list it in [`export!`].
//! [`testing`] runs it under `cargo test`. The manual's `docs/sdk.md` lists every `#[tf(...)]` option.
//!
//! ```
//! use tfwasm_sdk::prelude::*;
//!
//! const NOTES: Service = Service::new("api").error_message("/message");
//!
//! pub struct Client;
//!
//! impl Api for Client {
//!     fn connect(_: &Value) -> Result<Client> {
//!         Ok(Client)
//!     }
//! }
//!
//! /// A short note.
//! #[derive(Schema, serde::Deserialize)]
//! #[tf(resource = "acme_note", import = "{id}")]
//! pub struct Note {
//!     text: String,
//!     #[tf(computed, key)]
//!     id: String,
//! }
//!
//! impl Resource for Note {
//!     type Api = Client;
//!
//!     fn create(_: &Client, plan: &NotePlan) -> Result<NoteKey> {
//!         let note: Note = NOTES.post("/notes").json(&json!({ "text": plan.text })).fetch()?;
//!         Ok(NoteKey { id: note.id })
//!     }
//!
//!     fn read(_: &Client, prior: NotePrior) -> Result<Option<Note>> {
//!         NOTES.get(path!("/notes/{}", prior.id)).find()
//!     }
//!
//!     fn delete(_: &Client, prior: NotePrior) -> Result<()> {
//!         NOTES.delete(path!("/notes/{}", prior.id)).ok().map(drop)
//!     }
//! }
//!
//! impl Update for Note {
//!     fn update(_: &Client, change: &Change<Note>) -> Result<()> {
//!         NOTES.patch(path!("/notes/{}", change.prior.id)).json(&change.patch()).ok().map(drop)
//!     }
//! }
//!
//! tfwasm_sdk::export! { resources: [Note] }
//!
//! # fn main() {
//! let api = tfwasm_sdk::testing::Script::new();
//! api.reply("POST /notes", 422, json!({ "message": "too long" }));
//! let error = api.create::<Note>(json!({ "text": "Buy milk" })).unwrap_err();
//! assert_eq!(error.message, "the API answered 422: too long");
//! # }
//! ```

#![deny(missing_docs)]

mod attribute;
mod dispatch;
mod dispatch_optional;
mod error;
mod hooks;
pub mod host;
pub mod http;
mod json;
mod optional;
mod paging;
mod patch;
mod resource;
mod spelling;
#[cfg(not(target_arch = "wasm32"))]
pub mod testing;

/// The host's functions, or under `cargo test` a script's.
#[cfg(target_arch = "wasm32")]
mod imports {
    pub use crate::internal::bindings::tfwasm::plugin::{deletion, host, http, plan_notes, planning, progress};
}
#[cfg(not(target_arch = "wasm32"))]
use testing::imports;

pub use attribute::{Attribute, Convert};
pub use dispatch::Mirror;
pub use error::{Error, ErrorKind, Result};
pub use hooks::{Change, Draft, Report};
pub use json::to_json;
pub use optional::{Action, Ephemeral, Function, List, Opened, Page};
pub use patch::Patch;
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
    pub use crate::http::{self, Paging, Service};
    pub use crate::{Api, Attribute, Change, Convert, DataSource, Draft, Error, LookUp, Mirror, Report};
    pub use crate::{Resource, Result, Schema, Update, Value, bail, log, path};
}

/// What the macros expand to. Not for plugins to name.
#[doc(hidden)]
pub mod internal {
    pub use serde;
    pub use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};

    pub use crate::attribute::{as_list_of_one, as_set, attributes_of, field, list_of_one, nested, unless_blank};
    pub use crate::dispatch::{
        Catalog, DataEntry, Exports, ResourceEntry, data_source, from_wit, resource, run, to_wit,
    };
    pub use crate::dispatch_optional::{
        ActionEntry, EphemeralEntry, FunctionEntry, ListEntry, action, ephemeral, function, list,
    };
    pub use crate::resource::{Fields, Managed};
    pub use crate::spelling::{in_member, in_text, of_one};

    pub mod bindings {
        wit_bindgen::generate!({ path: "wit", inline: "package tfwasm:full;
                world full-plugin {
                    include tfwasm:plugin/plugin@1.1.0;
                    export tfwasm:plugin/lists@1.1.0;
                    export tfwasm:plugin/ephemerals@1.1.0;
                    export tfwasm:plugin/functions@1.1.0;
                    export tfwasm:plugin/actions@1.1.0;
                }",
            world: "tfwasm:full/full-plugin",
            generate_all, pub_export_macro: true, export_macro_name: "export_plugin" });
    }
}

/// Makes the listed types a plugin: `export! { resources: [Ip, Volume], data_sources: [Mirror<Volume>] }`.
///
/// `lists`, `ephemeral_resources`, `functions` and `actions` may follow, in that order.
#[macro_export]
macro_rules! export {
    (
        resources: [$($resource:ty),* $(,)?]
        $(, data_sources: [$($source:ty),* $(,)?])?
        $(, lists: [$($list:ty),* $(,)?])?
        $(, ephemeral_resources: [$($ephemeral:ty),* $(,)?])?
        $(, functions: [$($function:ty),* $(,)?])?
        $(, actions: [$($action:ty),* $(,)?])?
        $(,)?
    ) => {
        pub struct PluginTypes;

        impl $crate::internal::Catalog for PluginTypes {
            fn resources() -> Vec<$crate::internal::ResourceEntry> {
                vec![$($crate::internal::resource::<$resource>()),*]
            }

            fn data_sources() -> Vec<$crate::internal::DataEntry> {
                vec![$($($crate::internal::data_source::<$source, _>()),*)?]
            }

            fn lists() -> Vec<$crate::internal::ListEntry> {
                vec![$($($crate::internal::list::<$list>()),*)?]
            }

            fn ephemeral_resources() -> Vec<$crate::internal::EphemeralEntry> {
                vec![$($($crate::internal::ephemeral::<$ephemeral>()),*)?]
            }

            fn functions() -> Vec<$crate::internal::FunctionEntry> {
                vec![$($($crate::internal::function::<$function>()),*)?]
            }

            fn actions() -> Vec<$crate::internal::ActionEntry> {
                vec![$($($crate::internal::action::<$action>()),*)?]
            }
        }

        $crate::export_guest!($crate::internal::Exports<PluginTypes>);
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_guest {
    ($guest:ty) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            // A call spends much of its time allocating, and this is quicker than the standard library's.
            #[global_allocator]
            static ALLOCATOR: $crate::internal::WasmDynamicTalc = $crate::internal::new_wasm_dynamic_allocator();

            type Plugin = $guest;
    $crate::internal::bindings::export_plugin!(Plugin with_types_in $crate::internal::bindings);
        };
    };
}
