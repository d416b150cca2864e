//! The asset browser's grid or list of files. Only the visible rows are drawn.

use caffeine_assets::{
    AssetType, FileError, MANIFEST_SUFFIX, PREFAB_SUFFIX, SCENE_SUFFIX, describe_unsupported_file,
};
use caffeine_math::{Rect2D, Vec2};
use imgui::{MouseButton, StyleVar};
use lucide_icons::Icon;

use super::{
    AssetBrowser, BrowserDialog, BrowserEntry, FileOperation, accept_move_drop, get_asset_icon,
    is_modifiable,
};
use crate::{
    commands::NEW_SCRIPT_LABEL,
    context::EditorContext,
    context::EditorRequest,
    gui::{Gui, theme},
    panels::drag,
    previews::thumbnails::PreviewImage,
};

const TILE_SIZE: [f32; 2] = [104.0, 100.0];

impl AssetBrowser {
    pub(super) fn draw_items(&mut self, gui: &Gui, context: &mut EditorContext) {
        let available_width = gui.content_region_avail()[0].max(1.0);
        let tile_size = TILE_SIZE.map(|side| gui.px(side));
        let column_count =
            if self.is_list { 1 } else { ((available_width / tile_size[0]) as usize).max(1) };
        let height = if self.is_list { gui.frame_height() } else { tile_size[1] };
        let mut should_open_menu = false;
        gui.draw_visible_rows(self.entries.len().div_ceil(column_count), height, |row| {
            for index in row * column_count..self.entries.len().min((row + 1) * column_count) {
                let _id = gui.push_id_usize(index);
                let spacing_token = gui.push_style_var(StyleVar::ItemSpacing([0.0, 0.0]));
                if index % column_count > 0 {
                    gui.same_line();
                }
                gui.invisible_button(
                    "item",
                    [(available_width / column_count as f32).floor().max(1.0), height],
                );
                spacing_token.end();
                should_open_menu |= self.handle_item(gui, context, index);
            }
        });
        if self.entries.is_empty() && context.assets.is_scanned() {
            gui.indent();
            gui.draw_hint(if self.search.trim().is_empty() {
                "This folder is empty. Drop files on the window to import them."
            } else {
                "Nothing in the project has that name."
            });
            gui.unindent();
        }
        if gui.is_window_hovered()
            && !gui.is_any_item_hovered()
            && gui.is_mouse_clicked(MouseButton::Right)
        {
            self.selected = None;
            should_open_menu = true;
        }
        if should_open_menu {
            gui.open_popup("menu");
        }
        gui.popup("menu", || self.draw_context_menu(gui, context));
    }

    /// Draws and handles the entry at `index`, whose button is the last widget. Returns whether it
    /// was right-clicked.
    fn handle_item(&mut self, gui: &Gui, context: &mut EditorContext, index: usize) -> bool {
        let entry = self.entries[index].clone();
        let preview = entry.id.and_then(|id| {
            context.previews.request_thumbnail(gui, &mut context.assets, id, entry.kind)
        });
        let error = entry.id.and_then(|id| context.previews.thumbnails.error(id));
        self.entries[index].thumbnail = preview.as_ref().map(|preview| preview.image.id);
        self.visible_indices.push(index);
        gui.mark(format_args!("asset:{}", entry.path.name()));
        self.draw_item(gui, &entry, preview.as_ref(), error.is_some());
        if gui.is_item_hovered_with_delay() {
            gui.tooltip(|| draw_entry_tooltip(gui, &entry, preview.as_ref(), error));
        }

        let is_right_clicked = gui.is_item_clicked_with_button(MouseButton::Right);
        if gui.is_item_clicked() || is_right_clicked {
            self.selected = Some(entry.path.clone());
        }
        if gui.is_item_double_clicked() {
            self.open_entry(&entry, context);
        }
        if entry.kind == AssetType::Folder {
            accept_move_drop(gui, context, &entry.path);
        } else if entry.kind == AssetType::TiledMap {
            drag::begin_map_drag(gui, &entry.path);
        } else if entry.id.is_some_and(|id| {
            drag::begin_asset_drag(gui, id, entry.kind, || gui.text(entry.path.name()))
        }) {
            self.dragged = Some(entry);
        }
        is_right_clicked
    }

