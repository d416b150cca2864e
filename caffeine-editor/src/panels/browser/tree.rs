//! The asset browser's directory tree.

use caffeine_assets::AssetType;
use lucide_icons::Icon;

use super::{AssetBrowser, accept_move_drop, get_directory_name};
use crate::{context::EditorContext, gui::Gui};

impl AssetBrowser {
    /// Draws the directory tree.
    pub(super) fn draw_directory_tree(&mut self, gui: &Gui, context: &mut EditorContext) {
        let catalog = context.assets.catalog().clone();
        let root = self.root_directory.clone();
        let list_subdirectories = |directory| {
            let entries = catalog.list_directory(directory).unwrap_or_default();
            &entries[..entries.partition_point(|entry| entry.kind == AssetType::Folder)]
        };
        let mut rows = Vec::new();
        let mut pending = vec![(&root, 0)];
        while let Some((directory, depth)) = pending.pop() {
            rows.push((directory, depth));
            if self.expanded.contains(directory) {
                pending.extend(
                    list_subdirectories(directory)
                        .iter()
                        .rev()
                        .map(|entry| (&entry.path, depth + 1)),
                );
            }
        }
        gui.draw_visible_rows(rows.len(), gui.frame_height(), |index| {
            let (directory, depth) = rows[index];
            let name = get_directory_name(directory, context.assets.root());
            let indent = depth as f32 * gui.px(12.0);
            let is_current = *directory == self.directory;
            let clicked = gui.draw_list_row(
                if is_current { Icon::FolderOpen } else { Icon::Folder },
                &name,
                is_current,
                indent + gui.px(15.0),
            );
            gui.mark(format_args!("folder:{name}"));
            let is_on_arrow = !list_subdirectories(directory).is_empty()
                && gui.draw_tree_arrow(self.expanded.contains(directory), indent);
            accept_move_drop(gui, context, directory);
            if clicked && is_on_arrow {
                _ = self.expanded.remove(directory) || self.expanded.insert(directory.clone());
            } else if clicked {
                self.expanded.insert(directory.clone());
                self.open_directory(directory.clone());
            }
        });
    }
}
