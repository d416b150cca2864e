//! Ray picking for sprites, tiles and text.

use std::ops::RangeInclusive;

use caffeine_ecs::Slot;
use caffeine_math::{Affine, Ray, Rect2D, Vec2};

use super::{DrawModifiers, SortKey, SpriteStore};
use crate::{
    camera::frame_views::{Space, ViewState},
    texture::atlas::TextureAtlas,
};

/// Finds the topmost quad that a ray intersects. A quad that is opaque at the hit point takes
/// priority over transparent ones.
pub(crate) struct QuadPicker<'a> {
    pub(super) ray: Ray,
    pub(super) distances: RangeInclusive<f32>,
    pub(super) filter: &'a dyn Fn(Slot) -> bool,
    pub(crate) modifiers: &'a DrawModifiers,
    pub(crate) view_state: &'a ViewState,
    pub(super) best_hit: Option<SpriteHit>,
}

/// The intersection of a ray with a sprite, a tile or text.
pub(crate) struct SpriteHit {
    pub(crate) slot: Slot,
    pub(crate) distance: f32,
    /// False if the quad is transparent at the hit point.
    pub(crate) is_opaque: bool,
    sort_key: SortKey,
}

impl QuadPicker<'_> {
    /// Returns the XY bounds of the ray segment in world space.
    pub(crate) fn compute_query_area(&self) -> Rect2D {
        let ends = [*self.distances.start(), *self.distances.end()];
        let [start, end] = ends.map(|distance| self.ray.point_at(distance.clamp(-1e7, 1e7)).xy());
        // Pad for rounding error: in a long rectangle, corner plus size only approximates the
        // opposite corner.
        let padding = Vec2::repeat((end - start).amax() * 1e-6);
        Rect2D::from_corners(start.inf(&end) - padding, start.sup(&end) + padding)
    }

    /// Intersects the ray with the XY plane of `pose`, and keeps the hit if it is the best so far.
    /// `is_opaque_at` returns `None` for a local point outside the shape.
    pub(crate) fn test_plane(
        &mut self,
        slot: Slot,
        pose: &Affine,
        sort_key: SortKey,
        is_opaque_at: impl FnOnce(Vec2) -> Option<bool>,
    ) {
        let in_hud = sort_key.space == Space::Hud;
        let ray = if in_hud { self.view_state.convert_ray_to_hud(&self.ray) } else { self.ray };
        let (local, distance) =
            ray.intersect_parametric_plane(pose.translation(), pose.column(0), pose.column(1));
        let distance = if in_hud { 0.0 } else { distance };
        if self.distances.contains(&distance)
            && let Some(is_opaque) = is_opaque_at(local.into())
            && self
                .best_hit
                .as_ref()
                .is_none_or(|best| (is_opaque, sort_key) >= (best.is_opaque, best.sort_key))
            && (self.filter)(slot)
        {
            self.best_hit = Some(SpriteHit { slot, distance, is_opaque, sort_key });
        }
    }
}

impl SpriteStore {
    pub(super) fn pick(&self, picker: &mut QuadPicker, atlas: &TextureAtlas) {
        self.grid.query_area(picker.compute_query_area(), |instance_indices| {
            for &instance_index in instance_indices {
                let Some(slot) = self.allocator.get_owner(instance_index) else { continue };
                let sort_key = self.compute_sort_key(instance_index, picker.modifiers);
                picker.test_plane(slot, &self.pose(instance_index), sort_key, |point| {
                    self.is_opaque_at(instance_index, point, atlas)
                });
            }
        });
    }

    /// Returns whether a sprite is opaque at the local `point`, or `None` if `point` is outside it.
    pub(super) fn is_opaque_at(
        &self,
        instance_index: u32,
        point: Vec2,
        atlas: &TextureAtlas,
    ) -> Option<bool> {
        let sprite =
            self.style_table.get_source(self.style_indices.items[instance_index as usize])?;
        self.get_style(instance_index)
            .is_opaque_at(point, sprite.texture.and_then(|id| atlas.get(id)))
    }
}
