//! Converts the collision of tiles. A tile that fills whole cells is solid in its tile set, and any
//! other shape becomes colliders.

use caffeine_assets::FormatError;
use caffeine_math::{Rect2D, Vec2, rotate_2d};
use caffeine_render::{Cell, Tile, TileCollision, TileSet};
use tiled::{ObjectData, TileData};

use super::colliders::{ColliderPart, ColliderSettings, convert_shape};
use crate::{components::physics2d::Collider2D, document::format::check_entity_count};

/// The distance, in pixels, within which a shape's edge counts as a cell's. Shapes are often drawn
/// without snapping.
const CELL_TOLERANCE: f32 = 1.0;
/// The distance, in pixels, within which two boxes are adjacent.
const MERGE_TOLERANCE: f32 = 0.01;

/// How a tile collides in a tile layer.
pub(super) enum LayerCollision {
    Cells(TileCollision),
    /// Parts relative to the centre of the tile's image.
    Parts(Vec<ColliderPart>),
}

pub(super) fn list_shapes(tile: &TileData) -> &[ObjectData] {
    tile.collision.as_ref().map_or(&[], |layer| layer.object_data())
}

/// Returns the colliders of `tile`, relative to the centre of its image of `size`. `overrides` are
/// the settings of the object that shows it, and of that object's layers.
pub(super) fn convert_tile_shapes(
    tile: &TileData,
    size: Vec2,
    overrides: ColliderSettings,
) -> Vec<ColliderPart> {
    let settings = overrides.inherit_from(ColliderSettings::from_properties(&tile.properties));
    let has_collider = overrides.has_collider().or(settings.has_collider());
    let mut parts = Vec::new();
    for object in list_shapes(tile).iter().filter(|_| has_collider != Some(false)) {
        let own_settings = ColliderSettings::from_properties(&object.properties);
        if own_settings.has_collider() != Some(false) {
            let collider = own_settings.inherit_from(settings).to_collider();
            let position = Vec2::new(object.x - size.x / 2.0, size.y / 2.0 - object.y);
            let rotate = |vector| rotate_2d(vector, -object.rotation);
            parts.extend(
                convert_shape(&object.shape, collider)
                    .into_iter()
                    .map(|part| part.transform(rotate, position)),
            );
        }
    }
    if parts.is_empty() && has_collider == Some(true) {
        parts.push(ColliderPart::from_rect(
            Rect2D::from_corners(-size / 2.0, size / 2.0),
            settings.to_collider(),
        ));
    }
    parts
}

/// Returns how `tile` collides in a layer whose cells have `cell_size`, where it belongs to `set`.
pub(super) fn classify_tile(tile: &TileData, set: &TileSet, cell_size: Vec2) -> LayerCollision {
    let parts = convert_tile_shapes(tile, set.tile_size(), ColliderSettings::default());
    let part = match parts[..] {
        [] => return LayerCollision::Cells(TileCollision::None),
        [part] if !part.collider.trigger => part,
        _ => return LayerCollision::Parts(parts),
    };
    let footprint = set.compute_footprint(cell_size, false);
    let image_center = set.offset + set.tile_size() / 2.0;
    let to_corner = |cell: Cell| {
        Vec2::from(cell.map(|coordinate| coordinate as f32)).component_mul(&cell_size)
            - image_center
    };
    let min = to_corner(footprint.min);
    let max = to_corner(footprint.max) + cell_size;
    // A tile with only a property has no exact shape, so the nearest cells stand for it.
    let tolerance = if list_shapes(tile).is_empty() { cell_size.max() } else { CELL_TOLERANCE };
    // A flip must not move the shape to other cells, so it has to be centred in the image.
    let fills_cells = part.to_rect().is_some_and(|rect| {
        [rect.min() - min, rect.max() - max, rect.center()]
            .iter()
            .all(|error| error.amax() <= tolerance)
    });
    match (fills_cells, part.collider.one_way) {
        (false, _) => LayerCollision::Parts(parts),
        (true, false) => LayerCollision::Cells(TileCollision::Solid),
        (true, true) => LayerCollision::Cells(TileCollision::OneWay),
    }
}

/// Collects the colliders of a tile map's cells, and merges adjacent boxes so that bodies do not
/// catch on their seams.
#[derive(Default)]
pub(super) struct LayerColliders(Vec<ColliderPart>);

impl LayerColliders {
    /// Adds `parts`, the colliders of `tile` from `set`, in the cell whose bottom left is `cell_corner`.
    pub(super) fn add_tile(
        &mut self,
        set: &TileSet,
        cell_corner: Vec2,
        tile: Tile,
        parts: &[ColliderPart],
    ) -> Result<(), FormatError> {
        let [flip_x, flip_y, is_transposed] = tile.flips();
        let size = if is_transposed { set.tile_size().yx() } else { set.tile_size() };
        let center = cell_corner + set.offset + size / 2.0;
        let flip = |vector: Vec2| {
            let vector = if is_transposed { -vector.yx() } else { vector };
            Vec2::new(
                if flip_x { -vector.x } else { vector.x },
                if flip_y { -vector.y } else { vector.y },
            )
        };
        for part in parts {
            let part = part.transform(flip, center);
            if !self.0.last_mut().is_some_and(|last| try_merge_boxes(last, part, 0)) {
                check_entity_count(self.0.len() + 1)?;
                self.0.push(part);
            }
        }
        Ok(())
    }

    pub(super) fn into_merged_parts(mut self) -> Vec<ColliderPart> {
        for axis in [0, 1] {
            let get_sort_key = |part: &ColliderPart| {
                let Collider2D { offset: center, size, .. } = part.collider;
                [center[1 - axis], size[1 - axis], center[axis]]
            };
            self.0.sort_by(|a, b| {
                let orderings =
                    get_sort_key(a).into_iter().zip(get_sort_key(b)).map(|(a, b)| a.total_cmp(&b));
                orderings.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
            });
            self.0.dedup_by(|next, previous| try_merge_boxes(previous, *next, axis));
        }
        self.0
    }
}

/// Extends `part` over `other` if together they form a box along `axis`, and returns whether it did.
/// Triggers stay separate, as do one-way platforms above each other.
fn try_merge_boxes(part: &mut ColliderPart, other: ColliderPart, axis: usize) -> bool {
    let Some((a, b)) = part.to_rect().zip(other.to_rect()) else { return false };
    let union = a.union(&b);
    let can_merge = !(part.collider.trigger || other.collider.trigger)
        && part.collider.one_way == other.collider.one_way
        && !(part.collider.one_way && axis == 1)
        && union.size()[1 - axis] <= a.size()[1 - axis].min(b.size()[1 - axis]) + MERGE_TOLERANCE
        && union.size()[axis] <= a.size()[axis] + b.size()[axis] + MERGE_TOLERANCE;
    if can_merge {
        part.collider.offset[axis] = union.center()[axis];
        part.collider.size[axis] = union.size()[axis];
    }
    can_merge
}
