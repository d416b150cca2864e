//! The Lua methods of actors: transform, hierarchy, components and scripts.

use caffeine_ecs::{EntityId, EntityRef, Transform};
use caffeine_math::{Affine, Quat, Rotation, Vec3};
use rlua::Result;

use super::level::create_script_entry;
use crate::{
    components::scripts::Scripts,
    runtime::Level,
    script::{
        Actor, FiniteNumber, LuaApi, LuaFieldValue,
        api::VectorArguments,
        create_lua_error, fields, get_level,
        handle::{ActorHandle, AnyActor},
        search::find_script,
        transform_ffi::{
            EulerAngles, Position, Rotate, Scale, Translate, create_getter, create_setter,
        },
    },
};

/// Each change to an actor's scripts costs time proportional to their count.
const MAX_SCRIPTS_PER_ACTOR: usize = 256;

/// A vector, or two or three numbers.
pub(super) type PointArguments =
    VectorArguments<(FiniteNumber, FiniteNumber, Option<FiniteNumber>)>;

pub(super) fn bind(api: &mut LuaApi) {
    api.add_section(
        "Actors",
        "An actor is an entity. `actor.SpriteRenderer` is one of its components, or `nil`, and \
         `actor.SpriteRenderer.flipX` is a field by its saved name. Using a destroyed actor is an error.",
    );
    api.describe_field("actor.name: string", "Its name, which can be set.");
    bind_transform(api);
    bind_hierarchy(api);
    bind_components_and_scripts(api);
    api.bind_function(
        "actor:destroy()",
        "Destroys it and its children at the end of the tick.",
        |level, Actor(id)| {
            level.destroy(id);
            Ok(())
        },
    );
    api.bind_function(
        "actor:is_alive(): boolean",
        "Whether it is still in the level.",
        |_, AnyActor(id)| Ok(id.is_some()),
    );
    api.bind_function(
        "actor:is_pending_destroy(): boolean",
        "Whether it goes at the end of this tick.",
        |level, AnyActor(id)| Ok(id.is_some_and(|id| level.is_pending_destroy(id))),
    );
    api.bind_function(
        "actor:handle(): string",
        "Its id, which `level:get`, `level:destroy_actor` and `level:is_actor_alive` take.",
        |_, Actor(id)| Ok(id.to_string()),
    );
}

