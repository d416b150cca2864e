//! The command-line player. It runs a project or an exported game, in a window or headless.

mod offscreen;
mod preload;
mod scene_preload;
mod screen;
mod uploader;
mod window;

use std::{
    error::Error,
    path::{Path, PathBuf},
    process::ExitCode,
};

use caffeine_assets::{
    AssetManager, AssetReader, ExpectedContent, FileError, Log, ProjectPath, WriteCause,
    decode_text, get_data_file_path, read_file, save_file_with_cause, save_png,
    write_file_with_cause,
};
use clap::{Args, Parser};

pub(crate) use self::offscreen::{ImageView, render_to_image};
pub use self::{
    screen::GameScreen,
    uploader::{AssetUploader, UploadEvent},
};
use crate::{
    project::Project,
    runtime::{ExitReason, Game, Launch, Level, LogicThread, Recording, RunConfig, Simulation},
};

/// The options of `caffeine-studio run`, which an exported game takes too.
#[derive(Args, Clone, Debug, Default)]
pub struct RunOptions {
    /// A scene, relative to the project [default: its start scene]
    #[arg(long)]
    pub scene: Option<String>,
    /// Run as fast as possible, with no window or sound and a 1280x720 view
    #[arg(long)]
    pub headless: bool,
    /// End after this many ticks
    #[arg(long, value_name = "N")]
    pub ticks: Option<u64>,
    /// The seed of random numbers and ids [default: a new one in a window, and 0 headless]
    #[arg(long, value_name = "N", conflicts_with = "replay")]
    pub seed: Option<u64>,
    /// Write the run's input to a file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Take the input from a recording, and end with it unless --ticks is given
    #[arg(long, value_name = "FILE")]
    pub replay: Option<PathBuf>,
    /// Draw the final state
    #[arg(long, value_name = "FILE.png", value_parser = RunOptions::parse_png_name)]
    pub screenshot: Option<PathBuf>,
    /// Write the final state as a scene
    #[arg(long, value_name = "FILE")]
    pub save_scene: Option<PathBuf>,
}

/// Plays a game that was made with Caffeine.
#[derive(Parser)]
#[command(version)]
struct PlayerArguments {
    /// A project's folder or manifest [default: the data file beside this program]
    project: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
}

