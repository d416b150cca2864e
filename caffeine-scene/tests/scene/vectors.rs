//! Tests for the Lua vector types.

use crate::script_fixture::{ScriptFixture, run_spawn_script};

fn assert_values(expressions: &[(&str, &str)]) {
    let body: String =
        expressions.iter().map(|(expression, _)| format!("print({expression})\n")).collect();
    assert_eq!(run_spawn_script(&body), expressions.iter().map(|case| case.1).collect::<Vec<_>>());
}

#[test]
fn operators_and_methods_work_on_vec2_and_vec3() {
    assert_values(&[
        (
            "vec2(1, 2) + vec2(3, 4), vec2(1, 2) - vec3(1, 1, 1), -vec2(1)",
            "(4, 6)\t(0, 1, -1)\t(-1, 0)",
        ),
        (
            "vec2(1, 2) * 2, 2 * vec3(1, 2, 3), vec3(1, 2, 3) * vec2(2, 3)",
            "(2, 4)\t(2, 4, 6)\t(2, 6, 3)",
        ),
        (
            "vec2(1, 2) / 2, vec3(4, 6, 8) / vec2(2, 3), vec2(1, 2) + { 1, 1 }",
            "(0.5, 1)\t(2, 2, 8)\t(2, 3)",
        ),
        (
            "vec2(3, 4):length(), vec2(3, 4):normalized(), vec2():normalized()",
            "5.0\t(0.6, 0.8)\t(0, 0)",
        ),
        ("vec2(1, 2):dot(vec3(3, 4, 5)), vec2(1, 0):cross(vec2(0, 1))", "11.0\t(0, 0, 1)"),
        ("vec2():lerp(vec2(4, 8), 0.25), vec2(1, 1):distance(vec2(4, 5))", "(1, 2)\t5.0"),
        ("vec2(0, 2):angle(), vec3(1, 1, 7):rotated(90)", "90.0\t(-1, 1, 7)"),
        (
            "vec2(1, 2).x, vec2(1, 2)[2], vec2(1, 2).z, vec3(1, 2, 3).z, #vec3()",
            "1.0\t2.0\tnil\t3.0\t3",
        ),
        ("vec2(1, 2):unpack()", "1.0\t2.0"),
        ("table.unpack(vec3(1, 2, 3))", "1.0\t2.0\t3.0"),
    ]);
}

#[test]
fn vectors_compare_by_value_at_any_magnitude_and_are_distinct_from_actors() {
    assert_values(&[
        (
            "vec2(0, 1) == -vec2(0, -1), vec3(1, 2, 3) == vec3(1, 2, 3), vec2() == vec3()",
            "true\ttrue\tfalse",
        ),
        (
            "vec2(-3e30, 1) == vec2(-3e30, 1), vec2(3e30, 1) / 1e30, vec2(1, 0) / 0 == vec2(1, 0)",
            "true\t(3, 1e-30)\tfalse",
        ),
        (
            "pcall(actor.set_parent, actor, vec2(3e30, 1))",
            "false\targument 1 of actor:set_parent: expected an actor, found a vector",
        ),
        (
            "pcall(actor.translate, actor, vec2(1, 1) / 0)",
            "false\texpected an actor and then two or three finite numbers, or a vector",
        ),
        ("pcall(function() return vec2() + actor end)", "false\texpected a vector, found an actor"),
        (
            "pcall(function() vec2()[1] = 5 end)",
            "false\ta vector cannot be changed; make a new one and assign that",
        ),
    ]);
}

#[test]
fn vec2_is_usable_as_ordered_table_key() {
    let body = "local cells = { [vec2(2, 0)] = 'c', [vec2(-1, 5)] = 'a', [actor] = 'me', [vec2(2, -1)] = 'b' }
        print(cells[vec2(1, 0) * 2]) for _, name in pairs(cells) do print(name) end";
    assert_eq!(run_spawn_script(body), ["c", "me", "a", "b", "c"]);
}

#[test]
fn physics_accepts_vector_for_x_and_y() {
    let body = "actor:add_component('RigidBody2D') actor:set_velocity(vec3(3, 4, 5))
        physics.set_gravity(vec2(0, -2)) print(actor.RigidBody2D.velocity, physics.get_gravity())
        print(physics.raycast(vec2(50, 50), vec2(60, 60), { triggers = true }))";
    assert_eq!(run_spawn_script(body), ["(3, 4)\t0.0\t-2.0", "nil"]);
}

#[test]
fn vec2_arithmetic_does_not_allocate() {
    let mut fixture = ScriptFixture::new();
    let source = "return { on_tick = function(actor) for i = 1, 1000 do
        actor:translate((vec2(i, 1) - vec2(actor:get_position())):normalized() * 2) end end }";
    fixture.spawn_scripted("seeker", source);
    let mut game = fixture.run_ticks(3);
    assert!(crate::allocations::count_allocations(|| game.tick(&[])) < 20);
}

#[test]
fn cell_argument_is_two_integers_or_integer_vector() {
    let body = "actor:add_component('TileMap') print(actor:is_solid(vec2(2, -3)), actor:world_to_cell(vec2(-1, 1)))
        print(select(2, pcall(actor.get_tile, actor, -0.5, 0)):match('expected an integer'))";
    assert_eq!(run_spawn_script(body), ["false\t-1\t0", "expected an integer"]);
}
