//! Sprites that an anchor, parallax or a button tint modifies. They are excluded from the culling
//! grid, and their quads are rebuilt each frame.

use std::ops::RangeInclusive;

use caffeine_ecs::Slot;
use caffeine_math::{Affine, Rect2D, Vec2};
use foldhash::HashMap;

use super::{
    DrawModifiers, QuadBuildContext, QuadGroup, QuadKind, QuadPicker, QuadStyle, SortKey,
    SpriteStore,
};
use crate::{
    camera::{frame_views::ViewState, plane_projection::PlaneProjection},
    texture::atlas::TextureAtlas,
};

/// The maximum number of repeats of one sprite in a frame.
const MAX_REPEATS: i64 = 1 << 14;

#[derive(Default)]
pub(super) struct ViewDependentSprites {
    quads_by_slot: HashMap<Slot, QuadGroup>,
    style_scratch: Vec<QuadStyle>,
}

/// One sprite with its modifiers applied for the current view.
struct ViewDependentSprite {
    instance_index: u32,
    pose: Affine,
    sort_key: SortKey,
    style: QuadStyle,
    /// The distance between repeats along each local axis.
    periods: [Option<f32>; 2],
}

impl ViewDependentSprites {
    pub(super) fn apply(&mut self, modifiers: &DrawModifiers, store: &mut SpriteStore) {
        for &slot in &modifiers.changed_slots {
            let is_view_dependent =
                modifiers.get(slot).is_some_and(|entry| entry.has_offset() || entry.tint.is_some());
            let instance_index = store.allocator.get_index(slot);
            if let Some(instance_index) = instance_index.filter(|_| is_view_dependent) {
                self.quads_by_slot.entry(slot).or_default();
                store.grid.exclude(instance_index);
            } else if let Some(mut quads) = self.quads_by_slot.remove(&slot) {
                store.release_quads(&mut quads);
                if let Some(instance_index) = instance_index {
                    store.reinsert_in_grid(instance_index);
                }
            }
        }
    }

    pub(super) fn build_quads(&mut self, context: &mut QuadBuildContext) {
        for (&slot, quads) in &mut self.quads_by_slot {
            let Some(sprite) = ViewDependentSprite::resolve(
                slot,
                context.store,
                context.modifiers,
                context.view_state,
            ) else {
                context.store.release_quads(quads);
                continue;
            };
            let projection =
                PlaneProjection::new(context.frame.view(sprite.sort_key.space), &sprite.pose);
            self.style_scratch.clear();
            self.style_scratch.extend(
                sprite
                    .generate_repeats(&projection)
                    .filter(|style| projection.intersects_rect(style.quad())),
            );
            context.store.set_quads(quads, &self.style_scratch, &sprite.pose);
            context.quad_runs.add(sprite.sort_key, &quads.instance_indices);
            context.stats.sprites += quads.instance_indices.len();
        }
    }

    pub(super) fn pick(&self, picker: &mut QuadPicker, store: &SpriteStore, atlas: &TextureAtlas) {
        for &slot in self.quads_by_slot.keys() {
            let Some(sprite) =
                ViewDependentSprite::resolve(slot, store, picker.modifiers, picker.view_state)
            else {
                continue;
            };
            let quad = sprite.style.quad();
            picker.test_plane(slot, &sprite.pose, sprite.sort_key, |point| {
                let from_corner = point - quad.min();
                let wrap =
                    |i: usize| sprite.periods[i].map(|period| from_corner[i].rem_euclid(period));
                let point = quad.min() + Vec2::from_fn(|i, _| wrap(i).unwrap_or(from_corner[i]));
                store.is_opaque_at(sprite.instance_index, point, atlas)
            });
        }
    }
}

impl ViewDependentSprite {
    fn resolve(
        slot: Slot,
        store: &SpriteStore,
        modifiers: &DrawModifiers,
        view_state: &ViewState,
    ) -> Option<Self> {
        let instance_index = store.allocator.get_index(slot)?;
        let modifier = modifiers.get(slot)?;
        let index = instance_index as usize;
        let (pose, sort_key) = modifiers.resolve_pose_and_sort_key(
            slot,
            store.pose(instance_index),
            store.ranks[index],
            QuadKind::Sprite,
            store.layers[index],
            view_state,
        )?;
        let style = *store.get_style(instance_index);
        let style =
            modifier.tint.map_or(style, |tint| style.with_tint(tint.to_premultiplied_linear()));
        let period = |axis: usize| {
            let parallax = modifier
                .parallax
                .filter(|parallax| [parallax.repeat_x, parallax.repeat_y][axis])?;
            let local_period = parallax.period[axis] / pose.column(axis).norm();
            Some(if local_period > 0.0 { local_period } else { style.quad().size()[axis] })
        };
        Some(Self { instance_index, pose, sort_key, style, periods: [0, 1].map(period) })
    }

    /// Returns the styles of the repeats near the view, or the sprite's own style if it does not
    /// repeat.
    fn generate_repeats(&self, projection: &PlaneProjection) -> impl Iterator<Item = QuadStyle> {
        let quad = self.style.quad();
        let repeat_axis_count = self.periods.iter().flatten().count();
        let max_repeats = if repeat_axis_count == 2 { MAX_REPEATS.isqrt() } else { MAX_REPEATS };
        let visible_rect = if repeat_axis_count > 0 { projection.get_visible_rect() } else { None };
        let [columns, rows]: [RangeInclusive<i64>; 2] = [0, 1].map(|axis| {
            let Some(period) = self.periods[axis] else { return 0..=0 };
            let Some(visible_rect) = visible_rect else {
                return -max_repeats / 2..=max_repeats / 2;
            };
            let step = |distance: f32| i64::from((distance / period).floor() as i32);
            let first = step(visible_rect.min()[axis] - quad.max()[axis]);
            let last = step(visible_rect.max()[axis] - quad.min()[axis]);
            let middle = first.midpoint(last);
            first.max(middle - max_repeats / 2)..=last.min(middle + max_repeats / 2)
        });
        let period = Vec2::from(self.periods.map(|period| period.unwrap_or(0.0)));
        let style = self.style;
        rows.flat_map(move |y| columns.clone().map(move |x| Vec2::new(x as f32, y as f32))).map(
            move |step| {
                if repeat_axis_count > 0 {
                    style.with_grid_position(quad, step, period)
                } else {
                    style
                }
            },
        )
    }
}

impl QuadStyle {
    /// Returns this style covering `quad` offset by `steps` times `period`. If `quad` is one period
    /// in size, adjacent edges are computed by the same expression, so rounding leaves no gap.
    #[inline]
    pub(crate) fn with_grid_position(self, quad: Rect2D, steps: Vec2, period: Vec2) -> Self {
        let corner = |steps: Vec2| quad.min() + steps.component_mul(&period);
        self.with_corners(corner(steps), corner(steps.add_scalar(1.0)) + (quad.size() - period))
    }
}
