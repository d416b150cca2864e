//! The command line of Caffeine Studio.

use std::{env, error::Error, io::Write, path::PathBuf, process::ExitCode};

use caffeine_assets::{Diagnostic, FileError, LoadProgress, Log, ProjectPath, Severity, save_png};
use caffeine_render::Image;
use caffeine_scene::{
    Game, MERGE_FAILURE_STATUS, Project, RunOptions, Template,
    export::{default_player, export},
    import::is_lumin_project,
};
use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressFinish};

use super::commands::configure_git;
use super::history_commands::{RestoreArguments, print_history, restore_version};
use crate::workspace::SceneEditor;

/// The scene editor and project tools of the Caffeine engine.
#[derive(Parser)]
#[command(name = "caffeine-studio", version, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// The project to open in the editor: its directory or its manifest
    project: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<CliCommand>,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Create a project named after its directory
    New {
        /// A new or empty directory
        dir: PathBuf,
        /// The project template
        #[arg(long, default_value = "empty")]
        template: Template,
    },
    /// Update the asset registry, load every scene and asset, and list the problems
    Check {
        /// The project's directory or manifest
        project: PathBuf,
    },
    /// Load one asset or scene and print its metadata as JSON
    Inspect {
        /// The file
        file: PathBuf,
    },
    /// Render a scene through its first enabled camera
    Render {
        /// The project's directory or manifest
        project: PathBuf,
        /// The image to write
        #[arg(long, value_name = "FILE.png", value_parser = RunOptions::parse_png_name)]
        out: PathBuf,
        /// A scene, relative to the project [default: its start scene]
        #[arg(long)]
        scene: Option<String>,
        /// The image's size in pixels
        #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
        size: [u32; 2],
    },
    /// Play a project, in a window or headless
    Run {
        /// The project's directory or manifest
        project: PathBuf,
        #[command(flatten)]
        options: RunOptions,
    },
    /// Write a standalone game: one executable and one data file
    Export {
        /// The project's directory or manifest
        project: PathBuf,
        /// The output directory
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Convert by extension: a scene between text and .caf, a texture or mesh to .caf, a Tiled map to
    /// a scene in its project, or a .luminproject to a new project directory
    Convert {
        /// The file to read
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// The file or directory to write
        #[arg(value_name = "OUT")]
        output: PathBuf,
    },
    /// Merge three versions of a scene, prefab, manifest or asset registry into OURS, as a git merge driver
    Merge {
        /// The version that both sides started from
        base: PathBuf,
        /// Our version, which receives the result
        ours: PathBuf,
        /// Their version
        theirs: PathBuf,
    },
    /// List the versions of files that saves and commands have replaced
    History {
        /// A file, or a project or other directory
        path: PathBuf,
    },
    /// Restore a replaced version of a file, in place or as a copy
    Restore(RestoreArguments),
    /// Make this git clone merge the project's files with the merge command
    SetupGit {
        /// The project's directory or manifest
        #[arg(default_value = ".")]
        project: PathBuf,
    },
}

/// Implements the `main` function of a studio executable.
///
/// ```no_run
/// use caffeine_editor::CommandLine;
/// use caffeine_scene::Game;
///
/// fn main() -> std::process::ExitCode {
///     CommandLine::new(Game::new()).with_player("my-player").run()
/// }
/// ```
pub struct CommandLine {
    game: Game,
    configure_editor: Box<dyn Fn(&mut SceneEditor)>,
    player: Option<PathBuf>,
}

impl CommandLine {
    /// Creates a studio that edits the components of `game`, and runs its systems.
    pub fn new(game: Game) -> Self {
        Self { game, configure_editor: Box::new(|_| {}), player: None }
    }

    /// Sets the callback that runs on the editor of each opened project, for example to register
    /// drawers.
    #[must_use]
    pub fn with_editor(self, configure_editor: impl Fn(&mut SceneEditor) + 'static) -> Self {
        Self { configure_editor: Box::new(configure_editor), ..self }
    }

    /// Exports games with the binary `name` beside the studio, instead of `caffeine-player`.
    #[must_use]
    pub fn with_player(self, name: &str) -> Self {
        let studio = env::current_exe().unwrap_or_default();
        Self {
            player: Some(studio.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX))),
            ..self
        }
    }

    /// Parses the process's arguments, and runs the studio or a subcommand. The exit status is 0 on
    /// success, 1 on an error or a merge conflict, 2 on invalid usage, and 255 if a merge fails.
    pub fn run(self) -> ExitCode {
        let arguments = Arguments::parse();
        Log::terminal().receive_library_messages();
        let is_merge = matches!(arguments.command, Some(CliCommand::Merge { .. }));
        let outcome = match arguments.command {
            Some(command) => run_command(command, self),
            None => self.open_editor(arguments.project).map(|()| true),
        };
        match outcome.map_err(|error| Log::terminal().error(error)) {
            Ok(true) => ExitCode::SUCCESS,
            Err(()) if is_merge => MERGE_FAILURE_STATUS.into(),
            _ => ExitCode::FAILURE,
        }
    }

    fn open_editor(self, project: Option<PathBuf>) -> Result<(), Box<dyn Error>> {
        // A mistyped command must fail here rather than open a window.
        project.as_deref().filter(|path| !is_lumin_project(path)).map(Project::open).transpose()?;
        let configure_editor = move |editor: &mut SceneEditor| {
            if let Some(player) = &self.player {
                editor.set_player(player.clone());
            }
            (self.configure_editor)(editor);
        };
        super::run_window(self.game, Box::new(configure_editor), project)
    }
}

