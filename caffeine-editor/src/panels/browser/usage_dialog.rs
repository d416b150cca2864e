//! The dialog that lists what uses an asset or a scene, and deletes one that nothing uses.

use std::collections::HashSet;

use caffeine_assets::{AssetType, FileChange, FileError, ProjectPath};
use caffeine_ecs::{EntityId, World};
use caffeine_scene::{AssetUsage, AssetUser, ScriptLocation};
use lucide_icons::Icon;

use crate::{
    context::{EditorContext, EditorRequest},
    gui::{Gui, task::BackgroundTask, theme},
};

pub(super) struct UsageDialog {
    path: ProjectPath,
    title: &'static str,
    is_deleting: bool,
    rows: Vec<UserRow>,
    search: Option<BackgroundTask<Result<SearchResult, FileError>>>,
    error: Option<String>,
}

struct SearchResult {
    usage: AssetUsage,
    saved_users: Vec<AssetUser>,
    script_users: Vec<ScriptLocation>,
}

struct UserRow {
    icon: Icon,
    text: String,
    /// The user, if it is in the open scene.
    entity: Option<EntityId>,
}

impl UsageDialog {
    pub(super) fn new(path: ProjectPath, is_deleting: bool, context: &EditorContext) -> Self {
        let reader = context.assets.reader();
        let entry = reader.catalog().find_entry(&path);
        let title = match entry.map(|entry| entry.kind) {
            _ if !is_deleting => "Used By",
            Some(AssetType::Scene) => "Delete Scene",
            _ => "Delete Asset",
        };
        let registry = context.registry.clone();
        let search_path = path.clone();
        let search = BackgroundTask::spawn(move || {
            let usage = AssetUsage::new(reader, &search_path);
            let saved_users = usage.find_in_project(&registry)?;
            Ok(SearchResult { saved_users, script_users: usage.find_in_scripts(&registry), usage })
        });
        Self { path, title, is_deleting, rows: Vec::new(), search: Some(search), error: None }
    }

    pub(super) fn draw(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
    ) -> Option<()> {
        self.poll_search(gui, world, context);
        let name = self.path.name();
        gui.draw_dialog(self.title, 560.0, || {
            match (&self.search, &self.error, self.rows.is_empty()) {
                (Some(_), ..) => {
                    gui.draw_paragraph(theme::TEXT, format_args!("Looking for what uses {name}…"))
                }
                (_, Some(error), _) => gui.draw_paragraph(theme::ERROR, error),
                (.., true) if self.is_deleting => {
                    self.delete_file(context);
                    return Some(());
                }
                (.., true) => gui.draw_paragraph(theme::TEXT, format_args!("Nothing uses {name}.")),
                _ if self.is_deleting => gui.draw_paragraph(
                    theme::TEXT,
                    format_args!("{name} cannot be deleted while these use it:"),
                ),
                _ => gui.draw_paragraph(theme::TEXT, format_args!("{name} is used by:")),
            }
            let clicked = self.draw_list(gui).inspect(|&entity| context.selection.set([entity]));
            gui.draw_dialog_buttons(&[("Close", ())]).or(clicked.map(drop))
        })
    }

    fn poll_search(&mut self, gui: &Gui, world: &World, context: &EditorContext) {
        let Some(result) = self.search.as_ref().and_then(|search| search.poll(gui)) else { return };
        self.search = None;
        match result {
            Some(Ok(result)) => self.rows = self.list_rows(result, world, context),
            Some(Err(error)) => {
                self.error = Some(format!(
                    "Cannot load a scene that may reference this file: {}",
                    context.log.strip_project_path(error)
                ))
            }
            None => self.error = Some("The search for references to this file panicked.".into()),
        }
    }

    fn list_rows(
        &self,
        result: SearchResult,
        world: &World,
        context: &EditorContext,
    ) -> Vec<UserRow> {
        let open_scene = context.get_scene_project_path();
        let mut users = result.usage.find_in_world(world, &context.registry);
        if open_scene.as_ref() == Some(&self.path) {
            users.clear();
        }
        let listed: HashSet<_> = users.iter().map(|user| user.entity).collect();
        let is_unlisted =
            |user: &AssetUser| user.scene != open_scene || !listed.contains(&user.entity);
        users.extend(result.saved_users.into_iter().filter(is_unlisted));

        let project =
            context.project().filter(|project| project.start_scene().is_equivalent(&self.path));
        let manifest_row = project.map(|_| UserRow {
            icon: Icon::Settings,
            text: "The project, as its start scene".into(),
            entity: None,
        });
        let entity_rows = users.into_iter().map(|user| {
            let location = user.scene.as_ref().map_or("the open scene", ProjectPath::as_str);
            UserRow {
                icon: Icon::Clapperboard,
                text: format!("{} ({}) in {location}", user.name, user.component),
                entity: user.scene.is_none().then_some(user.entity),
            }
        });
        let script_rows = result.script_users.into_iter().map(|location| UserRow {
            icon: Icon::FileCode,
            text: location.to_string(),
            entity: None,
        });
        manifest_row.into_iter().chain(entity_rows).chain(script_rows).collect()
    }

    /// Moves the file to the trash. If it is the open scene's, the start scene is opened instead.
    fn delete_file(&self, context: &mut EditorContext) {
        let path = &self.path;
        let was_dirty = context.is_dirty();
        let result = context
            .change_files(&format!("Delete {}", path.name()), FileChange::Trash(path.clone()));
        if context.log.ok_or_log(result).is_none() {
            return;
        }
        context.log.info(format_args!("Moved {path} to the project's trash. Undo restores it"));
        if context.get_scene_project_path().as_ref() == Some(path)
            && let Some(start_scene) = context.project().map(|project| project.start_scene_path())
        {
            context.requests.push(if was_dirty {
                EditorRequest::OpenScene(start_scene)
            } else {
                EditorRequest::ReplaceDeletedScene(start_scene)
            });
        }
    }

    /// Draws the users, and returns the one that was clicked if it is in the open scene.
    fn draw_list(&self, gui: &Gui) -> Option<EntityId> {
        let row_count = Some(self.rows.len().min(10)).filter(|&row_count| row_count > 0)?;
        let mut clicked = None;
        gui.child_window("users").size([0.0, row_count as f32 * gui.frame_height() + 1.0]).build(
            || {
                gui.draw_visible_rows(self.rows.len(), gui.frame_height(), |index| {
                    let row = &self.rows[index];
                    if gui.draw_list_row(row.icon, &row.text, false, 0.0) {
                        clicked = row.entity;
                    }
                    gui.mark(&row.text);
                });
            },
        );
        clicked
    }
}
