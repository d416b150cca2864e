//! The Tile Palette's tile set section: its settings, tile picking and collision editing.

use caffeine_assets::AssetType;
use caffeine_ecs::{Component, EntityId, Field, World};
use caffeine_math::{Rect2D, Vec2};
use caffeine_render::{CellRect, Tile, TileCollision, TileMap, TileSet};
use caffeine_scene::Edit;
use lucide_icons::Icon;

use super::{SelectedTileMap, TilePalette};
use crate::{
    context::{EditorContext, TileStamp},
    document::sheet_columns::count_fitting_columns,
    gui::{Gui, theme},
    panels::{
        drag,
        inspector::draw_combo,
        make_unique_name,
        sheet::{SheetGrid, SheetLayout, draw_add_columns_button},
    },
};

const CLICK_MODES: [(&str, Option<TileCollision>, &str); 3] = [
    ("Pick", None, "Click a tile, or drag over a block, to paint with it"),
    (
        "Solid",
        Some(TileCollision::Solid),
        "Click or drag over tiles to make them block bodies, or no longer",
    ),
    (
        "One-Way",
        Some(TileCollision::OneWay),
        "Click or drag over tiles to make them block only from above, or no longer",
    ),
];

impl TilePalette {
    /// Draws the tile set selector, the fields of the selected set, and its sheet.
    pub(super) fn draw_tile_sets(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        selected: &SelectedTileMap,
    ) {
        let map = &selected.map;
        self.set_index = self.set_index.min(map.tile_sets.len().saturating_sub(1));
        let set_index = self.set_index;
        self.draw_tile_set_buttons(gui, world, context, selected);
        let Some(set) = map.tile_sets.get(set_index) else {
            return gui.draw_hint("Add a tile set to have something to paint with.");
        };
        if map.tile_sets.len() > 1 {
            let keys: Vec<_> = (0..map.tile_sets.len()).map(|index| index.to_string()).collect();
            let options =
                keys.iter().zip(&map.tile_sets).map(|(key, set)| (key.as_str(), set.name.clone()));
            let mut chosen = set_index.to_string();
            gui.set_next_item_width(-f32::MIN_POSITIVE);
            if draw_combo(gui, "Tile set", &mut chosen, options) {
                self.set_index = chosen.parse().unwrap_or(set_index);
            }
        }
        let _set = gui.push_id_usize(set_index);
        self.shows_set_fields |= set.texture.is_none();
        if self.shows_set_fields {
            self.form.show_overrides_of(world, context, "TileMap", Some(("tileSets", set_index)));
        }
        if self.shows_set_fields
            && let Some((mut new, _)) =
                self.form.edit_copy(gui, world, context, "TileSet", set, &["solid", "oneWay"])
        {
            // `store_sheet_columns` fits the columns to a new grid. Another texture keeps them while
            // tiles are painted, since it may be a wider version of the same sheet.
            let get_slicing = |set: &TileSet| (set.tile_width, set.margin, set.spacing);
            let is_unpainted = || map.layers.iter().all(|layer| layer.cells.is_empty());
            if get_slicing(&new) != get_slicing(set) || new.texture != set.texture && is_unpainted()
            {
                new.columns = 0;
            }
            context.preview(
                gui,
                world,
                "Edit Tile Set",
                replace_tile_set(selected, set_index, new),
            );
        }
        let Some(texture) = set.texture else {
            gui.draw_hint("Drag a sheet of tiles here from the Assets panel.");
            gui.invisible_button(
                "drop",
                gui.content_region_avail().map(|side| side.max(gui.frame_height())),
            );
            gui.mark("Tile set drop");
            if let Some(texture) = drag::accept_asset_drop(gui, |kind| kind == AssetType::Texture) {
                let new = TileSet { texture: Some(texture), ..set.clone() };
                context.perform(world, "Edit Tile Set", replace_tile_set(selected, set_index, new));
            }
            return;
        };
        for (label, collision_mode, tip) in CLICK_MODES {
            if gui.draw_segment_button(label, self.collision_mode == collision_mode) {
                self.collision_mode = collision_mode;
            }
            gui.draw_tooltip(tip);
            gui.same_line_with_spacing(0.0, gui.px(2.0));
        }
        gui.new_line();
        let Some(image) = context.previews.request_sheet(gui, &mut context.assets, texture) else {
            return gui.draw_hint("The sheet has not loaded.");
        };
        let fitting_count = count_fitting_columns(set, image.full_size);
        if let Some(renumber) = draw_add_columns_button(gui, set.columns, fitting_count) {
            let edits = build_renumbering_edits(selected, set_index, fitting_count, renumber);
            context.perform(world, "Use New Columns", edits);
            context.tools.brush.stamp = TileStamp::default();
        }
        let corner = Vec2::repeat(set.margin as f32);
        let grid = SheetGrid {
            first_cell: Rect2D::from_corners(corner, corner + set.tile_size()),
            stride: set.tile_size().add_scalar(set.spacing as f32),
            dimensions: set.compute_grid_size(image.full_size),
        };
        let collision_mode = self.collision_mode;
        let height = gui.content_region_avail()[1].max(gui.px(200.0));
        self.sheet.draw(gui, [0.0, height], &image, grid, |sheet| match collision_mode {
            None => pick_stamp(sheet, grid, set_index, context),
            Some(collision) => {
                if let Some(new) = edit_collision(gui, sheet, grid, set, collision) {
                    context.perform(
                        world,
                        "Set Tile Collision",
                        replace_tile_set(selected, set_index, new),
                    );
                }
            }
        });
    }

