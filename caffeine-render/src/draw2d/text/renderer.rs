//! Retains every [`Text`] of a world. Each is laid out when it changes, and has quads only while
//! visible.

use caffeine_ecs::{AssetId, ChangeSet, Slot};
use caffeine_math::{Affine, Color, Rect2D, Vec2};

use super::{
    Font, Text,
    glyph_cache::{GlyphCache, RasterScale},
    layout::{FontCache, TextLayout},
};
use crate::{
    camera::{frame_views::ViewState, plane_projection::PlaneProjection},
    draw2d::sprite::{
        DrawModifier, DrawModifiers, QuadBuildContext, QuadGroup, QuadKind, QuadPicker, QuadStyle,
        SortKey, SpriteStore,
    },
    spatial::{instance_allocator::InstanceAllocator, loose_grid::LooseGrid},
};

#[derive(Default)]
pub(crate) struct TextRenderer {
    allocator: InstanceAllocator,
    instances: Vec<Option<TextInstance>>,
    grid: LooseGrid,
    fonts: FontCache,
    glyph_cache: GlyphCache,
    /// The instance indices of the texts drawn in the last frame, ascending.
    visible: Vec<u32>,
    /// The instances that the current frame's views before the last one showed.
    visible_in_earlier_views: Vec<u32>,
    style_scratch: Vec<QuadStyle>,
}

struct TextInstance {
    slot: Slot,
    text: Text,
    layout: TextLayout,
    quads: QuadGroup,
    /// The raster scale, tint and glyph cache generation that `quads` were built for. `None` if
    /// they are outdated.
    build_key: Option<(RasterScale, Color, u32)>,
}

impl TextRenderer {
    pub(crate) fn apply(
        &mut self,
        changes: &ChangeSet,
        modifiers: &DrawModifiers,
        store: &mut SpriteStore,
    ) {
        if !self.allocator.is_empty() {
            for instance_index in self.allocator.list_despawned_indices(changes) {
                self.remove(instance_index, store);
            }
        }
        for (slot, text) in changes.components::<Text>() {
            match (text, self.allocator.get_index(*slot)) {
                (Some(text), instance_index) if *slot != Slot::SCENE => {
                    let instance_index =
                        instance_index.unwrap_or_else(|| self.allocator.allocate(Some(*slot)));
                    self.set_text(instance_index as usize, *slot, text);
                }
                (None, Some(instance_index)) => self.remove(instance_index, store),
                _ => {}
            }
        }
        for &slot in &modifiers.changed_slots {
            self.update_grid_cell(slot, modifiers);
        }
    }

    pub(crate) fn set_font(&mut self, id: AssetId, font: Option<Font>, modifiers: &DrawModifiers) {
        self.fonts.set(id, font);
        let users =
            self.instances.iter_mut().flatten().filter(|instance| instance.text.font == Some(id));
        let slots = users.map(|instance| {
            self.fonts.compute_layout(&instance.text, &mut instance.layout);
            instance.build_key = None;
            instance.slot
        });
        let slots: Vec<_> = slots.collect();
        for slot in slots {
            self.update_grid_cell(slot, modifiers);
        }
    }

    pub(crate) fn wanted_fonts(&self) -> Vec<AssetId> {
        self.fonts.requested.iter().copied().collect()
    }

    /// Builds the quads of the texts that may intersect the world rectangle `area`, and of those
    /// with an anchor or parallax.
    pub(crate) fn build_quads(&mut self, context: &mut QuadBuildContext, area: Rect2D) {
        self.glyph_cache.evict_if_over_budget(context.atlas);
        let mut visible = Vec::new();
        self.grid.query_area(area, |instance_indices| visible.extend(instance_indices));
        visible.sort_unstable();
        visible
            .retain(|&instance_index| self.build_instance_quads(instance_index, context).is_some());
        context.stats.lines_shaped += self.fonts.take_lines_shaped();
        if !context.is_last_view {
            self.visible_in_earlier_views.extend(visible);
            return;
        }
        if !self.visible_in_earlier_views.is_empty() {
            visible.append(&mut self.visible_in_earlier_views);
            visible.sort_unstable();
            visible.dedup();
        }
        for instance_index in std::mem::replace(&mut self.visible, visible) {
            if self.visible.binary_search(&instance_index).is_err()
                && let Some(instance) = &mut self.instances[instance_index as usize]
            {
                context.store.release_quads(&mut instance.quads);
                instance.build_key = None;
            }
        }
        context.stats.glyph_texels = self.glyph_cache.texel_count();
    }

    pub(crate) fn pick(&self, picker: &mut QuadPicker) {
        self.grid.query_area(picker.compute_query_area(), |instance_indices| {
            for instance in instance_indices
                .iter()
                .filter_map(|&instance_index| self.instances[instance_index as usize].as_ref())
            {
                if let Some((pose, sort_key, _)) =
                    instance.resolve_pose(picker.modifiers, picker.view_state)
                {
                    let block = instance.layout.block;
                    let is_opaque = instance.text.color.a > 0.0;
                    picker.test_plane(instance.slot, &pose, sort_key, |point| {
                        block.contains(point).then_some(is_opaque)
                    });
                }
            }
        });
    }

