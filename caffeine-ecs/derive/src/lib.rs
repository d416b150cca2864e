//! The derive macros of `caffeine-ecs`, which re-exports them.

mod attributes;
mod enums;
mod record;

use proc_macro::TokenStream;
use syn::{Data, DeriveInput, parse_macro_input};

/// Implements `Component` for a struct with named fields. It must also be `Clone` and `Default`.
///
/// The struct is saved under its own name, and each field under its name in camel case. Doc comments
/// become tooltips.
///
/// | Attribute | Effect |
/// |---|---|
/// | `#[component(name = "Saved")]` | Saves the struct under another name |
/// | `#[field(name = "saved")]` | Saves the field under another name |
/// | `#[field(min = 0, max = 1)]` | Rejects numbers outside the range; either bound is optional |
/// | `#[field(clamp)]` | Clamps such numbers to the range instead |
/// | `#[field(step = 0.1)]` | Sets the change for each pixel dragged in the inspector |
/// | `#[field(asset = "Texture")]` | Names the type of asset that a reference takes |
/// | `#[field(linear_color)]` | Gives a `Vec3` of linear red, green and blue a colour picker |
/// | `#[field(hidden)]` | Saves the field, but hides it in the inspector |
/// | `#[field(skip)]` | Neither saves nor shows the field, which can then be of any type |
#[proc_macro_derive(Component, attributes(component, field))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    record::expand_component(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `Field`, so that the type can be a field of a component.
///
/// On a `Default` struct it takes the `field` attributes of [`Component`](macro@Component). On an
/// enum whose variants hold no data, each variant is saved as its name in camel case.
#[proc_macro_derive(Field, attributes(field))]
pub fn derive_field(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let derived = match &input.data {
        Data::Enum(data) => enums::expand_field(&input.ident, data),
        _ => record::expand_field(&input),
    };
    derived.unwrap_or_else(syn::Error::into_compile_error).into()
}
