//! The Lua `camera` table.

use caffeine_ecs::{EntityId, NameComponent};
use caffeine_math::{Vec2, Vec3};
use caffeine_render::{Camera2DComponent, Camera3DComponent, SceneCamera};
use rlua::Result;

use super::actor::{PointArguments, set_world_position};
use crate::{
    runtime::Level,
    script::{Actor, FiniteNumber, LuaApi, api::VectorArguments, create_lua_error, overshoot},
};

pub(super) fn bind(api: &mut LuaApi) {
    api.add_section(
        "The camera",
        "These work on the first enabled camera. Those that change it add a 2D one to a scene that has \
         none. Screen points are design pixels from the top left.",
    );
    api.bind_function(
        "camera.actor(): Actor",
        "Its actor, whose `Camera2D` has the `zoom`, `bounds` and the rest.",
        |level, ()| Ok(Actor(get_or_spawn_camera(level))),
    );
    api.bind_function(
        "camera.follow(target?: Actor, smoothing?: number)",
        "Keeps an actor in the middle of the view, or with `nil` stops. Smoothing is the share of the \
         way covered in 1/60 s.",
        |level, (target, smoothing): (Option<Actor>, Option<FiniteNumber>)| {
            set_follow_target(level, target.map(|target| target.0), smoothing.map(|smoothing| smoothing.0))
        },
    );
    api.bind_function(
        "camera.shake(intensity: number, seconds: number)",
        "Shakes the view by up to this many pixels, less and less.",
        |level, (FiniteNumber(intensity), FiniteNumber(seconds))| {
            level.camera.camera.shake(intensity, seconds);
            level.camera.camera_3d.shake(intensity, seconds);
            Ok(())
        },
    );
    api.bind_function(
        "camera.set_position(x: number|Vector, y?: number, z?: number)",
        "Moves it within its bounds. Only a 3D camera moves along z.",
        |level, VectorArguments((FiniteNumber(x), FiniteNumber(y), z)): PointArguments| {
            let id = get_or_spawn_camera(level);
            let camera = Actor(id).get_entity(level)?;
            let z = z.filter(|_| camera.get::<Camera3DComponent>().is_some());
            let z = z.map_or_else(|| camera.world_transform().translation().z, |z| z.0);
            set_world_position(level, id, Vec3::new(x, y, z))
        },
    );
    api.bind_function(
        "camera.screen_size(): number, number",
        "The width and height of the view.",
        |level, ()| {
            let size = level.camera.active().viewport().size();
            Ok((size.x, size.y))
        },
    );
    api.bind_function(
        "camera.screen_to_world(x: number|Vector, y?: number): number, number",
        "The point of the world's XY plane that was drawn there after the last tick.",
        |level, VectorArguments::<_, 2>((FiniteNumber(x), FiniteNumber(y)))| {
            let point = level.screen_to_world(Vec2::new(x, y));
            Ok((point.x, point.y))
        },
    );
    api.bind_function(
        "camera.world_to_screen(x: number|Vector, y?: number, z?: number): number?, number?",
        "Where a point of the world is drawn, or `nil` if it is behind the camera.",
        |level, VectorArguments((FiniteNumber(x), FiniteNumber(y), z)): PointArguments| {
            let point = level.camera.active().project(Vec3::new(x, y, z.unwrap_or_default().0));
            Ok((point.map(|point| point.x), point.map(|point| point.y)))
        },
    );
}

fn get_or_spawn_camera(level: &mut Level) -> EntityId {
    SceneCamera::find_first_enabled(&level.world).unwrap_or_else(|| {
        level.world.spawn((NameComponent::new("Camera"), Camera2DComponent::default()))
    })
}

fn set_follow_target(
    level: &mut Level,
    target: Option<EntityId>,
    smoothing: Option<f32>,
) -> Result<()> {
    let smoothing = smoothing.map(|number| overshoot::clamp_number(number.into(), 0.0, 1.0) as f32);
    if let Some(smoothing) = smoothing.filter(|smoothing| !(0.0..=1.0).contains(smoothing)) {
        return Err(create_lua_error(format_args!(
            "camera.follow: smoothing must be from 0 to 1, found {smoothing}"
        )));
    }
    let id = get_or_spawn_camera(level);
    if let Some(component) = level.world.get_mut::<Camera2DComponent>(id) {
        component.follow = target;
        component.smoothing = smoothing.unwrap_or(component.smoothing);
    }
    if let Some(component) = level.world.get_mut::<Camera3DComponent>(id) {
        component.follow = target;
        component.smoothing = smoothing.unwrap_or(component.smoothing);
    }
    Ok(())
}
