//! The Tile Palette panel: the tools, layers and tile sets of the selected tile map.

mod layers;
mod sets;

use caffeine_ecs::{EntityId, World};
use caffeine_render::TileMap;
use lucide_icons::Icon;

use super::{Panel, PanelFrame, inspector::FieldForm, sheet::SheetView};
use crate::{
    commands::{EntityTemplate, panel_titles},
    context::{EditorContext, Toolbar},
    document::labels::get_display_name,
    gui::{DockArea, Gui},
};

/// The tools, layers and tile sets of the selected tile map.
pub struct TilePalette {
    /// The index of the tile set that is shown.
    set_index: usize,
    /// The collision type that clicking a tile toggles. With `None`, clicking picks the tile.
    collision_mode: Option<caffeine_render::TileCollision>,
    shows_layer_fields: bool,
    shows_set_fields: bool,
    form: FieldForm,
    sheet: SheetView,
}

/// The selected tile map at the start of this frame.
struct SelectedTileMap {
    entity: EntityId,
    map: TileMap,
}

impl TilePalette {
    /// The window title.
    pub const TITLE: &str = panel_titles::TILE_PALETTE;

    /// Creates the panel.
    pub fn new() -> Self {
        Self {
            set_index: 0,
            collision_mode: None,
            shows_layer_fields: false,
            shows_set_fields: false,
            form: FieldForm::default(),
            sheet: SheetView::default(),
        }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }
}

impl Panel for TilePalette {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn default_dock_area(&self) -> DockArea {
        DockArea::Right
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let selected = context.selection.primary().and_then(|entity| {
            Some(SelectedTileMap { entity, map: world.get::<TileMap>(entity)?.clone() })
        });
        let Some(selected) = selected else { return draw_map_list(gui, world, context) };
        let _entity = gui.push_id(selected.entity.to_string());
        context.draw_command_toolbar(gui, world, Toolbar::Tiles, |index| match index {
            // The five paint tools are followed by the three stamp transforms.
            4 => gui.same_line_with_spacing(0.0, gui.px(14.0)),
            7 => {}
            _ => gui.same_line_with_spacing(0.0, gui.px(2.0)),
        });
        self.draw_layers(gui, world, context, &selected);
        self.draw_tile_sets(gui, world, context, &selected);
        self.form.perform_override_action(world, context);
    }
}

/// Lists the scene's tile maps, while none is selected.
fn draw_map_list(gui: &Gui, world: &mut World, context: &mut EditorContext) {
    gui.draw_hint("Select a tile map to paint it.");
    if gui.draw_button("Create a Tile Map") {
        let template = EntityTemplate::TileMap;
        context.create_from_template(world, template, template.name(), None);
    }
    let mut maps: Vec<_> =
        world.query::<(EntityId, &TileMap)>().filter_map(|(id, _)| world.entity(id)).collect();
    maps.sort_by_key(|map| map.name());
    gui.draw_visible_rows(maps.len(), gui.frame_height(), |index| {
        let name = get_display_name(maps[index]);
        if gui.draw_list_row(Icon::BrickWall, name, false, 0.0) {
            context.selection.set([maps[index].id()]);
        }
        gui.mark(format_args!("map:{name}"));
    });
}

impl Default for TilePalette {
    fn default() -> Self {
        Self::new()
    }
}
