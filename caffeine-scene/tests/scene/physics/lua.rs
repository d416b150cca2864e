//! Tests for the Lua physics API and its callbacks.

use caffeine_ecs::NameComponent;
use caffeine_scene::{Level, Phase, Simulation};

use super::*;
use crate::script_fixture::{ScriptFixture, run_spawn_script};

fn create_floor_fixture() -> ScriptFixture {
    let mut fixture = ScriptFixture::new();
    fixture
        .world
        .spawn((NameComponent::new("Tiles"), make_tile_map(&[([-50, -1], [50, -1], SOLID)])));
    fixture
}

fn insert_components(fixture: &mut ScriptFixture, id: EntityId, components: impl Bundle) {
    components.insert_into(&mut fixture.world.entity_mut(id).unwrap());
}

fn get_position(game: &Simulation, id: EntityId) -> Vec2 {
    game.level().world.entity(id).unwrap().transform().position.xy()
}

/// Creates a character that runs right and jumps once at a wall, with a coin trigger in its path.
fn create_platformer() -> (ScriptFixture, EntityId) {
    let mut fixture = create_floor_fixture();
    fixture.world.spawn((
        NameComponent::new("Wall"),
        make_transform(208.0, 12.0),
        make_box_collider(16.0, 24.0),
    ));
    let hero = fixture.spawn_scripted(
        "Hero",
        "return {
          on_tick = function(actor)
            actor:set_velocity(120, nil)
            if actor:is_on_floor() and actor:is_on_wall() then
              print('jump', actor:get_wall_normal().x, actor:get_floor_normal().y, actor:is_on_ceiling())
              actor:set_velocity(nil, 300)
            end
          end,
          on_collision = function(actor, level, other, hit)
            print('hit', other.name, math.round(hit.normal.x), hit.collider == other, hit.own_collider == actor)
          end,
          on_collision_end = function(actor, level, other) print('left', other.name) end,
          on_trigger = function(actor, level, other) print('entered', other.name) end,
          on_trigger_end = function(actor, level, other) print('out of', other) end }",
    );
    insert_components(
        &mut fixture,
        hero,
        (make_transform(0.0, 8.0), CharacterController2D::default(), make_box_collider(12.0, 16.0)),
    );
    let coin = fixture.spawn_scripted(
        "Coin",
        "return { on_trigger = function(actor, level, other) print('taken by', other.name) actor:destroy() end }",
    );
    insert_components(
        &mut fixture,
        coin,
        (make_transform(60.0, 8.0), Collider2D { trigger: true, ..make_box_collider(8.0, 8.0) }),
    );
    (fixture, hero)
}

#[test]
fn script_moves_character_and_receives_contact_callbacks() {
    let (mut fixture, hero) = create_platformer();
    let game = fixture.run_ticks(180);
    let expected = "hit Tiles 0 true true,taken by Hero,entered Coin,out of nil,hit Wall -1 true true,\
                    jump -1.0 1.0 false,left Tiles,left Wall,hit Tiles 0 true true";
    assert_eq!(fixture.take_log().join(",").replace('\t', " "), expected);
    assert!(get_position(&game, hero).x > 300.0);
}

#[test]
fn scripted_simulation_is_deterministic() {
    let run = || {
        let (mut fixture, _) = create_platformer();
        fixture.spawn_scripted(
            "Rain",
            "return { on_tick = function(actor, level)
              local drop = level:spawn_empty('Drop')
              drop:set_position(math.random(0, 300), 80)
              drop:add_component('Collider2D', {shape = 'circle', size = {6, 6}, bounce = 0.4})
              drop:add_component('RigidBody2D')
              drop:apply_impulse(math.random(-50, 50), 0)
              local hit = physics.raycast(-100, 4, 400, 4)
              if hit and hit.actor.name == 'Drop' and level:ticks() % 3 == 0 then hit.actor:destroy() end
            end }",
        );
        let game = fixture.run_ticks(240);
        let level = game.level();
        let bodies = level.world.query::<(EntityId, &Transform, &RigidBody2D)>();
        (
            bodies.map(|(id, &transform, &body)| (id, transform, body)).collect::<Vec<_>>(),
            fixture.take_log(),
        )
    };
    let (first, second) = (run(), run());
    assert!(first.0.len() > 100 && first.1.len() > 10 && first == second);
}

#[test]
fn system_reads_each_physics_event_once() {
    let (mut fixture, hero) = create_platformer();
    fixture.game.add_system(Phase::Update, move || {
        move |level: &mut Level| {
            for event in level.events.read::<PhysicsEvent>() {
                if matches!(event, PhysicsEvent::Trigger { other, .. } if *other == hero) {
                    level.log.info("system");
                }
            }
        }
    });
    fixture.run_ticks(60);
    assert_eq!(fixture.take_log().iter().filter(|line| *line == "system").count(), 1);
}

#[test]
fn scripts_apply_forces_and_set_gravity() {
    let lines = run_spawn_script(
        "print(physics.get_gravity())
         actor:add_component('RigidBody2D', {mass = 2})
         actor:add_component('Collider2D', {size = {6, 6}})
         actor:apply_impulse(20, 0)
         print(actor:get_velocity())
         actor:apply_torque_impulse(12 * math.pi)
         print(math.round(actor.RigidBody2D.angularVelocity))",
    );
    assert_eq!(lines, ["0.0\t-980.0", "10.0\t0.0", "180"]);

    let mut fixture = ScriptFixture::new();
    let id = fixture.spawn_scripted(
        "Rocket",
        "return { on_spawn = function() physics.set_gravity(0, 60) end,
                  on_tick = function(actor) actor:apply_force(120, 0) end }",
    );
    insert_components(&mut fixture, id, (RigidBody2D { mass: 2.0, ..RigidBody2D::default() },));
    let velocity = fixture.run_ticks(60).level().world.get::<RigidBody2D>(id).unwrap().velocity;
    assert!((velocity - vec2(60.0, 60.0)).norm() < 0.01, "{velocity}");
}

