//! Dynamically typed field values, and paths into them.

use std::{borrow::Cow, fmt, ops::Deref};

use serde::{Deserialize, Serialize};

use crate::id::{AssetId, EntityId};

/// The name of a component, of a field or of an entry in a map.
pub type Key = Cow<'static, str>;

/// The dynamically typed value of a field.
///
/// Text formats cannot distinguish an id from a string, or a vector from a list, so setters also
/// accept those untyped forms. Unknown data stays in its untyped form.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// An empty optional field or reference.
    #[default]
    None,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i128),
    /// A single-precision number.
    Float(f32),
    /// A double-precision number.
    Double(f64),
    /// Up to four numbers: a vector, colour or rectangle.
    Vector(Vector),
    /// A string, or the name of an enum variant.
    Text(String),
    /// A reference to an entity.
    Entity(EntityId),
    /// A reference to an asset.
    Asset(AssetId),
    /// A list.
    List(Vec<Value>),
    /// Ordered key-value pairs: a record's fields or a map's entries.
    Map(Vec<(Key, Value)>),
    /// Bytes.
    Blob(Vec<u8>),
}

/// An inline array of up to four floats.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector {
    numbers: [f32; 4],
    len: u8,
}

impl Vector {
    /// Appends a number, or returns `false` if there are four already.
    #[inline]
    #[must_use]
    pub fn push(&mut self, number: f32) -> bool {
        let Some(element) = self.numbers.get_mut(usize::from(self.len)) else { return false };
        *element = number;
        self.len += 1;
        true
    }
}

impl Deref for Vector {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.numbers[..usize::from(self.len)]
    }
}

impl std::ops::DerefMut for Vector {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.numbers[..usize::from(self.len)]
    }
}

impl<const N: usize> From<[f32; N]> for Value {
    #[inline]
    fn from(numbers: [f32; N]) -> Self {
        const { assert!(N <= 4, "a vector has at most four numbers") };
        let numbers = std::array::from_fn(|i| numbers.get(i).copied().unwrap_or(0.0));
        Self::Vector(Vector { numbers, len: N as u8 })
    }
}

/// One segment of a path into a [`Value`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathSegment {
    /// An element of a list, or a component of a vector.
    Index(usize),
    /// A field of a record, or an entry of a map.
    Key(Key),
}

impl Value {
    /// Returns the value as an `f64`, if it is numeric.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Float(number) => Some(number.into()),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }

    /// Returns the entry for `key`, if this is a map that contains it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Returns the entries of a map, or an empty slice for any other value.
    #[inline]
    pub fn entries(&self) -> &[(Key, Self)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Replaces the value at `path` with `new_value`. Returns the previous value, or `None` if
    /// `path` does not exist.
    pub fn replace_at(&mut self, path: &[PathSegment], new_value: Self) -> Option<Self> {
        let Some((segment, rest)) = path.split_first() else {
            return Some(std::mem::replace(self, new_value));
        };
        match (self, segment) {
            (Self::List(items), &PathSegment::Index(index)) => {
                items.get_mut(index)?.replace_at(rest, new_value)
            }
            (Self::Map(entries), PathSegment::Key(key)) => {
                entries.iter_mut().find(|(name, _)| name == key)?.1.replace_at(rest, new_value)
            }
            (Self::Vector(numbers), &PathSegment::Index(index)) if rest.is_empty() => Some(
                Self::Float(std::mem::replace(numbers.get_mut(index)?, new_value.as_f64()? as f32)),
            ),
            _ => None,
        }
    }

    /// Calls `visit` on every value inside this one that is not itself a list or a map.
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.for_each_leaf(visit)),
            Self::Map(entries) => entries.iter().for_each(|(_, value)| value.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }

    /// The mutable version of [`for_each_leaf`](Self::for_each_leaf).
    pub fn for_each_leaf_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_leaf_mut(visit)),
            Self::Map(entries) => {
                entries.iter_mut().for_each(|(_, value)| value.for_each_leaf_mut(visit));
            }
            leaf => visit(leaf),
        }
    }
}

/// A short description, for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Double(number) => write!(f, "{number:?}"),
            Self::Vector(numbers) => write!(f, "{:?}", &numbers[..]),
            Self::Text(text) => {
                write!(f, "the text {:?}", text.chars().take(60).collect::<String>())
            }
            Self::Entity(id) => write!(f, "entity {id}"),
            Self::Asset(id) => write!(f, "asset {id}"),
            Self::List(items)
                if items.len() <= 4 && items.iter().all(|item| item.as_f64().is_some()) =>
            {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::List(items) => write!(f, "a list of length {}", items.len()),
            Self::Map(_) => f.write_str("an object"),
            Self::Blob(bytes) => write!(f, "{} bytes", bytes.len()),
        }
    }
}
