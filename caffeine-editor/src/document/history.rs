//! The undo and redo stacks, and the open transaction of a drag or text edit.

use caffeine_assets::{AssetManager, FileChange, FileError};
use caffeine_ecs::{Registry, World};
use caffeine_scene::{Edit, EditError, Project, Refactoring};

use super::{Environment, manifest::ManifestChange, selection::Selection};

/// The undo history. Each entry stores only its inverse, so applying an entry from one stack yields
/// the entry for the other.
#[derive(Debug)]
pub struct History {
    undo_stack: Vec<UndoEntry>,
    redo_stack: Vec<UndoEntry>,
    /// Identifies the scene's current content. Undo restores an earlier id.
    state_id: u64,
    newest_state_id: u64,
    saved_state_id: Option<u64>,
    pub(crate) transaction: Option<Transaction>,
}

#[derive(Debug)]
struct UndoEntry {
    label: String,
    action: UndoAction,
}

#[derive(Debug)]
enum UndoAction {
    Scene { edits: Vec<Edit>, state: u64, selection: Selection },
    Files(FileChange),
    Manifest(ManifestChange),
    Refactoring(Box<Refactoring>),
}

/// Edits that are applied to the world but not yet in the history, because a drag or text edit is
/// in progress.
#[derive(Debug)]
pub(crate) struct Transaction {
    pub(crate) label: String,
    /// The id of the ImGui widget that owns the transaction, or 0 for none.
    pub(crate) widget_id: u32,
    pub(crate) edits: Vec<Edit>,
    pub(crate) undo: Vec<Edit>,
    pub(crate) selection: Selection,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum UndoError {
    #[error(transparent)]
    Scene(#[from] EditError),
    #[error(transparent)]
    Files(#[from] FileError),
}

pub(crate) enum UndoFollowUp {
    /// These edits were applied to the scene, and belong in the journal.
    RecordEdits(Vec<Edit>),
    /// The entry with this label is a refactoring, which also affects the scene's file.
    ApplyRefactoring(String, Box<Refactoring>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UndoDirection {
    Undo,
    Redo,
}

impl History {
    pub(crate) fn new() -> Self {
        Self {
            undo_stack: Vec::new(),
            redo_stack: Vec::new(),
            state_id: 0,
            newest_state_id: 0,
            saved_state_id: Some(0),
            transaction: None,
        }
    }

    /// Returns the label of the entry that Undo would revert.
    pub fn undo_label(&self) -> Option<&str> {
        self.undo_stack.last().map(|entry| &*entry.label)
    }

    /// Returns the label of the entry that Redo would reapply.
    pub fn redo_label(&self) -> Option<&str> {
        self.redo_stack.last().map(|entry| &*entry.label)
    }

    /// Returns the number of entries on the undo and redo stacks together.
    pub fn entry_count(&self) -> usize {
        self.undo_stack.len() + self.redo_stack.len()
    }

    /// Returns the number of entries on the undo stack.
    pub fn undo_count(&self) -> usize {
        self.undo_stack.len()
    }

    /// Returns the label of the entry at `index`, where 0 is the oldest.
    pub fn label(&self, index: usize) -> Option<&str> {
        self.undo_stack
            .iter()
            .chain(self.redo_stack.iter().rev())
            .nth(index)
            .map(|entry| &*entry.label)
    }

    pub(crate) fn is_at_saved_state(&self) -> bool {
        self.saved_state_id == Some(self.state_id)
            && self.transaction.as_ref().is_none_or(Transaction::is_noop)
    }

    pub(crate) fn mark_saved(&mut self) {
        self.saved_state_id = Some(self.state_id);
    }

    /// Records that no state in the history matches the scene's file.
    pub(crate) fn forget_saved_state(&mut self) {
        self.saved_state_id = None;
    }

    /// Clears the redo stack and the previous scene's undo entries. File and manifest changes can
    /// still be undone.
    pub(crate) fn reset_for_scene(&mut self, is_saved: bool) {
        self.undo_stack.retain(|entry| !matches!(entry.action, UndoAction::Scene { .. }));
        self.redo_stack.clear();
        self.transaction = None;
        self.saved_state_id = is_saved.then_some(self.state_id);
    }

    /// Pushes the open transaction onto the undo stack and returns its edits. Returns `None` if
    /// there is no transaction or it changed nothing.
    pub(crate) fn commit(&mut self) -> Option<Vec<Edit>> {
        let Transaction { label, edits, undo, selection, .. } =
            self.transaction.take().filter(|transaction| !transaction.is_noop())?;
        self.push(label, UndoAction::Scene { edits: undo, state: self.state_id, selection });
        self.newest_state_id += 1;
        self.state_id = self.newest_state_id;
        Some(edits)
    }

    pub(crate) fn push_file_change(&mut self, label: String, undo: FileChange) {
        self.push(label, UndoAction::Files(undo));
    }

    pub(crate) fn push_manifest_change(&mut self, label: String, undo: ManifestChange) {
        self.push(label, UndoAction::Manifest(undo));
    }

    /// Pushes `inverse`: for a new refactoring, or for one that was applied in `direction`.
    pub(crate) fn push_refactoring(
        &mut self,
        label: String,
        inverse: Refactoring,
        direction: Option<UndoDirection>,
    ) {
        let action = UndoAction::Refactoring(inverse.into());
        match direction {
            None => self.push(label, action),
            Some(UndoDirection::Undo) => self.redo_stack.push(UndoEntry { label, action }),
            Some(UndoDirection::Redo) => self.undo_stack.push(UndoEntry { label, action }),
        }
    }

    fn push(&mut self, label: String, action: UndoAction) {
        self.redo_stack.clear();
        self.undo_stack.push(UndoEntry { label, action });
    }

    /// Undoes or redoes one entry, and returns what the document still has to do for it.
    ///
    /// A file change that fails is dropped, because it would block every entry below it.
    pub(crate) fn apply_next_entry(
        &mut self,
        direction: UndoDirection,
        world: &mut World,
        registry: &Registry,
        assets: &mut AssetManager,
        project: Option<&mut Project>,
        selection: &mut Selection,
    ) -> Result<Option<UndoFollowUp>, UndoError> {
        let (source, destination) = match direction {
            UndoDirection::Undo => (&mut self.undo_stack, &mut self.redo_stack),
            UndoDirection::Redo => (&mut self.redo_stack, &mut self.undo_stack),
        };
        let Some(UndoEntry { label, action }) = source.pop() else { return Ok(None) };
        match action {
            UndoAction::Files(change) => {
                destination
                    .push(UndoEntry { label, action: UndoAction::Files(assets.apply(change)?) });
                Ok(None)
            }
            UndoAction::Manifest(change) => {
                let undo = project.map(|project| change.apply(project)).transpose()?;
                destination.extend(
                    undo.map(|undo| UndoEntry { label, action: UndoAction::Manifest(undo) }),
                );
                Ok(None)
            }
            UndoAction::Refactoring(refactoring) => {
                Ok(Some(UndoFollowUp::ApplyRefactoring(label, refactoring)))
            }
            UndoAction::Scene { edits, state, selection: other_selection } => {
                // This fails only if a game modified the world outside the history.
                let inverse = Edit::apply_all(&edits, world, registry)
                    .inspect_err(|_| self.saved_state_id = None)?;
                let state = std::mem::replace(&mut self.state_id, state);
                let selection = std::mem::replace(selection, other_selection);
                destination.push(UndoEntry {
                    label,
                    action: UndoAction::Scene { edits: inverse, state, selection },
                });
                Ok(Some(UndoFollowUp::RecordEdits(edits)))
            }
        }
    }
}

impl Transaction {
    /// Creates the transaction of `edits` from the `result` of applying them, or logs its error.
    pub(crate) fn from_result(
        env: &Environment,
        label: &str,
        widget_id: u32,
        edits: Vec<Edit>,
        result: Result<Vec<Edit>, EditError>,
    ) -> Option<Self> {
        let undo = env.log.ok_or_log(result.map_err(|error| format!("{label}: {error}")))?;
        Some(Self { label: label.into(), widget_id, edits, undo, selection: env.selection.clone() })
    }

    pub(crate) fn is_noop(&self) -> bool {
        self.edits.iter().eq(self.undo.iter().rev())
    }
}
