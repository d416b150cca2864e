//! 2D physics: bodies, colliders, characters, and the solid tiles of tile maps.
//!
//! The components are plain data in any build. With the `physics` feature, a running game steps its
//! `Physics` resource each tick, and sends [`PhysicsEvent`]s.

#[cfg(feature = "physics")]
mod backend;
mod event;
#[cfg(feature = "physics")]
mod lua;
#[cfg(feature = "physics")]
mod system;

#[cfg(feature = "physics")]
pub use self::backend::{PairStats, Physics, PhysicsStats, QueryFilter, RayHit};
pub use self::event::{Collision, PhysicsEvent, TriggerEntry};
pub use crate::components::physics2d::{
    BodyType, CharacterContacts, CharacterController2D, Collider2D, ColliderShape, MAX_EXTENT,
    MIN_EXTENT, PhysicsSettings, RigidBody2D, TileCollider2D, shape::WorldShape,
};
use crate::runtime::{Game, Plugin};

/// Registers the physics components and, with the `physics` feature, simulates them.
pub(super) struct PhysicsPlugin;

impl Plugin for PhysicsPlugin {
    fn build(&self, game: &mut Game) {
        game.register::<RigidBody2D>()
            .register::<Collider2D>()
            .register::<TileCollider2D>()
            .register::<CharacterController2D>()
            .register_settings::<PhysicsSettings>();
        #[cfg(feature = "physics")]
        game.add_engine_system(
            "Physics",
            crate::runtime::Phase::Physics,
            system::PhysicsSystem::default,
        )
        .add_lua_bindings(lua::bind_lua_api);
    }
}
