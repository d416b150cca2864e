//! Lua bindings for bodies, character controllers and scene queries.

use caffeine_ecs::{EntityId, Field, Record, Value, World};
use caffeine_math::Vec2;
use rlua::{FromLua, FromLuaMulti, Lua, MultiValue, Result};

use super::{Physics, QueryFilter, RayHit};
use crate::{
    components::physics2d::{
        CharacterContacts, CharacterController2D, PhysicsSettings, RigidBody2D, shape::WorldShape,
    },
    runtime::Level,
    script::{Actor, FiniteNumber, LuaApi, LuaFieldValue, VectorArguments, create_lua_error},
};

/// The arguments of `apply_force` and `apply_impulse`: an actor, a vector and an optional point.
type ForceArguments = (
    Actor,
    VectorArguments<(FiniteNumber, FiniteNumber, Option<FiniteNumber>, Option<FiniteNumber>), 2>,
);

pub(crate) fn bind_lua_api(api: &mut LuaApi) {
    bind_bodies(api);
    bind_characters(api);
    bind_queries(api);
}

fn bind_bodies(api: &mut LuaApi) {
    api.add_section(
        "Physics",
        "Vectors and points are in world space, and a vector may stand for any x and y. A solid collider counts as the actor of its body, and a \
         trigger as its own. [Physics](physics.md) has the rules.",
    );
    api.describe_callback(
        "on_collision(actor: Actor, level: Level, other: Actor, hit: {point: Vector, normal: Vector, speed: number, collider: Actor, own_collider: Actor})",
        "Runs on both when two solid things meet. The normal points at `actor`.",
    );
    api.describe_callback(
        "on_collision_end(actor: Actor, level: Level, other?: Actor)",
        "Runs when they part. `other` is `nil` if it was destroyed.",
    );
    api.describe_callback(
        "on_trigger(actor: Actor, level: Level, other: Actor, hit: {point: Vector, normal: Vector})",
        "Runs on both when something enters a trigger, in the order of its path. `hit` is where they first touched, and its normal points at `actor`.",
    );
    api.describe_callback(
        "on_trigger_end(actor: Actor, level: Level, other?: Actor)",
        "Runs when it leaves.",
    );
    api.bind_function(
        "actor:get_velocity(): number, number",
        "The velocity of its character controller or body.",
        |level, Actor(id)| {
            let character =
                level.world.get::<CharacterController2D>(id).map(|character| character.velocity);
            let velocity = character.or_else(|| Some(level.world.get::<RigidBody2D>(id)?.velocity));
            velocity.map(|velocity| (velocity.x, velocity.y)).ok_or_else(create_no_body_error)
        },
    );
    api.bind_function(
        "actor:set_velocity(x?: number|Vector, y?: number)",
        "Sets it. An axis that is `nil` stays as it is.",
        |level,
         (Actor(id), VectorArguments((x, y))): (
            _,
            VectorArguments<(Option<FiniteNumber>, Option<FiniteNumber>), 2>,
        )| {
            let velocity = match level.world.get_mut::<CharacterController2D>(id) {
                Some(character) => &mut character.velocity,
                None => {
                    &mut level
                        .world
                        .get_mut::<RigidBody2D>(id)
                        .ok_or_else(create_no_body_error)?
                        .velocity
                }
            };
            *velocity = Vec2::new(x.map_or(velocity.x, |x| x.0), y.map_or(velocity.y, |y| y.0));
            Ok(())
        },
    );
    api.bind_function(
        "actor:apply_force(x: number|Vector, y?: number|Vector, at_x?: number, at_y?: number)",
        "Pushes a dynamic body for this tick, at a point or else at its centre of mass.",
        |level, (Actor(id), VectorArguments((FiniteNumber(x), FiniteNumber(y), at_x, at_y))): ForceArguments| {
            let point = read_optional_point(at_x, at_y)?;
            apply_to_body(level, id, |physics, world| physics.apply_force(world, id, Vec2::new(x, y), point))
        },
    );
    api.bind_function(
        "actor:apply_impulse(x: number|Vector, y?: number|Vector, at_x?: number, at_y?: number)",
        "Changes its velocity at once, by this much ÷ its mass. A character's mass is 1.",
        |level, (Actor(id), VectorArguments((FiniteNumber(x), FiniteNumber(y), at_x, at_y))): ForceArguments| {
            let point = read_optional_point(at_x, at_y)?;
            apply_to_body(level, id, |physics, world| {
                physics.apply_impulse(world, id, Vec2::new(x, y), point)
            })
        },
    );
    api.bind_function(
        "actor:apply_torque(torque: number)",
        "Turns a dynamic body anticlockwise for this tick. Torque is force times distance.",
        |level, (Actor(id), FiniteNumber(torque))| {
            apply_to_body(level, id, |physics, world| physics.apply_torque(world, id, torque))
        },
    );
    api.bind_function(
        "actor:apply_torque_impulse(impulse: number)",
        "Changes its spin at once, as a second of this torque would.",
        |level, (Actor(id), FiniteNumber(impulse))| {
            apply_to_body(level, id, |physics, world| {
                physics.apply_torque_impulse(world, id, impulse)
            })
        },
    );
    api.bind_function(
        "physics.get_gravity(): number, number",
        "The scene's gravity.",
        |level, ()| {
            let gravity = get_settings(level).gravity;
            Ok((gravity.x, gravity.y))
        },
    );
    api.bind_function(
        "physics.set_gravity(x: number|Vector, y?: number)",
        "Sets it until the next scene starts.",
        |level, VectorArguments::<_, 2>((FiniteNumber(x), FiniteNumber(y)))| {
            let mut settings = get_settings(level);
            settings
                .set_from_map(&Value::Map(vec![("gravity".into(), [x, y].into())]))
                .map_err(create_lua_error)?;
            level.world.scene_mut().insert(settings).map_err(create_lua_error)
        },
    );
}

