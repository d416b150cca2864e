//! The text in a scene that may be a project path: script properties, and text fields that name a
//! scene. A scene has no id, so its path is the only way to refer to it.

use caffeine_assets::AssetType;
use caffeine_ecs::{Component, EntityRef, Kind, Registry, Value, World};

use super::format::ENTITY_KEYS;
use crate::components::scripts::Scripts;

/// A field whose value may contain paths.
pub(crate) struct TextField<'a> {
    pub(crate) entity: EntityRef<'a>,
    pub(crate) component: &'static str,
    pub(crate) name: &'static str,
    pub(crate) value: Value,
}

/// Returns whether `text`, in a field of `component`, counts as a path.
pub(crate) fn is_path_text(component: &str, text: &str) -> bool {
    component == Scripts::NAME
        || matches!(AssetType::from_name(text), Some(AssetType::Scene) | None)
}

/// Calls `visit` for each field in `world` that holds scripts or text.
pub(crate) fn visit_text_fields<'a>(
    world: &'a World,
    registry: &Registry,
    mut visit: impl FnMut(TextField<'a>),
) {
    for entity in world.scene().subtree() {
        for (info, record) in registry.iter_components(entity) {
            for (index, field) in info.fields.iter().enumerate() {
                if info.name == Scripts::NAME || is_text_kind(&field.kind) {
                    let value = record.get(index);
                    visit(TextField { entity, component: info.name, name: field.name, value });
                }
            }
        }
    }
}

/// Calls `visit` with the entity, component name and text of each possible path in `world`,
/// including those in the overrides of collapsed prefab instances.
pub(crate) fn visit_path_texts<'a>(
    world: &'a World,
    registry: &Registry,
    mut visit: impl FnMut(EntityRef<'a>, &str, &str),
) {
    visit_text_fields(world, registry, |TextField { entity, component, value, .. }| {
        value.for_each_leaf(&mut |leaf| match leaf {
            Value::Text(text) if is_path_text(component, text) => visit(entity, component, text),
            _ => {}
        });
    });
    for entity in world.entities() {
        let keys = registry.iter_unknown_components(entity).find(|(name, ..)| *name == ENTITY_KEYS);
        let Some((.., keys)) = keys else { continue };
        keys.for_each_leaf(&mut |leaf| {
            if let Value::Text(text) = leaf {
                visit(entity, ENTITY_KEYS, text);
            }
        });
    }
}

fn is_text_kind(kind: &Kind) -> bool {
    match kind {
        Kind::Optional(inner) | Kind::List(inner) | Kind::Map(inner) => is_text_kind(inner),
        kind => matches!(kind, Kind::Text),
    }
}
