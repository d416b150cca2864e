//! Loads a project and plays two seconds of it from Rust, walking right, as a game's own test might.
//!
//! `cargo run --example play -- PROJECT`

use caffeine_scene::{Game, InputChange, Launch, Project, Simulation, open_assets};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a project's folder")?;
    let project = Project::open(path.as_ref())?;
    let mut assets = open_assets(project.root())?;
    assets.refresh().iter().for_each(|problem| eprintln!("{problem}"));

    let launch = Launch {
        settings: project.settings().clone(),
        ..Launch::new(Game::new(), assets.reader())
    };
    let mut game = Simulation::new(launch, project.start_scene())?;
    game.tick(&[InputChange::new("move_x", 1.0)]);
    while game.level().time() < 2.0 && !game.level().has_quit() {
        game.tick(&[]);
    }
    for entity in game.level().world.entities() {
        let position = entity.world_transform().translation();
        println!("{} is at {}, {}, {}", entity.name(), position.x, position.y, position.z);
    }
    game.finish();
    Ok(())
}
