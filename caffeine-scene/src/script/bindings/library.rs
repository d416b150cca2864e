//! Reference entries for script callbacks, and for the functions that are bound elsewhere: timers,
//! vectors and utilities.

use crate::script::LuaApi;

pub(super) fn describe_callbacks(api: &mut LuaApi) {
    api.add_section(
        "Callbacks",
        "A script returns a table with any of these, and with those of the later sections.",
    );
    api.describe_callback(
        "on_spawn(actor: Actor, level: Level)",
        "Runs once, before its first `on_tick`.",
    );
    api.describe_callback(
        "on_tick(actor: Actor, level: Level, dt: number)",
        "Runs each tick, which lasts `dt` seconds.",
    );
    api.describe_callback(
        "on_destroy(actor: Actor, level: Level)",
        "Runs when the actor is destroyed or the script is removed.",
    );
    api.describe_callback(
        "on_reload(actor: Actor, level: Level)",
        "Runs after its file has been reloaded.",
    );
}

const TIMER_FUNCTIONS: [(&str, &str); 4] = [
    (
        "wait(seconds?: number)",
        "Pauses this callback, for one tick if no time is given. It cannot be used in `on_tick` or `on_destroy`.",
    ),
    (
        "timer.after(seconds: number, callback: function): Timer",
        "Calls a function once. The result has `cancel()`.",
    ),
    (
        "timer.every(seconds: number, callback: function): Timer",
        "Calls a function again and again, at most once a tick.",
    ),
    ("timer.start(callback: function, ...: any)", "Calls a function now, and lets it `wait`."),
];

const VALUE_FUNCTIONS: [(&str, &str); 13] = [
    ("vec2(x?: number, y?: number): Vector", "A vector of two numbers."),
    ("vec3(x?: number, y?: number, z?: number): Vector", "A vector of three."),
    (
        "color(r: number, g: number, b: number, a?: number): Color",
        "An sRGB colour from 0 to 1, with `r`, `g`, `b` and `a`.",
    ),
    (
        "rect(x: number, y: number, width: number, height: number): Rect",
        "A rectangle with those four fields.",
    ),
    ("vector:length(): number", "Its length."),
    ("vector:normalized(): Vector", "The same direction with length 1. Zero stays zero."),
    ("vector:distance(other: Vector): number", "The distance between two points."),
    ("vector:dot(other: Vector): number", "The dot product."),
    ("vector:cross(other: Vector): Vector", "The cross product."),
    (
        "vector:lerp(other: Vector, share: number): Vector",
        "The point this share of the way to another.",
    ),
    ("vector:angle(): number", "Its degrees anticlockwise from +X."),
    ("vector:rotated(degrees: number): Vector", "It, turned anticlockwise about Z."),
    ("vector:unpack(): number, number, number?", "Its numbers."),
];

const UTILITY_FUNCTIONS: [(&str, &str); 12] = [
    (
        "math.clamp(value: number, low: number, high: number): number",
        "Keeps a number within a range.",
    ),
    (
        "math.lerp(from: number, to: number, share: number): number",
        "The number this share of the way.",
    ),
    (
        "math.move_toward(from: number, to: number, step: number): number",
        "Takes one step, without passing `to`.",
    ),
    ("math.round(value: number): integer", "The nearest whole number."),
    ("math.sign(value: number): integer", "−1, 0 or 1."),
    (
        "math.generator(seed: integer): function",
        "A function like `math.random`, with a sequence of its own.",
    ),
    (
        "property.entity(): Actor",
        "In `properties`, declares a reference to an entity. It is `nil` until one is chosen.",
    ),
    (
        "property.asset(type: string): string",
        "The same for the path of a `Prefab`, `Texture`, `Audio`, `Font`, `Mesh` or `Script`.",
    ),
    (
        "require(name: string): any",
        "A module: `lib.util` is `lib/util.lua` beside this script, in the project's root or in `Content/Scripts`.",
    ),
    ("log.info(...: any)", "The same as `print`."),
    ("log.warn(...: any)", "Logs a warning."),
    ("log.error(...: any)", "Logs an error, and goes on."),
];

pub(super) fn describe_library(api: &mut LuaApi) {
    let mut section = |title, introduction, functions: &[(&'static str, &'static str)]| {
        api.add_section(title, introduction);
        for (signature, doc) in functions {
            api.describe_function(signature, doc);
        }
    };
    section(
        "Time",
        "Timers count the game's time, and end with the script that started them.",
        &TIMER_FUNCTIONS,
    );
    section(
        "Numbers, properties and modules",
        "`math.random` follows the run's seed.",
        &UTILITY_FUNCTIONS,
    );
    section(
        "Vectors and colours",
        "Vectors have `+`, `-`, `*`, `/` and `==`, and hold single-precision numbers, as components do. A \
         `vec2` makes no garbage, and equal ones are the same key of a table. None of these values can be \
         changed, and a plain list such as `{1, 2}` serves wherever a field wants one. Getters give separate numbers, so write \
         `vec2(actor:get_position())`; `unpack` goes the other way.",
        &VALUE_FUNCTIONS,
    );
    api.describe_field("vector.x: number", "Its first number.");
    api.describe_field("vector.y: number", "Its second.");
    api.describe_field("vector.z: number?", "Its third, if it has one.");
}
