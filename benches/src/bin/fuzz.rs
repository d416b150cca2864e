//! Runs the target that `FUZZ_TARGET` names under libFuzzer, after writing its seeds into the
//! directory `FUZZ_CORPUS`. `scripts/fuzz` builds and starts it.
#![no_main]

use std::{env, fs, path::PathBuf, sync::LazyLock};

use caffeine_benches::{FuzzFixture, FuzzTarget, TARGETS};

static FUZZ_STATE: LazyLock<(&FuzzTarget, FuzzFixture)> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    let Some(target) = TARGETS.iter().find(|target| target.name == name) else {
        eprintln!(
            "unknown FUZZ_TARGET {name:?}: expected one of {}",
            TARGETS.map(|target| target.name).join(", ")
        );
        std::process::exit(2)
    };
    (target, FuzzFixture::default())
});

fn write_seeds() {
    let (target, fixture) = &*FUZZ_STATE;
    let corpus_directory =
        PathBuf::from(env::var_os("FUZZ_CORPUS").expect("FUZZ_CORPUS is not set"));
    for (index, seed) in (target.seeds)(fixture).iter().enumerate() {
        fs::write(corpus_directory.join(format!("seed-{index}")), seed)
            .expect("cannot write a seed file to FUZZ_CORPUS");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    (FUZZ_STATE.0.read)(&FUZZ_STATE.1, bytes);
});
