//! Tests of the `run` command and the player in headless mode.

use std::fs;

use crate::{CliFixture, run_command};

const PLAYER: &str = env!("CARGO_BIN_EXE_caffeine-player");

/// A script whose result depends on spawns, `math.random`, and the order of `pairs` and
/// `table.sort`.
const ORDER_DEPENDENT_SCRIPT: &str = r#"
local spawned = {}
return { on_tick = function(actor, level, dt)
  actor:translate(input.axis("move_x") * 60 * dt, 0, 0)
  local new = level:spawn_empty("n" .. math.random(1000))
  new:add_component("Collider2D")
  new:add_component("RigidBody2D", { velocity = { math.random(-50, 50), 0 } })
  spawned[new], spawned[new.name], spawned[math.random()] = new, new, new
  local order = {}
  for _, other in pairs(spawned) do order[#order + 1] = other end
  table.sort(order, function(a, b) return #a.name < #b.name end)
  for index, other in ipairs(order) do other:set_scale(1 + index / 1000, 1, 1) end
  if input.pressed("jump") then print("jump at", level:ticks()) end
end }"#;

impl CliFixture {
    /// Writes a start scene with one red sprite, whose script is `source`.
    pub(crate) fn write_script(&self, source: &str) {
        fs::write(self.path("Game/hero.lua"), source).unwrap();
        let hero = "0f8fad5bd9cb469fa16570867728950e";
        let script = "1f8fad5bd9cb469fa16570867728950e";
        let components = format!(
            r#"{{"SpriteRenderer": {{"texture": "{hero}"}}, "Scripts": {{"scripts": [{{"script": "{script}"}}]}}}}"#
        );
        let text = format!(
            r#"{{"formatVersion": 1, "assets": {{"{hero}": "hero.png", "{script}": "hero.lua"}},
                "entities": [{{"id": "0000000000000001", "name": "Hero", "components": {components}}}]}}"#
        );
        fs::write(self.path(crate::SCENE), text).unwrap();
    }
}

#[test]
fn a_replay_gives_the_same_bytes_in_every_process() {
    let fixture = CliFixture::new();
    fixture.write_script(ORDER_DEPENDENT_SCRIPT);
    fs::write(fixture.path("typed.txt"), "seed 9\nrate 30\n0 move_x 1\n10 jump 1\n29 move_x 0\n")
        .unwrap();
    let play = |program, arguments: &str| {
        let arguments = format!("{arguments} --headless --save-scene end.caffeine.scene");
        let stdout =
            run_command(fixture.command(program).args(arguments.split(' '))).assert_success();
        (stdout, fixture.read("end.caffeine.scene"))
    };
    let first = play(crate::STUDIO, "run Game --replay typed.txt --record again.txt");
    assert_eq!(first.0, "jump at\t10\n");
    assert!(
        first.1.contains(r#""position": [58, 0, 0]"#)
            && first.1.matches("RigidBody2D").count() == 30
    );
    for _ in 0..3 {
        assert!(play(PLAYER, "Game --replay again.txt") == first);
    }
    assert!(play(PLAYER, "Game --seed 1 --ticks 9") != play(PLAYER, "Game --seed 2 --ticks 9"));
}

#[test]
fn the_final_state_is_captured_before_the_entities_are_destroyed() {
    let fixture = CliFixture::new();
    fixture.write_script(
        "return { on_tick = function(actor, level) actor:translate(100, 0) if level:ticks() == 2 then level:quit() end end,
                  on_destroy = function(actor) actor:set_position(0, 0) print('bye') end }",
    );
    assert_eq!(fixture.run("run Game --headless --screenshot end.png").assert_success(), "bye\n");
    let image = caffeine_assets::load_texture(&fixture.path("end.png")).unwrap();
    assert_eq!((image.width(), image.pixels()[360 * 1280 + 940]), (1280, [255, 0, 0, 255]));
}

#[test]
fn errors_go_to_stderr_with_status_1() {
    let fixture = CliFixture::new();
    fixture.write_script("\nreturn { on_tick = function() error('boom') end }");
    fixture
        .run("run Game --headless --ticks 3")
        .assert_failure("error: hero.lua:2: boom, on entity \"Hero\"");
    fixture
        .run("run Game --headless --scene No.caffeine.scene")
        .assert_failure("No.caffeine.scene");
    fixture.run("run Game --ticks 1").assert_failure("pass --headless");
    fs::write(fixture.path("bad.txt"), "1 fly 1").unwrap();
    fixture
        .run("run Game --headless --replay bad.txt")
        .assert_failure("bad.txt: line 1: there is no input action");
    assert_eq!(fixture.run("run Game --screenshot a.jpg").status, 2);

    fixture.write_script("string.find(('a'):rep(60), ('a?'):rep(60) .. 'b')");
    fixture.run("run Game --headless --ticks 1").assert_failure("hangs inside one call");
}

#[test]
fn a_recording_without_a_length_needs_a_tick_limit() {
    let fixture = CliFixture::new();
    let command = "run Game --headless --replay header.txt";
    fs::write(fixture.path("header.txt"), "seed 7\nrate 30\n").unwrap();
    fixture.run(command).assert_failure("header.txt: the recording has no length");
    fixture.run(&format!("{command} --ticks 3 --record output.txt")).assert_success();
    assert!(fixture.read("output.txt").contains("\nticks 3\n"));

    fs::write(fixture.path("header.txt"), "ticks 0\n").unwrap();
    fixture.run(command).assert_success();
}
