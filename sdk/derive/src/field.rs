//! One field of a struct, and the attribute that it declares.

use heck::ToUpperCamelCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, GenericArgument, Ident, Lit, PathArguments, Result, Type};
use tfwasm_model::Condition;

use crate::options::{Grammar, Options, literal, split};

const GRAMMAR: Grammar = Grammar {
    flags: "required optional computed filled set block single_block objects flatten replace sensitive write_only \
            keep_unset volatile may_be_empty unreturned resolved local key quiet",
    valued: "rename default default_from generate prefix_from replace_when changes_with applies_when allowed_when \
             required_when filled_when unsupported no_effect deprecated renamed_from equivalence store one_of min max \
             min_length max_length pattern format min_items max_items conflicts_with requires exactly_one_of \
             refuse_when warn_when_removed equivalent",
};

const CONTRADICTIONS: [(&str, &str); 7] = [
    ("required", "optional"),
    ("required", "computed"),
    ("required", "default"),
    ("default", "default_from"),
    ("write_only", "computed"),
    ("write_only", "default"),
    ("block", "objects"),
];

pub struct Field {
    pub ident: Ident,
    /// Its name in Terraform.
    pub name: String,
    pub ty: Type,
    pub options: Options,
}

/// The last name in a type, and its last type argument.
fn outer(ty: &Type) -> (String, Option<&Type>) {
    let Some(last) = (if let Type::Path(path) = ty { path.path.segments.last() } else { None }) else {
        return (String::new(), None);
    };
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(generics) => generics.args.last(),
        _ => None,
    };
    (last.ident.to_string(), if let Some(GenericArgument::Type(inner)) = argument { Some(inner) } else { None })
}

impl Field {
    pub fn parse(field: &syn::Field) -> Result<Field> {
        let ident = field.ident.clone().ok_or_else(|| Error::new_spanned(field, "a schema's fields need names"))?;
        let options = Options::parse(&field.attrs, &GRAMMAR)?;
        if let Some((one, other)) = CONTRADICTIONS.iter().find(|(one, other)| options.has(one) && options.has(other)) {
            return Err(Error::new_spanned(ident, format!("a field cannot be both `{one}` and `{other}`")));
        }
        let name = options.text("rename")?.unwrap_or_else(|| ident.unraw().to_string());
        Ok(Field { ident, name, ty: field.ty.clone(), options })
    }

    pub fn has(&self, option: &str) -> bool {
        self.options.has(option)
    }

    pub fn is_option(&self) -> bool {
        outer(&self.ty).0 == "Option"
    }

    /// The name of its type, looking through `Option`.
    fn base(&self) -> String {
        match outer(&self.ty) {
            (name, Some(inner)) if name == "Option" => outer(inner).0,
            (name, _) => name,
        }
    }

    pub fn is_collection(&self) -> bool {
        matches!(self.base().as_str(), "Vec" | "BTreeMap")
    }

    /// Whether the host supplies a value when the configuration has none.
    pub fn is_supplied(&self) -> bool {
        self.has("default") || self.has("default_from") || self.has("generate")
    }

