//! The Tile Palette's layer list and layer settings.

use caffeine_ecs::{Field, Record, Value, World};
use caffeine_math::Rect2D;
use caffeine_render::TileLayer;
use caffeine_scene::{Edit, LayerEdit};
use lucide_icons::Icon;

use super::{SelectedTileMap, TilePalette};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
    panels::make_unique_name,
};

const MAX_VISIBLE_ROWS: usize = 5;

impl TilePalette {
    /// Draws the layer list, front layer first, and the fields of the layer being painted.
    pub(super) fn draw_layers(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        SelectedTileMap { entity, map }: &SelectedTileMap,
    ) {
        let layer_count = map.layers.len();
        let edit = |layer, edit| vec![Edit::TileLayer { entity: *entity, layer, edit }];
        let current = context.tools.brush.get_layer_index(map).unwrap_or(0);
        let buttons = [
            (Icon::Plus, "Add Layer", false),
            (Icon::ArrowUp, "Bring Layer Forward", false),
            (Icon::ArrowDown, "Send Layer Back", false),
            (Icon::Trash2, "Remove Layer", false),
            (Icon::Settings, "Layer settings", self.shows_layer_fields),
        ];
        let pressed = gui.draw_heading("Layers", &buttons);
        let build_insert_edit = || {
            let name = make_unique_name("Layer", |name| map.find_layer(name).is_some());
            let layer = map.layers.get(current).map_or(0, |below| below.layer);
            LayerEdit::Insert(TileLayer { layer, ..TileLayer::new(name) }.to_value())
        };
        let above = (current + 1).min(layer_count);
        let change = match pressed {
            Some(0) => Some((above, build_insert_edit(), above)),
            Some(1) if above < layer_count => Some((current, LayerEdit::Swap(above), above)),
            Some(2) if current > 0 => Some((current, LayerEdit::Swap(current - 1), current - 1)),
            Some(3) if layer_count > 0 => {
                Some((current, LayerEdit::Remove, current.saturating_sub(1)))
            }
            _ => None,
        };
        self.shows_layer_fields ^= pressed == Some(4);
        if let Some((button, (layer, change, next))) = pressed.zip(change) {
            context.perform(world, buttons[button].1, edit(layer, change));
            context.tools.brush.layer_index = Some(next);
        }

        let height = layer_count.clamp(1, MAX_VISIBLE_ROWS) as f32 * gui.frame_height();
        gui.child_window("layers").size([0.0, height]).build(|| {
            gui.draw_visible_rows(layer_count, gui.frame_height(), |row| {
                let layer_index = layer_count - 1 - row;
                let layer = &map.layers[layer_index];
                let is_clicked =
                    gui.draw_list_row(Icon::Layers, &layer.name, layer_index == current, 0.0);
                gui.mark(format_args!("layer:{}", layer.name));
                let area = gui.item_rect();
                let toggle_rect =
                    Rect2D { x: area.max().x - area.height, width: area.height, ..area };
                gui.draw_icon(
                    if layer.visible { Icon::Eye } else { Icon::EyeOff },
                    toggle_rect.center(),
                    theme::DIM,
                );
                gui.mark_area(format_args!("show:{}", layer.name), toggle_rect);
                if is_clicked && toggle_rect.contains(gui.mouse_position()) {
                    let change = LayerEdit::Set("visible".into(), Value::Bool(!layer.visible));
                    context.perform(world, "Show or Hide Layer", edit(layer_index, change));
                } else if is_clicked {
                    context.tools.brush.layer_index = Some(layer_index);
                }
            });
        });

        let Some(layer) = map.layers.get(current).filter(|_| self.shows_layer_fields) else {
            return;
        };
        // Pin the layer index, so that turning `collides` off does not change the default layer.
        context.tools.brush.layer_index.get_or_insert(current);
        let _layer = gui.push_id_usize(current);
        self.form.show_overrides_of(world, context, "TileMap", Some(("layers", current)));
        if let Some((new, index)) =
            self.form.edit_copy(gui, world, context, "TileLayer", layer, &[])
        {
            let change = LayerEdit::Set(new.fields()[index].name.into(), new.get(index));
            context.preview(gui, world, "Edit Layer", edit(current, change));
        }
    }
}
