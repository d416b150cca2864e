//! Tests for the Lua sandbox: restricted libraries, time and memory limits, and determinism.

use std::sync::Mutex;

use caffeine_ecs::World;
use caffeine_scene::{ExitReason, LogicThread, RunConfig};

use crate::script_fixture::{ScriptFixture, run_spawn_script};

/// Serialises the tests that saturate every core with the test that CPU starvation would push past
/// the script timeout.
static CPU_LOCK: Mutex<()> = Mutex::new(());

/// Runs `body` as one script's `on_tick` alongside a valid script, and returns the single error
/// logged.
fn get_script_error(body: &str) -> String {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted("bad", &format!("return {{ on_tick = function(actor)\n{body}\nend }}"));
    fixture
        .spawn_scripted("good", "return { on_tick = function() print(#string.rep('x', 1e6)) end }");
    fixture.run_ticks(2);
    let mut lines = fixture.take_log();
    assert!(lines.len() == 3 && lines[1..] == ["1000000"; 2], "{body}: {lines:?}");
    lines.swap_remove(0)
}

#[test]
fn scripts_cannot_access_files_processes_or_bytecode() {
    let names = "io os debug package load loadfile dofile collectgarbage warn string.dump ('').dump _G.load";
    let checks: String =
        names.split(' ').map(|name| format!("assert({name} == nil, [[{name}]]) ")).collect();
    assert_eq!(run_spawn_script(&checks), [""; 0]);
    assert!(get_script_error("require('../../outside')").contains("leaves the project"));
    assert!(get_script_error("setmetatable({}, { __gc = print })").contains("__gc is not allowed"));

    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted("binary", "\x1bLuaT\0");
    fixture.run_ticks(1);
    assert!(fixture.take_log()[0].starts_with("error: binary.lua"));
}

#[test]
fn script_cannot_modify_globals_of_other_scripts() {
    let mut fixture = ScriptFixture::new();
    fixture.spawn_scripted(
        "vandal",
        "shared, print, _G.type = 1, nil, nil
         local attempts = {
           function() math.abs = nil end, function() rawset(string, 'rep', 1) end,
           function() table.insert(input, 1) end, function() setmetatable(level, {}) end,
           function() getmetatable('').__index.rep = nil end, function() getmetatable(_G).__index.print = nil end,
           function() getmetatable(vec2()).__add = nil end, function() game.state = 1 end,
           function() select(2, pairs(math)).abs = nil end,
           function() coroutine.close(coroutine.running()) end }
         return { on_spawn = function(actor)
           for i, attempt in ipairs(attempts) do assert(not pcall(attempt), i) end
           assert(not getmetatable(actor))
         end }",
    );
    fixture.spawn_scripted(
        "victim",
        "return { on_tick = function() print(shared, type(math.abs(-1)), ('a'):rep(2)) end }",
    );
    fixture.run_ticks(1);
    assert_eq!(fixture.take_log(), ["nil\tnumber\taa"]);
}

#[test]
fn infinite_loop_times_out_in_any_context() {
    let _guard = CPU_LOCK.lock();
    let infinite_loops = [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "while true do xpcall(function() while true do end end, function() while true do end end) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "local _ <close> = setmetatable({}, { __close = function() while true do end end }) while true do end",
        "local co = coroutine.wrap(function() while true do coroutine.yield() end end) while true do co() end",
        "while true do timer.start(function() end) end",
        "local function dive() return 1 + dive() end while true do pcall(dive) end",
        "table.sort({ 1, 2 }, function() while true do end end)",
    ];
    std::thread::scope(|threads| {
        for body in infinite_loops {
            threads.spawn(move || {
                let error = get_script_error(body);
                assert!(
                    error.starts_with("error: bad.lua:2: the script ran for more than 2 seconds"),
                    "{body}: {error}"
                );
            });
        }
    });
}

