//! A game's own player. `my_studio` exports with it.

mod my_game;

fn main() -> std::process::ExitCode {
    caffeine_scene::run_player(my_game::game())
}
