//! Converts Tiled's tile sets to Caffeine's, and resolves global tile ids to texture regions.

use std::path::PathBuf;

use caffeine_assets::{AssetId, AssetReader, FormatError};
use caffeine_math::{Rect2D, Vec2};
use caffeine_render::{CellRect, Tile, TileCollision, TileSet};
use foldhash::HashMap;
use tiled::{RenderOrder, TileRenderSize, Tileset};

use super::{
    colliders::{COLLIDER_PROPERTIES, ColliderPart, report_approximation},
    report_properties,
    source::{MapSource, resolve_reference},
    tile_collision::{LayerCollision, classify_tile, list_shapes},
};
use crate::tools::import::builder::SceneBuilder;

/// The flip and rotation flags in a cell's global tile id. The lowest is for hexagonal maps.
const GID_FLAG_BITS: u32 = 0xf000_0000;

pub(super) struct TileSetConverter<'a> {
    reader: &'a AssetReader,
    source: &'a MapSource,
    /// The map's sheets, then a set for each tile of an image collection that a layer uses.
    pub(super) converted: Vec<TileSet>,
    /// The index in `converted` of each of the map's tile sets, or `None` if it is not a sheet.
    sheet_indices: Vec<Option<usize>>,
    tiles: HashMap<u32, Option<Tile>>,
    images: HashMap<PathBuf, (AssetId, [u32; 2])>,
    /// The colliders of the tiles that do not fill whole cells, by index in `converted` and tile index.
    collider_parts: HashMap<(usize, u32), Vec<ColliderPart>>,
}

/// The texture region of one tile.
pub(super) struct TileImage {
    pub(super) texture: AssetId,
    pub(super) region: Rect2D,
    image_size: [u32; 2],
}

impl<'a> TileSetConverter<'a> {
    /// Converts every sheet, used or not, so that all of them appear in the tile palette.
    pub(super) fn new(
        reader: &'a AssetReader,
        source: &'a MapSource,
        builder: &mut SceneBuilder,
    ) -> Self {
        let mut sets = Self {
            reader,
            source,
            converted: Vec::new(),
            sheet_indices: Vec::new(),
            tiles: HashMap::default(),
            images: HashMap::default(),
            collider_parts: HashMap::default(),
        };
        for set in source.map.tilesets() {
            report_properties(builder, &describe_tile_set(set), &set.properties, &[]);
            // A failure is only a warning here. It becomes an error if a tile of the set is used.
            let sheet = sets
                .convert_sheet(set, builder)
                .map_err(|error| builder.add_warning(&describe_tile_set(set), error));
            let sheet = sheet.ok().flatten();
            sets.sheet_indices.push(sheet.is_some().then_some(sets.converted.len()));
            if let Some(sheet) = sheet {
                let mut ids: Vec<_> = set.tiles().map(|(id, _)| (id, id)).collect();
                ids.sort_unstable();
                sets.add_tile_set(sheet, set, &ids);
            }
        }
        sets
    }

    /// Appends `converted`, with the collision of the tiles of `set`. `indices` has the id of each in
    /// `set` and its index in `converted`, ascending.
    fn add_tile_set(&mut self, mut converted: TileSet, set: &Tileset, indices: &[(u32, u32)]) {
        let map = &self.source.map;
        let cell_size = Vec2::new(map.tile_width as f32, map.tile_height as f32);
        converted.blocks_covered_cells = true;
        converted.blocks_covered_cells = [false, true].into_iter().any(|is_transposed| {
            converted.compute_footprint(cell_size, is_transposed) != CellRect::default()
        });
        for &(id, index) in indices {
            match set.get_tile(id).map(|tile| classify_tile(&tile, &converted, cell_size)) {
                Some(LayerCollision::Cells(TileCollision::Solid)) => converted.solid.push(index),
                Some(LayerCollision::Cells(TileCollision::OneWay)) => converted.one_way.push(index),
                Some(LayerCollision::Parts(parts)) => {
                    self.collider_parts.insert((self.converted.len(), index), parts);
                }
                Some(LayerCollision::Cells(TileCollision::None)) | None => {}
            }
        }
        self.converted.push(converted);
    }

