//! The entity component system: the [`World`] of entities, and the reflection [`Registry`] of their
//! component types.
//!
//! Every entity has a persistent [`EntityId`], a [`NameComponent`], a [`Transform`] and a position
//! in the hierarchy. Any `Send + Sync` type can be added as a component. A type that derives
//! [`Component`](macro@Component) and is registered also supports serialization, the inspector and
//! undo.
//!
//! ```
//! use caffeine_ecs::{Component, Parent, Registry, Transform, World};
//!
//! /// Hit points.
//! #[derive(Component, Clone, Default)]
//! struct Health {
//!     #[field(min = 0)]
//!     current: f32,
//! }
//!
//! let mut registry = Registry::new();
//! registry.register::<Health>();
//!
//! let mut world = World::new();
//! let ship = world.spawn((Transform::from_xyz(10.0, 0.0, 0.0), Health { current: 3.0 }));
//! let turret = world.spawn((Transform::from_xyz(1.0, 0.0, 0.0), Parent(ship)));
//!
//! for (transform, health) in world.query_mut::<(&mut Transform, &Health)>() {
//!     transform.position.x += health.current;
//! }
//! assert_eq!(world.world_transform(turret).unwrap().translation().x, 14.0);
//! ```

// Lets the derives, which name this crate by its path, be used inside it.
extern crate self as caffeine_ecs;

mod components;
mod id;
pub mod profile;
mod reflect;
mod slot;
mod world;

pub use caffeine_ecs_derive::{Component, Field};
pub use components::{NameComponent, Parent, Transform, Transient};
pub use id::{AssetId, EntityId, ParseIdError};
pub use reflect::{
    Blob, Component, ComponentInfo, Field, FieldError, FieldInfo, Key, Kind, PathSegment, Record,
    Registry, Value, Vector,
};
pub use slot::{Slot, SlotInserter, SlotSet};
pub use world::{
    Bundle, ChangeSet, EntityMut, EntityRef, Inherited, Interpolator, Query, QueryIter,
    ReadOnlyQuery, Replica, Without, World, WorldError,
};