    fn draw_tile_set_buttons(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        SelectedTileMap { entity, map }: &SelectedTileMap,
    ) {
        let buttons = [
            (Icon::Plus, "Add Tile Set", false),
            (Icon::Trash2, "Remove Tile Set", false),
            (Icon::Settings, "Tile set settings", self.shows_set_fields),
        ];
        match gui.draw_heading("Tile Sets", &buttons) {
            Some(0) if map.tile_sets.len() < Tile::MAX_SETS => {
                let name = make_unique_name("Tiles", |name| {
                    map.tile_sets.iter().any(|set| set.name == name)
                });
                let [tile_width, tile_height] =
                    map.cell_size.map(|side| (side as u32).max(1)).into();
                let mut sets = map.tile_sets.clone();
                self.set_index = sets.len();
                sets.push(TileSet { name, tile_width, tile_height, ..TileSet::default() });
                context.perform(world, buttons[0].1, vec![build_tile_sets_edit(*entity, sets)]);
            }
            Some(1) => {
                let mut updated_map = map.clone();
                updated_map.remove_tile_set(self.set_index);
                context.perform(
                    world,
                    buttons[1].1,
                    Edit::diff_components(*entity, map, &updated_map),
                );
                context.tools.brush.stamp = TileStamp::default();
            }
            Some(2) => self.shows_set_fields ^= true,
            _ => {}
        }
    }
}

fn build_tile_sets_edit(entity: EntityId, sets: Vec<TileSet>) -> Edit {
    Edit::set_field(entity, TileMap::NAME, "tileSets", sets.to_value())
}

/// Returns the edits that replace the tile set at `index`. If the cell size matched the first set's
/// tile size, it is updated with it.
fn replace_tile_set(
    SelectedTileMap { entity, map }: &SelectedTileMap,
    index: usize,
    new: TileSet,
) -> Vec<Edit> {
    let mut sets = map.tile_sets.clone();
    let size = new.tile_size();
    let old = std::mem::replace(&mut sets[index], new);
    let updates_cell_size = index == 0 && old.tile_size() == map.cell_size;
    let cell_size = updates_cell_size
        .then(|| Edit::set_field(*entity, TileMap::NAME, "cellSize", size.to_value()));
    [build_tile_sets_edit(*entity, sets)].into_iter().chain(cell_size).collect()
}

