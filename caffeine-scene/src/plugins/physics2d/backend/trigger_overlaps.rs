//! Finds the overlaps of triggers that begin and end, in the order of each collider's path.
//!
//! Only the colliders that have moved or changed are tested. Their current poses are tested at the
//! start of a step. At its end, the paths of the fast ones are swept for colliders that they passed
//! through.

use caffeine_ecs::{EntityId, World};
use foldhash::HashSet;
use rapier2d::prelude::{Collider, QueryFilter, RigidBodyHandle, Vector};

use super::{
    PhysicsState,
    contacts::ContactKey,
    convert::{ColliderIds, to_rounded_box, to_vec2},
    rounded_box::{RoundedBox, Separation},
    triggers::{ColliderKey, TriggerClass, compute_path_bounds},
};
use crate::{components::scripts::Scripts, plugins::physics2d::TriggerEntry};

/// The separation, in metres, at which a sweep reaches a collider.
const SWEEP_TOLERANCE: f32 = 0.001;

/// A trigger or a solid collider, as one side of a pair.
#[derive(Clone, Copy)]
struct PairMember<'a> {
    key: ColliderKey,
    collider: &'a Collider,
    body: Option<RigidBodyHandle>,
    /// `None` for a solid collider.
    class: Option<TriggerClass>,
    is_static: bool,
    /// The displacement in the last step.
    displacement: Vector,
}

/// An overlap that has begun, and is not reported yet.
pub(super) struct PendingEntry {
    entry: TriggerEntry,
    /// Whether the overlap has also ended within the step.
    is_pass_through: bool,
}

impl PhysicsState {
    /// Tests the current poses of the changed colliders. Ends the overlaps that have separated, and
    /// returns the new ones.
    pub(super) fn update_overlaps(&mut self, world: &World) -> Vec<PendingEntry> {
        let mut changed = std::mem::take(&mut self.triggers.changed);
        let mut entries = Vec::new();
        if !changed.is_empty() {
            self.update_broad_phase();
            changed.sort_unstable();
            changed.dedup();
        }
        let mut candidates = Vec::new();
        for key in changed.drain(..) {
            for other in self.list_overlaps(key) {
                let pair = self.get_member(key).zip(self.get_member(other));
                if !pair.is_some_and(|(own, other)| {
                    self.is_reported(&own, &other, world) && are_overlapping(&own, &other)
                }) {
                    self.end_overlap(key, other);
                }
            }
            self.collect_candidates(key, world, &mut candidates);
            for other_key in candidates.drain(..) {
                let Some((own, other)) = self.get_member(key).zip(self.get_member(other_key))
                else {
                    continue;
                };
                if are_overlapping(&own, &other) {
                    let mut entry = self.sweep_pair(&own, &other).unwrap_or_else(|| {
                        build_entry([&own, &other], to_relative_shapes(&own, &other), 0.0)
                    });
                    entry.time -= 1.0;
                    entries.push(PendingEntry { entry, is_pass_through: false });
                    self.triggers.overlaps.extend([(key, other_key), (other_key, key)]);
                }
            }
        }
        self.triggers.changed = changed;
        self.triggers.displacements.clear();
        entries
    }

    /// Sweeps the colliders that have moved by more than half their size in this step. If one has
    /// passed through another, returns all the entries on its path, so that they stay in order.
    pub(super) fn sweep_fast_colliders(&mut self, world: &World) -> Vec<PendingEntry> {
        let tolerance = self.metres_to_units(SWEEP_TOLERANCE);
        let mut entries = Vec::new();
        let mut candidates = Vec::new();
        let mut path_entries = Vec::new();
        let mut reported_pairs = HashSet::default();
        for index in 0..self.triggers.changed.len() {
            let key = self.triggers.changed[index];
            if !self.get_member(key).is_some_and(|own| own.is_fast()) {
                continue;
            }
            self.collect_candidates(key, world, &mut candidates);
            path_entries.clear();
            path_entries.extend(candidates.drain(..).filter_map(|other_key| {
                let own = self.get_member(key)?;
                let other = self.get_member(other_key)?;
                let entry = self.sweep_pair(&own, &other)?;
                let Separation { distance, normal } = compute_separation(&own, &other);
                let is_receding = normal.dot(&to_vec2(own.displacement - other.displacement)) > 0.0;
                let is_pass_through = distance > tolerance || distance > 0.0 && is_receding;
                (is_pass_through || distance <= 0.0)
                    .then_some((other_key, PendingEntry { entry, is_pass_through }))
            }));
            if !path_entries.iter().any(|(_, pending)| pending.is_pass_through) {
                continue;
            }
            for (other_key, pending) in path_entries.drain(..) {
                if reported_pairs.insert((key.min(other_key), key.max(other_key))) {
                    if !pending.is_pass_through {
                        self.triggers.overlaps.extend([(key, other_key), (other_key, key)]);
                    }
                    entries.push(pending);
                }
            }
        }
        entries
    }

