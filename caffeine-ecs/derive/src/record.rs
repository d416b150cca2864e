//! Generates the `Record`, `Field` and `Component` implementations of a struct.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Expr, Ident, Type};

use crate::attributes::{
    FieldAttributes, extract_doc_summary, parse_component_name, push_unique_name,
};

/// Generates `impl Component`, `impl Record` and `impl Field` for a struct.
pub(crate) fn expand_component(input: &DeriveInput) -> syn::Result<TokenStream> {
    let ident = &input.ident;
    let name = parse_component_name(ident, &input.attrs)?;
    let doc = extract_doc_summary(&input.attrs);
    expand_record(
        input,
        quote! {
            impl ::caffeine_ecs::Component for #ident {
                const NAME: &'static str = #name;
                const DOC: &'static str = #doc;
                const FIELDS: &'static [::caffeine_ecs::FieldInfo] = FIELDS;
            }
        },
    )
}

/// Generates `impl Record` and `impl Field` for a struct.
pub(crate) fn expand_field(input: &DeriveInput) -> syn::Result<TokenStream> {
    expand_record(input, TokenStream::new())
}

fn expand_record(input: &DeriveInput, extra_impls: TokenStream) -> syn::Result<TokenStream> {
    let ident = &input.ident;
    let fail = |message| Err(syn::Error::new_spanned(ident, message));
    let Data::Struct(data) = &input.data else { return fail("expected a struct") };
    if !input.generics.params.is_empty() {
        return fail("generic structs are not supported: a type has one serialized name");
    }
    let mut members = Vec::new();
    let mut names = Vec::new();
    let mut field_infos = Vec::new();
    for field in &data.fields {
        let Some(member) = &field.ident else {
            return fail("tuple structs are not supported: fields are serialized by name");
        };
        let attributes = FieldAttributes::parse(member, &field.attrs)?;
        if !attributes.skip {
            push_unique_name(&mut names, &attributes.name, member)?;
            field_infos.push(quote_field_info(
                ident,
                member,
                &field.ty,
                &attributes,
                &extract_doc_summary(&field.attrs),
            ));
            members.push(member);
        }
    }
    let indices: Vec<usize> = (0..members.len()).collect();
    Ok(quote! {
        const _: () = {
            const FIELDS: &[::caffeine_ecs::FieldInfo] = &[#(#field_infos),*];

            impl ::caffeine_ecs::Record for #ident {
                #[inline]
                fn fields(&self) -> &'static [::caffeine_ecs::FieldInfo] {
                    FIELDS
                }

                #[inline]
                fn get(&self, index: usize) -> ::caffeine_ecs::Value {
                    match index {
                        #(#indices => ::caffeine_ecs::Field::to_value(&self.#members),)*
                        _ => ::caffeine_ecs::Value::None,
                    }
                }

                #[inline]
                fn set(
                    &mut self,
                    index: usize,
                    value: &::caffeine_ecs::Value,
                ) -> ::core::result::Result<(), ::caffeine_ecs::FieldError> {
                    match index {
                        #(#indices => FIELDS[#indices].convert_value(value).map(|new| self.#members = new),)*
                        _ => Err(::caffeine_ecs::FieldError::expected("one of its fields", value)),
                    }
                }
            }

            impl ::caffeine_ecs::Field for #ident {
                const KIND: ::caffeine_ecs::Kind = ::caffeine_ecs::Kind::Record(FIELDS);

                fn to_value(&self) -> ::caffeine_ecs::Value {
                    ::caffeine_ecs::Record::to_map(self)
                }

                fn from_value(
                    value: &::caffeine_ecs::Value,
                ) -> ::core::result::Result<Self, ::caffeine_ecs::FieldError> {
                    let mut record = <Self as ::core::default::Default>::default();
                    ::caffeine_ecs::Record::set_from_map(&mut record, value).map(|()| record)
                }
            }

            #extra_impls
        };
    })
}

fn quote_field_info(
    owner: &Ident,
    member: &Ident,
    ty: &Type,
    attributes: &FieldAttributes,
    doc: &str,
) -> TokenStream {
    let FieldAttributes { name, clamp, hidden, linear_color, .. } = attributes;
    let quote_bound = |bound: &Option<Expr>, unbounded| {
        bound.as_ref().map_or(unbounded, |bound| quote!((#bound) as f64))
    };
    let min = quote_bound(&attributes.min, quote!(f64::NEG_INFINITY));
    let max = quote_bound(&attributes.max, quote!(f64::INFINITY));
    let step = quote_option(attributes.step.as_ref().map(|step| quote!((#step) as f32)));
    let asset_type = quote_option(attributes.asset.as_ref());
    quote! {
        ::caffeine_ecs::FieldInfo {
            name: #name,
            doc: #doc,
            kind: <#ty as ::caffeine_ecs::Field>::KIND,
            default: || {
                ::caffeine_ecs::Field::to_value(&<#owner as ::core::default::Default>::default().#member)
            },
            min: #min,
            max: #max,
            clamp: #clamp,
            step: #step,
            asset_type: #asset_type,
            is_linear_color: #linear_color,
            hidden: #hidden,
            checker: |field, value| field.convert_value::<#ty>(value).map(drop),
        }
    }
}

fn quote_option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}