    fn draw_item(
        &self,
        gui: &Gui,
        entry: &BrowserEntry,
        preview: Option<&PreviewImage>,
        has_error: bool,
    ) {
        let area = gui.item_rect();
        let inset = gui.px(if self.is_list { 1.0 } else { 4.0 });
        let inner =
            Rect2D::from_corners(area.min().add_scalar(inset), area.max().add_scalar(-inset));
        if self.selected.as_ref() == Some(&entry.path) {
            gui.draw_rounded_rect(inner, theme::with_alpha(theme::ACCENT, 0.28), true);
        } else if gui.is_item_hovered() {
            gui.draw_rounded_rect(inner, theme::RAISED, true);
        }
        let is_editable = entry.id.is_some()
            || matches!(entry.kind, AssetType::Folder | AssetType::Scene | AssetType::TiledMap);
        let text_color = if has_error {
            theme::ERROR
        } else if is_editable {
            theme::TEXT
        } else {
            theme::DIM
        };
        let image_rect = if self.is_list {
            let column = |from: f32, to: f32| Rect2D {
                x: inner.x + inner.width * from,
                width: inner.width * (to - from),
                ..inner
            };
            let name_rect = column(0.0, 0.45);
            let start = inner.height + gui.px(10.0);
            gui.draw_truncated_text(
                entry.path.name(),
                Rect2D { x: name_rect.x + start, width: name_rect.width - start, ..name_rect },
                0.0,
                text_color,
            );
            let detail = if self.search.trim().is_empty() {
                get_type_name(entry.kind).into()
            } else {
                entry.path.parent().unwrap_or_default().to_string()
            };
            gui.draw_truncated_text(&detail, column(0.47, 0.85), 0.0, theme::DIM);
            gui.draw_truncated_text(&format_size(entry), column(0.85, 0.99), 1.0, theme::DIM);
            Rect2D { x: inner.x + gui.px(4.0), width: inner.height, ..inner }
        } else {
            let name_rect = Rect2D::new(
                inner.x + gui.px(2.0),
                inner.max().y - gui.px(22.0),
                inner.width - gui.px(4.0),
                gui.px(20.0),
            );
            gui.draw_truncated_text(get_short_name(entry), name_rect, 0.5, text_color);
            gui.mark_area(format_args!("caption:{}", get_short_name(entry)), name_rect);
            Rect2D::new(
                inner.center().x - gui.px(40.0),
                inner.y + gui.px(4.0),
                gui.px(80.0),
                gui.px(64.0),
            )
        };
        if let Some(preview) = preview {
            return preview.draw(gui, image_rect);
        }
        let _font = (!self.is_list).then(|| gui.push_large_font());
        let color = if has_error {
            theme::ERROR
        } else if entry.kind == AssetType::Folder || self.sound.is_playing(entry.id) {
            theme::with_alpha(theme::ACCENT, 0.85)
        } else {
            theme::DIM
        };
        let icon = if has_error { Icon::AlertTriangle } else { get_asset_icon(entry.kind) };
        gui.draw_icon(icon, image_rect.center(), color);
        gui.mark_area(format_args!("icon of {}:{icon:?}", entry.path.name()), image_rect);
    }

    fn open_entry(&mut self, entry: &BrowserEntry, context: &mut EditorContext) {
        match (entry.kind, entry.id) {
            (AssetType::Folder, _) => self.open_directory(entry.path.clone()),
            (AssetType::Scene | AssetType::Prefab, _) => context
                .requests
                .push(EditorRequest::OpenScene(entry.path.to_disk_path(context.assets.root()))),
            (AssetType::Audio, Some(id)) => self.sound.toggle(id, context),
            (AssetType::Script, _) => {
                let file = entry.path.to_disk_path(context.assets.root());
                let opened = self.open_script.map_or(Ok(()), |open| open(&file));
                context.log.ok_or_log(
                    opened.map_err(FileError::io(&file, "open the script in a text editor")),
                );
            }
            (AssetType::TiledMap, _) => {
                context.requests.push(EditorRequest::ImportMap(entry.path.clone()))
            }
            (AssetType::Texture | AssetType::Mesh | AssetType::Font, Some(id)) => {
                context.requests.push(EditorRequest::Instantiate(id))
            }
            (AssetType::Unknown, _) => {
                if let Some(cause) = describe_unsupported_file(entry.path.name()) {
                    context.log.warn(format_args!("{}: {cause}", entry.path));
                }
            }
            _ => {}
        }
    }

