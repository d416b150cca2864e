//! Bounds the work for characters that overlap in a crowd, such as those from one spawn point.
//!
//! Of the characters in one cell of their own size, only the first few are obstacles. The others
//! are deferred: they ignore the characters that they overlap, until the first have moved away.

use foldhash::HashMap;
use rapier2d::{
    parry::bounding_volume::BoundingVolume,
    prelude::{Aabb, ColliderHandle, PhysicsWorld, QueryFilter, RigidBodyHandle},
};

/// The number of characters in one cell that are obstacles.
const MAX_CELL_OBSTACLES: usize = 4;

/// A grid cell, for the characters of one size class that have the same layers and mask.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CrowdCell {
    coordinates: [i64; 2],
    /// The bits of the cell's width, a power of two.
    width_bits: u32,
    groups: [u32; 2],
}

/// The crowds of one step.
#[derive(Default)]
pub(super) struct Crowds {
    deferred: HashMap<RigidBodyHandle, CrowdCell>,
    /// The bounds and result of one query for each cell, which its deferred characters share.
    shared_queries: HashMap<CrowdCell, (Aabb, Vec<ColliderHandle>)>,
    /// The number of colliders that queries have visited.
    pub(super) visited_count: u64,
}

impl Crowds {
    /// Finds the crowds among the bodies of `characters`.
    pub(super) fn find(
        characters: impl ExactSizeIterator<Item = Option<RigidBodyHandle>>,
        rapier: &PhysicsWorld,
    ) -> Self {
        let mut crowds = Self::default();
        if characters.len() <= MAX_CELL_OBSTACLES {
            return crowds;
        }
        let mut counts = HashMap::<CrowdCell, usize>::default();
        counts.reserve(characters.len());
        for handle in characters.flatten() {
            let Some(&collider) = rapier.bodies[handle].colliders().first() else { continue };
            let collider = &rapier.colliders[collider];
            let side = collider.shape().compute_local_aabb().extents().min_element();
            // Clearing the mantissa rounds down to a power of two.
            let width_bits = side.to_bits() & f32::INFINITY.to_bits();
            let position = (collider.translation() / f32::from_bits(width_bits)).floor();
            let groups = collider.collision_groups();
            let cell = CrowdCell {
                coordinates: [position.x as i64, position.y as i64],
                width_bits,
                groups: [groups.memberships.bits(), groups.filter.bits()],
            };
            let count = counts.entry(cell).or_default();
            *count += 1;
            if *count > MAX_CELL_OBSTACLES {
                crowds.deferred.insert(handle, cell);
            }
        }
        crowds
    }

    pub(super) fn is_deferred(&self, body: RigidBodyHandle) -> bool {
        self.deferred.contains_key(&body)
    }

    /// Returns the colliders that may intersect `bounds`, which surround the character `body`,
    /// except those of deferred characters.
    pub(super) fn list_nearby_colliders(
        &mut self,
        body: RigidBodyHandle,
        bounds: Aabb,
        rapier: &PhysicsWorld,
    ) -> Vec<ColliderHandle> {
        let Some(&cell) = self.deferred.get(&body) else { return self.query(bounds, rapier) };
        let shared = self.shared_queries.get(&cell);
        if let Some((_, colliders)) = shared.filter(|(shared, _)| shared.contains(&bounds)) {
            self.visited_count += colliders.len() as u64;
            return colliders.clone();
        }
        let bounds = shared.map_or(bounds, |(shared, _)| shared.merged(&bounds));
        let bounds = bounds.loosened(f32::from_bits(cell.width_bits));
        let colliders = self.query(bounds, rapier);
        self.shared_queries.insert(cell, (bounds, colliders.clone()));
        colliders
    }

    fn query(&mut self, bounds: Aabb, rapier: &PhysicsWorld) -> Vec<ColliderHandle> {
        let query = rapier.query_pipeline_with_filter(QueryFilter::new());
        let mut colliders = Vec::new();
        for (handle, collider) in query.intersect_aabb_conservative(bounds) {
            self.visited_count += 1;
            if !collider.parent().is_some_and(|body| self.is_deferred(body)) {
                colliders.push(handle);
            }
        }
        colliders
    }
}
