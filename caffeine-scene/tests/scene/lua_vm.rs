//! Tests for the engine's build of Lua: its release, its maths, number conversion and key order.

use crate::script_fixture::run_spawn_script;

#[test]
fn faults_of_lua_5_4_7_are_absent() {
    let lines = run_spawn_script(
        "local answers = { [true] = 'yes', [false] = 'no' }
         _ENV[true] = 10
         print((function() return _ENV[1 < 2] end)(), (function() return answers[1 < 2] end)())
         local iterator = string.gmatch(('a'):rep(400000), ('a?'):rep(400000))
         print(pcall(iterator)) print(pcall(iterator))",
    );
    let error = "false\tpattern too complex";
    assert_eq!(lines, ["10\tyes", error, error]);
}

#[test]
fn maths_has_the_bits_of_libm() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 13] = [
        ("math.sin(x)", libm::sin),
        ("math.cos(x)", libm::cos),
        ("math.tan(x)", libm::tan),
        ("math.exp(x)", libm::exp),
        ("math.log(x)", libm::log),
        ("math.log(x, 2)", libm::log2),
        ("math.log(x, 10)", libm::log10),
        ("math.asin(x / 32)", |x| libm::asin(x / 32.0)),
        ("math.acos(x / 32)", |x| libm::acos(x / 32.0)),
        ("math.atan(x, 3)", |x| libm::atan2(x, 3.0)),
        ("x ^ 1.7", |x| libm::pow(x, 1.7)),
        ("x % 0.3", |x| libm::fmod(x, 0.3)),
        ("vec2(3, x):angle()", |x| libm::atan2((x as f32).into(), 3.0).to_degrees()),
    ];
    // The literals make the compiler fold `^` and `%`.
    for (expression, function) in functions {
        let inputs = (1..300).map(|index| f64::from(index) / 9.7);
        let checks: String = inputs
            .map(|x| {
                let folded = expression.replace("(x", &format!("({x:?}"));
                let folded = folded.replace("x ", &format!("{x:?} "));
                let expected = function(x);
                format!("x = {x:?} assert({expression} == {expected:?} and {folded} == {expected:?}, x)\n")
            })
            .collect();
        assert_eq!(run_spawn_script(&checks), [""; 0], "{expression}");
    }
}

#[test]
fn floats_are_formatted_as_in_the_c_locale() {
    let cases = [
        ("%.14g", "0.1", "0.1"),
        ("%.14g", "1e15", "1e+15"),
        ("%g", "100000", "100000"),
        ("%g", "999999.5", "1e+06"),
        ("%g", "0.0001", "0.0001"),
        ("%G", "0.00001234", "1.234E-05"),
        ("%#g", "1.5", "1.50000"),
        ("%.0g", "25", "2e+01"),
        ("%g", "-0.0", "-0"),
        ("%.0f", "2.5", "2"),
        ("%#.f", "3.5", "4."),
        ("%.2f", "1.005", "1.00"),
        ("%+08.2f", "3.14159", "+0003.14"),
        ("%-7.1f", "-2", "-2.0   "),
        ("% 7.1f", "2", "    2.0"),
        ("%e", "12345.678", "1.234568e+04"),
        ("%.1e", "1e-300", "1.0e-300"),
        ("%05f", "1 / 0", "  inf"),
        ("%f", "0 / 0", "nan"),
        ("%f", "-(0 / 0)", "nan"),
        ("%a", "1", "0x1p+0"),
        ("%a", "0", "0x0p+0"),
        ("%A", "-0.1", "-0X1.999999999999AP-4"),
        ("%.2a", "0.1", "0x1.9ap-4"),
        ("%.0a", "1.5", "0x2p+0"),
        ("%a", "5e-324", "0x0.0000000000001p-1022"),
        ("%q", "0.75", "0x1.8p-1"),
        ("%5d", "42", "   42"),
    ];
    let prints = cases.map(|(format, number, _)| format!("print(('{format}'):format({number}))"));
    assert_eq!(run_spawn_script(&prints.join("\n")), cases.map(|(.., expected)| expected));
}

#[test]
fn text_is_parsed_and_classified_as_in_the_c_locale() {
    let lines = run_spawn_script(
        r"print(tonumber(' 1.5e1 '), tonumber('.5'), tonumber('5.'), tonumber('0x1.8p1'), tonumber('1e999'))
          print(tonumber('1,5'), tonumber('1e'), tonumber('.'), tonumber('inf'), tonumber('1.5x'))
          print(('quit'):upper(), ('ITEM'):lower(), ('\xe9'):upper() == '\xe9', 'Z' < 'a', 'z' < 'é')
          local bytes, counts = '', {}
          for byte = 0, 255 do bytes = bytes .. string.char(byte) end
          for class in ('acdglpsuwx'):gmatch('.') do counts[#counts + 1] = select(2, bytes:gsub('%' .. class, '')) end
          print(table.concat(counts, ' '))",
    );
    let expected = [
        "15.0\t0.5\t5.0\t3.0\tinf",
        "nil\tnil\tnil\tnil\tnil",
        "QUIT\titem\ttrue\ttrue\ttrue",
        "52 33 10 94 26 32 6 26 62 22",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn addresses_are_never_shown() {
    let lines = run_spawn_script(
        "local first, second = {}, function() end
         print(('%s %s %p %4p %p'):format(first, second, first, second, 1), first)",
    );
    assert_eq!(lines, ["table: #1 function: #2 #1   #2 (null)\ttable: #1"]);
}

#[test]
fn object_keys_are_visited_in_order_of_first_use() {
    let lines = run_spawn_script(
        "local constructors = { function() return {} end, function(i) return function() return i end end }
         for _, count in ipairs { 5, 200 } do
           local objects, set, vectors = { count == 5 and math.sin or math.cos }, {}, {}
           for i = 2, count do objects[i] = constructors[i % 2 + 1](i) end
           for i = count, 1, -1 do set[objects[i]], vectors[vec3(1, 2, 3)] = i, i end
           for _, target in ipairs { set, vectors } do
             for _, iterate in ipairs { pairs, function(target) return next, target end } do
               local expected = count
               for _, value in iterate(target) do assert(value == expected) expected = expected - 1 end
               assert(expected == 0)
             end
           end
         end",
    );
    assert_eq!(lines, [""; 0]);
}

#[test]
fn cached_key_order_follows_every_kind_of_assignment() {
    let lines = run_spawn_script(
        "local random, set = math.generator(1), {}
         local writers = {
           function(key) set[key] = true end, function(key) set[key + 0.0] = true end,
           function(key) rawset(set, key, true) end, function(key) table.move({ true }, 1, 1, key, set) end,
           function(key) set[key] = nil end, function() set[next(set) or 1] = nil end,
         }
         for key = 50, 150 do set[key] = true end
         for step = 1, 1500 do
           for _ = 1, step % 100 == 0 and 900 or random(3) do writers[random(#writers)](random(150)) end
           local expected = {}
           for key = 1, 150 do if set[key] then expected[#expected + 1] = key end end
           assert(tostring((next(set))) == tostring(expected[1]), step)
           if step % 7 == 0 then
             local keys = {}
             if step % 2 == 0 then for key in pairs(set) do keys[#keys + 1] = key end
             else for key in next, set do keys[#keys + 1] = key end end
             assert(table.concat(keys, ' ') == table.concat(expected, ' '), step)
           end
         end",
    );
    assert_eq!(lines, [""; 0]);
}
