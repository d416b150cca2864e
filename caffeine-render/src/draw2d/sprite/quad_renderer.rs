//! Stores, culls, sorts and draws the quads of sprites, tiles and glyphs. It has no view of its
//! own: each step receives one.

use std::ops::RangeInclusive;

use caffeine_ecs::{AssetId, ChangeSet, Slot};
use caffeine_math::{Affine, Color, Ray, Rect2D};
use foldhash::HashSet;

use super::{
    DrawModifiers, QuadBuildContext, QuadGroup, QuadKind, QuadPicker, QuadStyle, SortKey,
    SpriteOutput, SpriteRenderer, SpriteStore, picker::SpriteHit, pipeline::SpritePipeline,
    quad_sorter::QuadSorter, view_dependent::ViewDependentSprites,
};
use crate::{
    camera::frame_views::{FrameViews, Space, ViewState},
    draw2d::{
        text::{Font, TextRenderer},
        tile::TileMapRenderer,
    },
    gpu::{
        device::RenderDevice,
        error::RenderError,
        pipeline::PassFormat,
        stats::DrawStats,
        storage_buffer::{StorageBuffer, UploadStats},
    },
    texture::{atlas::TextureAtlas, sprite_texture::SpriteTexture},
};

/// The retained 2D content behind a [`BatchRenderer`](crate::BatchRenderer), which documents the
/// methods that it forwards.
pub(crate) struct QuadRenderer {
    device: RenderDevice,
    atlas: TextureAtlas,
    store: SpriteStore,
    modifiers: DrawModifiers,
    view_dependent: ViewDependentSprites,
    tile_maps: TileMapRenderer,
    labels: TextRenderer,
    letterbox_quads: QuadGroup,
    order: QuadSorter,
    pipeline: SpritePipeline,
    /// Textures that changed since the last frame. The styles that use them must be rebuilt.
    changed_textures: HashSet<AssetId>,
    /// The instance indices of directly submitted sprites. The nth submission of each frame reuses
    /// the nth index, so a stable submission order uploads little more than a world would.
    submitted_indices: Vec<u32>,
    submitted_count: usize,
}

impl QuadRenderer {
    pub(crate) fn new(device: &RenderDevice) -> Self {
        Self {
            device: device.clone(),
            atlas: TextureAtlas::new(device),
            store: SpriteStore::new(device),
            modifiers: DrawModifiers::default(),
            view_dependent: ViewDependentSprites::default(),
            tile_maps: TileMapRenderer::default(),
            labels: TextRenderer::default(),
            letterbox_quads: QuadGroup::default(),
            order: QuadSorter::new(device),
            pipeline: SpritePipeline::new(device),
            changed_textures: HashSet::default(),
            submitted_indices: Vec::new(),
            submitted_count: 0,
        }
    }

    pub(crate) fn set_texture(&mut self, id: AssetId, texture: &SpriteTexture) {
        self.atlas.set(id, Some(texture));
        self.changed_textures.insert(id);
    }

    pub(crate) fn set_texture_missing(&mut self, id: AssetId) {
        self.atlas.set(id, None);
        self.changed_textures.insert(id);
    }

    pub(crate) fn remove_texture(&mut self, id: AssetId) {
        self.atlas.remove(id);
        self.changed_textures.insert(id);
    }

    pub(crate) fn set_font(&mut self, id: AssetId, font: &Font) {
        self.labels.set_font(id, Some(font.clone()), &self.modifiers);
    }

    pub(crate) fn set_font_missing(&mut self, id: AssetId) {
        self.labels.set_font(id, Some(Font::bundled()), &self.modifiers);
    }

    pub(crate) fn remove_font(&mut self, id: AssetId) {
        self.labels.set_font(id, None, &self.modifiers);
    }

    pub(crate) fn submit(&mut self, sprite: &SpriteRenderer, world_from_local: &Affine) {
        if self.submitted_count == self.submitted_indices.len() {
            let instance_index = self.store.add(None, sprite, &mut self.atlas);
            self.store.set_rank(instance_index, (u64::MAX << 32) + self.submitted_count as u64);
            self.submitted_indices.push(instance_index);
        }
        let instance_index = self.submitted_indices[self.submitted_count];
        self.store.set_sprite(instance_index, sprite, &mut self.atlas);
        self.store.set_pose(instance_index, world_from_local);
        self.submitted_count += 1;
    }

