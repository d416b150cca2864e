//! Culls tile maps and caches their visible patches, so that the cost of a map depends only on its
//! visible part.

use std::{collections::BTreeMap, ops::Range};

use caffeine_ecs::{AssetId, ChangeSet, Slot};
use caffeine_math::{Affine, Rect2D};
use foldhash::HashMap;

use super::{
    CellRect, Chunk, TileLayer, TileMap,
    patch::{PatchDetail, PatchRegion, TilePatch},
    style_resolver::{TileBoundsMargin, TileStyleResolver},
    trie::{CHUNK_BITS, CHUNK_SIZE},
};
use crate::{
    camera::{frame_views::ViewState, plane_projection::PlaneProjection},
    draw2d::sprite::{DrawModifiers, QuadBuildContext, QuadKind, QuadPicker, SortKey, SpriteStore},
    texture::atlas::TextureAtlas,
};

/// A cell that covers fewer pixels than this is drawn as one texel, which bounds the number of
/// visible quads.
const MIN_TILE_PIXELS: f32 = 3.0 * 3.0;

#[derive(Default)]
pub(crate) struct TileMapRenderer(BTreeMap<Slot, CachedTileMap>);

struct CachedTileMap {
    map: TileMap,
    margin: TileBoundsMargin,
    /// One set for each layer.
    patches: Vec<PatchMap>,
}

type PatchMap = HashMap<(PatchRegion, PatchDetail), TilePatch>;

impl TileMapRenderer {
    pub(crate) fn apply(
        &mut self,
        changes: &ChangeSet,
        store: &mut SpriteStore,
        atlas: &mut TextureAtlas,
    ) {
        let is_despawned =
            |slot: &Slot| changes.is_reset() || changes.despawned().binary_search(slot).is_ok();
        for (_, mut cached) in self.0.extract_if(.., |slot, _| is_despawned(slot)) {
            cached.release_patches(store, atlas);
        }
        for (slot, map) in changes.components::<TileMap>() {
            let mut old = self.0.remove(slot);
            if let Some(map) = map {
                let patches = map.layers.iter().enumerate().map(|(index, layer)| {
                    old.as_mut()?.take_patches(index, map, layer, store, atlas)
                });
                let patches = patches.map(Option::unwrap_or_default).collect();
                for set in &map.tile_sets {
                    _ = atlas.resolve(set.texture);
                }
                self.0.insert(
                    *slot,
                    CachedTileMap {
                        map: map.clone(),
                        margin: TileBoundsMargin::from_map(map),
                        patches,
                    },
                );
            }
            if let Some(old) = &mut old {
                old.release_patches(store, atlas);
            }
        }
    }

    /// Releases the patches of the maps that use a texture for which `is_changed` returns true.
    pub(crate) fn invalidate_textures(
        &mut self,
        is_changed: &dyn Fn(AssetId) -> bool,
        store: &mut SpriteStore,
        atlas: &mut TextureAtlas,
    ) {
        for cached in self.0.values_mut() {
            if cached.map.tile_sets.iter().filter_map(|set| set.texture).any(is_changed) {
                for set in &cached.map.tile_sets {
                    _ = atlas.resolve(set.texture);
                }
                cached.release_patches(store, atlas);
            }
        }
    }

    pub(crate) fn build_quads(&mut self, context: &mut QuadBuildContext) {
        for (&slot, CachedTileMap { map, margin, patches }) in &mut self.0 {
            for (layer, patches) in map.layers.iter().zip(patches) {
                if let Some((pose, sort_key)) =
                    resolve_layer_pose(slot, layer, context.modifiers, context.view_state)
                {
                    let projection =
                        PlaneProjection::new(context.frame.view(sort_key.space), &pose);
                    LayerView { map, layer, margin: *margin, pose, sort_key, projection }
                        .build_quads(patches, context);
                }
                if !context.is_last_view {
                    continue;
                }
                let invisible =
                    patches.extract_if(|_, patch| !std::mem::take(&mut patch.was_visible));
                for (_, mut patch) in invisible {
                    patch.release(context.store, context.atlas);
                }
            }
        }
    }