fn bind_transform(api: &mut LuaApi) {
    api.bind_raw_function(
        "actor:get_position(): number, number, number",
        "Its x, y and z, relative to its parent.",
        create_getter::<Position>,
    );
    api.bind_raw_function(
        "actor:set_position(x: number|Vector, y?: number, z?: number)",
        "Moves it. Like the other setters it also takes a vector, and a z that is left out stays.",
        create_setter::<Position>,
    );
    api.bind_raw_function(
        "actor:translate(x: number|Vector, y?: number, z?: number)",
        "Adds to its position.",
        create_setter::<Translate>,
    );
    api.bind_raw_function(
        "actor:get_rotation(): number, number, number",
        "Its degrees about x, y and z.",
        create_getter::<EulerAngles>,
    );
    api.bind_raw_function(
        "actor:set_rotation(x: number|Vector, y?: number, z?: number)",
        "Turns it. In 2D, only z matters.",
        create_setter::<EulerAngles>,
    );
    api.bind_raw_function(
        "actor:rotate(x: number|Vector, y?: number, z?: number)",
        "Adds to its degrees.",
        create_setter::<Rotate>,
    );
    api.bind_raw_function(
        "actor:get_scale(): number, number, number",
        "Its scale along x, y and z.",
        create_getter::<Scale>,
    );
    api.bind_raw_function(
        "actor:set_scale(x: number|Vector, y?: number, z?: number)",
        "Scales it. A negative number mirrors.",
        create_setter::<Scale>,
    );
    api.bind_function(
        "actor:get_world_position(): number, number, number",
        "Its x, y and z in the world.",
        |level, Actor(id)| {
            let position = compute_world_transform(level, id).translation();
            Ok((position.x, position.y, position.z))
        },
    );
    api.bind_function(
        "actor:set_world_position(x: number|Vector, y?: number, z?: number)",
        "Moves it to a point of the world.",
        |level,
         (Actor(id), VectorArguments((FiniteNumber(x), FiniteNumber(y), z))): (
            _,
            PointArguments,
        )| {
            let z = z.map_or(compute_world_transform(level, id).translation().z, |z| z.0);
            set_world_position(level, id, Vec3::new(x, y, z))
        },
    );
    api.bind_function(
        "actor:teleport(x: number|Vector, y?: number, z?: number)",
        "Like `set_position`, but it is not drawn on the way there, and a camera that follows it cuts.",
        |level, (Actor(id), VectorArguments((FiniteNumber(x), FiniteNumber(y), z))): (_, PointArguments)| {
            modify_transform(level, id, |transform| transform.position = Vec3::new(x, y, z.map_or(transform.position.z, |z| z.0)))?;
            level.mark_teleported(id);
            Ok(())
        },
    );
    api.bind_function(
        "actor:look_at(x: number|Vector, y?: number, z?: number)",
        "Turns its forward, which is −Z, to a point in its parent's space.",
        |level, (Actor(id), VectorArguments::<_>((FiniteNumber(x), FiniteNumber(y), FiniteNumber(z))))| {
            modify_transform(level, id, |transform| {
                let Some(back) = (transform.position - Vec3::new(x, y, z))
                    .try_normalize(1e-6)
                    .filter(|direction| direction.sum().is_finite())
                else {
                    return;
                };
                let up = if back.xz().norm() < 1e-4 { Vec3::z() } else { Vec3::y() };
                transform.rotation = Rotation::from_quat(Quat::face_towards(&back, &up));
            })
        },
    );
}

fn bind_hierarchy(api: &mut LuaApi) {
    api.bind_function("actor:get_parent(): Actor?", "Its parent.", |level, Actor(id)| {
        Ok(Actor(id).get_entity(level)?.parent().map(to_actor))
    });
    api.bind_function(
        "actor:set_parent(parent?: Actor)",
        "Puts it below another actor, or among the roots. It stays where it is in the world.",
        |level, (Actor(id), parent): (_, Option<Actor>)| {
            let pose = compute_world_transform(level, id);
            let parent = parent.map(|parent| parent.0);
            level
                .world
                .entity_mut(id)
                .and_then(|mut child| child.set_parent(parent, None))
                .map_err(create_lua_error)?;
            let world_from_parent = parent
                .and_then(|parent| level.world.compute_world_transform(parent))
                .unwrap_or_default();
            world_from_parent.generalized_inverse().map_or(Ok(()), |inverse| {
                modify_transform(level, id, |transform| {
                    *transform = transform.fit_to_affine(&(inverse * pose))
                })
            })
        },
    );
    api.bind_function(
        "actor:get_children(): Actor[]",
        "Its children, in order.",
        |level, Actor(id)| {
            Ok(Actor(id).get_entity(level)?.children().map(to_actor).collect::<Vec<_>>())
        },
    );
    api.bind_function(
        "actor:find_child(name: string): Actor?",
        "The first actor with this name anywhere below it.",
        |level, (Actor(id), name): (_, String)| Ok(level.find_descendant(id, &name).map(Actor)),
    );
}

