//! Runs the workloads of `docs/performance.md` on Bevy and prints one JSON line.
//!
//! `peer-bevy WORKLOAD COUNT [--gpu] [--sprite-mesh] [--frames N] [--screenshot FILE]`

mod frames;
mod scene_io;
mod workloads;

/// What the command line asks for.
pub struct Options {
    pub workload: String,
    pub count: u32,
    pub frames: u32,
    /// Draw on a real adapter instead of wgpu's no-op backend.
    pub gpu: bool,
    /// Use `SpriteMesh` in place of `Sprite`.
    pub sprite_mesh: bool,
    pub screenshot: Option<String>,
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let value = |flag: &str| {
        args.iter()
            .position(|a| a == flag)
            .map(|i| args[i + 1].clone())
    };
    let [workload, count, ..] = &args[..] else {
        eprintln!(
            "usage: peer-bevy WORKLOAD COUNT [--gpu] [--sprite-mesh] [--frames N] [--screenshot FILE]"
        );
        std::process::exit(2);
    };
    let options = Options {
        workload: workload.clone(),
        count: count.parse().expect("COUNT is a whole number"),
        frames: value("--frames").map_or(100, |n| n.parse().expect("N is a whole number")),
        gpu: args.iter().any(|a| a == "--gpu"),
        sprite_mesh: args.iter().any(|a| a == "--sprite-mesh"),
        screenshot: value("--screenshot"),
    };
    let figures = match workload.as_str() {
        "scene-io" => scene_io::run(&options),
        _ => frames::run(&options),
    };
    println!(r#"{{"engine":"bevy 0.19.1","workload":"{workload}","count":{count},{figures}}}"#);
}