    /// Returns the colliders of `tile`, unless it has none or fills whole cells.
    pub(super) fn get_collider_parts(&self, tile: Tile) -> Option<&[ColliderPart]> {
        self.collider_parts.get(&(tile.set(), tile.index())).map(Vec::as_slice)
    }

    /// Returns the asset id of `image` and its size in pixels.
    pub(super) fn resolve_image(
        &mut self,
        image: &tiled::Image,
        builder: &mut SceneBuilder,
    ) -> Result<(AssetId, [u32; 2]), FormatError> {
        if let Some(&cached) = self.images.get(&image.source) {
            return Ok(cached);
        }
        let location = self.source.image_locations.get(&image.source);
        let add_location =
            |error: FormatError| FormatError { location: location.cloned(), ..error };
        let path = resolve_reference(self.reader.catalog(), &image.source).map_err(add_location)?;
        let id = self.reader.catalog().id_of(&path);
        let create_error = |cause: String| add_location(FormatError::new(cause));
        let id = id.ok_or_else(|| {
            create_error(format!("the referenced image {path} is not a PNG or JPEG"))
        })?;
        let pixels = self.reader.load_texture(id);
        let pixels = pixels.map_err(|error| create_error(format!("{path}: {}", error.error)))?;
        if image.transparent_colour.is_some() {
            builder.add_warning(
                path.as_str(),
                "a transparent colour is not supported; erase it in the image",
            );
        }
        Ok(*self
            .images
            .entry(image.source.clone())
            .or_insert((id, [pixels.width(), pixels.height()])))
    }

    /// Returns the grid layout of the sheet of `set`, or `None` if it is an image collection.
    pub(super) fn convert_sheet(
        &mut self,
        set: &Tileset,
        builder: &mut SceneBuilder,
    ) -> Result<Option<TileSet>, FormatError> {
        let Some(image) = &set.image else { return Ok(None) };
        let (texture, size) = self.resolve_image(image, builder)?;
        let [width, height, margin, spacing] =
            [set.tile_width, set.tile_height, set.margin, set.spacing]
                .map(|pixels| pixels.min(16_384));
        let mut sheet =
            TileSet { margin, spacing, ..create_tile_set(set, texture, [width, height]) };
        let saved_columns = sheet.compute_grid_size([image.width.max(0) as u32, 0])[0];
        sheet.columns = sheet.compute_grid_size(size)[0];
        // The image was widened after Tiled last saved the set, whose numbers are for the old width.
        if saved_columns == set.columns && (1..sheet.columns).contains(&saved_columns) {
            sheet.columns = saved_columns;
        }
        Ok(Some(sheet))
    }

    /// Returns the image of tile `id`, or `None` with a warning if `set` has no such tile. It also
    /// warns about the tile's unsupported properties and approximated collision shapes.
    pub(super) fn resolve_tile_image(
        &mut self,
        set: &Tileset,
        id: u32,
        builder: &mut SceneBuilder,
    ) -> Result<Option<TileImage>, FormatError> {
        let tile = set.get_tile(id);
        let location = &format!("tile {id} of {}", describe_tile_set(set));
        let collection_image =
            tile.as_ref().and_then(|tile| tile.image.as_ref().zip(tile.image_rect));
        let tile_image = if let Some(image) = &set.image {
            let (texture, image_size) = self.resolve_image(image, builder)?;
            let region =
                self.convert_sheet(set, builder)?.and_then(|sheet| sheet.region(id, image_size));
            region.map(|region| TileImage { texture, region, image_size })
        } else if let Some((image, image_rect)) = collection_image {
            let (texture, image_size) = self.resolve_image(image, builder)?;
            let side = |rect_side: i32, image_side: u32| {
                if rect_side > 0 { rect_side as f32 } else { image_side as f32 }
            };
            let width = side(image_rect.width, image_size[0]);
            let height = side(image_rect.height, image_size[1]);
            let region = Rect2D::new(image_rect.x as f32, image_rect.y as f32, width, height);
            Some(TileImage { texture, region, image_size })
        } else {
            None
        };
        match (&tile_image, tile) {
            (None, _) => builder.add_warning(location, "the tile does not exist, and was ignored"),
            (Some(_), Some(tile)) => {
                report_properties(builder, location, &tile.properties, &COLLIDER_PROPERTIES);
                for object in list_shapes(&tile) {
                    report_properties(builder, location, &object.properties, &COLLIDER_PROPERTIES);
                    report_approximation(builder, location, &object.shape);
                }
            }
            _ => {}
        }
        Ok(tile_image)
    }

