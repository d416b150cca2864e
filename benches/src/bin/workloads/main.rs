//! Runs one of the workloads of `docs/performance.md` and prints its metrics as a line of JSON.

mod assets;
mod editor;
mod frames;
mod lua_calls;
mod physics;
mod project;
mod scaling;
mod scene_io;
mod scenes;

use std::{error::Error, path::PathBuf, process::ExitCode, time::Instant};

use clap::{Parser, ValueEnum};

/// Times Caffeine. `benches/peers` builds the same scenes for the workloads up to `scripts`.
#[derive(Parser)]
struct Options {
    workload: Workload,
    /// The number of entities, or of files for `assets`.
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// Draws on a real adapter, and waits for it, instead of using wgpu's no-op backend.
    #[arg(long)]
    gpu: bool,
    /// The number of frames to time.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Saves the last frame as a PNG.
    #[arg(long, value_name = "FILE", requires = "gpu")]
    screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Workload {
    Sprites,
    SpritesTextures,
    SpritesYsort,
    SpritesWorld,
    Hierarchy,
    HierarchyFew,
    Cubes,
    CubesMoving,
    SceneIo,
    Scripts,
    /// COUNT sprites are spawned each tick, and destroyed ten ticks later
    Churn,
    /// The same from Lua, with a scripted prefab
    LuaChurn,
    /// Common lines of Lua, each run COUNT times
    LuaCalls,
    /// Scripts that steer their sprites towards a point, with vector arithmetic
    LuaVectors,
    /// Every sprite changes colour each tick
    Tints,
    /// Sprites that each change frame 12 times a second
    Animated,
    /// Labels that all change each tick
    Labels,
    /// Sprites in groups of ten, whose parents turn
    Parented,
    /// One chain of sprites, whose root turns
    Chain,
    /// The view zooms out over a still field, until all of it shows
    ZoomOut,
    /// 100,000 moving sprites, from COUNT textures
    Textures,
    /// COUNT moving lights among 10,000 cubes
    Lights,
    /// Turning cubes under a sun and four lamps that cast shadows
    Shadows,
    /// A full tile map COUNT cells a side; the view pans, and a cell is painted each tick
    Tiles,
    /// COUNT prefab instances are saved, opened, played and exported
    Project,
    /// COUNT bodies fall into a heap, here and in rapier alone
    Physics,
    Assets,
    Editor,
}

type WorkloadResult<T> = Result<T, Box<dyn Error>>;

/// Runs `work`, and returns its result and the elapsed time in milliseconds.
fn measure_time<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64() * 1e3)
}

fn main() -> ExitCode {
    let options = Options::parse();
    let metrics = match options.workload {
        Workload::SceneIo => scene_io::run(options.count),
        Workload::LuaCalls => lua_calls::run(options.count),
        Workload::Physics => physics::run(options.count, options.frames),
        Workload::Project => project::run(options.count),
        Workload::Assets => assets::run(options.count),
        Workload::Editor => editor::run(options.count),
        workload => scaling::build_workload(workload, options.count)
            .and_then(|setup| frames::run(setup, &options)),
    };
    match metrics {
        Ok(metrics) => {
            let version = env!("CARGO_PKG_VERSION");
            let count = options.count;
            let workload = options.workload.to_possible_value().unwrap_or_default();
            let workload = workload.get_name();
            println!(
                r#"{{"engine":"caffeine {version}","workload":"{workload}","count":{count},{metrics}}}"#
            );
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
