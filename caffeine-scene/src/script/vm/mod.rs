//! The Rust half of the engine's build of Lua. `lua_config.h` redirects Lua's calls of the C
//! library to these functions, so that scripts get the same results on every platform.
#![expect(unsafe_code, reason = "functions that C calls")]

mod math;
mod number_text;
mod objects;

pub(super) use self::objects::bind_object_functions;
