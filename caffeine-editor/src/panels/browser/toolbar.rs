//! The asset browser's toolbar: breadcrumbs, search field and view buttons.

use caffeine_assets::ProjectPath;
use lucide_icons::Icon;

use super::{AssetBrowser, BrowserDialog, accept_move_drop, get_directory_name};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

impl AssetBrowser {
    pub(super) fn draw_toolbar(&mut self, gui: &Gui, context: &mut EditorContext) {
        if gui.draw_icon_button(Icon::ArrowUp, "Up one folder", false)
            && let Some(parent) = self.directory.parent()
        {
            self.open_directory(parent);
        }
        let tools_width = gui.px(180.0) + (gui.frame_height() + gui.px(2.0)) * 3.0 + gui.px(6.0);
        gui.same_line();
        let breadcrumbs_size = [
            (gui.content_region_avail()[0] - tools_width - gui.px(6.0)).max(1.0),
            gui.frame_height(),
        ];
        gui.child_window("breadcrumbs")
            .size(breadcrumbs_size)
            .scroll_bar(false)
            .build(|| self.draw_breadcrumbs(gui, context));
        gui.same_line();
        gui.set_next_item_width(gui.px(180.0));
        gui.input_text("##search", &mut self.search)
            .hint(format!("{} Search the project", Icon::Search.unicode()))
            .build();
        gui.mark("Search the project");
        gui.request_glyphs(&self.search);
        gui.same_line();
        if gui.draw_icon_button(Icon::FolderPlus, "New Folder", false) {
            self.dialog = Some(BrowserDialog::new_directory(self.directory.clone()));
        }
        gui.same_line_with_spacing(0.0, gui.px(2.0));
        let (icon, label) = if self.is_list {
            (Icon::LayoutGrid, "Show as a grid")
        } else {
            (Icon::List, "Show as a list")
        };
        self.is_list ^= gui.draw_icon_button(icon, label, false);
        gui.same_line_with_spacing(0.0, gui.px(2.0));
        if gui.draw_icon_button(Icon::RefreshCw, "Refresh", false) {
            context.assets.request_scan();
        }
    }

    fn draw_breadcrumbs(&mut self, gui: &Gui, context: &mut EditorContext) {
        let ancestors = std::iter::successors(Some(self.directory.clone()), ProjectPath::parent);
        let ancestors: Vec<_> =
            ancestors.take_while(|directory| directory.starts_with(&self.root_directory)).collect();
        let _fill = gui.push_style_color(imgui::StyleColor::Button, theme::TRANSPARENT);
        for (depth, directory) in ancestors.into_iter().rev().enumerate() {
            let _id = gui.push_id_usize(depth);
            let name = get_directory_name(&directory, context.assets.root());
            if depth > 0 {
                gui.same_line_with_spacing(0.0, gui.px(10.0));
                let [x, y] = gui.cursor_screen_pos();
                gui.draw_icon(
                    Icon::ChevronRight,
                    [x - gui.px(5.0), y + gui.frame_height() / 2.0].into(),
                    theme::DIM,
                );
            }
            let is_pressed =
                gui.button_with_size("##crumb", [gui.calc_text_size(&name)[0] + gui.px(12.0), 0.0]);
            gui.draw_truncated_text(
                &name,
                gui.item_rect(),
                0.5,
                if directory == self.directory { theme::TEXT } else { theme::DIM },
            );
            gui.mark(format_args!("crumb:{name}"));
            accept_move_drop(gui, context, &directory);
            if is_pressed {
                self.open_directory(directory);
            }
        }
        // Scroll a long path to its end.
        gui.set_scroll_x(gui.scroll_max_x());
    }
}