#[test]
fn queries_work_before_first_tick() {
    let mut fixture = create_floor_fixture();
    let second_layer = Collider2D { layers: 2, ..make_box_collider(10.0, 10.0) };
    fixture.world.spawn((NameComponent::new("Box"), make_transform(0.0, 25.0), second_layer));
    fixture.world.spawn((
        NameComponent::new("Zone"),
        make_transform(0.0, 50.0),
        Collider2D { trigger: true, ..second_layer },
    ));
    fixture.spawn_scripted(
        "Eye",
        "local function names(list)
          local all = {}
          for _, it in ipairs(list) do all[#all + 1] = type(it) == 'table' and it.actor.name or it.name end
          print(table.concat(all, ' '))
        end
        return { on_spawn = function(actor, level)
          local hit = physics.raycast(vec3(0, 100, 0), vec2(0, -100))
          print(hit.actor.name, hit.collider.name, hit.point.y, hit.normal.y, hit.distance)
          print(physics.raycast(0, 100, 0, 90, {}))
          names(physics.raycast_all(0, 100, 0, -100, {triggers = true}))
          names(physics.raycast_all(0, 100, 0, -100, {mask = ~2}))
          names(physics.overlap_circle(0, 5, 50))
          names(physics.overlap_box(0, 20, 4, 100, {ignore = level:find('Tiles')}))
          names(physics.overlap_point(0, 50, {triggers = true}))
        end }",
    );
    fixture.start();
    let expected =
        ["Box\tBox\t30.0\t1.0\t70.0", "nil", "Zone Box Tiles", "Tiles", "Tiles Box", "Box", "Zone"];
    assert_eq!(fixture.take_log(), expected);
}

#[test]
fn teleported_platform_does_not_carry_character() {
    for (call, x) in [("set_position", 40.0), ("teleport", 0.0)] {
        let mut fixture = ScriptFixture::new();
        let source = format!(
            "return {{ on_tick = function(actor, level) if level:ticks() == 5 then actor:{call}(40, -5) end end }}"
        );
        let platform = fixture.spawn_scripted("Platform", &source);
        insert_components(
            &mut fixture,
            platform,
            (
                make_transform(0.0, -5.0),
                make_kinematic_body(vec2(0.0, 0.0)),
                make_box_collider(200.0, 10.0),
            ),
        );
        let hero = fixture.world.spawn((
            make_transform(0.0, 8.0),
            CharacterController2D::default(),
            make_box_collider(12.0, 16.0),
        ));
        assert_near(get_position(&fixture.run_ticks(10), hero).x, x, 0.001);
    }
}

#[test]
fn invalid_calls_report_cause() {
    for (call, cause) in [
        ("actor:apply_force(1, 1)", "this actor has no RigidBody2D"),
        ("actor:get_velocity()", "this actor has no RigidBody2D or CharacterController2D"),
        ("actor:is_on_floor()", "this actor has no CharacterController2D"),
        ("actor:apply_impulse(1, 1, 5)", "`at_x` and `at_y` must both be given, or both be nil"),
        ("actor:set_velocity(0/0, 1)", "expected a finite number"),
        ("physics.set_gravity(0, 1e20)", "gravity: expected -1000000 to 1000000"),
        ("physics.overlap_circle(0, 0, -1)", "the size cannot be negative (width -2, height -2)"),
        ("physics.raycast(vec3(0, 0, 5), vec3(0, 0, -5))", "a vector has z = 5"),
        ("physics.raycast_all(vec2(0, 0), vec3(1, 1, 2))", "a vector has z = 2"),
        ("physics.overlap_point({0, 0, 3})", "a vector has z = 3"),
        ("physics.overlap_circle(vec3(0, 0, 4), 1)", "a vector has z = 4"),
        ("physics.overlap_box(vec2(0, 0), vec3(1, 1, 1))", "a vector has z = 1"),
        ("physics.raycast(0, 0, 1, 1, {layer = 2})", "unknown filter option `layer`"),
        ("physics.raycast(0, 0, 1, 1, {triggers = 2})", "triggers: expected true or false"),
    ] {
        let lines = run_spawn_script(call);
        assert!(lines.len() == 1 && lines[0].contains(cause), "{call}: {lines:?}");
    }
}

#[test]
fn zero_size_collider_logs_one_warning() {
    let (mut fixture, hero) = create_platformer();
    fixture.world.spawn((
        NameComponent::new("Dot"),
        RigidBody2D::default(),
        make_box_collider(0.0, 0.0),
    ));
    let game = fixture.run_ticks(20);
    let warnings: Vec<_> =
        fixture.take_log().into_iter().filter(|line| line.starts_with("warning")).collect();
    assert_eq!(
        warnings,
        [
            "warning: the Collider2D of \"Dot\" is excluded from physics: its width or height is below 0.001 units"
        ]
    );
    assert_near(get_position(&game, hero).x, 40.0, 0.01);
    assert!(!game.level().has_failed());
}

#[test]
fn hierarchy_functions_work_under_parent_with_zero_depth() {
    let lines = run_spawn_script(
        "local parent = level:spawn_empty('Parent')
         parent:set_position(100, 0, 0)
         parent:set_scale(1, 1, 0)
         actor:set_position(10, 0, 0)
         actor:set_parent(parent)
         print(actor:get_world_position())
         actor:set_world_position(20, 5, 0)
         print(actor:get_position())",
    );
    assert_eq!(lines, ["10.0\t0.0\t0.0", "-80.0\t5.0\t0.0"]);
}
