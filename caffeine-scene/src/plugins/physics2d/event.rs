//! Collision and trigger events.

use caffeine_ecs::EntityId;
use caffeine_math::Vec2;

/// A contact between two entities has begun or ended. Read with
/// `level.events.read::<PhysicsEvent>()`.
///
/// A solid collider is reported as its body's entity, if it has a body, and a trigger as its own
/// entity. A pair has one begin and one end event, however many of its colliders or tiles touch.
/// Either entity may have been despawned by the end event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PhysicsEvent {
    /// Two solid entities have collided.
    Collision(Collision),
    /// Two solid entities have separated.
    CollisionEnd([EntityId; 2]),
    /// An entity has entered a trigger.
    Trigger {
        /// The entity with the trigger.
        trigger: EntityId,
        /// The entity that entered.
        other: EntityId,
    },
    /// An entity has left a trigger.
    TriggerEnd {
        /// The entity with the trigger.
        trigger: EntityId,
        /// The entity that left.
        other: EntityId,
    },
}

/// Where and when an entity entered a trigger. One is sent with each [`PhysicsEvent::Trigger`]. Read
/// with `level.events.read::<TriggerEntry>()`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriggerEntry {
    /// The entity with the trigger.
    pub trigger: EntityId,
    /// The entity that entered.
    pub other: EntityId,
    /// The point at which they first touched, in world space. If they were placed overlapping, it
    /// is a point in both.
    pub point: Vec2,
    /// The unit surface normal at `point`, which points at `trigger`.
    pub normal: Vec2,
    /// The time of entry, in steps since the start of the step that reports it: from −1 to 1.
    pub time: f32,
    /// Whether `trigger`, and `other`, moved into the contact.
    pub is_moving: [bool; 2],
}

/// The first contact of a collision between two solid entities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collision {
    /// The two entities.
    pub entities: [EntityId; 2],
    /// For each, the entity with the collider or tile map that touched first.
    pub colliders: [EntityId; 2],
    /// The contact point, in world space.
    pub point: Vec2,
    /// The unit direction in which the first entity is pushed.
    pub normal: Vec2,
    /// The closing speed along the normal, in world units per second.
    pub speed: f32,
}

impl Collision {
    /// Returns the collision with its two entities swapped and its normal reversed.
    #[must_use]
    pub fn swapped(self) -> Self {
        let swap = |[first, second]: [EntityId; 2]| [second, first];
        let entities = swap(self.entities);
        let colliders = swap(self.colliders);
        Self { entities, colliders, normal: Vec2::zeros() - self.normal, ..self }
    }
}
