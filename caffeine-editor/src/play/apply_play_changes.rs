//! Applies changes made in play mode to the edited scene (the Keep Changes command).

use caffeine_assets::Log;
use caffeine_ecs::{EntityId, EntityRef, PathSegment, Registry, Value, World};
use caffeine_scene::{Edit, EntityRecord, PlayChange};

use super::PlayState;
use crate::document::{
    labels::{format_title, get_display_name},
    selection::Selection,
};

/// The maximum number of entities to compare. A longer list of differences would be unreadable.
const MAX_COMPARED_ENTITIES: usize = 200;

impl PlayState {
    /// Records edits that the user made in play mode. Consecutive edits with the same `label` and
    /// entity are merged into one change.
    pub(crate) fn record_change(&mut self, label: String, edits: Vec<Edit>) {
        let get_entity = |edits: &[Edit]| edits.first().and_then(Edit::entity);
        match self.changes.last_mut() {
            Some(last) if last.label == label && get_entity(&last.edits) == get_entity(&edits) => {
                last.edits.extend(edits)
            }
            _ => self.changes.push(PlayChange { label, edits }),
        }
    }

    /// Returns the differences between the selected entities in `mirror`, the game's world, and
    /// those in `scene`, apart from changes that are already recorded.
    pub(crate) fn collect_differences(
        &self,
        selection: &Selection,
        registry: &Registry,
        scene: &World,
        mirror: &World,
    ) -> Vec<PlayChange> {
        let diff_entity = |entity: EntityRef| match scene.entity(entity.id()) {
            Some(old) => Edit::diff_entities(old, entity, registry),
            None => {
                let mut entities: Vec<_> = entity
                    .subtree()
                    .map(|descendant| EntityRecord::from_entity(descendant, registry))
                    .collect();
                entities[0].parent.take_if(|parent| !scene.contains(*parent));
                vec![Edit::Spawn { entities, before: None }]
            }
        };
        let edits = selection.entities(mirror).take(MAX_COMPARED_ENTITIES).flat_map(diff_entity);
        let is_recorded =
            |edit: &Edit| self.changes.iter().any(|change| change.edits.contains(edit));
        edits
            .filter(|edit| !is_recorded(edit))
            .map(|edit| PlayChange { label: describe_edit(&edit), edits: vec![edit] })
            .collect()
    }
}

/// Returns the edits of the `changes` that are valid for `scene`, which is left unchanged. Logs each
/// change that fails.
pub(crate) fn collect_valid_edits(
    changes: Vec<PlayChange>,
    scene: &mut World,
    registry: &Registry,
    log: &Log,
) -> Vec<Edit> {
    let mut valid_edits = Vec::new();
    let mut undo = Vec::new();
    for PlayChange { label, mut edits } in changes {
        for edit in &mut edits {
            if let Edit::Spawn { before, .. } | Edit::Move { before, .. } = edit {
                before.take_if(|sibling| !scene.contains(*sibling));
            }
        }
        match Edit::apply_all(&edits, scene, registry) {
            Ok(inverse) => {
                undo.push(inverse);
                valid_edits.extend(edits);
            }
            Err(error) => log.warn(format_args!("{label} was not kept: {error}")),
        }
    }
    for inverse in undo.iter().rev() {
        log.ok_or_log(Edit::apply_all(inverse, scene, registry));
    }
    valid_edits
}

/// Returns the name of the entity that `change` affects, from the first of `worlds` that has it.
pub(crate) fn get_entity_name<'w>(change: &PlayChange, worlds: [&'w World; 2]) -> &'w str {
    let id = change.edits.first().and_then(Edit::entity).filter(|&id| id != EntityId::SCENE);
    worlds.into_iter().find_map(|world| world.entity(id?)).map_or("", get_display_name)
}

fn describe_edit(edit: &Edit) -> String {
    match edit {
        Edit::SetField { component, path, value, .. }
            if let [PathSegment::Key(field)] = &path[..] =>
        {
            let name = format!("{}: {}", format_title(component), format_title(field));
            match value {
                Value::List(_) | Value::Map(_) | Value::Entity(_) | Value::Asset(_) => name,
                value => format!("{name} is {value}"),
            }
        }
        Edit::SetComponent { component, value: Some(_), .. } => {
            format!("Add {}", format_title(component))
        }
        Edit::SetComponent { component, .. } => format!("Remove {}", format_title(component)),
        Edit::Rename { name, .. } => format!("Rename to {name}"),
        Edit::Move { .. } => "Move to its new parent".into(),
        _ => "Add to the scene".into(),
    }
}
