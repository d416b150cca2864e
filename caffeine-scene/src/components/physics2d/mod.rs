//! The physics components, and the scene's physics settings.

pub(crate) mod shape;

use caffeine_ecs::{Component, Field};
use caffeine_math::{Affine, Vec2, libm};

use self::shape::{PlanarTransform, WorldShape};

/// The maximum distance of a body from the origin, and the maximum collider size, in world units.
pub const MAX_EXTENT: f32 = 1e7;

/// The minimum width and height of a collider, in world units.
pub const MIN_EXTENT: f32 = 1e-3;

/// Makes physics move the entity. Its shape is its own Collider2D and those of its children.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct RigidBody2D {
    /// Dynamic responds to gravity and collisions. Kinematic follows its velocity or transform, and
    /// pushes dynamic bodies. Static does not move.
    #[field(name = "type")]
    pub body_type: BodyType,
    /// A heavier body needs more force to accelerate, and pushes others harder.
    #[field(min = 0.0001, max = 1e9, step = 0.05)]
    pub mass: f32,
    /// Linear velocity, in world units per second.
    #[field(step = 1)]
    pub velocity: Vec2,
    /// Angular velocity, in degrees per second, anticlockwise.
    #[field(step = 1)]
    pub angular_velocity: f32,
    /// Multiplies the scene's gravity. At 0 it floats.
    #[field(min = -1000, max = 1000)]
    pub gravity_scale: f32,
    /// Linear drag. At 1 the body loses about two thirds of its speed per second.
    #[field(min = 0)]
    pub linear_damping: f32,
    /// Angular drag, which slows rotation.
    #[field(min = 0)]
    pub angular_damping: f32,
    /// Stops the body from rotating. Writing its transform still rotates it.
    pub fixed_rotation: bool,
    /// Continuous collision detection: prevents a fast body from passing through other moving
    /// bodies, at some CPU cost.
    pub continuous: bool,
    /// Skips simulating the body while it is at rest. A contact or a force wakes it.
    pub can_sleep: bool,
}

/// How a [`RigidBody2D`] moves.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BodyType {
    /// Moved by gravity, forces and collisions.
    #[default]
    Dynamic,
    /// Moved by its velocity and by writes to its transform. It carries what stands on it.
    Kinematic,
    /// Does not move.
    Static,
}

impl RigidBody2D {
    /// Creates a body of `body_type`, at rest.
    pub fn new(body_type: BodyType) -> Self {
        Self { body_type, ..Self::default() }
    }
}

impl Default for RigidBody2D {
    fn default() -> Self {
        Self {
            body_type: BodyType::Dynamic,
            mass: 1.0,
            velocity: Vec2::zeros(),
            angular_velocity: 0.0,
            gravity_scale: 1.0,
            linear_damping: 0.0,
            angular_damping: 0.0,
            fixed_rotation: false,
            continuous: false,
            can_sleep: true,
        }
    }
}

/// A collision shape. It attaches to the body of this entity or its nearest ancestor, or else is
/// static.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Collider2D {
    /// A disabled collider has no collisions, and queries ignore it.
    pub enabled: bool,
    /// A circle is as wide as the larger side. A capsule lies along the larger side.
    pub shape: ColliderShape,
    /// The width and height, before the entity's scale.
    #[field(min = 0, step = 0.5)]
    pub size: Vec2,
    /// The centre of the shape, in the entity's local space.
    #[field(step = 0.5)]
    pub offset: Vec2,
    /// Lets other colliders pass through, and reports when they enter and leave.
    pub trigger: bool,
    /// Blocks only what lands on its top side.
    pub one_way: bool,
    /// The friction coefficient; 0 is frictionless. A contact uses the geometric mean of both
    /// colliders' values.
    #[field(min = 0, max = 100)]
    pub friction: f32,
    /// Restitution: the fraction of speed kept in a bounce. A contact uses the larger of both
    /// colliders' values.
    #[field(min = 0, max = 1)]
    pub bounce: f32,
    /// The layers that it belongs to, as a bit mask: 1 is the first layer, 2 the second, 4 the
    /// third.
    pub layers: u32,
    /// The layers that it collides with, as a bit mask. Two colliders collide if each is in the
    /// other's mask.
    pub mask: u32,
}

/// The shape of a [`Collider2D`].
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColliderShape {
    /// A rectangle.
    #[default]
    Box,
    /// A circle.
    Circle,
    /// A rectangle with round ends.
    Capsule,
}

impl Collider2D {
    /// Creates a solid collider centred on its entity.
    pub fn new(shape: ColliderShape, width: f32, height: f32) -> Self {
        Self { shape, size: Vec2::new(width, height), ..Self::default() }
    }

