//! A file and directory picker, drawn with ImGui so that it works on any desktop.

use std::path::{Path, PathBuf};

use caffeine_assets::{AssetType, SCENE_SUFFIX, check_file_name};
use lucide_icons::Icon;

use super::{Gui, theme};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileDialogKind {
    NewProject,
    OpenProject,
    ImportProject,
    Export,
    OpenScene,
    SaveScene,
}

impl FileDialogKind {
    /// Returns whether the result is an output directory.
    fn selects_directory(self) -> bool {
        matches!(self, Self::NewProject | Self::ImportProject | Self::Export)
    }
}

pub(crate) struct FileDialog {
    kind: FileDialogKind,
    /// The error from the last selection.
    error: Option<String>,
    directory: PathBuf,
    directory_text: String,
    name: String,
    /// Each entry's name, and whether it is a directory.
    entries: Vec<(String, bool)>,
    /// The existing file whose overwrite is awaiting confirmation.
    pending_overwrite: Option<PathBuf>,
    should_focus: bool,
}

impl FileDialog {
    pub(crate) fn new(kind: FileDialogKind, directory: &Path, name: &str) -> Self {
        let mut dialog = Self {
            kind,
            error: None,
            directory: PathBuf::new(),
            directory_text: String::new(),
            name: name.into(),
            entries: Vec::new(),
            pending_overwrite: None,
            should_focus: true,
        };
        dialog.open_directory(
            directory.ancestors().find(|directory| directory.is_dir()).unwrap_or(Path::new(".")),
        );
        dialog
    }

    /// Creates a dialog with `path` preselected.
    pub(crate) fn with_initial_path(kind: FileDialogKind, path: &Path) -> Self {
        Self::new(
            kind,
            path.parent().unwrap_or(path),
            &path.file_name().unwrap_or_default().to_string_lossy(),
        )
    }

    /// Draws the dialog. Returns `None` while it is open, `Some(None)` on Cancel, and otherwise the
    /// chosen path.
    pub(crate) fn draw(&mut self, gui: &Gui) -> Option<Option<PathBuf>> {
        self.draw_with(gui, || {})
    }

    /// Like [`draw`](Self::draw), and calls `draw_extra` above the buttons.
    pub(crate) fn draw_with(
        &mut self,
        gui: &Gui,
        draw_extra: impl FnOnce(),
    ) -> Option<Option<PathBuf>> {
        let (title, confirm_label) = match self.kind {
            FileDialogKind::NewProject => ("New Project", "Create"),
            FileDialogKind::OpenProject => ("Open Project", "Open"),
            FileDialogKind::ImportProject => ("Import Lumin Project", "Import"),
            FileDialogKind::Export => ("Export the Game", "Export"),
            FileDialogKind::OpenScene => ("Open Scene", "Open"),
            FileDialogKind::SaveScene => {
                ("Save Scene As", if self.pending_overwrite.is_some() { "Replace" } else { "Save" })
            }
        };
        gui.draw_dialog(title, 640.0, || {
            self.draw_path_bar(gui);
            let mut confirmed = self.draw_entries(gui);
            gui.align_text_to_frame_padding();
            gui.text_colored(theme::DIM, "Name");
            gui.same_line();
            let previous_name = self.name.clone();
            confirmed |= gui.draw_text_field(
                "File name",
                "A name, or a whole path",
                &mut self.name,
                std::mem::take(&mut self.should_focus),
            );
            if self.name != previous_name {
                self.error = None;
                self.pending_overwrite = None;
            }
            match (&self.error, &self.pending_overwrite) {
                (Some(error), _) => gui.draw_paragraph(theme::ERROR, error),
                (_, Some(path)) => gui.draw_paragraph(
                    theme::WARNING,
                    format_args!("{} exists. Replace it?", path.display()),
                ),
                _ if self.kind.selects_directory() => {
                    let output_kind =
                        if self.kind == FileDialogKind::Export { "game" } else { "project" };
                    gui.draw_paragraph(
                        theme::DIM,
                        format_args!("The {output_kind} goes in {}", self.resolve_path().display()),
                    )
                }
                _ => {}
            }
            draw_extra();
            match gui
                .draw_dialog_buttons(&[(confirm_label, true), ("Cancel", false)])
                .or(confirmed.then_some(true))?
            {
                true => self.confirm_selection().map(Some),
                false => Some(None),
            }
        })
    }

