//! The structs that show a resource as each step of its life knows it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Ident};

use crate::field::Field;

pub struct Views {
    pub definitions: TokenStream,
    pub key: TokenStream,
}

/// A field of a view, and whether the view wraps it in `Option`.
type Member<'a> = (&'a Field, bool);

pub fn define(input: &DeriveInput, fields: &[Field], import_forms: &[String]) -> Views {
    let arguments = fields.iter().filter(|field| field.mode() != "Computed");
    let api_may_choose = |field: &Field| (field.has("computed") || field.has("keep_unset")) && !field.is_supplied();
    let plan: Vec<Member> = arguments.map(|field| (field, api_may_choose(field) && !field.is_option())).collect();

    let always_known = |field: &Field| {
        let in_form = |form: &String| ["}", "*}"].iter().any(|end| form.contains(&format!("{{{}{end}", field.name)));
        field.has("default_from")
            || (field.has("key") || field.mode() == "Required") && import_forms.iter().all(in_form)
    };
    let has_own_blank = |field: &Field| field.is_option() || field.is_collection() || field.has("flatten");
    let prior: Vec<Member> =
        fields.iter().map(|field| (field, !has_own_blank(field) && !always_known(field))).collect();

    let from_create = |field: &&Field| api_may_choose(field) && (field.has("key") || field.has("unreturned"));
    let key: Vec<Member> = fields.iter().filter(from_create).map(|field| (field, false)).collect();

    let mut definitions = view(input, "Plan", "The arguments, with their defaults.", &plan);
    definitions.extend(view(input, "Prior", "What a state, an import id or a create knew.", &prior));
    definitions.extend(flags(input, fields));
    if key.is_empty() {
        return Views { definitions, key: quote!(()) };
    }
    definitions.extend(view(input, "Key", "What only a create can tell.", &key));
    let key = format_ident!("{}Key", input.ident);
    Views { definitions, key: quote!(#key) }
}

fn view(input: &DeriveInput, suffix: &str, doc: &str, members: &[Member]) -> TokenStream {
    let (visibility, name) = (&input.vis, format_ident!("{}{suffix}", input.ident));
    let definitions = members.iter().map(|(Field { ident, ty, options, .. }, optional)| {
        let doc = &options.doc;
        if *optional { quote!(#[doc = #doc] pub #ident: Option<#ty>) } else { quote!(#[doc = #doc] pub #ident: #ty) }
    });
    let conversions = conversions(&name, members);
    quote! {
        #[doc = #doc]
        #[allow(dead_code, private_interfaces)]
        #visibility struct #name { #(#definitions),* }

        #conversions
    }
}

pub fn conversions(name: &Ident, members: &[Member]) -> TokenStream {
    let writes = members.iter().map(|(field, _)| field.write());
    let reads = members.iter().map(|(field, optional)| field.read(*optional));
    quote! {
        #[allow(unused_mut, unused_variables)]
        impl ::tfwasm_sdk::Convert for #name {
            fn to_value(&self) -> ::tfwasm_sdk::Value {
                let mut entries = ::std::collections::BTreeMap::new();
                #(#writes)*
                ::tfwasm_sdk::Value::Map(entries)
            }

            fn from_value(value: &::tfwasm_sdk::Value) -> ::tfwasm_sdk::Result<Self> {
                Ok(Self { #(#reads),* })
            }
        }
    }
}

fn flags(input: &DeriveInput, fields: &[Field]) -> TokenStream {
    let (visibility, name) = (&input.vis, format_ident!("{}Fields", input.ident));
    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();
    let tests = fields.iter().map(|field @ Field { name, ty, .. }| match field.has("flatten") {
        true => quote!(<#ty as ::tfwasm_sdk::Attribute>::defaults().entries().keys().any(|name| is_flagged(name))),
        false => quote!(is_flagged(#name)),
    });
    quote! {
        /// One flag for each field.
        #[allow(dead_code)]
        #visibility struct #name { #(pub #idents: bool),* }

        impl ::tfwasm_sdk::internal::Fields for #name {
            fn flag(is_flagged: &dyn Fn(&str) -> bool) -> Self {
                Self { #(#idents: #tests),* }
            }
        }
    }
}
