//! Runtime reflection: one description of each component, shared by the inspector, undo and every
//! file format.

mod field;
mod field_types;
mod kind;
mod registry;
mod unknown;
mod value;
mod value_serde;

pub use self::{
    field::{Component, Field, FieldError, FieldInfo, Record},
    field_types::Blob,
    kind::Kind,
    registry::{ComponentInfo, Registry},
    value::{Key, PathSegment, Value, Vector},
};
