//! Plays a Caffeine game. Export copies this program beside the game's data file.

fn main() -> std::process::ExitCode {
    caffeine_scene::run_player(caffeine_scene::Game::new())
}
