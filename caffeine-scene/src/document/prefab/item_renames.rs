//! Keeps the overrides of a named list item, such as a layer or a clip, when the prefab renames it.
//!
//! Overrides are saved with the item keys of the prefab's list. If a saved key is gone, and the
//! item at its index has a key that was not saved, that item was renamed.

use caffeine_ecs::{Component, Value};
use caffeine_render::TileMap;
use foldhash::HashSet;

use super::{
    PrefabMember,
    keys::{Overrides, get_entry},
    override_path::{FieldOverride, OverridePath, OverrideTarget},
};
use crate::document::patch::{
    Change, Operation,
    cells::{CELLS, LAYERS, TILE_SETS},
    encode_texts,
    items::{list_items, list_keys},
};

/// Adds the item keys of each named list of `members` whose items `overrides` references.
pub(super) fn add_item_keys<'m>(
    overrides: &mut Overrides,
    members: impl Iterator<Item = &'m PrefabMember>,
) {
    let mut lists = HashSet::default();
    for key in overrides.keys() {
        if let Some(OverridePath { entity, target: OverrideTarget::Field(component, path, kind) }) =
            OverridePath::parse(key)
            && (path.len() > 1 || kind == FieldOverride::Order)
        {
            if is_cell_path(&component, &path) {
                lists.insert((entity, component.to_string(), TILE_SETS.to_owned()));
            }
            lists.insert((entity, component.into_owned(), path[0].clone()));
        }
    }
    if lists.is_empty() {
        return;
    }
    for member in members {
        for (entity, component, field) in lists.iter().filter(|list| list.0 == member.local_id()) {
            let inherited = member.get_inherited_components();
            let list = get_entry(&inherited, component).and_then(|component| component.get(field));
            let items = list.and_then(|list| list_items(field, list)).unwrap_or_default();
            if items.iter().any(|(_, item)| item.get("name").is_some()) {
                let target = OverrideTarget::Field(
                    component.into(),
                    vec![field.clone()],
                    FieldOverride::Items,
                );
                overrides.insert(target.to_key(*entity), encode_texts(&list_keys(&items)));
            }
        }
    }
}

/// Updates `changes` to `component` for the items of the list `field` that were renamed since it
/// had `saved_keys`. `inherited` is the prefab's current component.
pub(super) fn follow_item_renames(
    component: &str,
    inherited: &Value,
    field: &str,
    saved_keys: &[String],
    changes: &mut [Change],
) {
    let items = inherited.get(field).and_then(|list| list_items(field, list)).unwrap_or_default();
    let keys = list_keys(&items);
    let renames = saved_keys.iter().zip(&keys);
    for (old, new) in renames.filter(|(old, new)| !keys.contains(old) && !saved_keys.contains(new))
    {
        // An item that the instance added is not a renamed one, even if it has that name.
        let added_path = [field, new.as_str()];
        if changes.iter().any(|change| change.path == added_path) {
            continue;
        }
        for Change { path, operation } in changes.iter_mut() {
            let is_tile = field == TILE_SETS && is_cell_path(component, path);
            let key = match (&mut path[..], operation) {
                ([list, key, ..], _) if list == field => Some(key),
                ([list], Operation::Reorder(order)) if list == field => {
                    order.iter_mut().find(|key| *key == old)
                }
                (_, Operation::Set(Value::Text(tile))) if is_tile => {
                    if tile.rsplit_once(':').is_some_and(|(set, _)| set == old) {
                        tile.replace_range(..old.len(), new);
                    }
                    None
                }
                _ => None,
            };
            if let Some(key) = key.filter(|key| *key == old) {
                key.clone_from(new);
            }
        }
    }
}

/// Returns whether `path` leads to one cell of the tile map `component`.
pub(super) fn is_cell_path(component: &str, path: &[String]) -> bool {
    component == TileMap::NAME
        && matches!(path, [list, _, field, _] if list == LAYERS && field == CELLS)
}