    pub(crate) fn pick(&self, picker: &mut QuadPicker, atlas: &TextureAtlas) {
        for (&slot, CachedTileMap { map, margin, .. }) in &self.0 {
            let resolver = TileStyleResolver { map, atlas, is_pixel_art: false };
            for layer in map.layers.iter() {
                let Some((pose, sort_key)) =
                    resolve_layer_pose(slot, layer, picker.modifiers, picker.view_state)
                else {
                    continue;
                };
                picker.test_plane(slot, &pose, sort_key, |point| {
                    let [min, max] =
                        [point - margin.high, point + margin.low].map(|corner| map.cell_at(corner));
                    let candidates = layer.cells.tiles_in(CellRect::from_corners(min, max));
                    let styles = candidates.map(|(cell, tile)| resolver.build_style(cell, tile));
                    styles.filter_map(|(style, entry)| style.is_opaque_at(point, entry)).max()
                });
            }
        }
    }

    pub(crate) fn local_bounds(&self, slot: Slot) -> Option<Rect2D> {
        let map = &self.0.get(&slot)?.map;
        Some(map.block_rect(map.bounds()?))
    }
}

impl CachedTileMap {
    /// Takes the patches of the layer at `index` that are still valid for its new version, `layer`
    /// of `map`.
    fn take_patches(
        &mut self,
        index: usize,
        map: &TileMap,
        layer: &TileLayer,
        store: &mut SpriteStore,
        atlas: &mut TextureAtlas,
    ) -> Option<PatchMap> {
        let old = self.map.layers.get(index).filter(|old| {
            old.tint == layer.tint
                && self.map.cell_size == map.cell_size
                && self.map.tile_sets == map.tile_sets
        })?;
        let mut patches = std::mem::take(&mut self.patches[index]);
        let max_log2_size = patches.keys().map(|(square, _)| square.log2_size).max()?;
        for chunk in layer.cells.changed_chunks(&old.cells) {
            let squares = (CHUNK_BITS..=max_log2_size)
                .map(|log2_size| PatchRegion::from_cell(chunk, log2_size));
            let keys = squares
                .flat_map(|square| [(square, PatchDetail::Tiles), (square, PatchDetail::Image)]);
            for mut patch in keys.filter_map(|key| patches.remove(&key)) {
                patch.release(store, atlas);
            }
        }
        Some(patches)
    }

    fn release_patches(&mut self, store: &mut SpriteStore, atlas: &mut TextureAtlas) {
        let patches = self.patches.iter_mut().flat_map(HashMap::drain);
        for (_, mut patch) in patches {
            patch.release(store, atlas);
        }
    }
}

fn resolve_layer_pose(
    slot: Slot,
    layer: &TileLayer,
    modifiers: &DrawModifiers,
    view_state: &ViewState,
) -> Option<(Affine, SortKey)> {
    let modifier = modifiers.get(slot).filter(|_| layer.visible)?;
    modifiers.resolve_pose_and_sort_key(
        slot,
        modifier.pose,
        modifier.rank,
        QuadKind::Tiles,
        layer.layer,
        view_state,
    )
}

/// One layer with its pose and projection for the current frame.
struct LayerView<'a> {
    map: &'a TileMap,
    layer: &'a TileLayer,
    margin: TileBoundsMargin,
    pose: Affine,
    sort_key: SortKey,
    projection: PlaneProjection,
}

