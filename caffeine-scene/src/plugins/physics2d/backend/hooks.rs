//! rapier contact hooks that implement one-way platforms and remove ghost collisions at tile seams.

use caffeine_ecs::EntityId;
use caffeine_render::TileCollision;
use foldhash::HashMap;
use rapier2d::{
    parry::bounding_volume::Aabb,
    prelude::{
        Collider, ColliderHandle, ContactModificationContext, PairFilterContext, PhysicsHooks,
        RigidBodySet, SolverFlags, Vector,
    },
};

use super::{
    contacts::ContactTracker,
    tiles::{TileColliderBlock, TileColliders},
};

/// The data that the hooks need about a one-way or tile collider.
pub(super) struct ColliderSurface {
    pub(super) is_one_way: bool,
    pub(super) tile_block: Option<TileColliderBlock>,
}

pub(super) struct ContactHooks<'a> {
    pub(super) surfaces: &'a HashMap<ColliderHandle, ColliderSurface>,
    pub(super) tiles: &'a HashMap<EntityId, TileColliders>,
    pub(super) contacts: &'a ContactTracker,
    pub(super) dt: f32,
    /// The depth to which a resting body may penetrate a collider.
    pub(super) penetration_tolerance: f32,
}

/// The bounds of another collider, in the local space of a one-way or tile collider (the surface).
struct LocalCollider {
    /// The distance beyond the surface's right and top sides. It is negative if not beyond them.
    past_max: Vector,
    /// The distance beyond the surface's left and bottom sides.
    past_min: Vector,
    surface_half_extents: Vector,
}

impl LocalCollider {
    fn new(surface: &Collider, other: &Collider) -> Self {
        let surface_half_extents = surface.shape().compute_local_aabb().maxs;
        let relative = surface.position().inv_mul(other.position());
        let Aabb { mins, maxs } = other.shape().compute_aabb(&relative);
        Self {
            past_max: mins - surface_half_extents,
            past_min: -surface_half_extents - maxs,
            surface_half_extents,
        }
    }
}

impl PhysicsHooks for ContactHooks<'_> {
    /// rapier also calls this before continuous collision detection sweeps a body.
    fn filter_contact_pair(&self, context: &PairFilterContext) -> Option<SolverFlags> {
        let (first, second) = (context.collider1, context.collider2);
        for (own, other) in [(first, second), (second, first)] {
            let Some(surface) = self.surfaces.get(&own) else { continue };
            let [own_collider, other_collider] =
                [own, other].map(|handle| &context.colliders[handle]);
            let local_collider = LocalCollider::new(own_collider, other_collider);
            let point = other_collider.translation();
            let velocity = get_point_velocity(other_collider, point, context.bodies)
                - get_point_velocity(own_collider, point, context.bodies);
            let motion = own_collider.position().inverse_transform_vector(velocity) * self.dt;
            // A body can penetrate by one step's motion before detection, and takes several steps
            // to depenetrate.
            let is_from_above = local_collider.past_max.y
                >= motion.y.min(0.0) - self.penetration_tolerance
                || motion.y <= self.penetration_tolerance * 8.0
                    && self.contacts.are_touching(own, other);
            if surface.is_one_way && !is_from_above || self.is_grazing(&local_collider, motion) {
                return None;
            }
        }
        Some(SolverFlags::default())
    }

    fn modify_solver_contacts(&self, context: &mut ContactModificationContext) {
        let (first, second) = (context.collider1, context.collider2);
        let colliders = context.colliders;
        let Some(rigid) = context.rigid_mut().filter(|rigid| !rigid.solver_contacts.is_empty())
        else {
            return;
        };
        for (own, other, sign) in [(first, second, 1.0), (second, first, -1.0)] {
            let Some(surface) = self.surfaces.get(&own) else { continue };
            let pose = colliders[own].position();
            let normal = pose.inverse_transform_vector(*rigid.normal * sign);
            let points = rigid.solver_contacts.iter().map(|contact| {
                pose.inverse_transform_point(if own == first {
                    contact.anchor1
                } else {
                    contact.anchor2
                })
            });
            let centroid = points.clone().sum::<Vector>() / rigid.solver_contacts.len() as f32;
            let is_internal = surface.tile_block.is_some_and(|tile_block| {
                let local_collider = LocalCollider::new(&colliders[own], &colliders[other]);
                points
                    .chain([centroid])
                    .all(|point| self.is_internal_edge(&tile_block, &local_collider, point, normal))
            });
            if is_internal || surface.is_one_way && normal.y < 0.5 {
                return rigid.solver_contacts.clear();
            }
        }
    }
}

impl ContactHooks<'_> {
    /// Returns whether `motion` only grazes the line of one side of a surface that the collider
    /// does not yet touch.
    fn is_grazing(&self, local_collider: &LocalCollider, motion: Vector) -> bool {
        let separation = local_collider.past_max.max(local_collider.past_min);
        let min_separation = (local_collider.past_max + motion.min(Vector::ZERO))
            .max(local_collider.past_min - motion.max(Vector::ZERO));
        separation.x > 0.0 && min_separation.y >= -self.penetration_tolerance
            || separation.y > 0.0 && min_separation.x >= -self.penetration_tolerance
    }

    /// Returns whether a contact's `normal` points out through a side that the adjacent tile
    /// covers.
    fn is_internal_edge(
        &self,
        tile_block: &TileColliderBlock,
        local_collider: &LocalCollider,
        point: Vector,
        normal: Vector,
    ) -> bool {
        let Some(tiles) = self.tiles.get(&tile_block.map) else { return false };
        let mirror = Vector::new(if tile_block.is_mirrored { -1.0 } else { 1.0 }, 1.0);
        let normalized_point = point * mirror / local_collider.surface_half_extents;
        let normal = normal * mirror;
        let size = tile_block.cells.size();
        let cell_position =
            [0, 1].map(|axis| (normalized_point[axis] + 1.0) / 2.0 * size[axis] as f32);
        let cell = [0, 1].map(|axis| {
            tile_block.cells.min[axis]
                + (cell_position[axis] as i32).clamp(0, size[axis] as i32 - 1)
        });
        (0..2).filter(|&axis| normal[axis].abs() > 1e-3).any(|axis| {
            let side_distance = if normal[axis] > 0.0 {
                size[axis] as f32 - cell_position[axis]
            } else {
                cell_position[axis]
            };
            let mut adjacent_cell = cell;
            adjacent_cell[axis] = adjacent_cell[axis].saturating_add(normal[axis].signum() as i32);
            side_distance < 0.01
                && match tiles.grid.get_collision(adjacent_cell) {
                    TileCollision::Solid => true,
                    TileCollision::OneWay => {
                        axis == 0 && local_collider.past_max.y >= -self.penetration_tolerance
                    }
                    TileCollision::None => false,
                }
        })
    }
}

pub(super) fn get_point_velocity(
    collider: &Collider,
    point: Vector,
    bodies: &RigidBodySet,
) -> Vector {
    let body = collider.parent().and_then(|body| bodies.get(body));
    body.map_or(Vector::ZERO, |body| body.velocity_at_point(point))
}
