//! The Merge Conflicts dialog, which resolves those of the open scene, the manifest and the asset
//! registry.

use std::{collections::HashSet, ops::Range, path::PathBuf};

use caffeine_assets::{FileChange, PathConflict, read_file};
use caffeine_ecs::{EntityId, World};
use caffeine_scene::{ConflictChoice, ConflictDescription, Edit, MergeConflict};
use lucide_icons::Icon;

use crate::{
    context::{EditorContext, EditorRequest},
    document::manifest::ManifestChange,
    gui::{Gui, theme},
};

const UNDO_LABEL: &str = "Resolve Merge Conflict";
/// The number of conflicts that are visible without scrolling.
const MAX_VISIBLE_ROWS: usize = 4;

/// Opens by itself for a scene that is loaded with conflicts, and for each new conflict of the
/// project.
#[derive(Default)]
pub(super) struct MergeConflictsDialog {
    is_open: bool,
    rows: Vec<ConflictRow>,
    /// The other scenes and prefabs that store conflicts.
    other_files: Vec<PathBuf>,
    checked_generation: Option<u64>,
    /// The subjects of the project's conflicts that the dialog has opened for.
    offered_subjects: HashSet<String>,
}

struct ConflictRow {
    source: ConflictSource,
    description: ConflictDescription,
}

enum ConflictSource {
    /// The conflict's index in the scene, and its entity.
    Scene(usize, Option<EntityId>),
    /// The conflict's index in the manifest.
    Manifest(usize),
    Registry(PathConflict),
}

#[derive(Clone)]
enum DialogAction {
    /// Resolves the conflicts of these rows.
    Resolve(Range<usize>, ConflictChoice),
    Select(EntityId),
    OpenFile(PathBuf),
    Close,
}

impl MergeConflictsDialog {
    /// Opens the dialog, and searches the project's other scenes and prefabs for conflicts.
    pub(super) fn open(&mut self, context: &EditorContext, scene: &World) {
        let entries = context.assets.catalog().entries().filter(|entry| entry.kind.has_entities());
        let paths = entries.map(|entry| entry.path.to_disk_path(context.assets.root()));
        let has_conflicts = |path: &PathBuf| {
            context.scene_path() != Some(path.as_path())
                && read_file(path)
                    .is_ok_and(|bytes| MergeConflict::is_stored_in(&bytes, context.registry()))
        };
        self.other_files = paths.filter(has_conflicts).collect();
        self.rows = list_rows(context, scene);
        self.is_open = true;
    }

    /// Opens the dialog if there are new conflicts, and draws it while it is open.
    pub(super) fn update(&mut self, gui: &Gui, scene: &mut World, context: &mut EditorContext) {
        if context.is_playing() {
            return;
        } else if self.detect_new_conflicts(context, scene) {
            self.open(context, scene);
        }
        if !self.is_open {
            return;
        }
        let mut action = None;
        let is_closed = gui.draw_dialog("Merge Conflicts", 720.0, || {
            action = self.draw_content(gui, context);
            match &action {
                Some(DialogAction::Resolve(rows, choice)) => {
                    resolve_rows(context, scene, &self.rows[rows.clone()], *choice);
                    self.rows = list_rows(context, scene);
                    (self.rows.is_empty() && self.other_files.is_empty()).then_some(())
                }
                other => other.as_ref().map(drop),
            }
        });
        self.is_open = is_closed.is_none();
        match action {
            Some(DialogAction::OpenFile(path)) => {
                context.requests.push(EditorRequest::OpenScene(path))
            }
            Some(DialogAction::Select(entity)) => {
                context.selection.set([entity]);
                context.requests.push(EditorRequest::Reveal(entity));
            }
            _ => {}
        }
    }

    fn detect_new_conflicts(&mut self, context: &EditorContext, scene: &World) -> bool {
        let generation = Some(context.document.scene_generation);
        let mut has_new = std::mem::replace(&mut self.checked_generation, generation) != generation
            && (self.is_open || !MergeConflict::from_world(scene, context.registry()).is_empty());
        for row in list_project_rows(context) {
            has_new |= self.offered_subjects.insert(row.description.subject);
        }
        has_new
    }

