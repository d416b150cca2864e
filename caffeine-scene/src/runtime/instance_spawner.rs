//! Spawns prefabs as linked instances, for Lua that edits a scene while no game is running.

use caffeine_assets::FormatError;
use caffeine_ecs::{AssetId, EntityId};
use caffeine_math::Vec3;
use foldhash::HashMap;

use super::Level;
use crate::document::{
    edit::{Edit, EntityRecord},
    format::SceneSerializer,
};

/// While this resource exists, [`Level::spawn`] creates prefab instances instead of plain copies.
#[derive(Default)]
pub(crate) struct InstanceSpawner {
    /// The collapsed instance of each prefab that has been spawned. Reusing it avoids reading the
    /// file and measuring the world for each spawn.
    records: HashMap<AssetId, EntityRecord>,
}

impl Level {
    /// Spawns an instance of `prefab` as a root at `position`, and returns its root entity.
    pub(super) fn spawn_instance(
        &mut self,
        prefab: AssetId,
        position: Vec3,
    ) -> Result<EntityId, FormatError> {
        let registry = &self.game.registry;
        let records = &mut self.resources.get_or_default::<InstanceSpawner>().records;
        let (id, edit) = if let Some(record) = records.get(&prefab) {
            let id = self.world.generate_id();
            (
                id,
                Edit::Spawn { entities: vec![EntityRecord { id, ..record.clone() }], before: None },
            )
        } else {
            let serializer = SceneSerializer::new(registry).with_reader(&self.assets);
            Edit::instantiate_prefab(&mut self.world, &serializer, prefab, position, None)?
        };
        edit.apply(&mut self.world, registry).map_err(FormatError::new)?;
        if let Edit::WithPrefabs { edits, .. } = edit
            && let [Edit::Spawn { entities, .. }] = &edits[..]
        {
            records.extend(entities.first().map(|root| (prefab, root.clone())));
        }
        Ok(id)
    }
}
