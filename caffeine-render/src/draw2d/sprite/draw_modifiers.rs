//! Tracks the anchor, parallax, y-sort and button tint that apply to each entity, and computes its
//! drawn pose and sort key.

use caffeine_ecs::{ChangeSet, Slot};
use caffeine_math::{Affine, Color};

use super::{Parallax, QuadKind, SortKey, YSort};
use crate::{
    camera::frame_views::{Space, ViewState},
    draw2d::{anchor::Anchor, text::Text, tile::TileMap},
    spatial::{instance_allocator::InstanceAllocator, radix_sort::float_to_sort_key},
};

/// A [`DrawModifier`] for each entity that has text, a tile map or a modifying component.
#[derive(Default)]
pub(crate) struct DrawModifiers {
    allocator: InstanceAllocator,
    entries: Vec<DrawModifier>,
    /// The entities whose modifier the last change set may have changed. May contain duplicates.
    pub(crate) changed_slots: Vec<Slot>,
    /// Whether any entity has had a y-sort since the last reset.
    pub(super) sorts_by_y: bool,
    pub(super) y_order_changed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct DrawModifier {
    /// Valid, as is `rank`, for entities with text, a tile map or a y-sort. Sprites store their
    /// own.
    pub(crate) pose: Affine,
    pub(crate) rank: u64,
    pub(crate) anchor: Option<Anchor>,
    pub(crate) parallax: Option<Parallax>,
    pub(crate) tint: Option<Color>,
    /// The entity whose y coordinate is the sort key, and its component.
    y_sort: Option<(Slot, YSort)>,
}

impl DrawModifiers {
    pub(crate) fn watch_components(changes: ChangeSet) -> ChangeSet {
        let changes = changes.watch::<Text>().watch::<TileMap>();
        changes.watch_inherited::<Anchor>().watch_inherited::<Parallax>().watch_inherited::<YSort>()
    }

    #[inline]
    pub(crate) fn get(&self, slot: Slot) -> Option<&DrawModifier> {
        Some(&self.entries[self.allocator.get_index(slot)? as usize])
    }

    /// `get_tint` reads the component `T` that tints an entity.
    pub(super) fn apply<T: 'static>(&mut self, changes: &ChangeSet, get_tint: fn(&T) -> Color) {
        self.changed_slots.clear();
        self.sorts_by_y &= !changes.is_reset();
        if !self.allocator.is_empty() {
            for instance_index in self.allocator.list_despawned_indices(changes) {
                self.changed_slots.extend(self.allocator.get_owner(instance_index));
                self.allocator.release(instance_index);
            }
        }
        self.apply_components(changes.components::<Text>(), |_, _| {});
        self.apply_components(changes.components::<TileMap>(), |_, _| {});
        self.apply_components(changes.components(), |entry, source| {
            entry.tint = source.map(get_tint)
        });
        self.apply_components(changes.inherited(), |entry, anchor| {
            entry.anchor = anchor.map(|anchor| anchor.component)
        });
        self.apply_components(changes.inherited(), |entry, parallax| {
            entry.parallax = parallax.map(|parallax| parallax.component)
        });
        let sorts = changes.inherited::<YSort>();
        self.apply_components(sorts, |entry, sort| {
            entry.y_sort = sort.map(|sort| (sort.source, sort.component))
        });
        self.sorts_by_y |= sorts.iter().any(|(_, sort)| sort.is_some());
        self.y_order_changed |= !sorts.is_empty();
        if self.allocator.is_empty() {
            return;
        }
        let lookup = self.allocator.get_lookup();
        changes.for_each_pose(
            move |slot| Some((slot, lookup(slot)?)),
            |(slot, instance_index), pose| {
                let entry = &mut self.entries[instance_index as usize];
                self.y_order_changed |= entry.y_sort.is_some_and(|(source, _)| source == slot)
                    && entry.pose.translation().y != pose.translation().y;
                entry.pose = *pose;
                self.changed_slots.push(slot);
            },
        );
        for &(slot, rank) in changes.ranks() {
            if let Some(instance_index) = self.allocator.get_index(slot) {
                self.entries[instance_index as usize].rank = rank;
            }
        }
    }

    /// Returns the [`SortKey::y`] of the entity in `slot`.
    #[inline]
    pub(crate) fn get_y_key(&self, slot: Slot) -> u32 {
        let source = self.get(slot).and_then(|entry| entry.y_sort);
        let y = |(source, sort): (Slot, YSort)| {
            Some(self.get(source)?.pose.translation().y + sort.offset)
        };
        source.and_then(y).map_or(0, SortKey::compute_y_key)
    }

    /// Returns the drawn pose and sort key of an entity's quads of `kind`, given its world `pose`,
    /// or `None` if they are hidden.
    #[inline]
    pub(crate) fn resolve_pose_and_sort_key(
        &self,
        slot: Slot,
        mut pose: Affine,
        rank: u64,
        kind: QuadKind,
        layer: i32,
        view_state: &ViewState,
    ) -> Option<(Affine, SortKey)> {
        let (space, offset) = match self.get(slot)? {
            DrawModifier { anchor: Some(anchor), .. } => {
                let hud = view_state.get_hud_rect()?;
                (Space::Hud, Some(hud.center() + anchor.offset(hud.size())))
            }
            entry => (
                Space::World,
                entry
                    .parallax
                    .map(|parallax| parallax.compute_offset(view_state.get_parallax_origin())),
            ),
        };
        if let Some(offset) = offset {
            pose.rows[0][3] += offset.x;
            pose.rows[1][3] += offset.y;
        }
        let z = float_to_sort_key(pose.translation().z);
        let y = self.get_y_key(slot);
        Some((pose, SortKey { space, layer, z, y, rank, kind }))
    }

    fn apply_components<T>(
        &mut self,
        components: &[(Slot, Option<T>)],
        set: impl Fn(&mut DrawModifier, Option<&T>),
    ) {
        for (slot, component) in components {
            let instance_index = match self.allocator.get_index(*slot) {
                Some(instance_index) => instance_index as usize,
                None if component.is_none() || *slot == Slot::SCENE => continue,
                None => {
                    let instance_index = self.allocator.allocate(Some(*slot)) as usize;
                    self.entries.resize_with(
                        self.entries.len().max(instance_index + 1),
                        DrawModifier::default,
                    );
                    self.entries[instance_index] = DrawModifier::default();
                    instance_index
                }
            };
            set(&mut self.entries[instance_index], component.as_ref());
            self.changed_slots.push(*slot);
        }
    }
}

impl DrawModifier {
    /// Returns whether the entity is drawn offset from its world pose.
    pub(crate) fn has_offset(&self) -> bool {
        self.anchor.is_some() || self.parallax.is_some()
    }
}

impl SortKey {
    /// Returns a key that increases as `y` decreases, and is never 0.
    #[inline]
    pub(crate) fn compute_y_key(y: f32) -> u32 {
        float_to_sort_key(-y).max(1)
    }
}