fn bind_characters(api: &mut LuaApi) {
    api.add_section(
        "Characters",
        "These are methods of an actor with a `CharacterController2D`, and tell of its last move.",
    );
    api.bind_function(
        "actor:is_on_floor(): boolean",
        "Whether it stands on a floor.",
        |level, Actor(id)| Ok(get_contacts(level, id)?.floor.is_some()),
    );
    api.bind_function(
        "actor:is_on_wall(): boolean",
        "Whether a wall stopped it.",
        |level, Actor(id)| Ok(get_contacts(level, id)?.wall.is_some()),
    );
    api.bind_function(
        "actor:is_on_ceiling(): boolean",
        "Whether a ceiling stopped it.",
        |level, Actor(id)| Ok(get_contacts(level, id)?.ceiling.is_some()),
    );
    api.bind_function(
        "actor:get_floor_normal(): Vector?",
        "The direction out of that floor.",
        |level, Actor(id)| Ok(LuaFieldValue(get_contacts(level, id)?.floor.to_value())),
    );
    api.bind_function(
        "actor:get_wall_normal(): Vector?",
        "The direction out of that wall.",
        |level, Actor(id)| Ok(LuaFieldValue(get_contacts(level, id)?.wall.to_value())),
    );
    api.bind_function(
        "actor:drop_through(): boolean",
        "Lets it fall through the one-way platform that it stands on, and says whether there is one.",
        |level, Actor(id)| get_contacts(level, id).map(|_| with_physics(level, |physics, world| physics.drop_through(world, id))),
    );
}

fn bind_queries(api: &mut LuaApi) {
    api.add_section(
        "Rays and overlaps",
        "Results come nearest first, with each actor once. A vector whose z is absent or 0 may stand for any x and y. A filter may have a `mask` of layers, \
         `triggers = true` to see triggers too, and an actor to `ignore`.",
    );
    api.bind_function(
        "physics.raycast(x1: number, y1: number, x2: number, y2: number, filter?: table): {actor: Actor, collider: Actor, point: Vector, normal: Vector, distance: number}?",
        "The first thing on the line between two points, apart from any that the line starts in.",
        |level, PlanarArguments((FiniteNumber(x1), FiniteNumber(y1), FiniteNumber(x2), FiniteNumber(y2), FilterArgument(filter)))| {
            let (from, to) = (Vec2::new(x1, y1), Vec2::new(x2, y2));
            let hit = with_physics(level, |physics, world| physics.cast_ray(world, from, to, filter));
            Ok(LuaFieldValue(hit.map_or(Value::None, encode_ray_hit)))
        },
    );
    api.bind_function(
        "physics.raycast_all(x1: number, y1: number, x2: number, y2: number, filter?: table): table[]",
        "The same for everything on the line.",
        |level, PlanarArguments((FiniteNumber(x1), FiniteNumber(y1), FiniteNumber(x2), FiniteNumber(y2), FilterArgument(filter)))| {
            let (from, to) = (Vec2::new(x1, y1), Vec2::new(x2, y2));
            let hits = with_physics(level, |physics, world| physics.cast_ray_all(world, from, to, filter));
            Ok(LuaFieldValue(Value::List(hits.into_iter().map(encode_ray_hit).collect())))
        },
    );
    api.bind_function(
        "physics.overlap_point(x: number, y: number, filter?: table): Actor[]",
        "What is at a point.",
        |level, PlanarArguments((FiniteNumber(x), FiniteNumber(y), filter))| {
            query_overlaps(level, WorldShape::circle(Vec2::new(x, y), 0.0), filter)
        },
    );
    api.bind_function(
        "physics.overlap_circle(x: number, y: number, radius: number, filter?: table): Actor[]",
        "What touches a circle.",
        |level,
         PlanarArguments((
            FiniteNumber(x),
            FiniteNumber(y),
            FiniteNumber(radius),
            filter,
        ))| { query_overlaps(level, WorldShape::circle(Vec2::new(x, y), radius), filter) },
    );
    api.bind_function(
        "physics.overlap_box(x: number, y: number, width: number, height: number, filter?: table): Actor[]",
        "What touches an upright rectangle whose middle is at x and y.",
        |level, PlanarArguments((FiniteNumber(x), FiniteNumber(y), FiniteNumber(width), FiniteNumber(height), filter))| {
            query_overlaps(level, WorldShape::rectangle(Vec2::new(x, y), Vec2::new(width, height)), filter)
        },
    );
}

