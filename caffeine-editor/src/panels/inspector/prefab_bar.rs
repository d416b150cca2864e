//! The Inspector's bar for prefab instances.

use caffeine_ecs::{EntityId, World};
use caffeine_math::Rect2D;
use lucide_icons::Icon;

use crate::{
    context::EditorContext,
    context::EditorRequest,
    gui::{Gui, theme},
};

/// Draws the name of the entity's prefab, if it has one, and the Open, Revert, Apply and Unpack
/// buttons.
pub(super) fn draw_prefab_bar(
    gui: &Gui,
    world: &mut World,
    context: &mut EditorContext,
    id: EntityId,
) {
    let Some(link) = world.entity(id).and_then(|entity| context.prefab_link(entity)) else {
        return;
    };
    let file = context
        .assets
        .catalog()
        .get_available_record(link.prefab)
        .map(|record| record.path.clone());
    let (name, color) =
        file.as_ref().map_or(("Missing prefab", theme::ERROR), |path| (path.name(), theme::PREFAB));
    gui.dummy([gui.content_region_avail()[0].max(1.0), gui.frame_height()]);
    gui.mark(format_args!("prefab:{name}"));
    let area: Rect2D = gui.item_rect();
    gui.draw_row_content(Icon::Package, name, area, false, color);

    let width = ((area.width - gui.px(4.0) * 3.0) / 4.0).max(1.0);
    let draw_button = |label: &str, tooltip: &str, is_last: bool| {
        let is_pressed = gui.draw_button_with_width(label, width);
        gui.draw_tooltip(tooltip);
        if !is_last {
            gui.same_line_with_spacing(0.0, gui.px(4.0));
        }
        is_pressed
    };
    let root = context.assets.root().to_owned();
    let _padding = gui.push_style_var(imgui::StyleVar::FramePadding([0.0, gui.px(4.0)]));
    if draw_button("Open", "Edit the prefab itself", false) {
        context
            .requests
            .extend(file.map(|path| EditorRequest::OpenScene(path.to_disk_path(&root))));
    }
    if draw_button("Revert All", "Give up this instance's changes", false) {
        context.revert_overrides(world, id, None);
    }
    if draw_button(
        "Apply All",
        "Write this instance's changes into the prefab, for every instance",
        false,
    ) {
        context.apply_overrides(world, id, None);
    }
    if draw_button("Unpack", "Make this instance plain entities", true) {
        context.unpack_prefab(world, id);
    }
}
