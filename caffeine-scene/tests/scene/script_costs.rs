//! Tests that the work of scripts' common patterns grows about linearly, and that the timeout counts
//! only running time.

use std::time::Duration;

use caffeine_scene::{Launch, Script, Simulation};

use crate::{
    allocations::measure_allocated_megabytes,
    script_fixture::{ScriptFixture, run_spawn_script},
};

/// Starts the world of `fixture` without a watchdog thread, so that instructions are counted.
fn start_counted(fixture: &mut ScriptFixture) -> Simulation {
    let launch = Launch { has_watchdog_thread: false, ..fixture.launch() };
    Simulation::new(launch, std::mem::take(&mut fixture.world)).unwrap()
}

#[test]
fn first_key_of_a_changing_set_needs_no_scan() {
    for body in [
        "for i = 1, 5000 do set['k' .. i] = true end while next(set) ~= nil do set[next(set)] = nil end",
        "for i = 1, 5000 do set[{}] = true end while next(set) ~= nil do set[next(set)] = nil end",
        "for i = 1, 5000 do set[-i] = true assert(next(set) == -i) end",
        "for i = 1, 5000 do set[i] = true end for i = 1, 5000 do set[next(set)], set[5000 + i] = nil, true end",
        "for i = 1, 5000 do set[i] = true end for _ = 1, 5000 do for key in pairs(set) do set[key] = nil break end end",
    ] {
        let mut fixture = ScriptFixture::new();
        let source = format!("return {{ on_spawn = function() local set = {{}} {body} end }}");
        fixture.spawn_scripted("set", &source);
        let count = start_counted(&mut fixture).scripts().estimate_instruction_count();
        assert_eq!(fixture.take_log(), [""; 0]);
        assert!((1..5000 * 1500).contains(&count), "{count} instructions: {body}");
    }
}

#[test]
fn broadcast_visits_only_its_listeners() {
    for name in ["'ping'", "'ping' .. actor:handle()"] {
        let mut fixture = ScriptFixture::new();
        let source = format!(
            "local base = {{ on_spawn = function(actor) level:broadcast({name}) level:broadcast('count') end }}
             return setmetatable({{}}, {{ __index = base }})"
        );
        let script = fixture.write("sender.lua", source).unwrap();
        for _ in 0..3000 {
            fixture.spawn_with_scripts("Sender", vec![Script::new(script)]);
        }
        fixture.spawn_scripted(
            "listener",
            "local total = 0
             return { count = function() total = total + 1 if total == 3000 then print(total) end end }",
        );
        let count = start_counted(&mut fixture).scripts().estimate_instruction_count();
        assert_eq!(fixture.take_log(), ["3000"]);
        assert!((1..3000 * 2000).contains(&count), "{count} instructions: {name}");
    }
}

#[test]
fn broadcast_reaches_inherited_and_newly_added_handlers_in_order() {
    let mut fixture = ScriptFixture::new();
    let handler = "function(actor) print(actor.name) end";
    fixture.spawn_scripted(
        "late",
        &format!(
            "local script = {{}} function script.arm() script.ping = {handler} end return script"
        ),
    );
    fixture.spawn_scripted(
        "inherited",
        &format!("return setmetatable({{}}, {{ __index = {{ ping = {handler} }} }})"),
    );
    fixture.spawn_scripted(
        "dynamic",
        &format!("return setmetatable({{}}, {{ __index = function(_, name) return name == 'ping' and {handler} or nil end }})"),
    );
    fixture.spawn_scripted(
        "sender",
        "level:broadcast('ping') level:broadcast('arm') level:broadcast('ping') return {}",
    );
    fixture.run_ticks(0);
    assert_eq!(fixture.take_log(), ["inherited", "dynamic", "late", "inherited", "dynamic"]);
}

#[test]
fn set_parent_chain_does_not_walk_to_the_root() {
    // Each walk allocates a list of the ancestors, which would total over 100 MB.
    let (lines, megabytes) = measure_allocated_megabytes(|| {
        run_spawn_script(
            "local parent = actor
             for x = 1, 5000 do
               local child = level:spawn_empty()
               child:set_position(x, 0) child:set_parent(parent)
               assert(child:get_world_position() == x and child:get_position() == 1)
               parent = child
             end",
        )
    });
    assert_eq!(lines, [""; 0]);
    assert!(megabytes < 40, "{megabytes} MB");
}

#[test]
fn find_child_in_a_large_subtree_finds_only_its_first_descendant() {
    let lines = run_spawn_script(
        "local root, after, children = level:spawn_empty('root'), level:spawn_empty('outside'), {}
         actor.name = '300'
         for i = 1, 300 do children[i] = level:spawn_empty(tostring(i)) children[i]:set_parent(root) end
         for i = 1, 300 do assert(root:find_child(tostring(i)) == children[i]) end
         level:spawn_empty('nested'):set_parent(after)
         print(root:find_child('root'), root:find_child('outside'), root:find_child('nested'))
         children[299].name = '200'
         assert(root:find_child('200') == children[200] and not root:find_child('299'))
         children[299]:set_parent(children[100])
         assert(root:find_child('200') == children[299])",
    );
    assert_eq!(lines, ["nil\tnil\tnil"]);
}

#[test]
fn suspension_does_not_count_towards_the_timeout() {
    let mut fixture = ScriptFixture::new();
    // With no watchdog thread, a sleep stops all of the run's code, as a suspension does.
    fixture.game.add_lua_bindings(|api| {
        api.bind_function("suspend()", "Sleeps.", |_, ()| {
            std::thread::sleep(Duration::from_millis(2500));
            Ok(())
        });
    });
    fixture.spawn_scripted(
        "finite",
        "return { on_spawn = function() for _ = 1, 5e5 do end suspend() for _ = 1, 5e5 do end print('done') end }",
    );
    start_counted(&mut fixture);
    assert_eq!(fixture.take_log(), ["done"]);
}
