//! The sprite animation system and its Lua bindings.

use caffeine_ecs::Value;

use super::{AnimationEvent, Animations, PlayError};
use crate::{
    components::animation::SpriteAnimator,
    runtime::Level,
    script::{Actor, LuaApi, create_lua_error},
};

pub(crate) fn tick(level: &mut Level) {
    let dt = level.dt();
    let animations = level.resources.get_or_default::<Animations>();
    let events = animations.advance(&mut level.world, dt);
    for warning in animations.take_warnings() {
        level.log.warn(warning);
    }
    for event in events {
        let text = |text: &String| Value::Text(text.clone());
        match &event {
            AnimationEvent::Frame { entity, clip, name } => {
                level.call_scripts(*entity, "on_animation_event", vec![text(name), text(clip)]);
            }
            AnimationEvent::End { entity, clip } => {
                level.call_scripts(*entity, "on_animation_end", vec![text(clip)]);
            }
        }
        level.events.send(event);
    }
}

pub(crate) fn bind_lua_api(api: &mut LuaApi) {
    api.add_section(
        "Sprite animation",
        "These are for an actor with a `SpriteAnimator`, whose `playing` pauses it and whose `speed` \
         hurries it. [Sprite animation](animation.md) has the rules.",
    );
    api.describe_callback(
        "on_animation_event(actor: Actor, level: Level, name: string, clip: string)",
        "Runs when a clip reaches a frame that has an event.",
    );
    api.describe_callback(
        "on_animation_end(actor: Actor, level: Level, clip: string)",
        "Runs when a clip that does not loop has ended.",
    );
    api.bind_function(
        "actor:play(clip: string, restart?: boolean)",
        "Plays a clip. One that is playing already goes on, unless `restart` is true.",
        |level, (Actor(id), clip, restart): (_, String, Option<bool>)| {
            let animations = level.resources.get_or_default::<Animations>();
            animations.play(&mut level.world, id, &clip).map_err(create_lua_error)?;
            if restart == Some(true) {
                animations.restart(&level.world, id);
            }
            Ok(())
        },
    );
    api.bind_function(
        "actor:is_playing(clip?: string): boolean",
        "Whether this clip, or any, is playing: neither paused nor at its end.",
        |level, (Actor(id), clip): (_, Option<String>)| {
            let animator = level
                .world
                .get::<SpriteAnimator>(id)
                .ok_or_else(|| create_lua_error(PlayError::NoAnimator))?;
            let is_current = clip
                .is_none_or(|name| animator.current().is_some_and(|current| current.name == name));
            Ok(is_current
                && level.resources.get_or_default::<Animations>().is_playing(&mut level.world, id))
        },
    );
    api.bind_function(
        "actor:get_frame(): integer?",
        "The position that it has reached in its clip's frames, from 0.",
        |level, Actor(id)| {
            level
                .world
                .get::<SpriteAnimator>(id)
                .ok_or_else(|| create_lua_error(PlayError::NoAnimator))?;
            Ok(level.resources.get_or_default::<Animations>().position(&mut level.world, id))
        },
    );
}
