//! [`MergeConflict`]: a change that two sides of a merge made differently. It is stored in the merged
//! file, with both values, until someone chooses one.

mod description;
pub(crate) mod resolution;

use caffeine_ecs::{EntityId, EntityRef, Field, Key, Registry, Value, World};

pub use self::description::ConflictDescription;
use super::{
    format::PartialScene,
    patch::{decode_texts, encode_texts},
};

/// The top-level key of the conflicts in a scene, a prefab or a manifest.
pub(crate) const MERGE_CONFLICTS: &str = "mergeConflicts";
const UNRESOLVED: &str = "unresolved";
const SIDE_NAMES: [&str; 3] = ["base", "ours", "theirs"];
/// The indices of the versions in a `[base, ours, theirs]` array.
pub(crate) const BASE: usize = 0;
pub(crate) const OURS: usize = 1;
pub(crate) const THEIRS: usize = 2;

/// How to resolve a [`MergeConflict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictChoice {
    /// Use the value of the branch that was merged into.
    Ours,
    /// Use the value of the branch that was merged.
    Theirs,
    /// Keep the value as it is now, such as after an edit that combines the two.
    Current,
}

impl ConflictChoice {
    pub(crate) fn get_side(self) -> Option<usize> {
        match self {
            Self::Ours => Some(OURS),
            Self::Theirs => Some(THEIRS),
            Self::Current => None,
        }
    }
}

/// An unresolved conflict in a scene, a prefab or a manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeConflict {
    /// [`EntityId::SCENE`] for a scene's settings, and in a manifest.
    pub(crate) entity: EntityId,
    pub(crate) kind: ConflictKind,
    /// The values that are chosen together.
    pub(crate) values: Vec<ConflictValue>,
}

#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ConflictKind {
    /// Each path starts with a component's name, or with a key of the manifest.
    #[default]
    Value,
    /// Like `Value`, and each side is the list of the items' keys.
    Order,
    /// The entity's name.
    Name,
    /// Each path is an entity's id, and each side its [`HierarchyPosition`]. The last is the
    /// conflicting entity, and the others must move first to avoid a parent cycle.
    Position,
    /// The first value is `true` where the entity exists. The others are like those of `Position`,
    /// for the descendants that the deleting side has elsewhere.
    Deletion,
}

/// The three versions of the value at `path`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ConflictValue {
    pub(crate) path: Vec<String>,
    /// `[base, ours, theirs]`, with `None` where the value is absent.
    pub(crate) sides: [Option<Value>; 3],
}

/// An entity's parent and next sibling.
#[derive(Field, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct HierarchyPosition {
    /// The parent, or none for a root.
    pub(crate) parent: Option<EntityId>,
    /// The next sibling, or none for the last child.
    pub(crate) before: Option<EntityId>,
}

impl MergeConflict {
    /// Returns the conflicts that are stored in the scene or prefab `world`.
    pub fn from_world(world: &World, registry: &Registry) -> Vec<Self> {
        Self::decode_all(get_stored_conflicts(world.scene(), registry))
    }

    /// Returns whether the scene or prefab file `bytes` stores a conflict. It parses only a file
    /// that contains the key.
    pub fn is_stored_in(bytes: &[u8], registry: &Registry) -> bool {
        memchr::memmem::find(bytes, MERGE_CONFLICTS.as_bytes()).is_some()
            && PartialScene::read(bytes, registry)
                .is_ok_and(|scene| !Self::from_world(&scene.world, registry).is_empty())
    }

    /// Returns the entity that the conflict is about, unless it is about settings.
    pub fn entity(&self) -> Option<EntityId> {
        Some(self.entity).filter(|&id| id != EntityId::SCENE)
    }

    /// Decodes the value of [`MERGE_CONFLICTS`]. A malformed conflict is kept, with defaults for its
    /// invalid parts, so that it is still reported.
    pub(crate) fn decode_all(stored: Option<&Value>) -> Vec<Self> {
        fn get_items(list: Option<&Value>) -> &[Value] {
            if let Some(Value::List(items)) = list { items } else { &[] }
        }
        let decode_value = |value: &Value| ConflictValue {
            path: value.get("path").map(decode_texts).unwrap_or_default(),
            sides: SIDE_NAMES.map(|side| value.get(side).cloned()),
        };
        let decode_conflict = |conflict: &Value| Self {
            entity: decode_entry(conflict, "entity").unwrap_or(EntityId::SCENE),
            kind: decode_entry(conflict, "kind").unwrap_or_default(),
            values: get_items(conflict.get("values")).iter().map(decode_value).collect(),
        };
        get_items(stored.and_then(|stored| stored.get(UNRESOLVED)))
            .iter()
            .map(decode_conflict)
            .collect()
    }

    /// Encodes the value of [`MERGE_CONFLICTS`], which is absent if there are none.
    pub(crate) fn encode_all(conflicts: &[Self]) -> Option<Value> {
        let encode_value = |value: &ConflictValue| {
            let sides = SIDE_NAMES.into_iter().zip(value.sides.clone());
            let mut entries = vec![(Key::from("path"), encode_texts(&value.path))];
            entries.extend(sides.filter_map(|(name, side)| Some((name.into(), side?))));
            Value::Map(entries)
        };
        let encode_conflict = |conflict: &Self| {
            let mut entries = Vec::new();
            entries.extend(conflict.entity().map(|id| (Key::from("entity"), Value::Entity(id))));
            entries.push(("kind".into(), conflict.kind.to_value()));
            entries.push((
                "values".into(),
                Value::List(conflict.values.iter().map(encode_value).collect()),
            ));
            Value::Map(entries)
        };
        let list = Value::List(conflicts.iter().map(encode_conflict).collect());
        (!conflicts.is_empty()).then(|| Value::Map(vec![(UNRESOLVED.into(), list)]))
    }
}

fn get_stored_conflicts<'w>(scene: EntityRef<'w>, registry: &Registry) -> Option<&'w Value> {
    let mut unknown = registry.iter_unknown_components(scene);
    unknown.find(|(name, ..)| *name == MERGE_CONFLICTS).map(|(.., value)| value)
}

fn decode_entry<T: Field>(map: &Value, key: &str) -> Option<T> {
    T::from_value(map.get(key)?).ok()
}
