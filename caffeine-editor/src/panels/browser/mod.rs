//! The Assets panel, a browser of the project's files.

mod dialogs;
mod items;
mod sound;
mod toolbar;
mod tree;
mod usage_dialog;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use caffeine_assets::{
    AssetId, AssetType, Catalog, CatalogEntry, FileError, ProjectPath, import_all,
    normalize_unicode,
};
use caffeine_ecs::{EntityId, World};
use caffeine_scene::Refactoring;
use imgui::TextureId;
use lucide_icons::Icon;

use self::{dialogs::BrowserDialog, sound::SoundPreview};
use super::{Panel, PanelFrame, drag, has_keyboard_focus};
use crate::{
    commands::ids,
    context::{EditorContext, EditorRequest},
    gui::{Gui, task::BackgroundTask, theme},
};

/// The default directory for a new script while the browser is at its root.
const SCRIPTS_DIRECTORY: &str = "Content/Scripts";

/// The entity commands whose labels and shortcuts apply to the selected asset in this panel.
const ASSET_COMMANDS: [&str; 2] = [ids::RENAME, ids::DELETE];

/// An operation on an asset or a scene that needs a dialog.
#[derive(Clone, Copy)]
pub(crate) enum FileOperation {
    Rename,
    Duplicate,
    Delete,
}

/// A file or directory that an [`AssetBrowser`] lists.
#[derive(Clone, Debug, PartialEq)]
pub struct BrowserEntry {
    /// The path in the project.
    pub path: ProjectPath,
    /// The asset type.
    pub kind: AssetType,
    /// The asset id, if the entry is an asset.
    pub id: Option<AssetId>,
    /// The file size in bytes.
    pub size: u64,
    /// The thumbnail, if the entry has one and was visible in the last frame.
    pub thumbnail: Option<TextureId>,
}

/// Browses a project's directories and files, with search, previews, drag and drop, rename, move
/// and delete.
pub struct AssetBrowser {
    /// Whether it lists one file a line, rather than a grid of thumbnails.
    pub is_list: bool,
    /// Opens a script's file in a text editor, when it is double-clicked.
    pub open_script: Option<fn(&Path) -> std::io::Result<()>>,
    /// The topmost directory that the browser can open.
    root_directory: ProjectPath,
    directory: ProjectPath,
    search: String,
    expanded: HashSet<ProjectPath>,
    selected: Option<ProjectPath>,
    entries: Vec<BrowserEntry>,
    /// The catalog, directory and search text that `entries` was computed from.
    cache_key: Option<(Arc<Catalog>, ProjectPath, String)>,
    /// The indices of the entries whose `thumbnail` was set in the last frame.
    visible_indices: Vec<usize>,
    dragged: Option<BrowserEntry>,
    dropped: Option<BrowserEntry>,
    dialog: Option<BrowserDialog>,
    script_owner: Option<EntityId>,
    sound: SoundPreview,
    imports: Vec<BackgroundTask<Vec<Result<PathBuf, FileError>>>>,
}

impl AssetBrowser {
    /// The window title.
    pub const TITLE: &str = "Assets";

    /// Creates a browser rooted at `directory`. The default path is the whole project.
    pub fn new(directory: ProjectPath) -> Self {
        Self {
            is_list: false,
            open_script: None,
            expanded: HashSet::from([directory.clone()]),
            directory: directory.clone(),
            root_directory: directory,
            search: String::new(),
            selected: None,
            entries: Vec::new(),
            cache_key: None,
            visible_indices: Vec::new(),
            dragged: None,
            dropped: None,
            dialog: None,
            script_owner: None,
            sound: SoundPreview::default(),
            imports: Vec::new(),
        }
    }

    /// Returns the listed entries: the open directory's content, or the search results.
    pub fn entries(&self) -> &[BrowserEntry] {
        &self.entries
    }

    /// Returns the asset that was dragged from this panel and dropped, anywhere, in the last frame.
    pub fn dropped_asset(&self) -> Option<&BrowserEntry> {
        self.dropped.as_ref()
    }

    /// Returns the open directory.
    pub fn directory(&self) -> &ProjectPath {
        &self.directory
    }