    pub(crate) fn texture_size(&self, id: AssetId) -> Option<[u32; 2]> {
        Some(self.atlas.get(id)?.size)
    }

    pub(crate) fn local_bounds(&self, slot: Slot) -> Option<Rect2D> {
        let sprite =
            self.store.allocator.get_index(slot).map(|index| self.store.get_style(index).quad());
        let parts = [sprite, self.tile_maps.local_bounds(slot), self.labels.local_bounds(slot)];
        parts.into_iter().flatten().reduce(|a, b| a.union(&b))
    }

    pub(crate) fn list_requested_textures(&self) -> Vec<AssetId> {
        let mut ids: Vec<_> = self.atlas.requested.iter().copied().collect();
        ids.sort_unstable();
        ids
    }

    pub(crate) fn list_requested_fonts(&self) -> Vec<AssetId> {
        self.labels.wanted_fonts()
    }

    #[inline]
    pub(crate) fn pose(&self, slot: Slot) -> Option<Affine> {
        let sprite = self.store.allocator.get_index(slot).map(|instance_index| {
            // The Z axis is not stored. Zero it, so that it is never detected as flipped.
            Affine {
                rows: self
                    .store
                    .pose(instance_index)
                    .rows
                    .map(|[x, y, _, translation]| [x, y, 0.0, translation]),
            }
        });
        sprite.or_else(|| Some(self.modifiers.get(slot)?.pose))
    }

    pub(crate) fn set_pixel_art(&mut self, is_pixel_art: bool) {
        if self.store.is_pixel_art() != is_pixel_art {
            self.store.style_table.is_pixel_art = is_pixel_art;
            self.store.rebuild_styles(|_| true, &mut self.atlas);
            self.tile_maps.invalidate_textures(&|_| true, &mut self.store, &mut self.atlas);
        }
    }