    fn draw_path_bar(&mut self, gui: &Gui) {
        let up = gui.draw_icon_button(Icon::ArrowUp, "Parent folder", false);
        gui.same_line();
        let home = gui.draw_icon_button(Icon::Home, "Home folder", false);
        gui.same_line();
        gui.draw_text_field("Folder", "", &mut self.directory_text, false);
        let typed =
            gui.is_item_deactivated_after_edit().then(|| self.directory.join(&self.directory_text));
        let parent = self.directory.parent().filter(|_| up).map(Path::to_owned);
        if let Some(directory) = typed.or(parent).or(std::env::home_dir().filter(|_| home)) {
            self.open_directory(&directory);
        }
    }

    /// Draws the directory's entries. Returns whether a file was double-clicked.
    fn draw_entries(&mut self, gui: &Gui) -> bool {
        let mut opened = None;
        let _fill = gui.push_style_color(imgui::StyleColor::ChildBg, theme::FIELD);
        gui.child_window("entries")
            .size([0.0, gui.px(260.0).min(gui.io().display_size[1] / 3.0)])
            .build(|| {
                gui.draw_visible_rows(self.entries.len(), gui.frame_height(), |index| {
                    let (name, is_directory) = &self.entries[index];
                    let is_selectable = !is_directory || self.kind == FileDialogKind::OpenProject;
                    if gui.draw_list_row(
                        if *is_directory { Icon::Folder } else { Icon::File },
                        name,
                        *name == self.name,
                        0.0,
                    ) && is_selectable
                    {
                        self.name = name.clone();
                        self.error = None;
                        self.pending_overwrite = None;
                    }
                    gui.mark(format_args!("file:{name}"));
                    opened = opened.or(gui.is_item_double_clicked().then_some(index));
                });
            });
        match opened.map(|index| self.entries[index].clone()) {
            Some((name, true)) => {
                self.name.retain(|_| self.kind != FileDialogKind::OpenProject);
                self.open_directory(&self.directory.join(name));
                false
            }
            file => file.is_some(),
        }
    }

    fn open_directory(&mut self, directory: &Path) {
        match std::fs::canonicalize(directory)
            .and_then(|directory| Ok((std::fs::read_dir(&directory)?, directory)))
        {
            Ok((entries, directory)) => {
                let entries = entries.flatten().filter_map(|entry| {
                    Some((entry.file_name().into_string().ok()?, entry.path().is_dir()))
                });
                self.entries = entries
                    .filter(|(name, is_directory)| {
                        !name.starts_with('.') && (*is_directory || self.accepts_file_name(name))
                    })
                    .collect();
                self.entries.sort_by_cached_key(|(name, is_directory)| {
                    (!is_directory, name.to_lowercase())
                });
                self.directory = directory;
                self.error = None;
            }
            Err(error) => self.error = Some(format!("{}: {error}", directory.display())),
        }
        self.directory_text = self.directory.display().to_string();
        self.pending_overwrite = None;
    }

    fn accepts_file_name(&self, name: &str) -> bool {
        match self.kind {
            kind if kind.selects_directory() => false,
            FileDialogKind::OpenProject => {
                AssetType::from_name(name) == Some(AssetType::Manifest)
                    || name.to_ascii_lowercase().ends_with(".luminproject")
            }
            _ => matches!(
                AssetType::from_name(name),
                Some(AssetType::Scene | AssetType::Prefab) | None
            ),
        }
    }

    fn resolve_path(&self) -> PathBuf {
        let name = self.name.trim();
        match name.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.directory.join(name),
        }
    }

    fn confirm_selection(&mut self) -> Option<PathBuf> {
        let mut path = self.resolve_path();
        self.should_focus = true;
        match self.kind {
            FileDialogKind::OpenProject => return Some(path),
            kind if kind.selects_directory() && !self.name.trim().is_empty() => return Some(path),
            _ if path.is_dir() => {
                self.open_directory(&path);
                self.name.clear();
                return None;
            }
            FileDialogKind::SaveScene => {}
            _ => return Some(path),
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.error = check_file_name(&name).err().map(|error| error.to_string());
        if !self.accepts_file_name(&name) {
            path.set_file_name(name + SCENE_SUFFIX);
        }
        let may_write =
            !path.exists() || self.pending_overwrite.replace(path.clone()).as_ref() == Some(&path);
        (self.error.is_none() && may_write).then_some(path)
    }
}
