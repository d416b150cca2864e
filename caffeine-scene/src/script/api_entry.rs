//! The items of the Lua API, and the parts of their signatures.

/// A documented item of the API.
#[derive(Clone, Copy)]
pub(super) struct ApiEntry {
    pub(super) kind: ApiEntryKind,
    pub(super) signature: &'static str,
    pub(super) doc: &'static str,
    /// Whether it is a function that Rust binds, rather than one that is only documented.
    pub(super) is_bound: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ApiEntryKind {
    Section,
    Function,
    Field,
    Callback,
}

impl ApiEntry {
    /// Returns the signature up to the parameters or type, such as `actor:set_parent`.
    pub(super) fn name(&self) -> &'static str {
        let separator = if self.kind == ApiEntryKind::Field { ": " } else { "(" };
        self.signature.split(separator).next().unwrap_or_default()
    }

    /// Iterates over the name and type of each parameter of a function or callback.
    pub(super) fn parameters(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        split_top_level(self.split_signature().0).filter_map(|parameter| parameter.split_once(": "))
    }

    /// Iterates over the result types.
    pub(super) fn results(&self) -> impl Iterator<Item = &'static str> {
        split_top_level(self.split_signature().1)
    }

    /// Returns the text of the parameter list and that of the result list.
    pub(super) fn split_signature(&self) -> (&'static str, &'static str) {
        let rest = self.signature.get(self.name().len() + 1..).unwrap_or_default();
        // A parameter's type may have parentheses of its own, as in `fun(x: number): boolean`.
        let mut depth = 1;
        let is_closing = move |character: char| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0
        };
        let (parameters, results) = rest.split_once(is_closing).unwrap_or((rest, ""));
        (parameters, results.strip_prefix(": ").unwrap_or(results))
    }
}

/// Splits `list` at the commas that are not inside brackets.
pub(super) fn split_top_level(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_outer_comma = move |character: char| {
        depth += i32::from("({<".contains(character)) - i32::from(")}>".contains(character));
        character == ',' && depth == 0
    };
    list.split(is_outer_comma).map(str::trim).filter(|item| !item.is_empty())
}