    /// Emits the events of `entries`, earliest first.
    pub(super) fn report_entries(&mut self, mut entries: Vec<PendingEntry>) {
        entries.sort_by(|a, b| a.entry.time.total_cmp(&b.entry.time));
        for PendingEntry { entry, is_pass_through } in entries {
            self.contacts.begin_overlap(entry);
            if is_pass_through {
                let TriggerEntry { trigger, other, .. } = entry;
                self.contacts.end_contact(ContactKey::Trigger { trigger, other });
            }
        }
    }

    /// Ends all overlaps of collider `key`, which is about to be removed.
    pub(super) fn end_overlaps(&mut self, key: ColliderKey) {
        for other in self.list_overlaps(key) {
            self.end_overlap(key, other);
        }
    }

    fn end_overlap(&mut self, a: ColliderKey, b: ColliderKey) {
        self.triggers.overlaps.remove(&(a, b));
        self.triggers.overlaps.remove(&(b, a));
        if let Some((a, b)) = self.get_member(a).zip(self.get_member(b)) {
            let [trigger, other] = if is_first_in_event(&a, &b) { [a, b] } else { [b, a] };
            let pair =
                ContactKey::Trigger { trigger: trigger.get_entity(), other: other.get_entity() };
            self.contacts.end_contact(pair);
        }
    }

    fn list_overlaps(&self, key: ColliderKey) -> Vec<ColliderKey> {
        let range = (key, ColliderKey::Trigger(0))..=(key, ColliderKey::Solid(u32::MAX));
        self.triggers.overlaps.range(range).map(|&(_, other)| other).collect()
    }

    /// Adds to `candidates` the colliders near the path of collider `key` with which a new overlap
    /// would be reported.
    fn collect_candidates(
        &mut self,
        key: ColliderKey,
        world: &World,
        candidates: &mut Vec<ColliderKey>,
    ) {
        let Some(own) = self.get_member(key) else { return };
        let bounds = compute_path_bounds(own.collider, own.displacement);
        for class in [TriggerClass::Static, TriggerClass::Observed, TriggerClass::Unobserved] {
            let tree = self.triggers.get_tree(class);
            let is_relevant = !tree.is_empty()
                && match class {
                    TriggerClass::Static => !own.is_static,
                    TriggerClass::Observed => true,
                    TriggerClass::Unobserved => self.is_observed(&own, world),
                };
            if is_relevant {
                candidates.extend(tree.intersect_aabb(&bounds).map(ColliderKey::Trigger));
            }
        }
        if own.class.is_some() {
            let query = self.rapier.query_pipeline_with_filter(QueryFilter::new());
            let solids = query.intersect_aabb_conservative(bounds);
            candidates
                .extend(solids.map(|(solid, _)| ColliderKey::Solid(solid.into_raw_parts().0)));
        }
        let visited_count = candidates.len();
        candidates.retain(|&other_key| {
            self.get_member(other_key).is_some_and(|other| self.is_reported(&own, &other, world))
                && !self.triggers.overlaps.contains(&(key, other_key))
        });
        self.pair_stats.trigger_pairs += visited_count as u64;
    }