    pub fn mode(&self) -> &'static str {
        match () {
            _ if self.has("required") => "Required",
            _ if self.has("generate") => "OptionalComputed",
            _ if self.has("computed") && (self.has("optional") || self.is_supplied()) => "OptionalComputed",
            _ if self.has("computed") => "Computed",
            _ if self.has("optional") || self.has("keep_unset") || self.is_supplied() => "Optional",
            _ if self.is_option() || self.is_collection() => "Optional",
            _ => "Required",
        }
    }

    /// One struct that Terraform sees as a list of at most one.
    fn is_list_of_one(&self) -> bool {
        (self.has("block") || self.has("objects")) && !self.is_collection()
    }

    /// A statement that adds this field of `self` to the map `entries`.
    pub fn write(&self) -> TokenStream {
        let Field { ident, name, .. } = self;
        let value = quote_spanned!(self.ty.span()=> ::tfwasm_sdk::Convert::to_value(&self.#ident));
        match () {
            _ if self.has("flatten") => quote!(entries.extend(#value.into_entries());),
            _ if self.is_list_of_one() => {
                quote!(entries.insert(#name.into(), ::tfwasm_sdk::internal::list_of_one(#value));)
            }
            _ => quote!(entries.insert(#name.into(), #value);),
        }
    }

    /// Whether it, or a field inside it, has an `equivalent` function.
    pub fn has_spellings(&self) -> TokenStream {
        let (ty, has_own) = (&self.ty, self.has("equivalent"));
        if has_own { quote!(true) } else { quote!(<#ty as ::tfwasm_sdk::Attribute>::HAS_SPELLINGS) }
    }

    /// A statement that gives this field of the object `value` its spelling in `known`.
    pub fn keep_spelling(&self) -> TokenStream {
        let Field { name, ty, .. } = self;
        let (member, internal) = (quote!(value.at_mut(&#name.into())), quote!(::tfwasm_sdk::internal));
        let statement = match self.options.values("equivalent").next() {
            Some(is_same) => quote_spanned!(is_same.span()=> #internal::in_text(#member, &known[#name], #is_same);),
            None if self.has("flatten") => quote!(#internal::in_member::<#ty>(Some(value), known);),
            None if self.is_list_of_one() => {
                quote!(#internal::in_member::<#ty>(#internal::of_one(#member), &known[#name]["0"]);)
            }
            None => quote!(#internal::in_member::<#ty>(#member, &known[#name]);),
        };
        let is_needed = self.has_spellings();
        quote!(if const { #is_needed } { #statement })
    }

    /// A statement that adds its default to the map `entries`.
    pub fn default(&self) -> TokenStream {
        let Field { name, ty, .. } = self;
        match self.options.values("default").next() {
            _ if self.has("flatten") => {
                quote!(entries.extend(<#ty as ::tfwasm_sdk::Attribute>::defaults().into_entries());)
            }
            Some(value) => {
                quote_spanned!(value.span()=> entries.insert(#name.into(), ::tfwasm_sdk::Value::from(#value));)
            }
            None => quote!(entries.insert(#name.into(), ::tfwasm_sdk::Value::Null);),
        }
    }

    /// An initialiser for this field from the object `value`.
    pub fn read(&self, blank_is_unset: bool) -> TokenStream {
        let Field { ident, name, .. } = self;
        let source = match () {
            _ if self.has("flatten") => return quote!(#ident: ::tfwasm_sdk::Convert::from_value(value)?),
            _ if self.is_list_of_one() => quote!(&value[#name]["0"]),
            _ if blank_is_unset => quote!(::tfwasm_sdk::internal::unless_blank(&value[#name])),
            _ => quote!(&value[#name]),
        };
        quote_spanned!(self.ty.span()=> #ident: ::tfwasm_sdk::internal::field(#name, #source)?)
    }

    /// A statement that adds its attribute to the map `attributes`. `siblings` is None if they are not all in sight.
    pub fn declare(&self, siblings: Option<&[String]>) -> Result<TokenStream> {
        let Field { name, ty, .. } = self;
        if self.has("flatten") {
            return Ok(quote_spanned!(ty.span()=> attributes.extend(::tfwasm_sdk::internal::attributes_of::<#ty>());));
        }
        let mut settings = vec![self.shape()?];
        for (option, value) in self.options.all() {
            settings.push(self.setting(option, value.as_ref(), siblings)?);
        }
        if self.has("computed") && self.is_option() && !self.has("filled") && !self.has("filled_when") {
            settings.push(quote!(attribute.may_be_empty = true;));
        }
        let (doc, mode) = (&self.options.doc, format_ident!("{}", self.mode()));
        let declared = quote_spanned!(ty.span()=> <#ty as ::tfwasm_sdk::Attribute>::declare());
        Ok(quote!({
            let mut attribute = #declared;
            attribute.description = #doc.into();
            attribute.mode = schema::Mode::#mode;
            #(#settings)*
            attributes.insert(#name.into(), attribute);
        }))
    }

    fn shape(&self) -> Result<TokenStream> {
        let mut shape = TokenStream::new();
        if self.is_list_of_one() {
            shape.extend(quote!(::tfwasm_sdk::internal::as_list_of_one(&mut attribute);));
        }
        if self.has("set") {
            if self.base() != "Vec" && !self.is_list_of_one() {
                return Err(Error::new_spanned(&self.ty, "`set` needs a `Vec`"));
            }
            shape.extend(quote!(::tfwasm_sdk::internal::as_set(&mut attribute);));
        }
        let syntax = match () {
            _ if self.has("block") || self.has("single_block") => quote!(Block),
            _ if self.has("objects") => quote!(Objects),
            _ => return Ok(shape),
        };
        Ok(quote!(#shape attribute.nested.get_or_insert_default().syntax = schema::Syntax::#syntax;))
    }

    fn setting(&self, option: &Ident, value: Option<&Expr>, siblings: Option<&[String]>) -> Result<TokenStream> {
        let name = option.to_string();
        let Some(value) = value else {
            return Ok(match name.as_str() {
                "required" | "optional" | "computed" | "filled" | "flatten" => quote!(),
                "set" | "block" | "single_block" | "objects" => quote!(),
                _ => quote!(attribute.#option = true;),
            });
        };
        let sibling = |name: &str| match siblings {
            Some(names) if !names.iter().any(|known| known == name) => {
                Err(Error::new_spanned(value, format!("there is no field `{name}` beside `{}`", self.name)))
            }
            _ => Ok(()),
        };
        let check_condition = |text: &str| {
            let condition = text.parse::<Condition>().map_err(|cause| Error::new_spanned(value, cause))?;
            let beside = condition.paths().filter(|(_, from_root)| !from_root);
            beside.filter_map(|(path, _)| path.steps().first()).try_for_each(|name| sibling(name))
        };
        let variant = |name: &str| format_ident!("{}", name.to_upper_camel_case(), span = value.span());
        Ok(match name.as_str() {
            "rename" => quote!(),
            "equivalent" if matches!(self.base().as_str(), "String" | "Vec" | "BTreeMap") => quote!(),
            "equivalent" => {
                return Err(Error::new_spanned(value, "`equivalent` is for a `String`, or a collection of them"));
            }
            "default" => {
                self.check_default(value)?;
                quote_spanned!(value.span()=> attribute.default = ::tfwasm_sdk::Value::from(#value);)
            }
            "generate" => quote!(attribute.generate.get_or_insert_default().prefix = #value.into();),
            "prefix_from" => {
                sibling(&literal(value)?.value())?;
                quote!(attribute.generate.get_or_insert_default().prefix_from = Some(#value.into());)
            }
            "min_items" => quote!(attribute.min_items = #value;),
            "min" | "max" | "min_length" | "max_length" | "max_items" => quote!(attribute.#option = Some(#value);),
            "replace_when" | "applies_when" | "allowed_when" | "required_when" | "filled_when" => {
                check_condition(&literal(value)?.value())?;
                quote!(attribute.#option = #value.parse().ok();)
            }
            "refuse_when" => {
                let text = literal(value)?.value();
                let Some((when, because)) = text.split_once(": ") else {
                    return Err(Error::new_spanned(value, "write the condition, a colon, and why it is refused"));
                };
                check_condition(when)?;
                let refusal = quote!(|when| schema::Refusal::new(when, #because));
                quote!(attribute.refuse_when.extend(#when.parse().map(#refusal));)
            }
            "changes_with" | "renamed_from" | "one_of" | "conflicts_with" | "requires" | "exactly_one_of" => {
                let items = split(&literal(value)?.value());
                if matches!(name.as_str(), "conflicts_with" | "requires" | "exactly_one_of") {
                    items.iter().try_for_each(|name| sibling(name))?;
                }
                quote!(attribute.#option = vec![#(#items.into()),*];)
            }
            "equivalence" => {
                let variants = split(&literal(value)?.value()).into_iter().map(|name| variant(&name));
                quote!(attribute.equivalence.extend([#(schema::Equivalence::#variants),*]);)
            }
            "store" | "format" => {
                let (kind, variant) =
                    (variant(if name == "store" { "case" } else { "format" }), variant(&literal(value)?.value()));
                quote!(attribute.#option = Some(schema::#kind::#variant);)
            }
            _ => quote!(attribute.#option = Some(#value.into());),
        })
    }

    fn check_default(&self, value: &Expr) -> Result<()> {
        let Expr::Lit(ExprLit { lit, .. }) = value else { return Ok(()) };
        let fits = match self.base().as_str() {
            "String" => matches!(lit, Lit::Str(_)),
            "bool" => matches!(lit, Lit::Bool(_)),
            "i64" | "u32" | "u16" | "f64" => matches!(lit, Lit::Int(_)),
            _ => true,
        };
        if fits {
            Ok(())
        } else {
            Err(Error::new_spanned(value, format!("the default of `{}` is not a {}", self.name, self.base())))
        }
    }
}
