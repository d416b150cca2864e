//! Formats a merge conflict for the command line and the editor.

use std::fmt;

use caffeine_ecs::{EntityId, Field, Value, World};

use super::{ConflictKind, ConflictValue, HierarchyPosition, MergeConflict};
use crate::document::{
    format::ENTITY_KEYS,
    references::{ReferenceTarget, describe_entity, get_last_known_path},
};

/// The maximum number of characters that are shown of one side.
const MAX_SIDE_LENGTH: usize = 300;

/// A merge conflict as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConflictDescription {
    /// What the two sides changed, such as an entity and a field.
    pub subject: String,
    /// The value that both sides started from.
    pub base: String,
    /// Our value.
    pub ours: String,
    /// Their value.
    pub theirs: String,
}

impl fmt::Display for ConflictDescription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, base, ours, theirs } = self;
        write!(f, "{subject}: ours is {ours}, theirs is {theirs}, base is {base}")
    }
}

impl MergeConflict {
    /// Describes the conflict. `world` is the scene that stores it, or `None` for a manifest.
    pub fn describe(&self, world: Option<&World>) -> ConflictDescription {
        let formatter = ConflictFormatter(world);
        let values = match self.kind {
            ConflictKind::Deletion => &self.values[..self.values.len().min(1)],
            ConflictKind::Position => &self.values[self.values.len().saturating_sub(1)..],
            _ => &self.values[..],
        };
        let first_path = values.first().map_or(&[][..], |value| &value.path);
        let is_shared = |length: &usize| {
            values.iter().all(|value| value.path.starts_with(&first_path[..*length]))
        };
        let shared_length = (0..=first_path.len()).rev().find(is_shared).unwrap_or(0);
        let path = formatter.format_path(&first_path[..shared_length]);
        let aspect = match self.kind {
            ConflictKind::Value => path,
            ConflictKind::Order => format!("the order of {path}"),
            ConflictKind::Name => "name".into(),
            ConflictKind::Position => "position in the hierarchy".into(),
            ConflictKind::Deletion => "the entity or a descendant".into(),
        };
        let [base, ours, theirs] = [0, 1, 2].map(|side| {
            let texts = values.iter().map(|value| match &value.path[shared_length..] {
                [] => formatter.format_side(self.kind, value, side),
                path => format!(
                    "{} = {}",
                    formatter.format_path(path),
                    formatter.format_side(self.kind, value, side)
                ),
            });
            truncate_text(texts.take(MAX_SIDE_LENGTH).collect::<Vec<_>>().join("; "))
        });
        let subject = match world {
            Some(_) => format!("{}: {aspect}", formatter.format_entity(self.entity)),
            None => aspect,
        };
        ConflictDescription { subject, base, ours, theirs }
    }
}

/// Formats ids by the names and paths that a scene has for them.
struct ConflictFormatter<'w>(Option<&'w World>);

impl ConflictFormatter<'_> {
    fn format_entity(&self, id: EntityId) -> String {
        self.0
            .and_then(|world| world.entity(id))
            .map_or_else(|| format!("entity {id}"), describe_entity)
    }

    /// Returns the name of the entity or the path of the asset that `value` references.
    fn format_reference(&self, value: &Value) -> Option<String> {
        match ReferenceTarget::from_value(value)? {
            ReferenceTarget::Entity(id) => self.0?.entity(id).map(describe_entity),
            ReferenceTarget::Asset(id) => Some(get_last_known_path(self.0?, None, id)?.to_string()),
        }
    }

    fn format_path(&self, path: &[String]) -> String {
        let format_key = |key: &str| match ReferenceTarget::from_value(&Value::Text(key.into())) {
            Some(ReferenceTarget::Asset(id)) => self.format_reference(&Value::Asset(id)),
            _ => None,
        };
        let format_keys = |keys: &String| {
            let keys = keys
                .split('/')
                .map(|key| format_key(key).map_or(key.into(), |path| format!("[{path}]")));
            keys.collect::<Vec<String>>().join("/")
        };
        match path {
            [keys] if keys == ENTITY_KEYS => "the prefab link".into(),
            _ => {
                let keys = path.iter().filter(|key| *key != ENTITY_KEYS).map(format_keys);
                keys.collect::<Vec<_>>().join(".").replace(".[", "[")
            }
        }
    }

    fn format_side(&self, kind: ConflictKind, value: &ConflictValue, side: usize) -> String {
        match (kind, &value.sides[side]) {
            (ConflictKind::Deletion, None) => "deleted".into(),
            (ConflictKind::Deletion, _) if side == super::BASE => "present".into(),
            (ConflictKind::Deletion, _) => "modified".into(),
            (_, None) => "absent".into(),
            (ConflictKind::Position, Some(position)) => {
                let HierarchyPosition { parent, before } =
                    Field::from_value(position).unwrap_or_default();
                let parent = parent.map_or("the scene root".into(), |id| self.format_entity(id));
                match before {
                    Some(before) => {
                        format!("under {parent} and before {}", self.format_entity(before))
                    }
                    None => format!("last under {parent}"),
                }
            }
            (_, Some(value)) => self.format_value(value),
        }
    }

    fn format_value(&self, value: &Value) -> String {
        let join = |texts: &mut dyn Iterator<Item = String>| {
            truncate_text(texts.take(MAX_SIDE_LENGTH).collect::<Vec<_>>().join(", "))
        };
        self.format_reference(value).unwrap_or_else(|| match value {
            Value::Text(text) => format!("{text:?}"),
            Value::Float(number) => number.to_string(),
            Value::Double(number) => number.to_string(),
            Value::Vector(numbers) => {
                format!("[{}]", join(&mut numbers.iter().map(f32::to_string)))
            }
            Value::List(items) => {
                format!("[{}]", join(&mut items.iter().map(|item| self.format_value(item))))
            }
            Value::Map(entries) => {
                let mut texts = entries
                    .iter()
                    .map(|(key, value)| format!("{key}: {}", self.format_value(value)));
                format!("{{{}}}", join(&mut texts))
            }
            scalar => scalar.to_string(),
        })
    }
}

fn truncate_text(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_SIDE_LENGTH) {
        text.replace_range(end.., "…");
    }
    text
}
