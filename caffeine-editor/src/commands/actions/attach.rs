//! Attaches a sound, font or script asset to an entity.

use caffeine_assets::{AssetId, AssetType};
use caffeine_ecs::{Component, EntityId, EntityRef, Key, Value, World};
use caffeine_render::Text;
use caffeine_scene::{Edit, Script, Scripts, audio::AudioSource};

use crate::context::EditorContext;

/// Returns whether an asset of type `kind` can be attached to an entity.
pub(crate) fn is_attachable(kind: AssetType) -> bool {
    matches!(kind, AssetType::Audio | AssetType::Font | AssetType::Script)
}

impl EditorContext {
    /// Attaches `asset` to `entity`, adding the required component if it is missing, and selects
    /// the entity.
    pub(crate) fn attach_asset(&mut self, world: &mut World, asset: AssetId, entity: EntityId) {
        let Some((component, value)) = self.build_asset_component(asset, world.entity(entity))
        else {
            return;
        };
        let name = self.assets.catalog().record(asset).map_or("", |record| record.path.name());
        let label = format!("Attach {name}");
        let edit = Edit::SetComponent { entity, component, value: Some(value) };
        self.perform_and_select(world, &label, vec![entity], vec![edit]);
    }

    /// Returns the name and value of the component that references `asset`: a modified copy of the
    /// one on `entity`, or else a new one.
    pub(crate) fn build_asset_component(
        &self,
        asset: AssetId,
        entity: Option<EntityRef>,
    ) -> Option<(Key, Value)> {
        fn modify_component<T: Component>(
            entity: Option<EntityRef>,
            change: impl FnOnce(&mut T),
        ) -> (Key, Value) {
            let mut component = entity.and_then(EntityRef::get).cloned().unwrap_or_default();
            change(&mut component);
            (T::NAME.into(), component.to_map())
        }
        Some(match self.assets.catalog().get_available_record(asset)?.kind {
            AssetType::Audio => {
                modify_component(entity, |source: &mut AudioSource| source.sound = Some(asset))
            }
            AssetType::Font => modify_component(entity, |text: &mut Text| text.font = Some(asset)),
            AssetType::Script => modify_component(entity, |component: &mut Scripts| {
                component.scripts.push(Script::new(asset))
            }),
            _ => return None,
        })
    }
}