    fn get_member(&self, key: ColliderKey) -> Option<PairMember<'_>> {
        let (collider, body, class, has_path) = match key {
            ColliderKey::Trigger(index) => {
                let trigger = self.triggers.get(index)?;
                (&trigger.collider, trigger.body, Some(trigger.class), trigger.has_path)
            }
            ColliderKey::Solid(index) => {
                let (collider, _) = self.rapier.colliders.get_unknown_gen(index)?;
                (collider, collider.parent(), None, true)
            }
        };
        let is_static =
            body.and_then(|body| self.rapier.bodies.get(body)).is_none_or(|body| body.is_fixed());
        let displacement = self.triggers.get_displacement(body.filter(|_| has_path));
        Some(PairMember { key, collider, body, class, is_static, displacement })
    }

    /// Returns whether an overlap of `a` and `b` emits events.
    fn is_reported(&self, a: &PairMember, b: &PairMember, world: &World) -> bool {
        a.key != b.key
            && a.body != b.body
            && !(a.is_static && b.is_static)
            && a.collider.collision_groups().test(b.collider.collision_groups())
            && (self.is_observed(a, world) || self.is_observed(b, world))
    }

    fn is_observed(&self, member: &PairMember, world: &World) -> bool {
        match member.class {
            _ if !self.triggers.is_filtering => true,
            Some(TriggerClass::Observed) => true,
            Some(TriggerClass::Unobserved) => false,
            Some(TriggerClass::Static) | None => {
                world.get::<Scripts>(member.get_entity()).is_some()
            }
        }
    }

    /// Returns the first contact of `own` and `other` in their last move, or `None` if they began
    /// it overlapping or never touched.
    fn sweep_pair(&self, own: &PairMember, other: &PairMember) -> Option<TriggerEntry> {
        let [own_shape, other_shape] = to_relative_shapes(own, other);
        let motion = to_vec2(own.displacement - other.displacement);
        let start = own_shape.translate(-motion);
        if start.compute_separation(&other_shape).distance <= 0.0 {
            return None;
        }
        let (fraction, _) =
            start.sweep(motion, &other_shape, self.metres_to_units(SWEEP_TOLERANCE))?;
        let time = fraction.clamp(0.0, 1.0);
        let rewind = |shape: RoundedBox, member: &PairMember| {
            shape.translate(to_vec2(member.displacement) * (time - 1.0))
        };
        Some(build_entry([own, other], [rewind(own_shape, own), rewind(other_shape, other)], time))
    }
}

impl PairMember<'_> {
    fn is_fast(&self) -> bool {
        let shape = to_rounded_box(self.collider, self.collider.translation());
        self.displacement.length() > shape.half_extents.min() + shape.radius
    }

    fn get_entity(&self) -> EntityId {
        ColliderIds::from_collider(self.collider).entity
    }
}

/// Returns whether events name `a` as the trigger. Of two triggers, that is the one with the lower
/// id.
fn is_first_in_event(a: &PairMember, b: &PairMember) -> bool {
    (a.class.is_none(), a.get_entity()) < (b.class.is_none(), b.get_entity())
}

/// Returns the shapes of `own` and `other`, relative to the centre of `own`.
fn to_relative_shapes(own: &PairMember, other: &PairMember) -> [RoundedBox; 2] {
    [own, other].map(|member| to_rounded_box(member.collider, own.collider.translation()))
}

/// Computes the separation in the same way from either side, so that rounding cannot make the two
/// sides disagree about an overlap.
fn compute_separation(own: &PairMember, other: &PairMember) -> Separation {
    if other.key < own.key {
        let separation = compute_separation(other, own);
        return Separation { normal: -separation.normal, ..separation };
    }
    let [own_shape, other_shape] = to_relative_shapes(own, other);
    own_shape.compute_separation(&other_shape)
}

fn are_overlapping(own: &PairMember, other: &PairMember) -> bool {
    compute_separation(own, other).distance <= 0.0
}

/// Builds the entry for `members`, whose `shapes` at `time` are relative to the first one's centre.
fn build_entry(members: [&PairMember; 2], shapes: [RoundedBox; 2], time: f32) -> TriggerEntry {
    let origin = to_vec2(members[0].collider.translation());
    let [trigger, other] = if is_first_in_event(members[0], members[1]) { [0, 1] } else { [1, 0] };
    // Projecting from the smaller shape's centre gives the middle of an edge that touches.
    let size = |shape: &RoundedBox| shape.half_extents.sum() + 2.0 * shape.radius;
    let [small, large] =
        if size(&shapes[0]) <= size(&shapes[1]) { shapes } else { [shapes[1], shapes[0]] };
    let on_small = small.find_closest_point(large.find_closest_point(small.center));
    TriggerEntry {
        trigger: members[trigger].get_entity(),
        other: members[other].get_entity(),
        point: origin + large.find_closest_point(on_small),
        normal: shapes[trigger].compute_separation(&shapes[other]).normal.add_scalar(0.0),
        time,
        is_moving: [trigger, other].map(|index| members[index].displacement != Vector::ZERO),
    }
}