    fn draw_content(&self, gui: &Gui, context: &EditorContext) -> Option<DialogAction> {
        let mut action = None;
        if self.rows.is_empty() {
            gui.draw_paragraph(
                theme::TEXT,
                "This scene and the project's settings have no conflicts.",
            );
        } else {
            gui.draw_paragraph(
                theme::TEXT,
                "Both sides of a merge changed these. Choose a value for each, save, and then run git add.",
            );
            let row_height = 3.0 * gui.frame_height_with_spacing() + gui.px(8.0);
            let height = self.rows.len().min(MAX_VISIBLE_ROWS) as f32 * row_height;
            gui.child_window("conflicts").size([0.0, height]).build(|| {
                let clipper = imgui::ListClipper::new(self.rows.len() as i32).begin(gui);
                for index in clipper.iter() {
                    let _id = gui.push_id_int(index);
                    action =
                        draw_row(gui, &self.rows[index as usize], index as usize).or(action.take());
                }
            });
        }
        if !self.other_files.is_empty() {
            gui.draw_heading("Other files with conflicts", &[]);
            let height = self.other_files.len().min(MAX_VISIBLE_ROWS) as f32
                * gui.frame_height_with_spacing();
            gui.child_window("files").size([0.0, height]).build(|| {
                gui.draw_visible_rows(self.other_files.len(), gui.frame_height(), |index| {
                    let path = &self.other_files[index];
                    let name = context.log.strip_project_path(path.display());
                    if gui.draw_list_row(Icon::GitMerge, &name, false, 0.0) {
                        action = Some(DialogAction::OpenFile(path.clone()));
                    }
                    gui.mark(format_args!("conflicts:{name}"));
                });
            });
        }
        let buttons = [
            ("Use All Ours", Some(ConflictChoice::Ours)),
            ("Use All Theirs", Some(ConflictChoice::Theirs)),
            ("Close", None),
        ];
        let first_button = if self.rows.is_empty() { buttons.len() - 1 } else { 0 };
        let pressed = gui.draw_dialog_buttons(&buttons[first_button..]).map(|choice| {
            choice.map_or(DialogAction::Close, |choice| {
                DialogAction::Resolve(0..self.rows.len(), choice)
            })
        });
        pressed.or(action)
    }
}

fn draw_row(gui: &Gui, row: &ConflictRow, index: usize) -> Option<DialogAction> {
    let ConflictDescription { subject, base, ours, theirs } = &row.description;
    let draw_text = |text: &str, reserved_width: f32, color, tooltip: &str| {
        gui.dummy([(gui.content_region_avail()[0] - reserved_width).max(1.0), gui.frame_height()]);
        gui.draw_truncated_text(text, gui.item_rect(), 0.0, color);
        gui.draw_tooltip(tooltip);
    };
    let resolve = |choice| Some(DialogAction::Resolve(index..index + 1, choice));
    let mut action = None;

    let buttons_width = 2.0 * (gui.frame_height() + gui.clone_style().item_spacing[0]);
    draw_text(
        subject,
        buttons_width,
        theme::TEXT,
        &format!("{subject}\nBefore both changes: {base}"),
    );
    gui.mark(format_args!("conflict:{subject}"));
    if let ConflictSource::Scene(_, Some(entity)) = row.source {
        gui.same_line();
        if gui.draw_icon_button(Icon::Crosshair, "Close and select the entity", false) {
            action = Some(DialogAction::Select(entity));
        }
    }
    gui.same_line();
    if gui.draw_icon_button(Icon::Check, "Keep the current value", false) {
        action = resolve(ConflictChoice::Current);
    }
    for (label, value, choice) in
        [("Use Ours", ours, ConflictChoice::Ours), ("Use Theirs", theirs, ConflictChoice::Theirs)]
    {
        if gui.draw_button_with_width(label, gui.px(96.0)) {
            action = resolve(choice);
        }
        gui.mark(format_args!("{label}:{value}"));
        gui.same_line();
        draw_text(value, 0.0, theme::DIM, value);
    }
    gui.separator();
    action
}