    pub(crate) fn local_bounds(&self, slot: Slot) -> Option<Rect2D> {
        Some(self.instances[self.allocator.get_index(slot)? as usize].as_ref()?.layout.block)
    }

    fn set_text(&mut self, instance_index: usize, slot: Slot, text: &Text) {
        self.instances.resize_with(self.instances.len().max(instance_index + 1), || None);
        let old = self.instances[instance_index].as_ref().map(|instance| &instance.text);
        if old == Some(text) {
            return;
        }
        let keeps_layout = old.is_some_and(|old| old.has_same_layout(text));
        let instance = self.instances[instance_index].get_or_insert_with(|| {
            let (layout, quads) = Default::default();
            TextInstance { slot, text: Text::new(""), layout, quads, build_key: None }
        });
        instance.text = text.clone();
        instance.build_key = None;
        if !keeps_layout {
            self.fonts.compute_layout(text, &mut instance.layout);
        }
    }

    fn remove(&mut self, instance_index: u32, store: &mut SpriteStore) {
        if let Some(mut instance) = self.instances[instance_index as usize].take() {
            store.release_quads(&mut instance.quads);
        }
        self.grid.remove(instance_index);
        self.allocator.release(instance_index);
    }

    fn update_grid_cell(&mut self, slot: Slot, modifiers: &DrawModifiers) -> Option<()> {
        let instance_index = self.allocator.get_index(slot)?;
        let modifier = modifiers.get(slot)?;
        let bounds = self.instances[instance_index as usize].as_ref()?.compute_draw_bounds();
        let pose = &modifier.pose;
        let extent = bounds.min().abs().sup(&bounds.max().abs());
        let extent = pose.column(0).xy().abs() * extent.x + pose.column(1).xy().abs() * extent.y;
        // An anchor or parallax can move the text anywhere, so it is never culled by the grid.
        let extent = if modifier.has_offset() { f32::MAX } else { extent.max() };
        self.grid.insert(instance_index, pose.translation().xy().into(), extent);
        Some(())
    }

    fn build_instance_quads(
        &mut self,
        instance_index: u32,
        context: &mut QuadBuildContext,
    ) -> Option<()> {
        let instance = self.instances[instance_index as usize].as_mut()?;
        let (mut pose, sort_key, modifier) =
            instance.resolve_pose(context.modifiers, context.view_state)?;
        let view = context.frame.view(sort_key.space);
        let projection = Some(PlaneProjection::new(view, &pose))
            .filter(|projection| projection.intersects_rect(instance.compute_draw_bounds()))?;
        let scale = projection.compute_pixels_per_unit(instance.layout.block);
        let snap_steps = context.frame.get_snap_steps(sort_key.space);
        let raster_scale = RasterScale::new(instance.text.size, scale, view.is_perspective())?
            .with_row_snapping(snap_steps * pose.column(0).xy().norm());
        if let Some(snap_offset) =
            projection.compute_pixel_snap_offset().filter(|_| snap_steps == 0.0)
        {
            pose = pose * Affine::from_translation(snap_offset.push(0.0));
        }
        let tint = modifier.tint.unwrap_or_default();
        let generation = self.glyph_cache.generation;
        if instance.build_key.is_some_and(|key| {
            key.0.is_approximately_equal(raster_scale) && (key.1, key.2) == (tint, generation)
        }) {
            context.store.set_quads_pose(&mut instance.quads, &pose);
        } else {
            let text = &instance.text;
            let shaper = self.fonts.get_shaper(instance.text.font);
            self.style_scratch.clear();
            self.glyph_cache.append_styles(
                (text, &instance.layout.glyphs),
                tint,
                shaper,
                raster_scale,
                context,
                &mut self.style_scratch,
            );
            context.store.set_quads(&mut instance.quads, &self.style_scratch, &pose);
            instance.build_key = Some((raster_scale, tint, generation));
        }
        context.quad_runs.add(sort_key, &instance.quads.instance_indices);
        context.stats.glyphs += instance.quads.instance_indices.len();
        Some(())
    }
}

impl TextInstance {
    fn resolve_pose<'a>(
        &self,
        modifiers: &'a DrawModifiers,
        view_state: &ViewState,
    ) -> Option<(Affine, SortKey, &'a DrawModifier)> {
        let modifier = modifiers.get(self.slot)?;
        let (pose, sort_key) = modifiers.resolve_pose_and_sort_key(
            self.slot,
            modifier.pose,
            modifier.rank,
            QuadKind::Text,
            self.text.layer,
            view_state,
        )?;
        Some((pose, sort_key, modifier))
    }

    /// Returns conservative local bounds of the drawn quads, which can extend outside the text
    /// block.
    fn compute_draw_bounds(&self) -> Rect2D {
        let block = self.layout.block;
        let margin = Vec2::repeat(self.text.size) + self.text.shadow.abs();
        Rect2D::from_corners(block.min() - margin, block.max() + margin)
    }
}
