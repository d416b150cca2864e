//! Type descriptors for reflected fields.

use super::{FieldInfo, Value};

/// The type of a field. It selects the inspector widget, and tells which fields to search for
/// references.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A boolean.
    Bool,
    /// An integer.
    Int,
    /// A floating-point number.
    Float,
    /// A string.
    Text,
    /// A 2D vector.
    Vec2,
    /// A 3D vector.
    Vec3,
    /// Red, green, blue and opacity, in sRGB from 0 to 1.
    Color,
    /// X, y, width and height.
    Rect,
    /// A fieldless enum with these variant names.
    Enum(&'static [&'static str]),
    /// A reference to an entity.
    Entity,
    /// A reference to an asset.
    Asset,
    /// A value that may be absent.
    Optional(&'static Kind),
    /// A variable-length list.
    List(&'static Kind),
    /// A map with string keys.
    Map(&'static Kind),
    /// A struct with these fields.
    Record(&'static [FieldInfo]),
    /// Bytes.
    Blob,
    /// Any [`Value`].
    Any,
}

impl Kind {
    /// Returns the initial value for a new list element, or for an optional field that was just
    /// enabled.
    pub fn default_value(&self) -> Value {
        match self {
            Self::Bool => Value::Bool(false),
            Self::Int => Value::Int(0),
            Self::Float => Value::Float(0.0),
            Self::Text => Value::Text(String::new()),
            Self::Vec2 => [0.0; 2].into(),
            Self::Vec3 => [0.0; 3].into(),
            Self::Color => [1.0; 4].into(),
            Self::Rect => [0.0; 4].into(),
            Self::Enum(names) => Value::Text(names.first().copied().unwrap_or_default().into()),
            Self::Entity | Self::Asset | Self::Optional(_) | Self::Any => Value::None,
            Self::List(_) => Value::List(Vec::new()),
            Self::Map(_) => Value::Map(Vec::new()),
            Self::Record(fields) => Value::Map(
                fields.iter().map(|field| (field.name.into(), (field.default)())).collect(),
            ),
            Self::Blob => Value::Blob(Vec::new()),
        }
    }

    /// Whether a value of this kind can contain an entity or asset reference.
    pub fn can_contain_references(&self) -> bool {
        match self {
            Self::Entity | Self::Asset | Self::Any => true,
            Self::Optional(inner) | Self::List(inner) | Self::Map(inner) => {
                inner.can_contain_references()
            }
            Self::Record(fields) => fields.iter().any(|field| field.kind.can_contain_references()),
            _ => false,
        }
    }

    /// Returns the path of the first field in `value` that this kind does not declare.
    pub fn find_unknown_field(&self, value: &Value) -> Option<String> {
        super::unknown::find_unknown_field(self, value)
    }

    /// Copies the fields that this kind does not declare from `original` into `current`, which must
    /// contain all the declared fields.
    pub fn merge_unknown_fields(&self, current: &mut Value, original: &Value) {
        super::unknown::merge_unknown_fields(self, current, original);
    }

    /// Whether a value of this kind is a [`Value::Vector`], when it is present.
    #[inline]
    pub fn is_vector(&self) -> bool {
        match self {
            Self::Optional(inner) => inner.is_vector(),
            kind => matches!(kind, Self::Vec2 | Self::Vec3 | Self::Color | Self::Rect),
        }
    }
}