fn list_rows(context: &EditorContext, scene: &World) -> Vec<ConflictRow> {
    let conflicts = MergeConflict::from_world(scene, context.registry());
    let scene_rows = conflicts.iter().enumerate().map(|(index, conflict)| ConflictRow {
        source: ConflictSource::Scene(index, conflict.entity()),
        description: conflict.describe(Some(scene)),
    });
    scene_rows.chain(list_project_rows(context)).collect()
}

/// Iterates over the conflicts of the manifest and of the asset registry.
fn list_project_rows(context: &EditorContext) -> impl Iterator<Item = ConflictRow> {
    let conflicts =
        context.project().into_iter().flat_map(|project| project.list_merge_conflicts());
    let manifest_rows = conflicts.enumerate().map(|(index, conflict)| {
        let mut description = conflict.describe(None);
        description.subject.insert_str(0, "the project's settings: ");
        ConflictRow { source: ConflictSource::Manifest(index), description }
    });
    let registry_rows =
        context.assets.catalog().iter_path_conflicts().map(|conflict| ConflictRow {
            description: ConflictDescription {
                subject: format!("asset {}: path", conflict.id),
                base: conflict.base.as_ref().map_or("absent".into(), ToString::to_string),
                ours: conflict.ours.to_string(),
                theirs: conflict.theirs.to_string(),
            },
            source: ConflictSource::Registry(conflict.clone()),
        });
    manifest_rows.chain(registry_rows)
}

/// Resolves `rows`, with one undo entry for the scene, one for the manifest and one for each asset.
fn resolve_rows(
    context: &mut EditorContext,
    scene: &mut World,
    rows: &[ConflictRow],
    choice: ConflictChoice,
) {
    let mut scene_indices = None;
    let mut manifest_indices = None;
    let extend = |indices: &mut Option<Range<usize>>, index: usize| {
        indices.get_or_insert(index..index).end = index + 1;
    };
    for row in rows {
        match &row.source {
            &ConflictSource::Scene(index, _) => extend(&mut scene_indices, index),
            &ConflictSource::Manifest(index) => extend(&mut manifest_indices, index),
            ConflictSource::Registry(conflict) => resolve_path_conflict(context, conflict, choice),
        }
    }
    if rows.iter().any(|row| matches!(row.source, ConflictSource::Registry(_))) {
        // The rows come from the catalog, which only a scan updates.
        for diagnostic in context.assets.refresh() {
            context.log.push_diagnostic(diagnostic);
        }
    }
    if let Some((project, indices)) = context.project().zip(manifest_indices)
        && let Some(resolved) = context.log.ok_or_log(project.resolve_conflicts(indices, choice))
    {
        context.change_manifest(UNDO_LABEL, ManifestChange::Replace(resolved.into()));
    }
    if let Some(indices) = scene_indices {
        context.commit_transaction();
        let edits = Edit::resolve_conflicts(scene, context.registry(), indices, choice);
        if let Some(edits) = context.log.ok_or_log(edits) {
            context.perform(scene, UNDO_LABEL, edits);
        }
    }
}

fn resolve_path_conflict(
    context: &mut EditorContext,
    conflict: &PathConflict,
    choice: ConflictChoice,
) {
    let id = conflict.id;
    let current = context.assets.catalog().record(id).map(|record| &record.path);
    let path = match choice {
        ConflictChoice::Ours => &conflict.ours,
        ConflictChoice::Theirs => &conflict.theirs,
        ConflictChoice::Current => current.unwrap_or(&conflict.ours),
    };
    let change = FileChange::SetPathConflict { id, path: path.clone(), conflict: None };
    let result = context.change_files(UNDO_LABEL, change);
    context.log.ok_or_log(result);
}
