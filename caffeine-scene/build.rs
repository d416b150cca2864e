//! Compiles the current Lua 5.4 with the engine's configuration, `src/script/vm/lua_config.h`.
//!
//! rlua bundles an older Lua, and a `[patch]` would not reach a game that depends on this crate.
//! So this build is linked as a whole archive. It precedes rlua's archive on the linker's command
//! line and defines every symbol of Lua, so the linker takes nothing from the older one.

use std::{env, error::Error, fs};

const CONFIG_DIRECTORY: &str = "src/script/vm";
const CONFIG_HEADER: &str = "lua_config.h";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={CONFIG_DIRECTORY}/{CONFIG_HEADER}");
    println!("cargo::rerun-if-env-changed=CFLAGS");
    add_compiler_flags(&format!("-I{CONFIG_DIRECTORY} -DLUA_USER_H=<{CONFIG_HEADER}>"));
    let artifacts = lua_src::Build::new().opt_level("2").try_build(lua_src::Lua54)?;
    let (lua, system_libraries) = artifacts.libs().split_first().ok_or("no library was built")?;

    // rlua's archive has the same name, and its directory is also on the search path.
    let directory = artifacts.lib_dir();
    fs::rename(directory.join(format!("lib{lua}.a")), directory.join("libcaffeine_lua.a"))?;
    println!("cargo::rustc-link-search=native={}", directory.display());
    println!("cargo::rustc-link-lib=static:+whole-archive=caffeine_lua");
    for library in system_libraries {
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
    Ok(())
}

/// Appends `flags` to `CFLAGS`, which is the only way to pass them through `lua_src`.
#[expect(unsafe_code, reason = "sets an environment variable")]
fn add_compiler_flags(flags: &str) {
    let inherited_flags = env::var("CFLAGS").unwrap_or_default();
    // SAFETY: the build script has no other thread.
    unsafe { env::set_var("CFLAGS", format!("{inherited_flags} {flags}")) };
}