/// Returns the edits that give the tile set at `set_index` `column_count` columns, and apply
/// `renumber` to its collision lists and to the cells that use it.
fn build_renumbering_edits(
    selected: &SelectedTileMap,
    set_index: usize,
    column_count: u32,
    renumber: impl Fn(u32) -> u32,
) -> Vec<Edit> {
    let mut set = TileSet { columns: column_count, ..selected.map.tile_sets[set_index].clone() };
    for index in set.solid.iter_mut().chain(&mut set.one_way) {
        *index = renumber(*index);
    }
    let mut edits = replace_tile_set(selected, set_index, set);
    for (layer_index, layer) in selected.map.layers.iter().enumerate() {
        let tiles = layer.cells.tiles().filter(|(_, tile)| tile.set() == set_index);
        let cells = tiles.filter_map(|(cell, tile)| {
            let [x, y, diagonal] = tile.flips();
            Some((
                cell,
                Some(Tile::new(set_index, renumber(tile.index()))?.with_flips(x, y, diagonal)),
            ))
        });
        edits.extend(Edit::paint(selected.entity, layer_index, &layer.cells, cells));
    }
    edits
}

/// Highlights the stamp's tiles, and replaces the stamp with the block that is dragged out.
fn pick_stamp(sheet: &SheetLayout, grid: SheetGrid, set: usize, context: &mut EditorContext) {
    let Some(block @ [first, last]) = sheet.block else {
        let stamp_indices =
            context.tools.brush.stamp.tiles().filter(|tile| tile.set() == set).map(Tile::index);
        let stamp_indices: foldhash::HashSet<_> = stamp_indices.collect();
        return sheet.for_each_visible(|index, area| {
            stamp_indices.contains(&index).then(|| sheet.draw_highlight(area, theme::ACCENT));
        });
    };
    sheet.draw_highlight(sheet.get_screen_rect(block), theme::ACCENT);
    if sheet.is_released {
        // A sheet's rows increase downwards, and a map's upwards.
        let [first, last] = [first, last].map(|[column, row]| [column as i32, -(row as i32)]);
        context.tools.brush.stamp =
            TileStamp::from_block(CellRect::from_corners(first, last), |[x, y]| {
                Tile::new(set, grid.get_cell_index([x as u32, y.unsigned_abs()]))
            });
        context.tools.brush.activate_paint_tool();
    }
}

/// Highlights the tiles that collide. When a drag ends, returns a copy of `set` with `collision`
/// toggled on the dragged block.
fn edit_collision(
    gui: &Gui,
    sheet: &SheetLayout,
    grid: SheetGrid,
    set: &TileSet,
    collision: TileCollision,
) -> Option<TileSet> {
    sheet.for_each_visible(|index, area| match set.collision(index) {
        TileCollision::None => {}
        TileCollision::Solid => sheet.draw_highlight(area, theme::COLLIDER),
        TileCollision::OneWay => {
            sheet.draw_highlight(Rect2D { height: area.height / 3.0, ..area }, theme::PREFAB)
        }
    });
    let block = sheet.block?;
    gui.draw_box(sheet.get_screen_rect(block), theme::ACCENT, false);
    let tiles = || grid.indices(block).take_while(|&index| index < Tile::MAX_TILES);
    sheet.is_released.then(|| {
        let mut new = set.clone();
        let clears = tiles().all(|index| set.collision(index) == collision);
        let changed: foldhash::HashSet<_> = tiles().collect();
        for (list, kind) in
            [(&mut new.solid, TileCollision::Solid), (&mut new.one_way, TileCollision::OneWay)]
        {
            list.retain(|index| !changed.contains(index));
            list.extend(tiles().filter(|_| kind == collision && !clears));
            list.sort_unstable();
        }
        new
    })
}
