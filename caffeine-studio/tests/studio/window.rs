//! Tests that drive the real window with xdotool, each on its own Xvfb display.
#![cfg(target_os = "linux")]

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use caffeine_render::WindowSurface;
use winit::{event_loop::EventLoop, platform::x11::EventLoopBuilderExtX11};

use crate::{CliFixture, SCENE, STUDIO, run_command};

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// Polls `attempt` until it returns `Some`. Panics with `description` after 60 seconds.
#[track_caller]
fn wait_until<T>(description: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "timed out after 60 s waiting for {description}"
        );
        sleep(Duration::from_millis(100));
    }
}

/// An Xvfb server for the commands of a fixture.
struct VirtualDisplay<'a> {
    fixture: &'a CliFixture,
    name: String,
    _server: KillOnDrop,
}

impl<'a> VirtualDisplay<'a> {
    fn start(fixture: &'a CliFixture) -> Self {
        let mut server = fixture.command("Xvfb");
        server
            .args(["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"])
            // Otherwise it resets whenever xdotool disconnects, and drops a studio that is still
            // connecting.
            .arg("-noreset")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut server =
            KillOnDrop(server.spawn().expect("cannot start Xvfb; scripts/test installs it"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
        Self { fixture, name: format!(":{}", number.unwrap().unwrap()), _server: server }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.fixture.command(program);
        command.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1");
        command
    }

    fn xdotool(&self, arguments: &str) -> String {
        run_command(self.command("xdotool").args(arguments.split(' '))).stdout
    }

    fn find_window(&self, pattern: &str) -> Option<String> {
        self.xdotool(&format!("search --name {pattern}")).lines().next().map(str::to_owned)
    }

    /// Opens the project, and gives its window the keyboard focus.
    fn open_studio(&self) -> KillOnDrop {
        let studio = KillOnDrop(self.command(STUDIO).arg("Game").spawn().unwrap());
        let window = wait_until("the project", || self.find_window("^Main.-.Game"));
        self.xdotool(&format!("windowfocus --sync {window}"));
        studio
    }
}

#[test]
fn the_window_opens_a_project_takes_a_drop_saves_and_quits() {
    let fixture = CliFixture::new();
    let display = VirtualDisplay::start(&fixture);
    let mut studio = display.open_studio();
    // Searches for the image and drags it into the viewport, again if the scan had not yet found it.
    wait_until("the unsaved mark", || {
        display.xdotool("mousemove 700 528 sleep 0.2 click 1 sleep 0.2 key ctrl+a type hero");
        display.xdotool(
            "sleep 0.5 mousemove 257 590 sleep 0.2 mousedown 1 sleep 0.2 mousemove 300 500 sleep 0.2 mousemove 500 250 sleep 0.3 mouseup 1 sleep 0.5",
        );
        display.find_window("^Main\\*")
    });
    display.xdotool("key ctrl+s");
    wait_until("the save", || display.find_window("^Main.-.Game"));
    display.xdotool("key ctrl+q");
    assert!(wait_until("the exit", || studio.0.try_wait().unwrap()).success());

    assert!(fixture.read(SCENE).contains(r#""name": "hero""#));
    fixture.run("render Game --out a.png").assert_success();
    let image = caffeine_assets::load_texture(&fixture.path("a.png")).unwrap();
    assert_eq!(image.pixels().iter().filter(|&&pixel| pixel == [255, 0, 0, 255]).count() % 800, 0);
    assert!(image.pixels().contains(&[255, 0, 0, 255]));
}

#[test]
fn a_game_played_in_a_window_is_replayed_exactly_without_one() {
    let fixture = CliFixture::new();
    fixture.write_script(
        "return { on_tick = function(actor, level)
           actor:translate(input.axis('move_x') * math.random(), 0)
           if input.pressed('click') then actor:set_scale(input.mouse_world()) end
           if actor:get_position() > 5 and actor:get_scale() ~= 1 then level:quit() end
         end }",
    );
    let display = VirtualDisplay::start(&fixture);
    let mut game = display.command(STUDIO);
    game.args("run Game --record input.txt --save-scene played.caffeine.scene".split(' '));
    let mut game = KillOnDrop(game.spawn().unwrap());
    let status = wait_until("the game to end", || {
        let keys = "search --name ^Game$ windowfocus mousemove 300 200 click 1 keydown d sleep 0.2 keyup d";
        display.xdotool(keys);
        game.0.try_wait().unwrap()
    });
    assert!(status.success() && fixture.read("input.txt").contains(" move_x 1\n"));
    fixture
        .run("run Game --headless --replay input.txt --save-scene again.caffeine.scene")
        .assert_success();
    assert_eq!(fixture.read("again.caffeine.scene"), fixture.read("played.caffeine.scene"));
}

#[test]
fn a_game_on_a_scaled_display_has_logical_coordinates_and_replays_them() {
    let fixture = CliFixture::new();
    fixture.write_script(
        "return { on_tick = function(actor, level)
           if input.pressed('click') then actor:set_position(input.mouse_position()) level:quit() end
         end }",
    );
    let display = VirtualDisplay::start(&fixture);
    let mut game = display.command(STUDIO);
    game.env("WINIT_X11_SCALE_FACTOR", "2");
    game.args("run Game --record input.txt --save-scene played.caffeine.scene".split(' '));
    let mut game = KillOnDrop(game.spawn().unwrap());
    let status = wait_until("the game to end", || {
        display.xdotool(
            "search --name ^Game$ windowfocus mousemove 1 1 mousemove 300 200 click 1 sleep 1",
        );
        game.0.try_wait().unwrap()
    });
    assert!(status.success());
    assert!(fixture.read("played.caffeine.scene").contains("[150, 100, 0]"));
    fixture
        .run("run Game --headless --replay input.txt --save-scene again.caffeine.scene")
        .assert_success();
    assert_eq!(fixture.read("again.caffeine.scene"), fixture.read("played.caffeine.scene"));
}

#[test]
fn keys_held_when_the_focus_arrives_are_not_shortcuts() {
    let fixture = CliFixture::new();
    let display = VirtualDisplay::start(&fixture);
    let _studio = KillOnDrop(display.command(STUDIO).arg("Game").spawn().unwrap());
    let window = wait_until("the project", || display.find_window("^Main.-.Game"));
    // With the focus on no window, the studio receives neither press. Ctrl+N would open Untitled.
    display.xdotool("windowfocus 0 sleep 1 keydown ctrl keydown n sleep 0.2");
    display.xdotool(&format!("windowfocus --sync {window} sleep 2 keyup n keyup ctrl sleep 1"));
    assert!(display.find_window("^Main.-.Game").is_some());
    display.xdotool("key ctrl+n");
    wait_until("the new scene", || display.find_window("^Untitled"));
}

#[test]
fn mouse_look_grabs_the_pointer_and_then_restores_it() {
    let fixture = CliFixture::new();
    let scene = r#"{"formatVersion": 1, "editorCamera": {"is3D": true, "yaw": 0}, "entities": []}"#;
    std::fs::write(fixture.path(SCENE), scene).unwrap();
    let display = VirtualDisplay::start(&fixture);
    let _studio = display.open_studio();
    let get_pointer_position = || {
        let location = display.xdotool("getmouselocation --shell");
        let mut numbers =
            location.lines().map(|line| line.split_once('=').unwrap().1.parse::<i32>().unwrap());
        [0; 2].map(|_| numbers.next().unwrap())
    };
    let reaches_the_corner = || {
        display.xdotool("mousemove_relative 1000 0 mousemove_relative 0 1000");
        get_pointer_position() == [1279, 799]
    };

    // The window is smaller than the screen, so only an ungrabbed pointer reaches the corner.
    wait_until("the pointer to be grabbed", || {
        display.xdotool("mouseup 2 sleep 0.3 mousemove 500 250 sleep 0.3 mousedown 2 sleep 1");
        (!reaches_the_corner()).then_some(())
    });
    display.xdotool("mouseup 2");
    wait_until("the pointer to be restored", || {
        (get_pointer_position() == [500, 250]).then_some(())
    });
    assert!(reaches_the_corner());

    display.xdotool("mousemove 500 250 key ctrl+s");
    let yaw = || {
        let scene: serde_json::Value = serde_json::from_str(&fixture.read(SCENE)).unwrap();
        scene["editorCamera"]["yaw"].as_f64().filter(|&yaw| yaw != 0.0)
    };
    wait_until("the rotated view to be saved", yaw);
}

#[test]
fn a_missing_audio_device_is_reported_in_one_line() {
    let fixture = CliFixture::new();
    for empty in ["Game/beep.wav", "alsa.conf"] {
        std::fs::write(fixture.path(empty), "").unwrap();
    }
    let display = VirtualDisplay::start(&fixture);
    let mut game = display.command(STUDIO);
    game.args(["run", "Game", "--ticks", "2"]).env("ALSA_CONFIG_PATH", fixture.path("alsa.conf"));
    let stderr = run_command(&mut game).stderr;
    let lines: Vec<_> =
        stderr.lines().filter(|line| line.contains("ALSA lib") || line.contains("audio")).collect();
    assert!(
        matches!(lines[..], [line] if line.contains("audio is disabled: cannot open the default audio device")),
        "{stderr}"
    );
}

#[test]
fn the_full_screen_shortcut_is_not_sent_to_the_game() {
    let fixture = CliFixture::new();
    fixture.write_script(
        "return { on_tick = function(_, level) if input.pressed('fire') then level:quit() end end }",
    );
    let display = VirtualDisplay::start(&fixture);
    let mut game = display.command(STUDIO);
    let mut game = KillOnDrop(game.args("run Game --record input.txt".split(' ')).spawn().unwrap());
    wait_until("the game to end", || {
        display.xdotool(
            "search --name ^Game$ windowfocus sleep 0.3 keydown alt keydown Return sleep 1.5 keyup Return keyup alt key x sleep 0.5",
        );
        game.0.try_wait().unwrap()
    });
    assert!(!fixture.read("input.txt").contains("confirm"));
}

/// Re-executes itself on a virtual display, since `DISPLAY` must be set when the process starts.
#[test]
fn device_loss_with_an_acquired_frame_does_not_panic() {
    const CHILD_PROCESS_VARIABLE: &str = "CAFFEINE_TEST_HAS_DISPLAY";
    if std::env::var_os(CHILD_PROCESS_VARIABLE).is_none() {
        let fixture = CliFixture::new();
        let test_binary = std::env::current_exe().unwrap();
        let display = VirtualDisplay::start(&fixture);
        let mut child = display.command(test_binary.to_str().unwrap());
        let child = run_command(
            child.arg("device_loss_with_an_acquired_frame").env(CHILD_PROCESS_VARIABLE, "1"),
        );
        return assert!(child.stdout.contains("ok. 1 passed"), "{}{}", child.stdout, child.stderr);
    }
    let event_loop = EventLoop::builder().with_any_thread(true).build().unwrap();
    #[expect(deprecated, reason = "the test needs a window, and no loop around it")]
    let window = event_loop.create_window(Default::default()).unwrap();
    let (width, height) = window.inner_size().into();
    let mut surface = WindowSurface::new(window).unwrap();
    let frame = wait_until("a frame", || surface.next_frame(width, height));

    surface.device().wgpu().destroy();
    assert!(surface.device().wait().is_err());
    drop(frame);
    assert!(surface.next_frame(width, height).is_none() && surface.next_frame(9, 9).is_none());
}

#[test]
fn logic_resumes_after_each_scene_change_in_a_window() {
    let fixture = CliFixture::new();
    fixture.write_script(&format!(
        "return {{ on_tick = function(_, level) print(level:ticks()) level:load_scene('{}') end }}",
        SCENE.trim_start_matches("Game/")
    ));
    let display = VirtualDisplay::start(&fixture);
    let mut game = display.command(STUDIO);
    game.args(["run", "Game", "--ticks", "3"]).stdout(Stdio::piped());
    let mut game = KillOnDrop(game.spawn().unwrap());
    assert!(wait_until("the game to end", || game.0.try_wait().unwrap()).success());
    assert_eq!(std::io::read_to_string(game.0.stdout.take().unwrap()).unwrap(), "0\n1\n2\n");
}
