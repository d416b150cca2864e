//! The Lua representation of entities and their components.

use std::ffi::c_void;

use caffeine_ecs::{EntityId, EntityMut, EntityRef, Slot};
use rlua::{FromLua, IntoLua, LightUserData, Lua, Result, Value};

use super::{
    api::{create_lua_error, describe_value_type},
    get_level,
};
use crate::runtime::Level;

const SLOT_BITS: u32 = 22;
const COMPONENT_BITS: u32 = 10;
const CHECKSUM_BITS: u32 = 30;
const CHECKSUM_MASK: u64 = (1 << CHECKSUM_BITS) - 1;
/// The tag bits that distinguish a handle from a packed vector.
const TAG: u64 = 0b11 << 62;
const _: () = assert!(usize::BITS == 64, "a handle is stored in a pointer");

pub(super) const DESTROYED_MESSAGE: &std::ffi::CStr = c"this actor has been destroyed";

/// An actor or one of its components, packed into a light userdata. It needs no allocation or
/// garbage collection, compares by value, and resolves its entity without a hash lookup.
///
/// From the most significant bit: the tag, the slot, the component index plus 1 (0 for the actor),
/// and a checksum of the entity id and the scene number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ActorHandle(u64);

impl ActorHandle {
    pub(super) fn from_entity(entity: EntityRef, level: &Level) -> Option<Self> {
        let slot = u64::from(entity.slot().0);
        (slot >> SLOT_BITS == 0).then(|| {
            Self(TAG | slot << (CHECKSUM_BITS + COMPONENT_BITS) | compute_checksum(entity, level))
        })
    }

    #[inline]
    pub(super) fn from_pointer(pointer: *mut c_void) -> Option<Self> {
        Some(Self(pointer.addr() as u64)).filter(|handle| handle.0 & TAG == TAG)
    }

    pub(super) fn from_value(value: &Value) -> Option<Self> {
        let Value::LightUserData(LightUserData(pointer)) = value else { return None };
        Self::from_pointer(*pointer)
    }

    pub(super) fn to_pointer(self) -> *mut c_void {
        std::ptr::without_provenance_mut(self.0 as usize)
    }

    #[inline]
    pub(super) fn slot(self) -> Slot {
        Slot(((self.0 & !TAG) >> (CHECKSUM_BITS + COMPONENT_BITS)) as u32)
    }

    /// Returns the registry index of the component, or `None` if the handle refers to the actor
    /// itself.
    #[inline]
    pub(super) fn component_index(self) -> Option<usize> {
        ((self.0 >> CHECKSUM_BITS) as usize & ((1 << COMPONENT_BITS) - 1)).checked_sub(1)
    }

    pub(super) fn with_component(self, component_index: usize) -> Option<Self> {
        let component_bits = component_index as u64 + 1;
        (component_bits >> COMPONENT_BITS == 0)
            .then_some(Self(self.0 | component_bits << CHECKSUM_BITS))
    }

    #[inline]
    pub(super) fn entity(self, level: &Level) -> Option<EntityRef<'_>> {
        level
            .world
            .entity_at(self.slot())
            .filter(|&entity| compute_checksum(entity, level) == self.0 & CHECKSUM_MASK)
    }

    #[inline]
    pub(super) fn entity_mut(self, level: &mut Level) -> Option<EntityMut<'_>> {
        self.entity(level)?;
        level.world.entity_at_mut(self.slot())
    }

    pub(super) fn require_entity(self, level: &Level) -> Result<EntityRef<'_>> {
        self.entity(level).ok_or_else(|| create_lua_error(DESTROYED_MESSAGE.to_string_lossy()))
    }
}

#[inline]
fn compute_checksum(entity: EntityRef, level: &Level) -> u64 {
    let bits = entity.id().to_bits();
    (bits ^ bits >> 32 ^ level.scene_number().wrapping_mul(0x9e37_79b9)) & CHECKSUM_MASK
}

impl<'lua> IntoLua<'lua> for ActorHandle {
    fn into_lua(self, _: &'lua Lua) -> Result<Value<'lua>> {
        Ok(Value::LightUserData(LightUserData(self.to_pointer())))
    }
}

impl<'lua> FromLua<'lua> for ActorHandle {
    fn from_lua(value: Value<'lua>, _: &'lua Lua) -> Result<Self> {
        Self::from_value(&value).ok_or_else(|| create_actor_type_error(&value))
    }
}

/// An entity as an argument or result. A destroyed entity is an error as an argument, and `nil` as
/// a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Actor(pub EntityId);

impl Actor {
    /// Returns the entity in `level`, or a Lua error if it has been destroyed.
    pub fn get_entity(self, level: &Level) -> Result<EntityRef<'_>> {
        level
            .world
            .entity(self.0)
            .ok_or_else(|| create_lua_error(DESTROYED_MESSAGE.to_string_lossy()))
    }
}

/// An argument that may be a destroyed actor.
pub(super) struct AnyActor(pub(super) Option<EntityId>);

impl<'lua> FromLua<'lua> for AnyActor {
    fn from_lua(value: Value<'lua>, lua: &'lua Lua) -> Result<Self> {
        let level = get_level(lua)?;
        let level = level.borrow();
        let entity = match &value {
            Value::String(id) => {
                let id = id.to_str()?.parse().map_err(|_| create_actor_type_error(&value))?;
                level.world.entity(id).filter(|_| id != EntityId::SCENE)
            }
            _ => ActorHandle::from_lua(value, lua)?.entity(&level),
        };
        Ok(Self(entity.map(EntityRef::id)))
    }
}

impl<'lua> FromLua<'lua> for Actor {
    fn from_lua(value: Value<'lua>, lua: &'lua Lua) -> Result<Self> {
        AnyActor::from_lua(value, lua)?
            .0
            .map(Self)
            .ok_or_else(|| create_lua_error(DESTROYED_MESSAGE.to_string_lossy()))
    }
}

impl<'lua> IntoLua<'lua> for Actor {
    fn into_lua(self, lua: &'lua Lua) -> Result<Value<'lua>> {
        let level = get_level(lua)?;
        let level = level.borrow();
        let entity = level.world.entity(self.0).filter(|_| self.0 != EntityId::SCENE);
        entity.and_then(|entity| ActorHandle::from_entity(entity, &level)).into_lua(lua)
    }
}

fn create_actor_type_error(value: &Value) -> rlua::Error {
    create_lua_error(format_args!("expected an actor, found {}", describe_value_type(value)))
}
