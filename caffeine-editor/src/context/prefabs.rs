//! The public prefab operations, which apply to the edited scene or to a running game.

use std::fs;

use caffeine_assets::{AssetId, FileError, FormatError, ProjectPath};
use caffeine_ecs::{EntityId, EntityRef, Key, World};
use caffeine_math::Vec3;
use caffeine_scene::{Edit, PrefabLink, list_overridden_fields};

use super::EditorContext;
use crate::{
    document::prefabs::{rewrite_prefab, write_new_prefab},
    play::is_mirror,
};

impl EditorContext {
    /// Writes `entity` and its descendants to a new prefab in `directory`, named after the entity,
    /// and converts them to an instance of it. They keep their ids. Undo restores plain entities
    /// and leaves the file.
    pub fn make_prefab(
        &mut self,
        world: &mut World,
        entity: EntityId,
        directory: &ProjectPath,
    ) -> Option<EntityId> {
        const LABEL: &str = "Make Prefab";
        self.synchronize_prefabs(world);
        let draft = self.serializer().serialize_prefab(world, entity);
        let draft = self.ok_or_log_labelled(LABEL, draft)?;
        let write_result = write_new_prefab(
            &self.borrow_document().1,
            directory,
            world.entity(entity)?.name(),
            &draft.text,
        );
        let path = self.ok_or_log_labelled(LABEL, write_result)?;
        // The instance needs the asset id, which a scan assigns.
        for diagnostic in self.assets.refresh() {
            self.log.push_diagnostic(diagnostic);
        }
        let edit = match self.assets.catalog().id_of(&path) {
            Some(prefab) => draft.into_edit(world, &self.serializer(), prefab),
            None => Err(FormatError::new(format_args!(
                "the directory {directory} is excluded from asset scans"
            ))),
        };
        if !self
            .ok_or_log_labelled(LABEL, edit)
            .is_some_and(|edit| self.perform(world, LABEL, vec![edit]))
        {
            let file = path.to_disk_path(self.assets.root());
            self.log
                .ok_or_log(fs::remove_file(&file).map_err(FileError::io(&file, "remove the file")));
            return None;
        }
        self.log.info(format_args!("Created {path}"));
        Some(entity)
    }

    /// Adds an instance of a prefab as a root at `position`.
    pub fn instantiate_prefab(
        &mut self,
        world: &mut World,
        prefab: AssetId,
        position: Vec3,
    ) -> Option<EntityId> {
        const LABEL: &str = "Add Prefab";
        self.synchronize_prefabs(world);
        let serializer = self.serializer();
        let open_prefab = self.scene_path().and_then(|path| serializer.find_asset_id(path));
        let result = Edit::instantiate_prefab(world, &serializer, prefab, position, open_prefab);
        let (instance, edit) = self.ok_or_log_labelled(LABEL, result)?;
        self.perform(world, LABEL, vec![edit]).then_some(instance)
    }

    /// Returns the link from `entity` to its outermost prefab instance.
    pub fn prefab_link(&self, entity: EntityRef) -> Option<PrefabLink> {
        PrefabLink::from_entity(entity, &self.registry)
    }

    /// Returns the fields of `component` that the entity's instance overrides.
    pub fn overridden_fields(&self, entity: EntityRef, component: &str) -> Vec<Key> {
        list_overridden_fields(entity, &self.registry, component)
    }

    /// Reverts `field`, a (component, field) pair of `entity`, to the prefab's value. With `None`,
    /// reverts the entity's whole instance.
    pub fn revert_overrides(
        &mut self,
        world: &mut World,
        entity: EntityId,
        field: Option<(&str, &str)>,
    ) {
        const LABEL: &str = "Revert to Prefab";
        self.commit_transaction();
        let edits = Edit::revert_overrides(world, &self.registry, entity, field);
        if let Some(edits) = self.ok_or_log_labelled(LABEL, edits) {
            self.perform(world, LABEL, edits);
        }
    }

    /// Moves the override of `field`, a (component, field) pair of `entity`, into the prefab's
    /// file. With `None`, moves all overrides of the instance. This adds two undo entries: the
    /// first Undo restores the file, the second the overrides.
    pub fn apply_overrides(
        &mut self,
        world: &mut World,
        entity: EntityId,
        field: Option<(&str, &str)>,
    ) {
        const LABEL: &str = "Apply to Prefab";
        self.synchronize_prefabs(world);
        let rewrite_result = rewrite_prefab(&mut self.borrow_document().1, world, entity, field);
        let Some((path, undo, edits)) = self.ok_or_log_labelled(LABEL, rewrite_result) else {
            return;
        };
        self.perform(world, "Remove Applied Overrides", edits);
        self.document.history.push_file_change(LABEL.into(), undo);
        self.synchronize_prefabs(world);
        let message =
            format!("Applied to {path}. Undo restores the file, and a second Undo the overrides");
        self.log.info(message);
    }

    /// Converts the whole instance that contains `entity` to plain entities with no prefab link.
    pub fn unpack_prefab(&mut self, world: &mut World, entity: EntityId) {
        const LABEL: &str = "Unpack Prefab";
        let edit = Edit::unpack_prefab(world, &self.registry, entity);
        if let Some(edit) = self.ok_or_log_labelled(LABEL, edit) {
            self.perform(world, LABEL, vec![edit]);
        }
    }

    /// Commits the open transaction, and updates the edited scene's instances from their files.
    fn synchronize_prefabs(&mut self, world: &mut World) {
        self.commit_transaction();
        if !is_mirror(world) {
            let (document, env) = self.borrow_document();
            document.synchronize_prefabs(&env, world);
        }
    }

    fn ok_or_log_labelled<T>(
        &mut self,
        label: &str,
        result: Result<T, impl std::fmt::Display>,
    ) -> Option<T> {
        self.log.ok_or_log(result.map_err(|error| format!("{label}: {error}")))
    }
}