    fn draw_context_menu(&mut self, gui: &Gui, context: &mut EditorContext) {
        let Some(entry) =
            self.entries.iter().find(|entry| self.selected.as_ref() == Some(&entry.path)).cloned()
        else {
            if gui.draw_simple_menu_item("New Folder…") {
                self.dialog = Some(BrowserDialog::new_directory(self.directory.clone()));
            }
            if gui.draw_simple_menu_item(NEW_SCRIPT_LABEL) {
                self.open_new_script_dialog(context, None);
            }
            return;
        };
        let open_label = match entry.kind {
            AssetType::Folder | AssetType::Scene | AssetType::Prefab => Some("Open"),
            AssetType::Script => self.open_script.map(|_| "Open in Text Editor"),
            AssetType::TiledMap => Some("Import into Scene"),
            AssetType::Audio => {
                Some(if self.sound.is_playing(entry.id) { "Stop Listening" } else { "Listen" })
            }
            _ => None,
        };
        if open_label.is_some_and(|label| gui.draw_simple_menu_item(label)) {
            self.open_entry(&entry, context);
        }
        if entry.id.is_some() && gui.draw_simple_menu_item("Add to Scene") {
            context.requests.extend(entry.id.map(EditorRequest::Instantiate));
        }
        let is_enabled = is_modifiable(entry.kind, entry.id);
        if gui.draw_menu_item("Used By…", "", is_enabled, false) {
            self.dialog = Some(BrowserDialog::find_usage(entry.path.clone(), false, context));
        }
        if gui.draw_simple_menu_item("Copy Path") {
            gui.set_clipboard_text(entry.path.as_str());
        }
        gui.separator();
        if entry.kind == AssetType::Scene && gui.draw_simple_menu_item("Duplicate…") {
            self.open_file_dialog(FileOperation::Duplicate, entry.path.clone(), context);
        }
        for command in super::ASSET_COMMANDS.into_iter().filter_map(|id| context.commands.get(id)) {
            if command.draw_menu_item(gui, context, is_enabled) {
                self.run_command(command.id(), context);
            }
        }
    }
}

fn draw_entry_tooltip(
    gui: &Gui,
    entry: &BrowserEntry,
    preview: Option<&PreviewImage>,
    error: Option<&str>,
) {
    let _wrap = gui.push_text_wrap_pos_with_pos(gui.px(380.0));
    gui.text(entry.path.as_str());
    let dimensions = preview
        .filter(|_| entry.kind == AssetType::Texture)
        .map(|PreviewImage { full_size: [width, height], .. }| format!("{width} × {height}"));
    let details = [
        Some(get_type_name(entry.kind).into()),
        dimensions,
        Some(format_size(entry)).filter(|size| !size.is_empty()),
    ];
    gui.text_colored(theme::DIM, details.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    if entry.kind == AssetType::Audio {
        gui.text_colored(theme::DIM, "Double-click to listen, and again to stop.");
    }
    if let Some(error) = error {
        gui.text_colored(theme::ERROR, error);
    }
    if let Some(preview) = preview {
        let image_size = Vec2::from(preview.full_size.map(|side| side as f32));
        gui.dummy(<[f32; 2]>::from(image_size / image_size.max() * gui.px(256.0)));
        gui.mark("asset preview");
        preview.draw(gui, gui.item_rect());
    }
}

/// Returns the file name without the engine's own extensions, which are too long for a caption.
fn get_short_name(entry: &BrowserEntry) -> &str {
    let name = entry.path.name();
    let stem = [SCENE_SUFFIX, PREFAB_SUFFIX, MANIFEST_SUFFIX]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    stem.filter(|stem| !stem.is_empty()).unwrap_or(name)
}

fn get_type_name(kind: AssetType) -> &'static str {
    if kind == AssetType::Unknown { "File" } else { kind.name() }
}

fn format_size(entry: &BrowserEntry) -> String {
    match entry.size {
        0 if entry.id.is_none() => String::new(),
        bytes @ ..1000 => format!("{bytes} B"),
        bytes @ ..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        bytes => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
