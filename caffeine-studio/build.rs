//! Strips the symbols from a release build of the player, since every exported game includes it. A
//! Cargo profile cannot do that: `cargo install` from a registry ignores the workspace's profiles.

fn main() {
    let is_env = |name, expected| std::env::var(name).is_ok_and(|actual| actual == expected);
    // Linkers on other platforms write symbols to a separate file, or do not accept this option.
    if is_env("PROFILE", "release")
        && is_env("DEBUG", "false")
        && is_env("CARGO_CFG_TARGET_OS", "linux")
    {
        println!("cargo::rustc-link-arg-bin=caffeine-player=-Wl,--strip-all");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