    /// `get_tint` reads the component `T` that tints an entity.
    pub(crate) fn apply<T: 'static>(&mut self, changes: &ChangeSet, get_tint: fn(&T) -> Color) {
        self.store.apply(changes, &mut self.atlas);
        self.modifiers.apply(changes, get_tint);
        self.view_dependent.apply(&self.modifiers, &mut self.store);
        self.tile_maps.apply(changes, &mut self.store, &mut self.atlas);
        self.labels.apply(changes, &self.modifiers, &mut self.store);
    }

    /// Removes the sprites that were not submitted again since the last frame.
    pub(crate) fn begin_frame(&mut self) {
        for instance_index in
            self.submitted_indices.drain(std::mem::take(&mut self.submitted_count)..).rev()
        {
            self.store.remove(instance_index);
        }
        self.refresh_changed_textures();
    }

    /// Culls, orders and uploads the quads of one view.
    pub(crate) fn prepare(
        &mut self,
        view_state: &ViewState,
        frame: &FrameViews,
        is_last_view: bool,
        stats: &mut DrawStats,
    ) -> Result<(), RenderError> {
        let mut context = QuadBuildContext {
            store: &mut self.store,
            atlas: &mut self.atlas,
            quad_runs: &mut self.order.quad_runs,
            modifiers: &self.modifiers,
            view_state,
            frame,
            is_last_view,
            stats,
        };
        let area = frame.view(Space::World).get_visible_area();
        self.tile_maps.build_quads(&mut context);
        self.view_dependent.build_quads(&mut context);
        self.labels.build_quads(&mut context, area);
        self.build_letterbox_quads(frame);

        let has_one_sheet = self.atlas.sheets[1..].iter().all(Option::is_none);
        stats.sorted |=
            self.order.update(&mut self.store, &mut self.modifiers, area, has_one_sheet);
        stats.sprites += self.order.sprite_count();
        stats.uploaded_bytes += self.upload(frame)?;
        Ok(())
    }

    /// Records the prepared quads of `space`. Returns the draw call count.
    pub(crate) fn record_draws(
        &mut self,
        pass: &mut wgpu::RenderPass,
        format: PassFormat,
        space: Space,
        output: SpriteOutput,
    ) -> usize {
        let mut draw_call_count = 0;
        for (_, sheet, quads) in self.order.batches.iter().filter(|batch| batch.0 == space) {
            self.pipeline.bind_to_pass(pass, format, output, space, *sheet);
            pass.draw_indexed(quads.start * 6..quads.end * 6, 0, 0..1);
            draw_call_count += 1;
        }
        draw_call_count
    }

    /// Returns the topmost sprite, tile or text that `ray` hits within `distances` and that passes
    /// `filter`.
    pub(crate) fn cast_ray(
        &self,
        view_state: &ViewState,
        ray: Ray,
        distances: RangeInclusive<f32>,
        filter: &dyn Fn(Slot) -> bool,
    ) -> Option<SpriteHit> {
        let Self { modifiers, store, atlas, .. } = self;
        let mut picker =
            QuadPicker { ray, distances, filter, modifiers, view_state, best_hit: None };
        store.pick(&mut picker, atlas);
        self.view_dependent.pick(&mut picker, store, atlas);
        self.tile_maps.pick(&mut picker, atlas);
        self.labels.pick(&mut picker);
        picker.best_hit
    }

    fn build_letterbox_quads(&mut self, frame: &FrameViews) {
        let black = SpriteRenderer { color: Color::BLACK, ..SpriteRenderer::default() };
        let black = QuadStyle::new(&black, self.atlas.resolve(None));
        let styles: Vec<_> = frame
            .compute_letterbox_bars()
            .map(|bar| black.with_corners(bar.min(), bar.max()))
            .collect();
        self.store.set_quads(&mut self.letterbox_quads, &styles, &Affine::IDENTITY);
        let sort_key = SortKey {
            space: Space::Letterbox,
            layer: 0,
            z: 0,
            y: 0,
            rank: 0,
            kind: QuadKind::Sprite,
        };
        self.order.quad_runs.add(sort_key, &self.letterbox_quads.instance_indices);
    }

    fn refresh_changed_textures(&mut self) {
        if self.changed_textures.is_empty() {
            return;
        }
        let is_changed = |id| self.changed_textures.contains(&id);
        self.store.rebuild_styles(|sprite| sprite.texture.is_some_and(is_changed), &mut self.atlas);
        self.tile_maps.invalidate_textures(&is_changed, &mut self.store, &mut self.atlas);
        self.changed_textures.clear();
    }

    fn upload(&mut self, frame: &FrameViews) -> Result<usize, RenderError> {
        let Self { device, store, order, pipeline, atlas, .. } = self;
        let limit = StorageBuffer::<QuadStyle>::get_max_len(device);
        if store.ranks.len() > limit {
            return Err(RenderError::TooManySprites(limit));
        }
        pipeline.reserve_quads(order.draw_order.items.len());
        let mut upload_stats = UploadStats::default();
        // Upload the largest first, which minimises peak staging memory.
        store.style_table.styles.upload(device, &mut upload_stats);
        store.axes.upload(device, &mut upload_stats);
        store.positions.upload(device, &mut upload_stats);
        store.style_indices.upload(device, &mut upload_stats);
        order.draw_order.upload(device, &mut upload_stats);
        if upload_stats.is_reallocated || !pipeline.has_buffers() {
            pipeline.bind_buffers([
                order.draw_order.binding(),
                store.positions.binding(),
                store.axes.binding(),
                store.style_indices.binding(),
                store.style_table.styles.binding(),
            ]);
        }
        if std::mem::take(&mut atlas.sheets_changed) {
            pipeline.bind_sheets(&atlas.sheets);
        }
        // Batches are sorted by space, and most frames use only the first space.
        for batches in order.batches.chunk_by(|a, b| a.0 == b.0) {
            pipeline.set_view(frame, batches[0].0);
        }
        Ok(upload_stats.bytes)
    }
}
