//! Parses and formats override keys such as `root/Light/range`.
//!
//! With one flat key each, an override is one line in a diff and one field in a merge.

use std::borrow::Cow;

use caffeine_ecs::{EntityId, Key, Value};

use crate::document::patch::{Change, Operation, decode_texts, encode_texts};

const ROOT: &str = "root";
pub(crate) const REMOVED_SUFFIX: &str = ":removed";
pub(crate) const ORDER_SUFFIX: &str = ":order";
pub(crate) const ITEMS_SUFFIX: &str = ":items";

pub(super) struct OverridePath<'a> {
    /// An id in the prefab, or `None` for its root.
    pub(super) entity: Option<EntityId>,
    pub(super) target: OverrideTarget<'a>,
}

pub(super) enum OverrideTarget<'a> {
    /// The entity was removed.
    Entity,
    Name,
    /// The order of its children.
    Children,
    /// A component that was added, or removed if the value is null.
    Component(Cow<'a, str>),
    /// A component's name, and the [path](Change::path) of a field or of a part of one.
    Field(Cow<'a, str>, Vec<String>, FieldOverride),
}

/// What an override says about a field or a part of one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FieldOverride {
    Value,
    Removed,
    Order,
    /// The item keys of the prefab's list when the overrides were saved. It changes nothing.
    Items,
}

impl FieldOverride {
    fn get_suffix(self) -> &'static str {
        match self {
            Self::Value => "",
            Self::Removed => REMOVED_SUFFIX,
            Self::Order => ORDER_SUFFIX,
            Self::Items => ITEMS_SUFFIX,
        }
    }

    /// Returns the operation of an override of this kind with `value`.
    pub(super) fn to_operation(self, value: &Value) -> Option<Operation> {
        match self {
            Self::Value => Some(Operation::Set(value.clone())),
            Self::Removed => Some(Operation::Remove),
            Self::Order => Some(Operation::Reorder(decode_texts(value))),
            Self::Items => None,
        }
    }
}

impl<'a> OverridePath<'a> {
    pub(super) fn parse(key: &'a str) -> Option<Self> {
        let (entity, rest) = key.split_at(key.find(['/', ':']).unwrap_or(key.len()));
        let target = match rest {
            "" if entity != ROOT => OverrideTarget::Entity,
            ":name" => OverrideTarget::Name,
            ":children" => OverrideTarget::Children,
            _ => match rest.strip_prefix('/').filter(|path| !path.is_empty())?.split_once('/') {
                Some(("", _)) => return None,
                Some((component, path)) => {
                    let (path, kind) =
                        [FieldOverride::Removed, FieldOverride::Order, FieldOverride::Items]
                            .into_iter()
                            .find_map(|kind| Some((path.strip_suffix(kind.get_suffix())?, kind)))
                            .unwrap_or((path, FieldOverride::Value));
                    OverrideTarget::Field(unescape(component).into(), parse_field_path(path), kind)
                }
                None => OverrideTarget::Component(unescape(&rest[1..]).into()),
            },
        };
        let entity = if entity == ROOT { None } else { Some(entity.parse().ok()?) };
        Some(Self { entity, target })
    }
}

impl<'a> OverrideTarget<'a> {
    /// Returns the target and the value of the override that makes `change` to `component`.
    pub(super) fn from_change(component: &'a str, change: Change) -> (Self, Value) {
        let (kind, value) = match change.operation {
            Operation::Set(value) => (FieldOverride::Value, value),
            Operation::Remove => (FieldOverride::Removed, Value::Bool(true)),
            Operation::Reorder(keys) => (FieldOverride::Order, encode_texts(&keys)),
        };
        (Self::Field(component.into(), change.path, kind), value)
    }

    /// Formats the override key for this target on [`entity`](OverridePath::entity).
    pub(super) fn to_key(&self, entity: Option<EntityId>) -> Key {
        let entity = entity.map_or(ROOT.into(), |id| id.to_string());
        Key::Owned(match self {
            Self::Entity => entity,
            Self::Name => entity + ":name",
            Self::Children => entity + ":children",
            Self::Component(name) => format!("{entity}/{}", escape(name)),
            Self::Field(name, path, kind) => {
                format!(
                    "{entity}/{}/{}{}",
                    escape(name),
                    format_field_path(path),
                    kind.get_suffix()
                )
            }
        })
    }
}

/// Joins the keys of a field path with `/`, and escapes them as an override's key does.
pub fn format_field_path(path: &[String]) -> String {
    let escape_key = |key: &String| {
        let is_ambiguous =
            [REMOVED_SUFFIX, ORDER_SUFFIX, ITEMS_SUFFIX].iter().any(|suffix| key.ends_with(suffix));
        if is_ambiguous { escape(key).replace(':', "~2") } else { escape(key) }
    };
    path.iter().map(escape_key).collect::<Vec<_>>().join("/")
}

/// The inverse of [`format_field_path`].
pub(super) fn parse_field_path(path: &str) -> Vec<String> {
    path.split('/').map(unescape).collect()
}

fn escape(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}

fn unescape(name: &str) -> String {
    name.replace("~2", ":").replace("~1", "/").replace("~0", "~")
}
