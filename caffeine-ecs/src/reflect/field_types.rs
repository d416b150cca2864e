//! [`Field`] implementations for primitives, math types, ids and containers.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use caffeine_math::{Color, Rect2D, Rotation, Vec2, Vec3};

use super::{Field, FieldError, Kind, Value};
use crate::id::{AssetId, EntityId};

/// A byte array field. Text files store it as Base64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob(pub Vec<u8>);

/// Implements `Field` from a kind and the two conversions.
macro_rules! impl_field {
    ($type:ty, $kind:ident, |$this:ident| $to:expr, |$value:ident| $from:expr) => {
        impl Field for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn to_value(&self) -> Value {
                let $this = self;
                $to
            }

            #[inline]
            fn from_value($value: &Value) -> Result<Self, FieldError> {
                $from
            }
        }
    };
}

macro_rules! impl_integer_fields {
    ($($type:ty),*) => {$(
        impl_field!($type, Int, |number| Value::Int((*number).into()), |value| {
            let number = match *value {
                Value::Int(number) => Some(number),
                _ => value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i128),
            };
            number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
                let range = format!("an integer from {} to {}", Self::MIN, Self::MAX);
                FieldError::expected(range, value)
            })
        });
    )*};
}
impl_integer_fields!(i8, u8, i16, u16, i32, u32, i64, u64);

impl_field!(Value, Any, |value| value.clone(), |value| Ok(value.clone()));

impl_field!(bool, Bool, |flag| Value::Bool(*flag), |value| match value {
    Value::Bool(flag) => Ok(*flag),
    _ => Err(FieldError::expected("true or false", value)),
});

impl_field!(f32, Float, |number| Value::Float(*number), |value| {
    let number = value.as_f64().map(|number| number as f32).filter(|number| number.is_finite());
    number.ok_or_else(|| FieldError::expected("a finite number", value))
});

impl_field!(f64, Float, |number| Value::Double(*number), |value| {
    let number = value.as_f64().filter(|number| number.is_finite());
    number.ok_or_else(|| FieldError::expected("a finite number", value))
});

impl_field!(String, Text, |text| Value::Text(text.clone()), |value| match value {
    Value::Text(text) => Ok(text.clone()),
    _ => Err(FieldError::expected("text", value)),
});

impl_field!(Blob, Blob, |blob| Value::Blob(blob.0.clone()), |value| match value {
    Value::Blob(bytes) => Ok(Self(bytes.clone())),
    Value::Text(text) => BASE64_STANDARD.decode(text).map(Self).map_err(FieldError::new),
    _ => Err(FieldError::expected("Base64 text", value)),
});

impl_field!(EntityId, Entity, |id| Value::Entity(*id), |value| match value {
    Value::Entity(id) => Ok(*id),
    Value::Text(text) => text.parse().map_err(FieldError::new),
    _ => Err(FieldError::expected("an entity id", value)),
});

impl_field!(AssetId, Asset, |id| Value::Asset(*id), |value| match value {
    Value::Asset(id) => Ok(*id),
    Value::Text(text) => text.parse().map_err(FieldError::new),
    _ => Err(FieldError::expected("an asset id", value)),
});

impl_field!(Vec2, Vec2, |vector| [vector.x, vector.y].into(), |value| to_float_array::<2>(value)
    .map(Self::from));

impl_field!(Vec3, Vec3, |vector| [vector.x, vector.y, vector.z].into(), |value| {
    to_float_array::<3>(value).map(Self::from)
});

impl_field!(Rotation, Vec3, |rotation| rotation.degrees().to_value(), |value| {
    to_float_array(value).map(|[x, y, z]| Self::from_degrees(x, y, z))
});

impl_field!(Rect2D, Rect, |rect| [rect.x, rect.y, rect.width, rect.height].into(), |value| {
    match to_float_array(value)? {
        [x, y, width, height] if width.min(height) >= 0.0 => Ok(Self::new(x, y, width, height)),
        _ => Err(FieldError::expected("a width and height of at least 0", value)),
    }
});

impl_field!(Color, Color, |color| color.to_array().into(), |value| {
    let is_opaque = match value {
        Value::Vector(channels) => channels.len() == 3,
        Value::List(channels) => channels.len() == 3,
        _ => false,
    };
    match if is_opaque {
        to_float_array(value).map(|[r, g, b]| [r, g, b, 1.0])
    } else {
        to_float_array(value)
    }? {
        [r @ 0.0..=1.0, g @ 0.0..=1.0, b @ 0.0..=1.0, a @ 0.0..=1.0] => Ok(Self::new(r, g, b, a)),
        _ => Err(FieldError::expected("channels from 0 to 1", value)),
    }
});

#[inline]
fn to_float_array<const N: usize>(value: &Value) -> Result<[f32; N], FieldError> {
    let numbers = match value {
        Value::Vector(numbers) => numbers[..].try_into().ok(),
        Value::List(items) if items.len() == N => Some(std::array::from_fn(|i| {
            items[i].as_f64().map_or(f32::NAN, |number| number as f32)
        })),
        _ => None,
    };
    numbers
        .filter(|numbers: &[f32; N]| numbers.iter().all(|number| number.is_finite()))
        .ok_or_else(|| build_array_error(N, value))
}

/// Builds the error for a `value` that is not `count` finite numbers. If it is a list of the
/// correct length, the path names the first invalid element.
#[cold]
fn build_array_error(count: usize, value: &Value) -> FieldError {
    let items = match value {
        Value::List(items) if items.len() == count => &items[..],
        _ => &[],
    };
    let element_error = |(index, item)| Some(f32::from_value(item).err()?.with_parent(index));
    (items.iter().enumerate().find_map(element_error))
        .unwrap_or_else(|| FieldError::expected(format_args!("{count} finite numbers"), value))
}

impl<T: Field> Field for Option<T> {
    const KIND: Kind = Kind::Optional(&T::KIND);

    #[inline]
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::None, T::to_value)
    }

    #[inline]
    fn from_value(value: &Value) -> Result<Self, FieldError> {
        match value {
            Value::None => Ok(None),
            value => T::from_value(value).map(Some),
        }
    }
}

impl<T: Field> Field for Box<T> {
    const KIND: Kind = T::KIND;

    fn to_value(&self) -> Value {
        T::to_value(self)
    }

    fn from_value(value: &Value) -> Result<Self, FieldError> {
        T::from_value(value).map(Self::new)
    }
}

impl<T: Field> Field for Vec<T> {
    const KIND: Kind = Kind::List(&T::KIND);

    fn to_value(&self) -> Value {
        Value::List(self.iter().map(T::to_value).collect())
    }

    fn from_value(value: &Value) -> Result<Self, FieldError> {
        let Value::List(items) = value else { return Err(FieldError::expected("a list", value)) };
        let convert = |(index, item)| T::from_value(item).map_err(|error| error.with_parent(index));
        items.iter().enumerate().map(convert).collect()
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    const KIND: Kind = Kind::Map(&T::KIND);

    fn to_value(&self) -> Value {
        Value::Map(self.iter().map(|(key, item)| (key.clone().into(), item.to_value())).collect())
    }

    fn from_value(value: &Value) -> Result<Self, FieldError> {
        let Value::Map(entries) = value else {
            return Err(FieldError::expected("an object", value));
        };
        let entries = entries.iter().map(|(key, item)| {
            Ok((key.to_string(), T::from_value(item).map_err(|error| error.with_parent(key))?))
        });
        entries.collect()
    }
}
