//! Derives the id of an instance's entity by hashing the instance's id with the entity's id in the
//! prefab.
//!
//! The hash is a group operation on scrambled ids. It is invertible, so entities that move into a
//! prefab can get local ids that hash to their current ids, and no reference to them breaks. It is
//! associative, so the same holds for nested instances. Saved scenes depend on its exact results.

use caffeine_ecs::{EntityId, Key, Value};

use super::keys::UNDER;
use crate::document::{format::ENTITY_KEYS, references::ReferenceTarget};

/// The group's identity, which the root of a new prefab gets.
const IDENTITY: u64 = 0x7072_6566_6162_0000;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
const INVERSE_MULTIPLIER: u64 = 0xf1de_83e1_9937_733d;

/// Returns the id of the prefab's entity `local` in the instance `root`.
pub(crate) fn compute_member_id(root: EntityId, local: EntityId) -> EntityId {
    let (rotation, bits) = scramble_id(root);
    let (local_rotation, local_bits) = scramble_id(local);
    // The rotation makes the operation non-commutative.
    unscramble_id(rotation.wrapping_add(local_rotation), bits ^ local_bits.rotate_left(rotation))
}

/// The inverse of [`compute_member_id`].
pub(super) fn compute_local_id(root: EntityId, member: EntityId) -> EntityId {
    let (rotation, bits) = scramble_id(root);
    let (member_rotation, member_bits) = scramble_id(member);
    unscramble_id(
        member_rotation.wrapping_sub(rotation),
        (bits ^ member_bits).rotate_right(rotation),
    )
}

fn scramble_id(id: EntityId) -> (u32, u32) {
    let round = |bits: u64| xorshift(bits.wrapping_mul(MULTIPLIER));
    let bits = round(round(id.to_bits() ^ IDENTITY));
    ((bits >> 32) as u32, bits as u32)
}

fn unscramble_id(high: u32, low: u32) -> EntityId {
    let round = |bits: u64| xorshift(bits).wrapping_mul(INVERSE_MULTIPLIER);
    EntityId::from_bits(round(round(u64::from(high) << 32 | u64::from(low))) ^ IDENTITY)
}

/// An xorshift step, which is its own inverse.
fn xorshift(bits: u64) -> u64 {
    bits ^ (bits >> 32)
}

/// Replaces each entity reference in `components` for which `new_id` returns `Some`.
pub(crate) fn remap_references(
    components: &mut [(Key, Value)],
    new_id: &impl Fn(EntityId) -> Option<EntityId>,
) {
    for (name, component) in components {
        match component {
            // `UNDER` holds an id in a prefab, not in the scene.
            Value::Map(keys) if name == ENTITY_KEYS => {
                for (_, value) in keys.iter_mut().filter(|(key, _)| key != UNDER) {
                    remap_value(value, new_id);
                }
            }
            component => remap_value(component, new_id),
        }
    }
}

pub(super) fn remap_value(value: &mut Value, new_id: &impl Fn(EntityId) -> Option<EntityId>) {
    value.for_each_leaf_mut(&mut |leaf| match (parse_entity_id(leaf).and_then(new_id), leaf) {
        (Some(new), Value::Entity(id)) => *id = new,
        (Some(new), Value::Text(text)) => *text = new.to_string(),
        _ => {}
    });
}

/// Returns the entity id in `leaf`, which may be a typed reference or a string.
pub(super) fn parse_entity_id(leaf: &Value) -> Option<EntityId> {
    match ReferenceTarget::from_value(leaf)? {
        ReferenceTarget::Entity(id) => Some(id),
        ReferenceTarget::Asset(_) => None,
    }
}
