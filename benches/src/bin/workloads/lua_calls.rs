//! Times common Lua statements, in nanoseconds per execution.

use caffeine_ecs::{NameComponent, Parent, Transform};
use caffeine_render::{SpriteRenderer, Text, TileMap};
use caffeine_scene::{
    Scripts, Simulation,
    physics::{Collider2D, RigidBody2D},
};

use crate::{WorkloadResult, frames::GameSetup, measure_time};

const STATEMENTS: [(&str, &str); 20] = [
    ("get_position", "local _ = actor:get_position()"),
    ("get_world_position", "local _ = actor:get_world_position()"),
    ("rotate", "actor:rotate(0, 0, 1)"),
    ("read_flag", "local _ = actor.SpriteRenderer.flipX"),
    ("write_flag", "actor.SpriteRenderer.flipX = i % 2 == 0"),
    ("read_vector", "local _ = actor.RigidBody2D.velocity"),
    ("write_vector", "actor.RigidBody2D.velocity = vec2(i, 0)"),
    ("write_color", "actor.SpriteRenderer.color = color(1, 0, 0)"),
    ("write_text", "actor.Text.text = 'Score'"),
    ("name", "local _ = actor.name"),
    ("is_alive", "actor:is_alive()"),
    ("set_velocity", "actor:set_velocity(i, 0)"),
    ("input_axis", "input.axis('move_x')"),
    ("find", "level:find('Hero')"),
    ("send", "actor:send('nudge', i)"),
    ("get_tile", "actor:get_tile(i, 0)"),
    ("raycast", "physics.raycast(-500, 0, 500, 0)"),
    ("vec2_sum", "local _ = vector2 + vector2"),
    ("vec3_sum", "local _ = vector3 + vector3"),
    ("pairs_of_4", "for _ in pairs(record) do end"),
];

pub(crate) fn run(count: u32) -> WorkloadResult<String> {
    let measure = |&(name, statement)| {
        Ok(format!(r#""{name}_ns":{:.0}"#, measure_statement(statement, count)?))
    };
    Ok(STATEMENTS.iter().map(measure).collect::<WorkloadResult<Vec<_>>>()?.join(","))
}

/// Returns the time of one execution of `statement` in nanoseconds, from the median of five ticks.
fn measure_statement(statement: &str, count: u32) -> WorkloadResult<f64> {
    let mut setup = GameSetup::new()?;
    let source = format!(
        "local vector2, vector3, record = vec2(1, 2), vec3(1, 2, 3), {{ a = 1, b = 2, c = 3, d = 4 }}
         return {{ nudge = function() end, on_tick = function(actor) for i = 1, {count} do {statement} end end }}"
    );
    let scripts = Scripts::from_script(setup.add_asset("calls.lua", source)?);
    let root = setup.world.spawn((Transform::from_xyz(0.0, 1.0, 0.0),));
    let hero = setup.world.spawn((
        NameComponent::new("Hero"),
        Parent(root),
        scripts,
        SpriteRenderer::default(),
        Text::default(),
        TileMap::default(),
    ));
    setup.world.insert(hero, RigidBody2D::default())?;
    setup.world.spawn((Transform::from_xyz(100.0, 0.0, 0.0), Collider2D::default()));

    let mut game = Simulation::new(setup.create_launch(), std::mem::take(&mut setup.world))?;
    let mut times = [(); 5].map(|()| measure_time(|| game.tick(&[])).1);
    times.sort_by(f64::total_cmp);
    let has_failed = game.level().has_failed();
    if has_failed {
        Err(format!("the Lua statement `{statement}` failed").into())
    } else {
        Ok(times[2] * 1e6 / f64::from(count))
    }
}