    /// Opens `directory` and clears the search. Does nothing if it is outside the browser's root.
    pub fn open_directory(&mut self, directory: ProjectPath) {
        if directory.starts_with(&self.root_directory) {
            self.expanded.extend(std::iter::successors(directory.parent(), ProjectPath::parent));
            self.directory = directory;
            self.selected = None;
            self.search.clear();
        }
    }

    /// Copies the external files and directories `sources` into the open directory, in the
    /// background.
    pub fn import(&mut self, context: &EditorContext, sources: Vec<PathBuf>) {
        let directory = self.get_target_directory().to_disk_path(context.assets.root());
        self.imports.push(BackgroundTask::spawn(move || import_all(&directory, &sources)));
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    /// Opens the dialog that creates a script, which is then attached to `entity` if there is one.
    fn open_new_script_dialog(&mut self, context: &EditorContext, entity: Option<EntityId>) {
        let scripts_directory =
            SCRIPTS_DIRECTORY.parse().ok().filter(|scripts_directory: &ProjectPath| {
                self.directory == self.root_directory
                    && scripts_directory.starts_with(&self.root_directory)
                    && context.assets.catalog().list_directory(scripts_directory).is_some()
            });
        self.open_directory(scripts_directory.unwrap_or_else(|| self.get_target_directory()));
        self.dialog = Some(BrowserDialog::new_script(self.directory.clone()));
        self.script_owner = entity;
    }

    /// Attaches the newly created script, if it was requested for an entity.
    fn attach_new_script(&mut self, world: &mut World, context: &mut EditorContext) {
        let owner = self.script_owner.take_if(|_| self.dialog.is_none());
        if let Some((entity, script)) = owner.and_then(|entity| {
            Some((entity, context.assets.catalog().id_of(self.selected.as_ref()?)?))
        }) {
            context.attach_asset(world, script, entity);
        }
    }

    pub(crate) fn get_target_directory(&self) -> ProjectPath {
        if self.directory.is_internal() { &self.root_directory } else { &self.directory }.clone()
    }

    pub(crate) fn open_file_dialog(
        &mut self,
        operation: FileOperation,
        path: ProjectPath,
        context: &EditorContext,
    ) {
        self.dialog = Some(match operation {
            FileOperation::Rename => BrowserDialog::rename(path, context),
            FileOperation::Duplicate => BrowserDialog::duplicate(path, context),
            FileOperation::Delete => BrowserDialog::find_usage(path, true, context),
        });
    }

    /// Renames or deletes the selected asset or scene.
    fn run_command(&mut self, id: &str, context: &EditorContext) {
        let entry =
            self.selected.as_ref().and_then(|path| context.assets.catalog().find_entry(path));
        if let Some(entry) = entry.filter(|entry| is_modifiable(entry.kind, entry.id)) {
            let operation =
                if id == ids::RENAME { FileOperation::Rename } else { FileOperation::Delete };
            self.open_file_dialog(operation, entry.path.clone(), context);
        }
    }

    fn refresh_entries(&mut self, context: &EditorContext) {
        let catalog = context.assets.catalog();
        if self.cache_key.as_ref().is_some_and(|(cached_catalog, directory, search)| {
            Arc::ptr_eq(cached_catalog, catalog)
                && *directory == self.directory
                && *search == self.search
        }) {
            return;
        }
        while let Some(parent) = self.directory.parent().filter(|_| {
            context.assets.is_scanned()
                && self.directory != self.root_directory
                && catalog.list_directory(&self.directory).is_none()
        }) {
            self.directory = parent;
        }
        let search = normalize_unicode(&self.search).to_lowercase();
        let words: Vec<_> = search.split_whitespace().collect();
        let matches_search = |entry: &&CatalogEntry| {
            let path = entry.path.to_case_folded();
            let name = path.rsplit('/').next().unwrap_or_default();
            entry.path.starts_with(&self.root_directory)
                && words.iter().all(|word| path.contains(word))
                && words.iter().any(|word| name.contains(word))
        };
        let to_entry = |entry: &CatalogEntry| BrowserEntry {
            path: entry.path.clone(),
            kind: entry.kind,
            id: entry.id,
            size: entry.size,
            thumbnail: None,
        };
        self.entries = if words.is_empty() {
            catalog
                .list_directory(&self.directory)
                .unwrap_or_default()
                .iter()
                .map(to_entry)
                .collect()
        } else {
            catalog.entries().filter(matches_search).map(to_entry).collect()
        };
        self.cache_key = Some((Arc::clone(catalog), self.directory.clone(), self.search.clone()));
    }

    fn poll_imports(&mut self, gui: &Gui, context: &mut EditorContext) {
        self.imports.retain(|import| {
            let Some(results) = import.poll(gui) else { return true };
            for result in results.into_iter().flatten() {
                if let Some(path) = context.log.ok_or_log(result) {
                    context.log.info(format_args!("Imported {}", path.display()));
                }
            }
            context.assets.request_scan();
            false
        });
    }
}

impl Panel for AssetBrowser {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn update(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        let is_new_script =
            |request: &mut EditorRequest| matches!(request, EditorRequest::NewScript(_));
        if let Some(EditorRequest::NewScript(entity)) =
            context.requests.extract_if(.., is_new_script).last()
        {
            self.open_new_script_dialog(context, entity);
        }
        self.poll_imports(gui, context);
        self.sound.update(gui);
        self.dropped = self.dragged.take_if(|_| !gui.is_mouse_down(imgui::MouseButton::Left));
        for index in self.visible_indices.drain(..) {
            self.entries[index].thumbnail = None;
        }
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { context, .. }: PanelFrame) {
        self.draw_toolbar(gui, context);
        self.refresh_entries(context);
        let width = (gui.content_region_avail()[0] * 0.22).min(gui.px(240.0));
        gui.child_window("folders")
            .size([width, 0.0])
            .build(|| self.draw_directory_tree(gui, context));
        gui.same_line();
        let _fill = gui.push_style_color(imgui::StyleColor::ChildBg, theme::FIELD);
        // Each directory has its own scroll position. The slash keeps the id non-empty: ImGui
        // would read past an empty id.
        let _directory_id = gui.push_id(format!("/{}", self.directory));
        gui.child_window("items").build(|| self.draw_items(gui, context));
        for id in ASSET_COMMANDS
            .into_iter()
            .filter(|id| has_keyboard_focus(gui) && context.commands.is_pressed(gui, id))
        {
            self.run_command(id, context);
        }
    }

