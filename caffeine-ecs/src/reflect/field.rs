//! The reflection traits (`Field`, `Record` and `Component`), field metadata, and validation
//! errors.

use std::fmt;

use super::{Kind, Value};

/// A type that can be a field of a component. Derive it for a nested struct or a plain enum.
pub trait Field: Sized {
    /// The type descriptor.
    const KIND: Kind;

    /// Converts `self` to a dynamically typed value.
    fn to_value(&self) -> Value;

    /// Converts from `value`. Returns an error if it has the wrong kind or contains a non-finite
    /// number.
    fn from_value(value: &Value) -> Result<Self, FieldError>;
}

/// A struct whose fields can be read and written by index.
pub trait Record {
    /// Returns the metadata of each field.
    fn fields(&self) -> &'static [FieldInfo];

    /// Returns the value of field `index`, or [`Value::None`] if `index` is out of bounds.
    fn get(&self, index: usize) -> Value;

    /// Sets field `index`. Returns an error if `value` has the wrong kind or is out of range.
    fn set(&mut self, index: usize, value: &Value) -> Result<(), FieldError>;

    /// Returns all fields as a [`Value::Map`].
    fn to_map(&self) -> Value {
        let fields = self.fields().iter().enumerate();
        Value::Map(fields.map(|(index, field)| (field.name.into(), self.get(index))).collect())
    }

    /// Sets the fields that `map` contains, ignoring unknown names.
    fn set_from_map(&mut self, map: &Value) -> Result<(), FieldError> {
        let Value::Map(entries) = map else { return Err(FieldError::expected("an object", map)) };
        for (name, value) in entries {
            if let Some(index) = self.fields().iter().position(|field| field.name == name) {
                self.set(index, value)?;
            }
        }
        Ok(())
    }
}

/// A struct that supports serialization, the inspector and undo once it is in a
/// [`Registry`](super::Registry).
///
/// Derive it; the [derive](macro@crate::Component) lists the attributes. Each field needs a unique
/// serialized name:
///
/// ```compile_fail
/// #[derive(caffeine_ecs::Component, Clone, Default)]
/// struct Health {
///     current: f32,
///     #[field(name = "current")]
///     maximum: f32,
/// }
/// ```
pub trait Component: Record + Default + Clone + Send + Sync + 'static {
    /// The serialized name.
    const NAME: &'static str;
    /// The first paragraph of the doc comment.
    const DOC: &'static str;
    /// The metadata of each field.
    const FIELDS: &'static [FieldInfo];
}

/// The reflection metadata of one field.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    /// The serialized name.
    pub name: &'static str,
    /// The first paragraph of the doc comment.
    pub doc: &'static str,
    /// The type descriptor.
    pub kind: Kind,
    /// Returns the field's default value.
    pub default: fn() -> Value,
    /// The inclusive lower bound for numbers.
    pub min: f64,
    /// The inclusive upper bound for numbers.
    pub max: f64,
    /// Whether an out-of-range number is clamped instead of rejected.
    pub clamp: bool,
    /// The change per pixel dragged in the inspector. `None` uses the default for the kind.
    pub step: Option<f32>,
    /// The referenced asset type, such as `"Texture"`.
    pub asset_type: Option<&'static str>,
    /// Whether the three numbers are a linear RGB colour.
    pub is_linear_color: bool,
    /// Whether the field is hidden in the inspector.
    pub hidden: bool,
    /// The validation function behind [`check`](Self::check).
    pub checker: fn(&Self, &Value) -> Result<(), FieldError>,
}

impl FieldInfo {
    /// Validates `value` against the field's range and converts it to `T`. Every setter calls this.
    #[inline]
    pub fn convert_value<T: Field>(&self, value: &Value) -> Result<T, FieldError> {
        let converted = if self.min == f64::NEG_INFINITY && self.max == f64::INFINITY {
            T::from_value(value)
        } else {
            self.enforce_range(value).and_then(|value| T::from_value(&value))
        };
        converted.map_err(|error| error.with_parent(self.name))
    }

    /// Returns the error that the setter would return for `value`. Serialization calls this, since
    /// code can write a field without its setter.
    #[inline]
    pub fn check(&self, value: &Value) -> Result<(), FieldError> {
        (self.checker)(self, value)
    }

    fn enforce_range(&self, value: &Value) -> Result<Value, FieldError> {
        // An `f32` that prints as the bound must pass, though it differs from the bound as an
        // `f64`.
        let is_out_of_range = |number: f64| {
            (number < self.min && number as f32 != self.min as f32)
                || (number > self.max && number as f32 != self.max as f32)
        };
        let mut limited = value.clone();
        let mut was_out_of_range = false;
        let mut clamp_number = |number: f64| {
            was_out_of_range |= is_out_of_range(number);
            is_out_of_range(number).then(|| number.clamp(self.min, self.max))
        };
        limited.for_each_leaf_mut(&mut |leaf| {
            if let Value::Vector(numbers) = leaf {
                for number in numbers.iter_mut() {
                    *number =
                        clamp_number((*number).into()).map_or(*number, |clamped| clamped as f32);
                }
            } else if let Some(number) = leaf.as_f64().and_then(&mut clamp_number) {
                *leaf = Value::Double(number);
            }
        });
        if !was_out_of_range || self.clamp {
            return Ok(limited);
        }
        let range = match (self.min, self.max) {
            (min, f64::INFINITY) => format!("at least {min}"),
            (f64::NEG_INFINITY, max) => format!("at most {max}"),
            (min, max) => format!("{min} to {max}"),
        };
        Err(FieldError::expected(range, value))
    }
}

/// A field validation error: the path of the field, and a message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct FieldError {
    path: String,
    message: String,
}

impl FieldError {
    /// Creates an error with `message` and an empty path.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self { path: String::new(), message: message.to_string() }
    }

    /// Creates the error "expected `expected`, found `found`".
    #[cold]
    pub fn expected(expected: impl fmt::Display, found: &Value) -> Self {
        Self::new(format_args!("expected {expected}, found {found}"))
    }

    /// Returns the segments of the path to the rejected value, outermost first.
    pub fn path(&self) -> impl Iterator<Item = &str> {
        self.path.split('.')
    }

    /// Prepends `parent`, the name or index of the containing value, to the path.
    #[cold]
    #[must_use]
    pub fn with_parent(mut self, parent: impl fmt::Display) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        self.path = format!("{parent}{dot}{}", self.path);
        self
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.path.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.path, self.message)
    }
}
