//! `#[derive(Schema)]` and `#[derive(Attribute)]`. `docs/sdk.md` lists every `#[tf(...)]` option.

mod choice;
mod field;
mod options;
mod schema;
mod views;

use proc_macro::TokenStream;

/// Declares a resource type, a data source or a nested object, from a struct.
#[proc_macro_derive(Schema, attributes(tf))]
pub fn derive_schema(input: TokenStream) -> TokenStream {
    schema::derive(&syn::parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares a string that is one of a few choices, from an enum.
#[proc_macro_derive(Attribute, attributes(tf))]
pub fn derive_attribute(input: TokenStream) -> TokenStream {
    choice::derive(&syn::parse_macro_input!(input)).unwrap_or_else(syn::Error::into_compile_error).into()
}