/// The entire `main` function of a player: runs the data file next to the executable, or the
/// project given as an argument. The exit code is 0 on success, 1 on an error and 2 on invalid
/// usage.
pub fn run_player(game: Game) -> ExitCode {
    let PlayerArguments { project, options } = PlayerArguments::parse();
    Log::terminal().receive_library_messages();
    let result = match project {
        Some(project) => run(game, &project, &options),
        None => run_exported(game, &options),
    };
    let succeeded = result.map_err(|error| Log::terminal().error(error)) == Ok(true);
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs the project at `path`, logging to the terminal. Returns whether the run ended without
/// errors.
pub fn run(game: Game, path: &Path, options: &RunOptions) -> Result<bool, Box<dyn Error>> {
    let mut project = Project::open(path)?;
    let mut assets = game.open_assets(project.root())?;
    let log = Log::terminal();
    for diagnostic in assets.refresh() {
        log.push_diagnostic(diagnostic);
    }
    if !options.is_deterministic()
        && let Err(error) = project.ensure_id()
    {
        log.warn(error);
    }
    play_project(project.launch(game, assets.reader()), &project, Some(assets), options)
}

fn run_exported(game: Game, options: &RunOptions) -> Result<bool, Box<dyn Error>> {
    let assets = AssetReader::open_data(&get_data_file_path(&std::env::current_exe()?))?;
    let project = Project::from_game_data(&assets)?;
    play_project(project.launch(game, assets), &project, None, options)
}

fn play_project(
    mut launch: Launch,
    project: &Project,
    assets: Option<AssetManager>,
    options: &RunOptions,
) -> Result<bool, Box<dyn Error>> {
    project.collect_settings_warnings().for_each(|warning| launch.log.warn(warning));
    let scene = options.scene.as_ref().map_or(Ok(project.start_scene()), |scene| {
        scene.parse::<ProjectPath>().map_err(|error| FileError::new(scene.as_ref(), error))
    })?;
    let replay = options
        .replay
        .as_deref()
        .map(|file| read_recording(file, &launch, options.ticks))
        .transpose()?;
    let default_seed = if options.headless { 0 } else { launch.seed };
    launch.seed =
        replay.as_ref().map(|replay| replay.seed).or(options.seed).unwrap_or(default_seed);
    launch.has_sound = !options.headless;
    let is_deterministic = options.is_deterministic();
    launch.save_directory.take_if(|_| is_deterministic);

    let output_options = options.clone();
    let config = RunConfig {
        starts_paused: false,
        holds_new_scenes: !options.headless,
        is_profiled: false,
        is_unthrottled: options.headless,
        tick_limit: options.ticks.or(replay.as_ref().map(|replay| replay.ticks)),
        has_presenter: !options.headless,
        replay,
        on_exit: Some(Box::new(move |simulation, recording| {
            output_options.write_outputs(simulation, &recording)
        })),
    };
    let exit_reason = if options.headless {
        LogicThread::start(launch, scene, (), config).join()
    } else {
        window::play_in_window(
            project.name(),
            window::PendingRun { launch, scene, config },
            assets.filter(|_| !is_deterministic),
        )?
    };
    match exit_reason {
        ExitReason::Aborted(cause) => Err(cause.into()),
        exit_reason => Ok(exit_reason == ExitReason::Finished),
    }
}

fn read_recording(
    file: &Path,
    launch: &Launch,
    tick_limit: Option<u64>,
) -> Result<Recording, FileError> {
    let bytes = read_file(file)?;
    let recording = decode_text(&bytes).and_then(|text| {
        Recording::parse_with_tick_limit(&text, &launch.settings.input, tick_limit)
    });
    recording.map_err(|error| error.in_file(file))
}

impl RunOptions {
    /// Value parser for clap: accepts an image file name only if it ends in `.png`.
    pub fn parse_png_name(text: &str) -> Result<PathBuf, &'static str> {
        let is_png = text.to_ascii_lowercase().ends_with(".png");
        is_png
            .then(|| text.into())
            .ok_or("the image is written as PNG, so the file name must end in .png")
    }

    /// Returns whether the run must repeat exactly. It then ignores saved data and file changes,
    /// which are not recorded.
    fn is_deterministic(&self) -> bool {
        self.headless || self.record.is_some() || self.replay.is_some()
    }

    /// Writes each requested output file, even if another one fails.
    fn write_outputs(&self, simulation: &mut Simulation, recording: &Recording) {
        let level = &mut *simulation.level_mut();
        let record = self.record.as_ref().map(|file| {
            write_file_with_cause(file, recording.to_string().as_bytes(), WriteCause::Record)
        });
        let scene = self.save_scene.as_ref().map(|file| save_scene(level, file));
        for error in [record, scene].into_iter().flatten().filter_map(Result::err) {
            level.report_error(error);
        }
        if let Some(Err(error)) = self.screenshot.as_ref().map(|file| save_screenshot(level, file))
        {
            level.report_error(error);
        }
    }
}

fn save_scene(level: &Level, file: &Path) -> Result<(), FileError> {
    let bytes = level.serializer().to_file_bytes(&level.world, file);
    let bytes = bytes.map_err(|error| error.in_file(file))?;
    Ok(save_file_with_cause(file, &bytes, ExpectedContent::Anything, WriteCause::SceneCapture)?)
}

fn save_screenshot(level: &mut Level, file: &Path) -> Result<(), Box<dyn Error>> {
    let view = ImageView {
        camera: &level.camera,
        display: level.settings.display,
        size: level.input.window_size(),
        scale_factor: level.input.scale_factor(),
    };
    let mut diagnostics = Vec::new();
    let image = render_to_image(
        &mut level.world,
        view,
        level.game.render_passes(),
        &level.assets,
        &mut diagnostics,
    )?;
    for diagnostic in diagnostics {
        level.log.warn(diagnostic.error);
    }
    Ok(save_png(file, &image)?)
}
