//! `#[derive(Attribute)]`: an enum as a string with a few allowed values.

use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, Variant};

use crate::options::{Grammar, Options};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let variants: Vec<&Variant> = match &input.data {
        Data::Enum(data) if data.variants.iter().all(|variant| variant.fields.is_empty()) => {
            data.variants.iter().collect()
        }
        _ => Vec::new(),
    };
    let Some(first) = variants.first().map(|variant| &variant.ident) else {
        return Err(Error::new_spanned(ident, "`Attribute` is for enums of plain names; a struct derives `Schema`"));
    };
    let upper = Options::parse(&input.attrs, &Grammar { flags: "upper", valued: "" })?.has("upper");
    let spelling = |variant: &&Variant| {
        let renamed = Options::parse(&variant.attrs, &Grammar { flags: "", valued: "rename" })?.text("rename")?;
        let name = variant.ident.to_string();
        Ok(renamed.unwrap_or_else(|| if upper { name.to_shouty_snake_case() } else { name.to_snake_case() }))
    };
    let names: Vec<String> = variants.iter().map(spelling).collect::<Result<_>>()?;
    let idents: Vec<_> = variants.iter().map(|variant| &variant.ident).collect();
    let listed = names.join(", ");
    Ok(quote! {
        const _: () = {
            use ::tfwasm_sdk::internal::serde;
            use ::tfwasm_sdk::{Attribute, Convert, Error, Value, schema};

            impl #ident {
                /// Its spelling in a configuration.
                pub fn as_str(&self) -> &'static str {
                    match self { #(Self::#idents => #names),* }
                }
            }

            impl ::std::str::FromStr for #ident {
                type Err = Error;

                fn from_str(text: &str) -> ::tfwasm_sdk::Result<Self> {
                    #(if text.eq_ignore_ascii_case(#names) { return Ok(Self::#idents); })*
                    Err(Error::new(format!("{text:?} is not one of {}", #listed)))
                }
            }

            impl ::std::fmt::Display for #ident {
                fn fmt(&self, out: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                    out.write_str(self.as_str())
                }
            }

            impl Convert for #ident {
                fn to_value(&self) -> Value {
                    self.as_str().into()
                }

                fn from_value(value: &Value) -> ::tfwasm_sdk::Result<Self> {
                    value.as_str().filter(|text| !text.is_empty()).map_or(Ok(Self::#first), str::parse)
                }
            }

            impl Attribute for #ident {
                fn declare() -> schema::Attribute {
                    schema::Attribute { one_of: vec![#(#names.into()),*], ..<String as Attribute>::declare() }
                }
            }

            impl serde::Serialize for #ident {
                fn serialize<S: serde::Serializer>(&self, out: S) -> ::std::result::Result<S::Ok, S::Error> {
                    out.serialize_str(self.as_str())
                }
            }

            impl<'de> serde::Deserialize<'de> for #ident {
                fn deserialize<D: serde::Deserializer<'de>>(input: D) -> ::std::result::Result<Self, D::Error> {
                    <String as serde::Deserialize>::deserialize(input)?.parse().map_err(serde::de::Error::custom)
                }
            }
        };
    })
}
