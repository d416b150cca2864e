//! Scene queries: ray casts and overlap tests.

use caffeine_ecs::{EntityId, World};
use caffeine_math::Vec2;
use foldhash::HashSet;
use rapier2d::{
    parry::{bounding_volume::BoundingVolume, query::RayCast},
    prelude::{self as rapier, Aabb, Collider, ColliderHandle, QueryPipeline, Ray},
};

use super::{
    Physics,
    convert::{ColliderIds, compute_rounded_extents, to_rapier_vector, to_rounded_box, to_vec2},
    rounded_box::RoundedBox,
};
use crate::components::physics2d::{MAX_EXTENT, shape::WorldShape};

/// Selects the colliders that a query tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueryFilter {
    /// The bit mask of layers to test. The default is all layers.
    pub mask: u32,
    /// Whether to include triggers. The default is `false`.
    pub triggers: bool,
    /// An entity to skip, with all colliders attached to its body.
    pub ignore: Option<EntityId>,
}

impl Default for QueryFilter {
    fn default() -> Self {
        Self { mask: u32::MAX, triggers: false, ignore: None }
    }
}

/// The intersection of a ray with a collider.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// The body of a solid collider that has one, and otherwise the same as `collider`.
    pub entity: EntityId,
    /// The entity with the collider or tile map.
    pub collider: EntityId,
    /// The hit point, in world space.
    pub point: Vec2,
    /// The unit surface normal.
    pub normal: Vec2,
    /// The distance from the ray's origin.
    pub distance: f32,
}

/// Results are sorted by distance, then by entity ID. Each entity appears at most once.
impl Physics {
    /// Returns the nearest hit on the segment `from`–`to`, ignoring entities that contain `from`.
    pub fn cast_ray(
        &mut self,
        world: &mut World,
        from: Vec2,
        to: Vec2,
        filter: QueryFilter,
    ) -> Option<RayHit> {
        self.collect_ray_hits(world, from, to, filter, true).first().copied()
    }

    /// Returns all hits on the segment `from`–`to`, ignoring entities that contain `from`.
    pub fn cast_ray_all(
        &mut self,
        world: &mut World,
        from: Vec2,
        to: Vec2,
        filter: QueryFilter,
    ) -> Vec<RayHit> {
        self.collect_ray_hits(world, from, to, filter, false)
    }

    /// Returns the entities that overlap `shape`, sorted by distance from its centre.
    pub fn overlap(
        &mut self,
        world: &mut World,
        shape: &WorldShape,
        filter: QueryFilter,
    ) -> Vec<EntityId> {
        if !(is_in_query_range(shape.center)
            && shape.degrees.is_finite()
            && shape.size.iter().all(|&side| side >= 0.0))
        {
            return Vec::new();
        }
        let (half_extents, radius) = compute_rounded_extents(
            shape.shape,
            shape.size.map(|side| side.min(MAX_EXTENT * 10.0)),
        );
        let up = caffeine_math::rotate_2d(Vec2::y(), shape.degrees);
        let own = RoundedBox { center: Vec2::zeros(), up, half_extents, radius };
        let aabb_half_extents =
            Vec2::new(own.compute_extent(Vec2::x()), own.compute_extent(Vec2::y()));
        let aabb = Aabb::from_half_extents(
            to_rapier_vector(shape.center),
            to_rapier_vector(aabb_half_extents),
        );
        let mut results =
            self.run_query(world, filter, &|bounds| bounds.intersects(&aabb), |query, triggers| {
                let solids = query.intersect_aabb_conservative(aabb).map(|(_, collider)| collider);
                let overlapping = solids.chain(triggers.iter().copied()).filter_map(|collider| {
                    let other = to_rounded_box(collider, to_rapier_vector(shape.center));
                    let distance = || other.find_closest_point(own.center).norm();
                    (own.compute_separation(&other).distance <= 0.0)
                        .then(|| (distance(), ColliderIds::from_collider(collider).entity))
                });
                overlapping.collect::<Vec<_>>()
            });
        sort_and_deduplicate(&mut results, |&result| result);
        results.into_iter().map(|(_, entity)| entity).collect()
    }

