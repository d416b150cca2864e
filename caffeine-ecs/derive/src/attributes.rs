//! Parses the `#[field(..)]`, `#[component(..)]` and doc attributes of a derive input.

use heck::ToLowerCamelCase;
use syn::{Attribute, Expr, ExprLit, Ident, Lit, LitStr, Meta, ext::IdentExt};

/// The parsed `#[field(..)]` attributes of one field or variant.
#[derive(Default)]
pub(crate) struct FieldAttributes {
    pub(crate) name: String,
    pub(crate) min: Option<Expr>,
    pub(crate) max: Option<Expr>,
    pub(crate) step: Option<Expr>,
    pub(crate) asset: Option<LitStr>,
    pub(crate) clamp: bool,
    pub(crate) linear_color: bool,
    pub(crate) hidden: bool,
    pub(crate) skip: bool,
}

impl FieldAttributes {
    pub(crate) fn parse(ident: &Ident, attributes: &[Attribute]) -> syn::Result<Self> {
        let mut parsed =
            Self { name: ident.unraw().to_string().to_lower_camel_case(), ..Self::default() };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("field")) {
            attribute.parse_nested_meta(|meta| {
                match meta.path.require_ident()?.to_string().as_str() {
                    "name" => parsed.name = meta.value()?.parse::<LitStr>()?.value(),
                    "min" => parsed.min = Some(meta.value()?.parse()?),
                    "max" => parsed.max = Some(meta.value()?.parse()?),
                    "step" => parsed.step = Some(meta.value()?.parse()?),
                    "asset" => parsed.asset = Some(meta.value()?.parse()?),
                    "clamp" => parsed.clamp = true,
                    "linear_color" => parsed.linear_color = true,
                    "hidden" => parsed.hidden = true,
                    "skip" => parsed.skip = true,
                    _ => {
                        let message = "expected name, min, max, step, asset, clamp, linear_color, hidden or skip";
                        return Err(meta.error(message));
                    }
                }
                Ok(())
            })?;
        }
        Ok(parsed)
    }
}

/// Appends the serialized `name` to `names`. Returns an error at `owner` if it is a duplicate,
/// since the two would be ambiguous in a file.
pub(crate) fn push_unique_name(
    names: &mut Vec<String>,
    name: &str,
    owner: &Ident,
) -> syn::Result<()> {
    if names.iter().any(|existing| existing == name) {
        return Err(syn::Error::new_spanned(owner, format!("duplicate serialized name {name:?}")));
    }
    names.push(name.to_owned());
    Ok(())
}

/// Returns the name in `#[component(name = "…")]`, or else the type's identifier.
pub(crate) fn parse_component_name(ident: &Ident, attributes: &[Attribute]) -> syn::Result<String> {
    let mut name = ident.unraw().to_string();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("component")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected name"));
            }
            name = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(name)
}

/// Returns the first paragraph of the doc comment, joined into one line.
pub(crate) fn extract_doc_summary(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    });
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
