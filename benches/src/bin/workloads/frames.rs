//! Steps a game as the player does, without a window or a clock, and times its frames.

use caffeine_assets::{AssetId, AssetManager, Log};
use caffeine_ecs::World;
use caffeine_render::{Image, RenderDevice, RenderTarget, SpriteRenderer, SpriteTexture};
use caffeine_scene::{ExitReason, Game, GameScreen, Launch, Level, LogicThread, Phase, RunConfig};

use crate::{Options, WorkloadResult, measure_time};

const WARM_UP_FRAMES: u32 = 20;

/// The world, systems and temporary assets of a workload's game.
pub(crate) struct GameSetup {
    pub(crate) world: World,
    pub(crate) game: Game,
    textures: Vec<(AssetId, SpriteTexture)>,
    assets: AssetManager,
    _directory: tempfile::TempDir,
}

impl GameSetup {
    pub(crate) fn new() -> WorkloadResult<Self> {
        let directory = tempfile::tempdir()?;
        let mut assets = AssetManager::open(directory.path())?;
        assets.refresh();
        Ok(Self {
            world: World::new(),
            game: Game::new(),
            textures: Vec::new(),
            assets,
            _directory: directory,
        })
    }

    pub(crate) fn add_update_system(
        &mut self,
        system: impl FnMut(&mut Level) + Clone + Send + Sync + 'static,
    ) {
        self.game.add_system(Phase::Update, move || system.clone());
    }

    /// Creates a single-colour texture of `side` × `side` pixels, and returns a sprite that uses
    /// it.
    pub(crate) fn create_sprite(
        &mut self,
        side: u32,
        color: [u8; 4],
    ) -> WorkloadResult<SpriteRenderer> {
        let id = AssetId::random();
        self.textures.push((id, SpriteTexture::new(&Image::filled(side, side, color)?)));
        Ok(SpriteRenderer::new(id))
    }

    /// Writes a file to the project, and returns its asset id.
    pub(crate) fn add_asset(
        &mut self,
        name: &str,
        bytes: impl AsRef<[u8]>,
    ) -> WorkloadResult<AssetId> {
        std::fs::write(self.assets.root().join(name), bytes)?;
        self.assets.refresh();
        Ok(self
            .assets
            .catalog()
            .id_of(&name.parse()?)
            .ok_or_else(|| format!("{name} has no asset id"))?)
    }

    pub(crate) fn create_launch(&self) -> Launch {
        Launch::new(self.game.clone(), self.assets.reader())
    }
}

/// Runs the render and logic threads in lockstep: one draws a tick at interpolation factor 0.5
/// while the other simulates the next.
pub(crate) fn run(mut setup: GameSetup, options: &Options) -> WorkloadResult<String> {
    let device = if options.gpu { RenderDevice::new()? } else { RenderDevice::noop() };
    let target = RenderTarget::new(&device, 1280, 720)?;
    let mut screen = GameScreen::new(&device, setup.assets.reader(), Log::terminal());
    for (id, texture) in setup.textures.drain(..) {
        screen.renderer.sprites_mut().set_texture(id, &texture);
    }
    let launch = setup.create_launch();
    let config = RunConfig { starts_paused: true, ..RunConfig::default() };
    let logic = LogicThread::start(launch, setup.world, GameScreen::create_change_sink(), config);

    let mut frame_times = Vec::new();
    let mut tick_times = Vec::new();
    let mut draw_calls = 0;
    let mut start = 0.0;
    // Frame 0 shows the scene as it starts.
    for frame in 0..=WARM_UP_FRAMES + options.frames {
        let (draw_result, milliseconds) = measure_time(|| {
            logic.wait_and_receive(|update| {
                if !update.changes.is_partial() {
                    logic.step();
                }
                screen.receive(update);
            });
            let stats = screen.draw(&target, 0.5)?;
            if options.gpu { device.wait().map(|()| stats) } else { Ok(stats) }
        });
        draw_calls = draw_calls.max(draw_result?.draw_calls);
        if frame == 0 {
            start = milliseconds;
        } else if frame > WARM_UP_FRAMES {
            frame_times.push(milliseconds);
            tick_times.push(screen.camera_interpolator().view().tick_duration.as_secs_f64() * 1e3);
        }
    }
    if let exit_reason @ (ExitReason::Failed | ExitReason::Aborted(_)) = logic.stop() {
        return Err(format!("the logic thread exited with {exit_reason:?}").into());
    }
    if let Some(path) = &options.screenshot {
        caffeine_assets::save_png(path, &target.read_back(&device)?)?;
    }
    frame_times.sort_by(f64::total_cmp);
    tick_times.sort_by(f64::total_cmp);
    let median = frame_times[frame_times.len() / 2];
    let p99 = frame_times[frame_times.len() * 99 / 100];
    let tick = tick_times[tick_times.len() / 2];
    let mean = frame_times.iter().sum::<f64>() / frame_times.len() as f64;
    let gpu = options.gpu;
    Ok(format!(
        r#""gpu":{gpu},"frame_ms":{median:.3},"mean_ms":{mean:.3},"p99_ms":{p99:.3},"tick_ms":{tick:.3},"start_ms":{start:.1},"draw_calls":{draw_calls}"#
    ))
}