#[test]
fn infinite_recursion_and_memory_exhaustion_stop_script() {
    let _guard = CPU_LOCK.lock();
    assert!(
        get_script_error("local function dive() return 1 + dive() end dive()")
            .contains("stack overflow")
    );
    assert!(
        get_script_error("local function dive() coroutine.wrap(dive)() end dive()")
            .contains("stack overflow")
    );
    assert!(
        get_script_error("while true do actor:send('x') end")
            .contains("200,000 messages are waiting")
    );
    assert!(
        get_script_error("actor:add_component('Text', { text = ('x'):rep(1e5) })")
            .contains("at most 64 KiB")
    );
    let allocation_loop = "hoard = {} while true do pcall(function() hoard[#hoard + 1] = string.rep(('x'):rep(1000), 1e5) end) end";
    assert!(
        get_script_error(allocation_loop)
            .starts_with("error: bad.lua: scripts have used up their 512 MiB of memory")
    );
}

#[test]
fn memory_exhaustion_not_attributable_to_one_script_ends_run() {
    let _guard = CPU_LOCK.lock();
    let mut fixture = ScriptFixture::new();
    fixture.write(
        "breed.lua",
        "return { on_spawn = function() level:spawn_script('breed.lua') level:spawn_script('breed.lua') end }",
    );
    fixture.spawn_scripted(
        "hoard",
        "game.state.hoard = {} return { on_tick = function(actor, level)
        local hoard = game.state.hoard
        hoard[#hoard + 1] = ('x'):rep(1000):rep(10000)
        if #hoard == 51 then level:spawn_script('breed.lua') actor:destroy() end
    end }",
    );
    let game = fixture.run_ticks(52);
    assert!(game.level().has_quit());
    assert!(fixture.take_log().last().unwrap().ends_with("512 MiB of memory, so the run ends"));
}

#[test]
fn stop_works_while_script_loops_or_hangs_in_library_function() {
    let _guard = CPU_LOCK.lock();
    for (body, is_aborted) in [
        ("while true do end", false),
        (
            "table.move(setmetatable({}, { __index = timer.after(1, print).cancel }), 1, 1 << 62, 1, {})",
            true,
        ),
        ("string.find(('a'):rep(60), ('a?'):rep(60) .. 'b')", true),
    ] {
        let mut fixture = ScriptFixture::new();
        fixture.spawn_scripted(
            "hang",
            &format!("return {{ on_spawn = function() print('in') {body} end }}"),
        );
        let world: World = std::mem::take(&mut fixture.world);
        let logic = LogicThread::start(fixture.launch(), world, (), RunConfig::default());
        while fixture.log.take().is_empty() {
            std::thread::yield_now();
        }
        assert_eq!(matches!(logic.stop(), ExitReason::Aborted(_)), is_aborted, "{body}");
    }
}

#[test]
fn iteration_order_and_random_numbers_are_deterministic() {
    let lines = run_spawn_script(
        "local keys, second = {}, level:spawn_empty('second')
         local mixed = { 'x', [second] = 1, b = 1, [actor] = 1, a = 1, [-2.5] = 1, [true] = 1, [false] = 1 }
         for key in pairs(mixed) do keys[#keys + 1] = tostring(key) mixed.b = nil end
         print(table.concat(keys, ' '))
         keys = {}
         for key in next, { z = 1, y = 1, x = 1 } do keys[#keys + 1] = key end
         print(table.concat(keys), tostring({}), setmetatable({}, { __name = 'Foe' }))
         local list = {}
         for i = 1, 9 do list[i] = i end
         table.sort(list, function(a, b) return a % 3 < b % 3 end)
         print(table.concat(list))
         local a, b = math.generator(5), math.generator(5)
         print(a() == b(), a(3, 3))",
    );
    let mixed = "-2.5 1 a actor \"test\" actor \"second\" false true";
    assert_eq!(lines, [mixed, "xyz\ttable: #1\tFoe: #2", "369147258", "true\t3"]);
}

#[test]
fn traversal_with_next_allows_clearing_keys_and_nested_next_calls() {
    let lines = run_spawn_script(
        "for _, set in ipairs { { c = 1, a = 1, b = 1, [2] = 1 }, { [{}] = 1, [{}] = 1, [{}] = 1, a = 1 } } do
           local count = 0
           for key in next, set do
             set[key], count = nil, count + 1
             if next(set) == nil then print(count) end
           end
         end
         local set = { b = 1, c = 1 }
         print(next(set), next(set, 'b'))
         set.a, set.bb = 1, 1
         local keys = {}
         for key in next, set do keys[#keys + 1] = key end
         print(table.concat(keys, ' '))",
    );
    assert_eq!(lines, ["4", "4", "b\tc\t1", "a b bb c"]);
}
