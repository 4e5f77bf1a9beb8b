//! `#[derive(Schema)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Result};

use crate::field::Field;
use crate::options::{Grammar, Options, literal};
use crate::views;

const GRAMMAR: Grammar = Grammar {
    flags: "legacy",
    valued: "resource data_source list ephemeral function action alias version deprecated import identity identity_version natural_key timeouts \
             moved_from mirror_by",
};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(&input.ident, "`Schema` is for structs; an enum derives `Attribute`"));
    };
    let ident = &input.ident;
    let options = Options::parse(&input.attrs, &GRAMMAR)?;
    let fields: Vec<Field> = data.fields.iter().map(Field::parse).collect::<Result<_>>()?;
    let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
    let siblings = (!fields.iter().any(|field| field.has("flatten"))).then_some(names.as_slice());
    let declarations: Vec<_> = fields.iter().map(|field| field.declare(siblings)).collect::<Result<_>>()?;
    let conversions = views::conversions(ident, &fields.iter().map(|field| (field, false)).collect::<Vec<_>>());
    let defaults = fields.iter().map(Field::default);
    let (has_spellings, spellings) = (fields.iter().map(Field::has_spellings), fields.iter().map(Field::keep_spelling));
    let kinds = ["resource", "data_source", "list", "ephemeral", "function", "action"];
    let top_level = match kinds.iter().find_map(|kind| options.text(kind).transpose()).transpose()? {
        Some(name) => top_level(input, name, &options, &fields)?,
        None if options.all().next().is_none() => quote!(),
        None => {
            return Err(Error::new_spanned(
                ident,
                "name the type with `resource = \"...\"` or with `data_source`, `list`, `ephemeral`, `function` or `action`",
            ));
        }
    };
    Ok(quote! {
        #conversions

        impl ::tfwasm_sdk::Attribute for #ident {
            fn declare() -> ::tfwasm_sdk::schema::Attribute {
                use ::tfwasm_sdk::schema;
                let mut attributes = schema::Attributes::new();
                #(#declarations)*
                ::tfwasm_sdk::internal::nested(attributes)
            }

            const HAS_SPELLINGS: bool = false #(|| #has_spellings)*;

            #[allow(unused_variables)]
            fn keep_spelling(value: &mut ::tfwasm_sdk::Value, known: &::tfwasm_sdk::Value) {
                #(#spellings)*
            }

            #[allow(unused_mut)]
            fn defaults() -> ::tfwasm_sdk::Value {
                let mut entries = ::tfwasm_sdk::Map::new();
                #(#defaults)*
                ::tfwasm_sdk::Value::Map(entries)
            }
        }

        #top_level
    })
}

fn top_level(input: &DeriveInput, name: String, options: &Options, fields: &[Field]) -> Result<TokenStream> {
    let ident = &input.ident;
    let forms: Vec<String> = options.values("import").map(|form| Ok(literal(form)?.value())).collect::<Result<_>>()?;
    let views::Views { definitions, key } = views::define(input, fields, &forms);
    let [plan, prior, flags] = ["Plan", "Prior", "Fields"].map(|view| format_ident!("{ident}{view}"));
    let (aliases, mirror_by) = (options.list("alias")?, options.list("mirror_by")?);
    let (natural_key, moved_from) = (options.list("natural_key")?, options.list("moved_from")?);
    let (doc, legacy, identity) = (&options.doc, options.has("legacy"), identity(options)?);
    let version = options.values("version").next().map_or(quote!(0), |version| quote!(#version));
    let deprecated = options.text("deprecated")?.map_or(quote!(None), |reason| quote!(Some(#reason.into())));
    let timeouts = timeouts(options)?;
    let parameters = fields.iter().filter(|_| options.has("function")).map(|field| &field.name);
    let managed = options.has("resource").then(|| managed(input, options, fields));
    Ok(quote! {
        #definitions

        impl ::tfwasm_sdk::Schema for #ident {
            type Plan = #plan;
            type Prior = #prior;
            type Key = #key;
            type Fields = #flags;
            const NAMES: &[&str] = &[#name #(, #aliases)*];
            const MIRROR_BY: &[&str] = &[#(#mirror_by),*];

            fn keep_spellings(value: &mut ::tfwasm_sdk::Value, known: &::tfwasm_sdk::Value) {
                <Self as ::tfwasm_sdk::Attribute>::keep_spelling(value, known);
            }

            fn schema() -> ::tfwasm_sdk::schema::Schema {
                ::tfwasm_sdk::schema::Schema {
                    description: #doc.into(),
                    version: #version,
                    legacy: #legacy,
                    deprecated: #deprecated,
                    attributes: ::tfwasm_sdk::internal::attributes_of::<Self>(),
                    import: vec![#(#forms.into()),*],
                    identity: #identity,
                    natural_key: vec![#(#natural_key.into()),*],
                    timeouts: [#(#timeouts),*].into(),
                    moved_from: vec![#(#moved_from.into()),*],
                    parameters: vec![#(#parameters.into()),*],
                    returns: None,
                }
            }
        }

        #managed
    })
}

/// From `identity = "id, region?"`.
fn identity(options: &Options) -> Result<TokenStream> {
    if !options.has("identity") {
        return Ok(quote!(None));
    }
    let names = options.list("identity")?;
    let required = names.iter().filter(|name| !name.ends_with('?'));
    let optional = names.iter().filter_map(|name| name.strip_suffix('?'));
    let version = options.values("identity_version").next().map_or(quote!(0), |version| quote!(#version));
    Ok(quote!(Some(::tfwasm_sdk::schema::Identity {
        version: #version,
        required: vec![#(#required.into()),*],
        optional: vec![#(#optional.into()),*],
    })))
}

/// From `timeouts = "create 10m, delete 5m"`.
fn timeouts(options: &Options) -> Result<Vec<TokenStream>> {
    let entry = |entry: &String| match entry.split_once(' ') {
        Some((step @ ("create" | "read" | "update" | "delete"), default)) => {
            Ok(quote!((#step.into(), #default.into())))
        }
        _ => Err(Error::new_spanned(options.values("timeouts").next(), "write timeouts as \"create 10m, delete 5m\"")),
    };
    options.list("timeouts")?.iter().map(entry).collect()
}

fn managed(input: &DeriveInput, options: &Options, fields: &[Field]) -> TokenStream {
    let ident = &input.ident;
    let changes_in_place = |field: &Field| {
        field.mode() != "Computed" && !["replace", "local", "unsupported"].iter().any(|option| field.has(option))
    };
    let update = fields.iter().find(|field| changes_in_place(field)).map(|field| {
        let call = quote::quote_spanned!(field.ident.span()=> <Self as ::tfwasm_sdk::Update>::update);
        quote! {
            fn update_in_place(api: &Self::Api, change: &::tfwasm_sdk::Change<Self>) -> ::tfwasm_sdk::Result<()> {
                #call(api, change)
            }
        }
    });
    let look_up = options.has("natural_key").then(|| {
        quote! {
            fn find_by_key(api: &Self::Api, plan: &Self::Plan) -> ::tfwasm_sdk::Result<Option<Self::Key>> {
                <Self as ::tfwasm_sdk::LookUp>::look_up(api, plan)
            }
        }
    });
    quote!(impl ::tfwasm_sdk::internal::Managed for #ident { #update #look_up })
}