    fn collect_ray_hits(
        &mut self,
        world: &mut World,
        from: Vec2,
        to: Vec2,
        filter: QueryFilter,
        only_first: bool,
    ) -> Vec<RayHit> {
        // Uses `f64`, so that a very distant `to` still gives a direction.
        let segment = to.cast::<f64>() - from.cast::<f64>();
        let direction = segment
            .try_normalize(0.0)
            .filter(|direction| is_in_query_range(from) && direction.sum().is_finite());
        let Some(direction) = direction else { return Vec::new() };
        let ray = Ray::new(to_rapier_vector(from), to_rapier_vector(direction.cast()));
        let max_length = (segment.norm() as f32).min(MAX_EXTENT * 10.0);
        let is_near = |bounds: &Aabb| bounds.intersects_local_ray(&ray, max_length);
        let mut hits = self.run_query(world, filter, &is_near, |query, triggers| {
            let enclosing: Vec<_> = query
                .intersect_point(ray.origin)
                .map(|(_, collider)| ColliderIds::from_collider(collider).entity)
                .collect();
            let is_included = |handle, collider: &Collider| {
                query.filter.test(query.bodies, handle, collider)
                    && !enclosing.contains(&ColliderIds::from_collider(collider).entity)
            };
            let query = query.with_filter(rapier::QueryFilter::new().predicate(&is_included));
            let solid_length = match only_first {
                true => query
                    .cast_ray(&ray, max_length, true)
                    .map(|(_, nearest)| max_length.min(nearest * 1.0001 + 1e-3)),
                false => Some(max_length),
            };
            let solid_hits = solid_length
                .into_iter()
                .flat_map(|length| query.intersect_ray(ray, length, true))
                .map(|(_, collider, hit)| (collider, hit));
            let trigger_hits = triggers.iter().filter_map(|&trigger| {
                let shape = trigger.shape();
                let hit =
                    shape.cast_ray_and_get_normal(trigger.position(), &ray, max_length, true)?;
                let is_enclosing = shape.contains_point(trigger.position(), ray.origin)
                    || enclosing.contains(&ColliderIds::from_collider(trigger).entity);
                (!is_enclosing).then_some((trigger, hit))
            });
            let hits = solid_hits.chain(trigger_hits).map(|(collider, hit)| {
                let ColliderIds { entity, collider } = ColliderIds::from_collider(collider);
                let distance = hit.time_of_impact;
                let point = to_vec2(ray.point_at(distance));
                let normal = to_vec2(hit.normal).add_scalar(0.0);
                RayHit { entity, collider, point, normal, distance }
            });
            hits.collect::<Vec<_>>()
        });
        sort_and_deduplicate(&mut hits, |hit| (hit.distance, hit.entity));
        hits
    }

    /// Calls `run` with the solid colliders that pass `filter`, and with the triggers that pass it
    /// and whose bounds satisfy `is_near`.
    fn run_query<T>(
        &mut self,
        world: &mut World,
        filter: QueryFilter,
        is_near: &dyn Fn(&Aabb) -> bool,
        run: impl FnOnce(QueryPipeline, &[&Collider]) -> T,
    ) -> T {
        self.sync(world);
        self.state.update_broad_phase();
        let ignored =
            filter.ignore.and_then(|id| self.state.bodies.get(&id)).map(|body| body.handle);
        let passes_filter = |collider: &Collider| {
            collider.collision_groups().memberships.bits() & filter.mask != 0
                && filter.ignore != Some(ColliderIds::from_collider(collider).collider)
        };
        let mut triggers = Vec::new();
        if filter.triggers {
            let nearby = self.state.triggers.iter_near(is_near);
            triggers.extend(
                nearby
                    .filter(|trigger| ignored.is_none() || trigger.body != ignored)
                    .map(|trigger| &trigger.collider)
                    .filter(|collider| passes_filter(collider)),
            );
        }
        let is_included = |_: ColliderHandle, collider: &Collider| passes_filter(collider);
        let filter = rapier::QueryFilter { exclude_rigid_body: ignored, ..Default::default() };
        run(self.state.rapier.query_pipeline_with_filter(filter.predicate(&is_included)), &triggers)
    }
}

fn is_in_query_range(point: Vec2) -> bool {
    point.iter().all(|coordinate| coordinate.abs() <= MAX_EXTENT * 2.0)
}

fn sort_and_deduplicate<T>(results: &mut Vec<T>, key: impl Fn(&T) -> (f32, EntityId)) {
    results.sort_by(|a, b| key(a).0.total_cmp(&key(b).0).then(key(a).1.cmp(&key(b).1)));
    let mut seen = HashSet::default();
    results.retain(|result| seen.insert(key(result).1));
}