/// Runs `command`, and returns whether it finished without errors or conflicts.
fn run_command(
    command: CliCommand,
    CommandLine { game, player, .. }: CommandLine,
) -> Result<bool, Box<dyn Error>> {
    let mut stdout = std::io::stdout();
    let registry = game.registry();
    match command {
        CliCommand::New { dir, template } => writeln!(
            stdout,
            "{}",
            Project::create_from_template(&dir, template)?.manifest_path().display()
        )?,
        CliCommand::Run { project, options } => {
            return caffeine_scene::run(game.clone(), &project, &options);
        }
        CliCommand::Export { project, out: output_directory } => {
            let project = Project::open(&project)?;
            let player = player.map_or_else(default_player, Ok)?;
            let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
            let exported = export(
                &project,
                &game,
                &player,
                &output_directory,
                &mut |LoadProgress { done, total }| {
                    bar.set_length(total as u64);
                    bar.set_position(done as u64);
                },
            )?;
            drop(bar);
            for line in exported.contents.format_lines() {
                print_error(line);
            }
            print_diagnostics(&exported.warnings);
            writeln!(stdout, "{}", exported.executable.display())?
        }
        CliCommand::History { path } => print_history(&path, &mut stdout)?,
        CliCommand::Restore(arguments) => {
            writeln!(stdout, "{}", restore_version(arguments)?.display())?
        }
        CliCommand::Inspect { file } => {
            let (facts, diagnostics) = caffeine_scene::inspect(&file, &game)?;
            writeln!(stdout, "{facts}")?;
            return Ok(print_diagnostics(&diagnostics) == 0);
        }
        CliCommand::Convert { input, output } => {
            return Ok(print_diagnostics(&caffeine_scene::convert(&input, &output, registry)?) == 0);
        }
        CliCommand::Check { project } => {
            let diagnostics = caffeine_scene::check(&Project::open(&project)?, &game)?;
            let error_count = print_diagnostics(&diagnostics);
            let count = |count: usize, noun: &str| {
                format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
            };
            writeln!(
                stdout,
                "{}, {}",
                count(error_count, "error"),
                count(diagnostics.len() - error_count, "warning")
            )?;
            return Ok(error_count == 0);
        }
        CliCommand::Render { project, out, scene, size } => {
            let project = Project::open(&project)?;
            let scene = scene
                .map(|scene| {
                    scene
                        .parse::<ProjectPath>()
                        .map_err(|error| FileError::new(scene.as_ref(), error))
                })
                .transpose()?;
            let scene = scene.map_or_else(
                || project.start_scene_path(),
                |scene| scene.to_disk_path(project.root()),
            );
            let (image, diagnostics) = caffeine_scene::render(&project, &scene, size, &game)?;
            save_png(&out, &image)?;
            return Ok(print_diagnostics(&diagnostics) == 0);
        }
        CliCommand::SetupGit { project } => {
            writeln!(stdout, "{}", configure_git(&Project::open(&project)?)?)?
        }
        CliCommand::Merge { base, ours, theirs } => {
            let conflicts = caffeine_scene::merge(&base, &ours, &theirs, registry)?;
            for conflict in &conflicts {
                print_error(format_args!("conflict: {conflict}"));
            }
            return Ok(conflicts.is_empty());
        }
    }
    Ok(true)
}

/// Prints `diagnostics` to standard error, and returns the number of errors among them.
fn print_diagnostics(diagnostics: &[Diagnostic]) -> usize {
    for diagnostic in diagnostics {
        print_error(diagnostic);
    }
    diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count()
}

/// Prints `message` to standard error. Unlike `eprintln!`, it does not panic on a broken pipe.
fn print_error(message: impl std::fmt::Display) {
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).ok();
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| {
        Some([width.trim().parse().ok()?, height.trim().parse().ok()?])
    });
    let [width, height] = sides.ok_or("expected a width and height, such as 1280x720")?;
    Image::check_size(width, height).map(|()| [width, height]).map_err(|error| error.to_string())
}
