//! Entity commands that the menus, shortcuts, hierarchy and viewport share.

mod attach;
mod create;
mod staging;

use caffeine_ecs::{EntityId, EntityRef, World};
use caffeine_render::{
    Button, Camera2DComponent, Camera3DComponent, Light, LightKind, MeshRenderer, SpriteRenderer,
    Text, TileMap,
};
use caffeine_scene::{Edit, EntityRecord, audio::AudioSource};
use lucide_icons::Icon;

pub(crate) use self::{
    attach::is_attachable, create::EntityTemplate, staging::build_reparent_edits,
};
use crate::context::EditorContext;

pub(crate) fn get_entity_icon(entity: EntityRef) -> Icon {
    if entity.get::<Camera2DComponent>().is_some() || entity.get::<Camera3DComponent>().is_some() {
        Icon::Video
    } else if let Some(light) = entity.get::<Light>() {
        match light.kind {
            LightKind::Point => Icon::Lightbulb,
            LightKind::Spot => Icon::LampCeiling,
            LightKind::Directional => Icon::Sun,
        }
    } else if entity.get::<MeshRenderer>().is_some() {
        Icon::Box
    } else if entity.get::<TileMap>().is_some() {
        Icon::BrickWall
    } else if entity.get::<Button>().is_some() {
        Icon::MousePointerClick
    } else if entity.get::<SpriteRenderer>().is_some() {
        Icon::Image
    } else if entity.get::<Text>().is_some() {
        Icon::Type
    } else if entity.get::<AudioSource>().is_some() {
        Icon::Volume2
    } else {
        Icon::CircleDashed
    }
}

impl EditorContext {
    /// Spawns `record` and selects it.
    pub(crate) fn spawn_entity(&mut self, world: &mut World, record: EntityRecord) {
        let id = record.id;
        let label = format!("Create {}", record.name);
        self.perform_and_select(
            world,
            &label,
            vec![id],
            vec![Edit::Spawn { entities: vec![record], before: None }],
        );
    }

    pub(crate) fn perform_and_select(
        &mut self,
        world: &mut World,
        label: &str,
        ids: Vec<EntityId>,
        edits: Vec<Edit>,
    ) {
        if self.perform(world, label, edits) {
            self.selection.set(ids);
        }
    }
}
