//! The File History panel, which lists and restores the replaced versions of the project's files.

use std::collections::BTreeSet;

use caffeine_assets::{FileChange, FileError, FileHistory, FileStamp, FileVersion};
use caffeine_ecs::World;
use indexmap::IndexMap;
use lucide_icons::Icon;

use super::{Panel, PanelFrame};
use crate::{context::EditorContext, document::version_labels::describe_version, gui::Gui};

/// The delay of a second listing after a change, in seconds. Two changes within the resolution of
/// the file system's timestamps give the same stamp.
const RELIST_DELAY: f64 = 0.5;

/// Lists the replaced versions by file, and restores one in place or as a copy.
#[derive(Default)]
pub struct FileHistoryPanel {
    /// Newest first.
    versions: Vec<FileVersion>,
    /// The history's stamp when `versions` was read.
    stamp: Option<FileStamp>,
    /// The time of the next listing, on ImGui's clock.
    relist_time: Option<f64>,
    filter: String,
    collapsed_paths: BTreeSet<String>,
    selected_id: Option<u64>,
}

enum Row<'a> {
    File { path: &'a str, version_count: usize },
    Version(&'a FileVersion),
}

impl FileHistoryPanel {
    /// The window title.
    pub const TITLE: &str = "File History";

    /// Creates the panel with no filter.
    pub fn new() -> Self {
        Self::default()
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn reload_if_changed(&mut self, gui: &Gui, history: &FileHistory, context: &EditorContext) {
        let stamp = history.get_stamp();
        let has_changed = std::mem::replace(&mut self.stamp, stamp) != stamp;
        if has_changed || self.relist_time.is_some_and(|time| time <= gui.time()) {
            self.versions = context.log.ok_or_log(history.list_versions()).unwrap_or_default();
            self.relist_time = has_changed.then(|| gui.time() + RELIST_DELAY);
        }
    }

    fn draw_toolbar(&mut self, gui: &Gui, history: &FileHistory, context: &mut EditorContext) {
        let selected = self.versions.iter().find(|version| Some(version.id) == self.selected_id);
        // The open scene is not reloaded, and Undo is unavailable, while a game runs.
        let disabled = gui.begin_disabled(selected.is_none() || context.is_playing());
        let is_restore_clicked = gui.draw_button("Restore");
        gui.draw_tooltip("Replaces the file with this version. The current content is kept too.");
        disabled.end();
        gui.same_line();
        let disabled = gui.begin_disabled(selected.is_none());
        let is_copy_clicked = gui.draw_button("Restore as Copy");
        gui.draw_tooltip("Writes this version to a new file.");
        disabled.end();
        gui.same_line();
        gui.draw_text_field("Filter the files", "Filter", &mut self.filter, false);

        let result = match selected {
            Some(version) if is_restore_clicked => restore_in_place(history, version, context),
            Some(version) if is_copy_clicked => restore_as_copy(history, version, context),
            _ => return,
        };
        context.log.ok_or_log(result);
        gui.request_redraw();
    }

    fn draw_rows(&mut self, gui: &Gui) {
        let rows = build_rows(&self.versions, &self.filter, &self.collapsed_paths);
        gui.draw_visible_rows(rows.len(), gui.frame_height(), |index| match rows[index] {
            Row::File { path, version_count } => {
                let is_collapsed = self.collapsed_paths.contains(path);
                let icon = if is_collapsed { Icon::ChevronRight } else { Icon::ChevronDown };
                let is_clicked =
                    gui.draw_list_row(icon, &format!("{path} ({version_count})"), false, 0.0);
                gui.mark(format_args!("versions:{path}"));
                if is_clicked && !self.collapsed_paths.remove(path) {
                    self.collapsed_paths.insert(path.to_owned());
                }
            }
            Row::Version(version) => {
                let icon = if version.is_protected { Icon::Lock } else { Icon::Dot };
                let is_selected = self.selected_id == Some(version.id);
                if gui.draw_list_row(icon, &describe_version(version), is_selected, gui.px(18.0)) {
                    self.selected_id = Some(version.id);
                }
                gui.mark(format_args!("version:{}", version.id));
                if version.is_protected {
                    gui.draw_tooltip(
                        "This may be the only copy, so ordinary saves never evict it.",
                    );
                }
            }
        });
        if self.versions.is_empty() {
            gui.draw_hint(
                "When a save or command replaces a file, its previous version appears here.",
            );
        } else if rows.is_empty() {
            gui.draw_hint("No file matches the filter.");
        }
    }
}

impl Panel for FileHistoryPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        let history = FileHistory::new(context.assets.root());
        self.reload_if_changed(gui, &history, context);
        self.draw_toolbar(gui, &history, context);
        gui.child_window("versions").build(|| self.draw_rows(gui));
    }
}

/// Groups `versions` by file, with the most recently replaced file first.
fn build_rows<'a>(
    versions: &'a [FileVersion],
    filter: &str,
    collapsed_paths: &BTreeSet<String>,
) -> Vec<Row<'a>> {
    let mut files = IndexMap::<&str, Vec<_>>::new();
    for version in versions {
        files.entry(&version.path).or_default().push(Row::Version(version));
    }
    let filter = filter.to_lowercase();
    let mut rows = Vec::new();
    for (path, version_rows) in files {
        if path.to_lowercase().contains(&filter) {
            rows.push(Row::File { path, version_count: version_rows.len() });
            if !collapsed_paths.contains(path) {
                rows.extend(version_rows);
            }
        }
    }
    rows
}

fn restore_in_place(
    history: &FileHistory,
    version: &FileVersion,
    context: &mut EditorContext,
) -> Result<(), FileError> {
    let change = FileChange::RestoreVersion(history.prepare_restore(version)?);
    context.change_files("Restore File Version", change)?;
    context.log.info(format_args!("Restored version {} of {}", version.id, version.path));
    Ok(())
}

fn restore_as_copy(
    history: &FileHistory,
    version: &FileVersion,
    context: &mut EditorContext,
) -> Result<(), FileError> {
    let destination = history.find_copy_path(version)?;
    history.copy_version(version, &destination)?;
    context.assets.request_scan();
    context.log.info(format_args!("Restored version {} as {}", version.id, destination.display()));
    Ok(())
}