fn bind_components_and_scripts(api: &mut LuaApi) {
    api.bind_function(
        "actor:add_component(name: string, fields?: table): any",
        "Adds or replaces a component, and gives it. Fields that are left out take their defaults.",
        |level, (handle, name, LuaFieldValue(values)): (ActorHandle, String, _)| {
            fields::add_component(level, handle, &name, values)
        },
    );
    api.bind_function(
        "actor:remove_component(name: string)",
        "Removes a component, if it has one.",
        |level, (handle, name): (ActorHandle, String)| {
            fields::remove_component(level, handle, &name)
        },
    );
    api.bind_function_with_lua(
        "actor:add_script(path: string, properties?: table)",
        "Attaches a script after those that it has.",
        |lua, (Actor(id), path, properties): (_, String, _)| {
            let script = create_script_entry(find_script(lua, &path)?, properties)?;
            let count = get_level(lua)?.borrow().world.get(id).map(|component: &Scripts| component.scripts.len());
            if count >= Some(MAX_SCRIPTS_PER_ACTOR) {
                return Err(create_lua_error(format_args!(
                    "an actor can have at most {MAX_SCRIPTS_PER_ACTOR} scripts; check whether add_script is called on every tick"
                )));
            }
            modify_scripts(lua, id, |scripts| scripts.scripts.push(script))
        },
    );
    api.bind_function_with_lua(
        "actor:remove_script(path: string)",
        "Detaches each copy of a script, whose `on_destroy` then runs.",
        |lua, (Actor(id), path): (_, String)| {
            let script = Some(find_script(lua, &path)?);
            modify_scripts(lua, id, |scripts| {
                scripts.scripts.retain(|entry| entry.script != script)
            })
        },
    );
    api.bind_function_with_lua(
        "actor:set_script_enabled(path: string, enabled: boolean)",
        "Turns a script's `on_tick` on or off, from the next tick.",
        |lua, (Actor(id), path, enabled): (_, String, bool)| {
            let script = Some(find_script(lua, &path)?);
            modify_scripts(lua, id, |scripts| {
                for entry in scripts.scripts.iter_mut().filter(|entry| entry.script == script) {
                    entry.enabled = enabled;
                }
            })
        },
    );
    api.describe_function(
        "actor:send(name: string, ...: any)",
        "Has the function `name` of each of its scripts called with `actor`, `level` and the other \
         arguments, later in this tick.",
    );
    api.describe_function(
        "actor:get_state(script?: string): table?",
        "The `state` of its first script that has one, or of the script with this path or file name.",
    );
}

pub(super) fn set_world_position(level: &mut Level, id: EntityId, position: Vec3) -> Result<()> {
    let parent = Actor(id).get_entity(level)?.parent().map(EntityRef::id);
    let local = parent
        .map_or_else(Affine::default, |parent| compute_world_transform(level, parent))
        .planar_inverse()
        .ok_or_else(|| {
            create_lua_error("cannot set the world position: the parent's scale is zero")
        })?
        .transform_point(position);
    modify_transform(level, id, |transform| transform.position = local)
}

/// Returns the world transform of entity `id`, which is alive.
fn compute_world_transform(level: &mut Level, id: EntityId) -> Affine {
    level.world.compute_world_transform(id).unwrap_or_default()
}

/// Applies `edit` to the transform of entity `id`. Fails, changing nothing, if the result is not
/// finite.
pub(super) fn modify_transform(
    level: &mut Level,
    id: EntityId,
    edit: impl FnOnce(&mut Transform),
) -> Result<()> {
    let mut transform = *Actor(id).get_entity(level)?.transform();
    edit(&mut transform);
    if !transform.to_affine().rows.as_flattened().iter().all(|number| number.is_finite()) {
        let position = transform.position;
        return Err(create_lua_error(format_args!(
            "the transform of {:?} would not be finite (position {:e}, {:e}, {:e})",
            Actor(id).get_entity(level)?.name(),
            position.x,
            position.y,
            position.z
        )));
    }
    level.world.insert(id, transform).map_err(create_lua_error)
}

fn modify_scripts(lua: &rlua::Lua, id: EntityId, edit: impl FnOnce(&mut Scripts)) -> Result<()> {
    let level = get_level(lua)?;
    let world = &mut level.borrow_mut().world;
    let mut scripts = world.get_mut(id).map(std::mem::take).unwrap_or_default();
    edit(&mut scripts);
    world.insert(id, scripts).map_err(create_lua_error)
}

fn to_actor(entity: EntityRef) -> Actor {
    Actor(entity.id())
}
