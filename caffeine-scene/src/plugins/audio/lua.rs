//! Lua bindings for audio playback.

use caffeine_assets::AssetType;
use caffeine_ecs::{Field, Record, Value};
use caffeine_math::{Vec2, Vec3};
use rlua::Result;

use super::{Audio, Playback};
use crate::{
    components::audio::AudioSource,
    runtime::Level,
    script::{Actor, FiniteNumber, LuaApi, LuaFieldValue, create_lua_error, overshoot},
};

pub(crate) fn bind_lua_api(api: &mut LuaApi) {
    api.add_section(
        "Sound",
        "Sounds keep the game's time, so all of this works the same in silence. [Sound](audio.md) has \
         the rules.",
    );
    api.describe_callback(
        "on_sound_end(actor: Actor, level: Level)",
        "Runs when the actor's `AudioSource` has played to its end.",
    );
    api.bind_function(
        "actor:play_sound()",
        "Plays its `AudioSource` from the beginning.",
        |level, Actor(id)| {
            let audio = level.resources.get_or_default::<Audio>();
            audio
                .play_source(&mut level.world, &level.assets, id)
                .then_some(())
                .ok_or_else(create_no_source_error)
        },
    );
    api.bind_function("actor:stop_sound()", "Stops it.", |level, Actor(id)| {
        level.world.get::<AudioSource>(id).ok_or_else(create_no_source_error)?;
        get_synced_audio(level).stop(Playback::Source(id));
        Ok(())
    });
    api.bind_function(
        "actor:is_sound_playing(): boolean",
        "Whether it is playing.",
        |level, Actor(id)| {
            level.world.get::<AudioSource>(id).ok_or_else(create_no_source_error)?;
            Ok(get_synced_audio(level).is_playing(Playback::Source(id)))
        },
    );
    api.bind_function(
        "audio.play(path: string, options?: {volume?: number, pitch?: number, looping?: boolean, stream?: boolean, position?: Vector, range?: number}): integer",
        "Plays a sound that outlives actors and scenes, and gives its number. With a `position` it is spatial.",
        |level, (path, options): (String, LuaFieldValue)| {
            let mut source = AudioSource::new(level.resolve_asset(&path, AssetType::Audio).map_err(create_lua_error)?);
            let position = read_options(&mut source, options)?.unwrap_or_default();
            let audio = level.resources.get_or_default::<Audio>();
            Ok(match audio.play(&level.assets, source, position) {
                Playback::Detached(number) => Some(number),
                _ => None,
            })
        },
    );
    api.bind_function(
        "audio.set(sound: integer, options: table)",
        "Changes some of the options of a sound that is playing.",
        |level, (number, options): (u64, LuaFieldValue)| {
            let audio = get_audio(level);
            let playback = Playback::Detached(number);
            let mut ended = AudioSource::default();
            let position =
                read_options(audio.settings_mut(playback).unwrap_or(&mut ended), options)?;
            if let Some(position) = position {
                audio.set_position(playback, position);
            }
            Ok(())
        },
    );
    api.bind_function("audio.stop(sound: integer)", "Stops it.", |level, number| {
        get_audio(level).stop(Playback::Detached(number));
        Ok(())
    });
    api.bind_function(
        "audio.is_playing(sound: integer): boolean",
        "Whether it is playing.",
        |level, number| Ok(get_audio(level).is_playing(Playback::Detached(number))),
    );
    api.bind_function(
        "audio.play_music(path: string, volume?: number)",
        "Streams a sound in a loop, across scenes, in place of other music. If it is playing already, it goes on.",
        |level, (path, volume): (String, Option<FiniteNumber>)| {
            let sound = level.resolve_asset(&path, AssetType::Audio).map_err(create_lua_error)?;
            let volume = volume.map_or(Ok(1.0), validate_volume)?;
            level.resources.get_or_default::<Audio>().play_music(&level.assets, sound, volume);
            Ok(())
        },
    );
    api.bind_function("audio.stop_music()", "Stops the music.", |level, ()| {
        get_audio(level).stop(Playback::Music);
        Ok(())
    });
    api.bind_function("audio.stop_all()", "Stops every sound, and the music.", |level, ()| {
        get_synced_audio(level).stop_all();
        Ok(())
    });
    api.bind_function(
        "audio.get_volume(): number",
        "What every sound's volume is multiplied by.",
        |level, ()| Ok(get_audio(level).master_volume()),
    );
    api.bind_function(
        "audio.set_volume(volume: number)",
        "Sets it, from 0 to 4, for the rest of the run.",
        |level, volume| {
            validate_volume(volume).map(|volume| get_audio(level).set_master_volume(volume))
        },
    );
}

fn get_audio(level: &mut Level) -> &mut Audio {
    level.resources.get_or_default()
}

/// Returns the `Audio` resource, synchronized with the sources added during this tick.
fn get_synced_audio(level: &mut Level) -> &mut Audio {
    let audio = level.resources.get_or_default::<Audio>();
    audio.sync(&mut level.world, &level.assets);
    audio
}

fn create_no_source_error() -> rlua::Error {
    create_lua_error("this actor has no AudioSource")
}

fn validate_volume(FiniteNumber(volume): FiniteNumber) -> Result<f32> {
    let mut source = AudioSource::default();
    read_options(
        &mut source,
        LuaFieldValue(Value::Map(vec![("volume".into(), volume.to_value())])),
    )?;
    Ok(source.volume)
}

/// Sets the fields of `source` that `options` names, and returns the `position` option.
fn read_options(source: &mut AudioSource, options: LuaFieldValue) -> Result<Option<Vec3>> {
    const NAMES: [&str; 6] = ["volume", "pitch", "looping", "stream", "position", "range"];
    let options = options.into_options()?;
    if let Some((name, _)) = options.iter().find(|(name, _)| !NAMES.contains(&&**name)) {
        return Err(create_lua_error(format_args!(
            "unknown sound option `{name}`; expected one of {}",
            NAMES.join(", ")
        )));
    }
    let mut options = Value::Map(options);
    overshoot::clamp_record(&mut options, source.fields());
    source.set_from_map(&options).map_err(create_lua_error)?;
    let read_position = |value| {
        Vec3::from_value(value)
            .or_else(|_| Vec2::from_value(value).map(|position| position.push(0.0)))
    };
    let position = options.get("position").map(read_position).transpose();
    let position = position.map_err(|error| create_lua_error(error.with_parent("position")))?;
    source.spatial |= position.is_some();
    Ok(position)
}