impl LayerView<'_> {
    fn build_quads(&self, patches: &mut PatchMap, context: &mut QuadBuildContext) {
        let Some(bounds) = self.layer.cells.bounds() else { return };
        let side = bounds.size()[0].max(bounds.size()[1]).next_power_of_two();
        let mut visible = Vec::new();
        for square in PatchRegion::cover_rect(
            bounds,
            side.ilog2().clamp(CHUNK_BITS, PatchRegion::MAX_LOG2_SIZE),
        ) {
            self.collect_visible(square, bounds, &mut visible);
        }
        visible.sort_unstable_by_key(|(square, detail)| (*detail, !square.min[1], square.min[0]));
        for &key in &visible {
            let patch = patches.entry(key);
            let patch = patch.or_insert_with(|| {
                TilePatch::new(key.0, key.1, self.map, self.layer, &self.pose, context)
            });
            patch.was_visible = true;
            context.store.set_quads_pose(&mut patch.quads, &self.pose);
            if key.1 == PatchDetail::Image {
                context.quad_runs.add(self.sort_key, &patch.quads.instance_indices);
                context.stats.tiles += patch.quads.instance_indices.len();
            }
        }
        let chunks =
            &visible[visible.partition_point(|(_, detail)| *detail == PatchDetail::Image)..];
        for chunk_row in chunks.chunk_by(|(a, _), (b, _)| a.min[1] == b.min[1]) {
            self.add_chunk_row(chunk_row, patches, context);
        }
    }

    /// Appends the visible patches within `square` to `visible`, each at the lowest detail that its
    /// screen size allows.
    fn collect_visible(
        &self,
        square: PatchRegion,
        bounds: CellRect,
        visible: &mut Vec<(PatchRegion, PatchDetail)>,
    ) {
        let Some(occupied) =
            square.cells().intersection(bounds).filter(|&cells| self.is_visible(cells))
        else {
            return;
        };
        let cells_per_texel = ((square.log2_size - CHUNK_BITS) as f32 * 2.0).exp2();
        let texel_area = self.map.cell_size.product().abs() * cells_per_texel;
        let pixels =
            self.projection.compute_pixels_per_area(self.map.block_rect(occupied)) * texel_area;
        if pixels < MIN_TILE_PIXELS || pixels.is_nan() {
            visible.push((square, PatchDetail::Image));
        } else if square.log2_size == CHUNK_BITS {
            visible.push((square, PatchDetail::Tiles));
        } else {
            for child in PatchRegion::cover_rect(occupied, square.log2_size - 1) {
                self.collect_visible(child, bounds, visible);
            }
        }
    }

    /// Adds the quads of one row of chunks. Rows are ordered top to bottom and cells left to right,
    /// as in Tiled, which determines how tiles larger than their cells overlap.
    fn add_chunk_row(
        &self,
        chunk_row: &[(PatchRegion, PatchDetail)],
        patches: &PatchMap,
        context: &mut QuadBuildContext,
    ) {
        let spans =
            |square: PatchRegion| [0, 1].map(|axis| self.compute_visible_range(square, axis));
        let chunks: Vec<_> = chunk_row.iter().map(|key| (&patches[key], spans(key.0))).collect();
        for row in (0..CHUNK_SIZE).rev() {
            let mut sort_key = self.sort_key;
            if self.layer.y_sort {
                let bottom_edge = self.map.cell_rect([0, chunk_row[0].0.min[1] + row as i32]).min();
                sort_key.y =
                    SortKey::compute_y_key(self.pose.transform_point(bottom_edge.push(0.0)).y);
            }
            for (patch, [columns, _]) in chunks.iter().filter(|(_, [_, rows])| rows.contains(&row))
            {
                let instance_indices = patch.get_row_instances(row, columns.clone());
                context.quad_runs.add(sort_key, instance_indices);
                context.stats.tiles += instance_indices.len();
            }
        }
    }

    /// Returns the visible columns (`axis` 0) or rows (`axis` 1) of `chunk`.
    fn compute_visible_range(&self, chunk: PatchRegion, axis: usize) -> Range<usize> {
        let is_visible = |&line: &usize| {
            let mut cells = Chunk::get_area(chunk.min);
            cells.min[axis] += line as i32;
            cells.max[axis] = cells.min[axis];
            self.is_visible(cells)
        };
        (0..CHUNK_SIZE).find(is_visible).unwrap_or(0)
            ..(0..CHUNK_SIZE).rfind(is_visible).map_or(0, |last| last + 1)
    }

    #[inline]
    fn is_visible(&self, cells: CellRect) -> bool {
        self.projection.intersects_rect(self.margin.expand_rect(self.map.block_rect(cells)))
    }
}
