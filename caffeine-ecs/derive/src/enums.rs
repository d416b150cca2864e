//! Generates the `Field` implementation of a fieldless enum.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DataEnum, Ident};

use crate::attributes::{FieldAttributes, push_unique_name};

/// Generates `impl Field` for an enum. Returns an error if a variant has fields.
pub(crate) fn expand_field(ident: &Ident, data: &DataEnum) -> syn::Result<TokenStream> {
    let mut variants = Vec::new();
    let mut names = Vec::new();
    for variant in &data.variants {
        if !variant.fields.is_empty() {
            return Err(syn::Error::new_spanned(
                variant,
                "cannot derive `Field` for an enum variant that has fields",
            ));
        }
        variants.push(&variant.ident);
        let name = FieldAttributes::parse(&variant.ident, &variant.attrs)?.name;
        push_unique_name(&mut names, &name, &variant.ident)?;
    }
    let expected = names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" or ");
    Ok(quote! {
        impl ::caffeine_ecs::Field for #ident {
            const KIND: ::caffeine_ecs::Kind = ::caffeine_ecs::Kind::Enum(&[#(#names),*]);

            fn to_value(&self) -> ::caffeine_ecs::Value {
                ::caffeine_ecs::Value::Text(match self { #(Self::#variants => #names),* }.into())
            }

            fn from_value(
                value: &::caffeine_ecs::Value,
            ) -> ::core::result::Result<Self, ::caffeine_ecs::FieldError> {
                match value {
                    #(::caffeine_ecs::Value::Text(text) if text.eq_ignore_ascii_case(#names) => {
                        Ok(Self::#variants)
                    })*
                    _ => Err(::caffeine_ecs::FieldError::expected(#expected, value)),
                }
            }
        }
    })
}