fn with_physics<T>(level: &mut Level, operation: impl FnOnce(&mut Physics, &mut World) -> T) -> T {
    operation(level.resources.get_or_default(), &mut level.world)
}

/// Runs `apply`. A non-dynamic body ignores the force, but an actor without a body is an error.
fn apply_to_body(
    level: &mut Level,
    id: EntityId,
    apply: impl FnOnce(&mut Physics, &mut World) -> bool,
) -> Result<()> {
    let has_body = with_physics(level, apply) || level.world.get::<RigidBody2D>(id).is_some();
    has_body.then_some(()).ok_or_else(|| create_lua_error("this actor has no RigidBody2D"))
}

fn read_optional_point(x: Option<FiniteNumber>, y: Option<FiniteNumber>) -> Result<Option<Vec2>> {
    match (x, y) {
        (Some(FiniteNumber(x)), Some(FiniteNumber(y))) => Ok(Some(Vec2::new(x, y))),
        (None, None) => Ok(None),
        _ => Err(create_lua_error("`at_x` and `at_y` must both be given, or both be nil")),
    }
}

fn create_no_body_error() -> rlua::Error {
    create_lua_error("this actor has no RigidBody2D or CharacterController2D")
}

fn get_settings(level: &Level) -> PhysicsSettings {
    level.world.scene().get().copied().unwrap_or_default()
}

fn get_contacts(level: &Level, id: EntityId) -> Result<CharacterContacts> {
    let character = level.world.get::<CharacterController2D>(id);
    character
        .map(|character| character.contacts)
        .ok_or_else(|| create_lua_error("this actor has no CharacterController2D"))
}

fn query_overlaps(
    level: &mut Level,
    shape: WorldShape,
    FilterArgument(filter): FilterArgument,
) -> Result<LuaFieldValue> {
    if shape.size.min() < 0.0 {
        return Err(create_lua_error(format_args!(
            "the size cannot be negative (width {}, height {})",
            shape.size.x, shape.size.y
        )));
    }
    Ok(LuaFieldValue(
        with_physics(level, |physics, world| physics.overlap(world, &shape, filter)).to_value(),
    ))
}

fn encode_ray_hit(hit: RayHit) -> Value {
    Value::Map(vec![
        ("actor".into(), hit.entity.to_value()),
        ("collider".into(), hit.collider.to_value()),
        ("point".into(), hit.point.to_value()),
        ("normal".into(), hit.normal.to_value()),
        ("distance".into(), hit.distance.to_value()),
    ])
}

/// The arguments of a query. A vector stands for two numbers, and a z other than 0 is an error.
struct PlanarArguments<T>(T);

impl<'lua, T: FromLuaMulti<'lua>> FromLuaMulti<'lua> for PlanarArguments<T> {
    fn from_lua_multi(values: MultiValue<'lua>, lua: &'lua Lua) -> Result<Self> {
        Self::from_lua_args(values, 1, None, lua)
    }

    fn from_lua_args(
        values: MultiValue<'lua>,
        first_position: usize,
        function_name: Option<&str>,
        lua: &'lua Lua,
    ) -> Result<Self> {
        for value in values.iter() {
            let z = match value {
                rlua::Value::Table(list) => list.raw_get::<_, Option<f32>>(3)?,
                rlua::Value::UserData(_) => match LuaFieldValue::from_lua(value.clone(), lua)?.0 {
                    Value::Vector(numbers) => numbers.get(2).copied(),
                    _ => None,
                },
                _ => None,
            };
            if let Some(z) = z.filter(|&z| z != 0.0) {
                return Err(create_lua_error(format_args!(
                    "physics queries are 2D, but a vector has z = {z}; pass vec2(v.x, v.y)"
                )));
            }
        }
        VectorArguments::<T, 2>::from_lua_args(values, first_position, function_name, lua)
            .map(|arguments| Self(arguments.0))
    }
}

struct FilterArgument(QueryFilter);

impl<'lua> FromLua<'lua> for FilterArgument {
    fn from_lua(value: rlua::Value<'lua>, lua: &'lua Lua) -> Result<Self> {
        let mut filter = QueryFilter::default();
        for (name, value) in LuaFieldValue::from_lua(value, lua)?.into_options()? {
            let result = match &*name {
                // Lua's `~2` is negative, and its low bits are what is meant.
                "mask" => i64::from_value(&value).map(|mask| filter.mask = mask as u32),
                "triggers" => Field::from_value(&value).map(|triggers| filter.triggers = triggers),
                "ignore" => Field::from_value(&value).map(|entity| filter.ignore = entity),
                _ => {
                    return Err(create_lua_error(format_args!(
                        "unknown filter option `{name}`; expected `mask`, `triggers` or `ignore`"
                    )));
                }
            };
            result.map_err(|error| create_lua_error(error.with_parent(name)))?;
        }
        Ok(Self(filter))
    }
}
