//! Conversions between the engine's types and rapier's.

use caffeine_ecs::EntityId;
use caffeine_math::Vec2;
use rapier2d::prelude::{
    Collider, Group, InteractionGroups, InteractionTestMode, Pose, RigidBody, Rotation,
    SharedShape, Vector,
};

use super::rounded_box::RoundedBox;
use crate::components::physics2d::{
    Collider2D, ColliderShape,
    shape::{PlanarTransform, WorldShape},
};

#[inline]
pub(super) fn to_rapier_vector(vector: Vec2) -> Vector {
    Vector::new(vector.x, vector.y)
}

#[inline]
pub(super) fn to_vec2(vector: Vector) -> Vec2 {
    Vec2::new(vector.x, vector.y)
}

pub(super) fn to_rapier_pose(frame: &PlanarTransform) -> Pose {
    let rotation = Rotation::from_cos_sin_unchecked(frame.up.y, -frame.up.x);
    Pose::from_parts(to_rapier_vector(frame.position), rotation)
}

#[inline]
pub(super) fn get_up_axis(pose: &Pose) -> Vec2 {
    Vec2::new(-pose.rotation.im, pose.rotation.re)
}

/// Returns whether `a` and `b` are equal within the rounding error at distance `magnitude` from the
/// origin.
pub(super) fn is_same_point(a: Vector, b: Vector, magnitude: f32) -> bool {
    (a - b).abs().max_element() <= 1e-4 + magnitude * 5e-7
}

pub(super) fn is_same_rotation(a: Rotation, b: Rotation) -> bool {
    (a.re - b.re).abs().max((a.im - b.im).abs()) <= 2e-6
}

pub(super) fn is_same_pose(a: &Pose, b: &Pose, magnitude: f32) -> bool {
    is_same_point(a.translation, b.translation, magnitude)
        && is_same_rotation(a.rotation, b.rotation)
}

/// Returns the half extents of the shape's inner rectangle, and its corner radius.
pub(super) fn compute_rounded_extents(shape: ColliderShape, size: Vec2) -> (Vec2, f32) {
    let radius = if shape == ColliderShape::Box { 0.0 } else { size.min() / 2.0 };
    ((size / 2.0).add_scalar(-radius), radius)
}

pub(super) fn to_rapier_shape(placed: &WorldShape) -> SharedShape {
    match compute_rounded_extents(placed.shape, placed.size) {
        (half_extents, 0.0) => SharedShape::cuboid(half_extents.x, half_extents.y),
        (half_extents, radius) if half_extents.max() <= radius * 1e-4 => SharedShape::ball(radius),
        (half_extents, radius) => SharedShape::capsule(
            to_rapier_vector(-half_extents),
            to_rapier_vector(half_extents),
            radius,
        ),
    }
}

pub(super) fn to_interaction_groups(component: &Collider2D) -> InteractionGroups {
    let [layers, mask] = [component.layers, component.mask].map(Group::from_bits_retain);
    InteractionGroups::new(layers, mask, InteractionTestMode::And)
}

/// Returns the entity whose id is the user data of `body`.
#[inline]
pub(super) fn get_body_entity(body: &RigidBody) -> EntityId {
    EntityId::from_bits(body.user_data as u64)
}

/// Returns the shape and pose of `collider`, relative to `origin`.
pub(super) fn to_rounded_box(collider: &Collider, origin: Vector) -> RoundedBox {
    let shape = collider.shape();
    let cuboid = shape.as_cuboid().map(|cuboid| (cuboid.half_extents, 0.0));
    let (half_extents, radius) = cuboid
        .or_else(|| shape.as_capsule().map(|capsule| (capsule.segment.b, capsule.radius)))
        .or_else(|| shape.as_ball().map(|ball| (Vector::ZERO, ball.radius)))
        .unwrap_or_default();
    let center = to_vec2(collider.translation() - origin);
    let up = get_up_axis(collider.position());
    RoundedBox { center, up, half_extents: to_vec2(half_extents), radius }
}

/// The entities that a collider belongs to, packed into its user data.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ColliderIds {
    /// The entity that events and queries report.
    pub(super) entity: EntityId,
    /// The entity that has the collider's component.
    pub(super) collider: EntityId,
}

impl ColliderIds {
    pub(super) fn from_collider(collider: &Collider) -> Self {
        let [entity, collider] = [collider.user_data as u64, (collider.user_data >> 64) as u64];
        Self { entity: EntityId::from_bits(entity), collider: EntityId::from_bits(collider) }
    }

    pub(super) fn to_bits(self) -> u128 {
        u128::from(self.entity.to_bits()) | u128::from(self.collider.to_bits()) << 64
    }
}
