//! Tests that a panic of a game's Rust code ends the run, even if a script called it in `pcall`.

use caffeine_ecs::{Component, Field, FieldError, Kind, Value};
use caffeine_scene::{ExitReason, IntoLua, LogicThread, Lua, LuaResult, LuaValue, RunConfig};

use crate::script_fixture::ScriptFixture;

/// A field whose accessors panic. Scripts reach a number through the C fast path, and text through
/// the fallback.
#[derive(Clone, Default)]
struct Faulty<const IS_NUMBER: bool>;

impl<const IS_NUMBER: bool> Field for Faulty<IS_NUMBER> {
    const KIND: Kind = if IS_NUMBER { Kind::Float } else { Kind::Text };

    fn to_value(&self) -> Value {
        panic!("getter")
    }

    fn from_value(_: &Value) -> Result<Self, FieldError> {
        panic!("setter")
    }
}

impl<'lua> IntoLua<'lua> for Faulty<true> {
    fn into_lua(self, _: &'lua Lua) -> LuaResult<LuaValue<'lua>> {
        panic!("result")
    }
}

#[derive(Component, Clone, Default)]
struct Broken {
    number: Faulty<true>,
    text: Faulty<false>,
}

#[test]
fn panic_in_accessor_or_lua_function_cannot_be_caught_by_scripts() {
    let mut fixture = ScriptFixture::new();
    fixture.game.register::<Broken>().add_lua_bindings(|api| {
        api.bind_function("explode()", "", |_, ()| -> LuaResult<()> { panic!("function") });
        api.bind_function("get_faulty(): any", "", |_, ()| Ok(Faulty::<true>));
    });
    let faults = [
        ("return actor.Broken.number", "getter"),
        ("actor.Broken.number = 1", "setter"),
        ("return actor.Broken.text", "getter"),
        ("actor.Broken.text = 'a'", "setter"),
        ("explode()", "function"),
        ("get_faulty()", "result"),
    ];
    let callers = [
        "fault()",
        "pcall(fault)",
        "xpcall(fault, function() print('handled') end)",
        "coroutine.resume(coroutine.create(fault))",
    ];
    for (fault, message) in faults {
        for (caller, callback) in callers.iter().zip(["on_spawn", "on_tick"].iter().cycle()) {
            let source = format!(
                "return {{ {callback} = function(actor)
                   local function fault() {fault} end
                   {caller}
                   print('continued')
                 end }}"
            );
            for name in ["first", "second"] {
                let id = fixture.spawn_scripted(name, &source);
                fixture.world.entity_mut(id).unwrap().insert(Broken::default()).unwrap();
            }
            let world = std::mem::take(&mut fixture.world);
            let config = RunConfig { tick_limit: Some(1), ..RunConfig::default() };
            let exit_reason = LogicThread::start(fixture.launch(), world, (), config).join();
            let expected = ExitReason::Aborted(format!("the game's code panicked: {message}"));
            assert_eq!(exit_reason, expected, "{source}");
            assert_eq!(fixture.take_log(), [""; 0], "{source}");
        }
    }
}