    /// Returns the world-space shape for an entity with the transform `world_from_local`. Shear is
    /// ignored.
    pub fn to_world_shape(&self, world_from_local: &Affine) -> WorldShape {
        let transform = PlanarTransform::from_affine(world_from_local);
        let size = self.size.component_mul(&transform.scale.abs());
        WorldShape {
            shape: self.shape,
            center: world_from_local.transform_point(self.offset.push(0.0)).xy(),
            degrees: libm::atan2f(-transform.up.x, transform.up.y).to_degrees(),
            size: if self.shape == ColliderShape::Circle { Vec2::repeat(size.max()) } else { size },
        }
    }
}

impl Default for Collider2D {
    fn default() -> Self {
        Self {
            enabled: true,
            shape: ColliderShape::Box,
            size: Vec2::new(32.0, 32.0),
            offset: Vec2::zeros(),
            trigger: false,
            one_way: false,
            friction: 0.5,
            bounce: 0.0,
            layers: 1,
            mask: u32::MAX,
        }
    }
}

/// Collision settings for the solid tiles of the entity's TileMap. Without it they use Collider2D's
/// defaults.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct TileCollider2D {
    /// The friction coefficient; 0 is frictionless.
    #[field(min = 0, max = 100)]
    pub friction: f32,
    /// Restitution: the fraction of speed kept in a bounce.
    #[field(min = 0, max = 1)]
    pub bounce: f32,
    /// The layers that the tiles belong to, as a bit mask.
    pub layers: u32,
    /// The layers that the tiles collide with, as a bit mask.
    pub mask: u32,
}

impl Default for TileCollider2D {
    fn default() -> Self {
        let Collider2D { friction, bounce, layers, mask, .. } = Collider2D::default();
        Self { friction, bounce, layers, mask }
    }
}

/// Moves the entity by its velocity, sliding its Collider2D along obstacles.
///
/// It replaces a [`RigidBody2D`]. Up is opposite to its gravity, or +Y without gravity.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct CharacterController2D {
    /// Velocity, in world units per second. Gravity adds to it; floors, walls and ceilings clip it.
    #[field(step = 1)]
    pub velocity: Vec2,
    /// Multiplies the scene's gravity.
    #[field(min = -1000, max = 1000)]
    pub gravity_scale: f32,
    /// Terminal velocity: gravity does not accelerate the character beyond this speed.
    #[field(min = 0, step = 1)]
    pub max_fall_speed: f32,
    /// The steepest slope that is a floor, in degrees.
    #[field(min = 0, max = 89, step = 0.5)]
    pub max_slope: f32,
    /// The tallest ledge that it walks onto without a jump.
    #[field(min = 0, max = 10_000, step = 0.2)]
    pub step_height: f32,
    /// The distance that it snaps down to stay on the floor, in addition to what a slope needs.
    #[field(min = 0, max = 10_000, step = 0.2)]
    pub snap_distance: f32,
    /// The force with which it pushes dynamic bodies that it walks into.
    #[field(min = 0, step = 10)]
    pub push_force: f32,
    /// For top-down games: disables gravity, and treats every surface as a wall.
    pub top_down: bool,
    /// The surfaces that it touched in the last tick.
    #[field(skip)]
    pub contacts: CharacterContacts,
}

/// What a [`CharacterController2D`] touched. Each normal points away from the surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CharacterContacts {
    /// The normal of the floor that it stands on.
    pub floor: Option<Vec2>,
    /// The normal of the wall that stopped it.
    pub wall: Option<Vec2>,
    /// The normal of the ceiling that stopped it.
    pub ceiling: Option<Vec2>,
}

impl Default for CharacterController2D {
    fn default() -> Self {
        Self {
            velocity: Vec2::zeros(),
            gravity_scale: 1.0,
            max_fall_speed: 1200.0,
            max_slope: 50.0,
            step_height: 2.0,
            snap_distance: 2.0,
            push_force: 2000.0,
            top_down: false,
            contacts: CharacterContacts::default(),
        }
    }
}

/// A scene's physics settings.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(name = "physics")]
pub struct PhysicsSettings {
    /// The acceleration of gravity, in world units per second squared.
    #[field(min = -1e6, max = 1e6, step = 5)]
    pub gravity: Vec2,
    /// World units per metre, about the height of a small crate. Solver tolerances and the sleep
    /// threshold scale with it.
    #[field(min = 0.01, max = 10_000, step = 0.5)]
    pub units_per_metre: f32,
}

impl Default for PhysicsSettings {
    fn default() -> Self {
        Self { gravity: Vec2::new(0.0, -980.0), units_per_metre: 50.0 }
    }
}