    /// Converts `cell`, a global tile id with flip flags, to a tile.
    pub(super) fn resolve_tile(
        &mut self,
        cell: u32,
        builder: &mut SceneBuilder,
    ) -> Result<Option<Tile>, FormatError> {
        let gid = cell & !GID_FLAG_BITS;
        let tile = match self.tiles.get(&gid) {
            Some(&cached) => cached,
            None => {
                self.convert_tile(gid, builder).inspect(|&tile| _ = self.tiles.insert(gid, tile))?
            }
        };
        let [x, y, diagonal] = [31, 30, 29].map(|bit| cell >> bit & 1 == 1);
        Ok(tile.map(|tile| tile.with_flips(x, y, diagonal)))
    }

    fn convert_tile(
        &mut self,
        gid: u32,
        builder: &mut SceneBuilder,
    ) -> Result<Option<Tile>, FormatError> {
        let MapSource { map, first_gids, .. } = self.source;
        let candidates = first_gids.iter().zip(map.tilesets()).zip(&self.sheet_indices);
        let owner = candidates
            .filter(|((first_gid, _), _)| **first_gid <= gid)
            .max_by_key(|candidate| candidate.0.0);
        let Some(((first_gid, set), &set_index)) = owner else {
            builder
                .add_warning(&format!("tile {gid}"), "the tile is in no tile set, and was ignored");
            return Ok(None);
        };
        let id = gid - first_gid;
        let location = &describe_tile_set(set);
        let Some(tile_image) = self.resolve_tile_image(set, id, builder)? else { return Ok(None) };
        if set.get_tile(id).is_some_and(|tile| tile.animation.is_some()) {
            builder.add_warning(
                location,
                "animated tiles in a tile layer are not supported; they are static",
            );
        }
        if tile_image.region.size() != Vec2::new(map.tile_width as f32, map.tile_height as f32) {
            if set.tile_render_size == TileRenderSize::Grid {
                builder.add_warning(location, "the tile render size \"grid\" is not supported");
            } else if map.render_order != RenderOrder::RightDown {
                let cause = format_args!("the render order {} is not supported", map.render_order);
                builder.add_warning("the map", cause);
            }
        }
        let (set_index, index) = match set_index {
            Some(set_index) => (set_index, id),
            None => {
                let Some((single, index)) = create_single_tile_set(set, id, &tile_image) else {
                    let cause = "an image region that is not aligned to a grid cannot be used in a tile layer";
                    builder.add_warning(location, cause);
                    return Ok(None);
                };
                self.add_tile_set(single, set, &[(id, index)]);
                (self.converted.len() - 1, index)
            }
        };
        Tile::new(set_index, index).map(Some).ok_or_else(|| {
            FormatError::new(format_args!(
                "the map exceeds the limit of {} sheets and single images, or of {} tiles in a sheet",
                Tile::MAX_SETS,
                Tile::MAX_TILES
            ))
        })
    }
}

/// Creates a tile set for tile `id` of an image collection, and returns it with the tile's index in
/// it.
fn create_single_tile_set(
    set: &Tileset,
    id: u32,
    tile_image: &TileImage,
) -> Option<(TileSet, u32)> {
    let size = tile_image.region.size();
    let mut single = create_tile_set(set, tile_image.texture, [size.x as u32, size.y as u32]);
    single.name = format!("{} {id}", set.name);
    single.columns = single.compute_grid_size(tile_image.image_size)[0];
    let grid_position = tile_image.region.min().component_div(&size);
    let index = (grid_position.y * single.columns as f32 + grid_position.x) as u32;
    (single.region(index, tile_image.image_size) == Some(tile_image.region))
        .then_some((single, index))
}

fn create_tile_set(set: &Tileset, texture: AssetId, [width, height]: [u32; 2]) -> TileSet {
    let offset = Vec2::new(set.offset_x as f32, 0.0 - set.offset_y as f32);
    TileSet { name: set.name.clone(), offset, ..TileSet::new(texture, width, height) }
}

fn describe_tile_set(set: &Tileset) -> String {
    format!("tile set {:?}", set.name)
}