    fn finish_frame(
        &mut self,
        gui: &Gui,
        PanelFrame { world, context, edited_scene, .. }: PanelFrame,
    ) {
        // Asset usage is checked against the edited scene, not the running game's world.

        if let Some(dialog) = self.dialog.take() {
            self.dialog =
                dialog.draw(gui, edited_scene.unwrap_or(world), context, &mut self.selected);
        }
        self.attach_new_script(world, context);
    }
}

pub(super) fn get_asset_icon(kind: AssetType) -> Icon {
    match kind {
        AssetType::Texture => Icon::Image,
        AssetType::Mesh => Icon::Box,
        AssetType::Script => Icon::FileCode,
        AssetType::Audio => Icon::Volume2,
        AssetType::Font => Icon::Type,
        AssetType::TiledMap => Icon::Map,
        AssetType::Prefab => Icon::Package,
        AssetType::Scene => Icon::Clapperboard,
        AssetType::Manifest => Icon::Settings,
        AssetType::Folder => Icon::Folder,
        AssetType::Custom(_) | AssetType::Unknown => Icon::File,
    }
}

/// Returns whether an entry can be renamed and deleted.
fn is_modifiable(kind: AssetType, id: Option<AssetId>) -> bool {
    id.is_some() || kind == AssetType::Scene
}

fn get_directory_name(directory: &ProjectPath, root: &Path) -> String {
    if directory.parent().is_some() {
        directory.name().into()
    } else {
        root.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

/// Moves an asset that is dropped on the last widget into `directory`.
fn accept_move_drop(gui: &Gui, context: &mut EditorContext, directory: &ProjectPath) {
    let dropped = drag::accept_asset_drop(gui, |_| !directory.is_internal())
        .and_then(|id| context.assets.catalog().get_available_record(id));
    let Some(from) = dropped
        .map(|record| record.path.clone())
        .filter(|from| from.parent().as_ref() != Some(directory))
    else {
        return;
    };
    let label = format!("Move {}", from.name());
    let to = directory.join_file_name(&from);
    let moved = context.start_refactoring(&label, Refactoring::move_file(from, to));
    context.log.ok_or_log(moved);
}
