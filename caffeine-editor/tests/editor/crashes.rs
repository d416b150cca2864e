//! Crash recovery: kills a real editor process while it edits, saves and recovers.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use caffeine_assets::Severity;
use caffeine_editor::imgui::Key;
use caffeine_render::RenderDevice;
use caffeine_scene::{Project, Recovery, SceneSerializer, builtin_registry, check};

use crate::harness::{start_studio, write_png};

const CHILD_HOME_VARIABLE: &str = "CAFFEINE_VICTIM_HOME";

/// Recovers any unsaved work, then adds entities and images and saves in a loop, printing the
/// entity count.
fn edit_until_killed(home: &Path) -> ! {
    let mut ui = start_studio(&RenderDevice::noop(), home, Some(&home.join("Game")));
    let mut is_first = true;
    while ui.shows_text("Unsaved Work Found") {
        ui.click(if std::mem::take(&mut is_first) { "Recover" } else { "Discard" });
    }
    loop {
        ui.click("Add an empty entity");
        let count = ui.app.project().unwrap().world.len();
        println!("count {count}");
        if count.is_multiple_of(5) {
            write_png(
                &home.join(format!("Game/Content/{}.png", count % 200)),
                2,
                (count as u32).to_le_bytes(),
            );
            ui.press(&[Key::ModCtrl, Key::S]);
        }
    }
}

/// `CAFFEINE_KILLS` sets the number of kills. The default is small enough for every test run.
#[test]
fn killed_editor_leaves_valid_files_and_loses_at_most_one_second() {
    if let Some(home) = std::env::var_os(CHILD_HOME_VARIABLE) {
        edit_until_killed(home.as_ref());
    }
    let home = tempfile::tempdir().unwrap();
    let registry = builtin_registry();
    let mut random = fastrand::Rng::with_seed(1);
    let project = Project::create(&home.path().join("Game")).unwrap();
    let mut previous_count = 0;
    let mut max_lost_count = 0;
    for round in 0..std::env::var("CAFFEINE_KILLS").map_or(6, |count| count.parse().unwrap()) {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args(["killed_editor", "--nocapture"])
            .env(CHILD_HOME_VARIABLE, home.path())
            .stdout(Stdio::piped());
        let mut child = child.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let counts = lines.filter_map(|line| {
            Some((line.rsplit_once("count ")?.1.parse::<usize>().ok()?, Instant::now()))
        });
        let reader_thread = std::thread::spawn(|| counts.collect::<Vec<_>>());
        std::thread::sleep(Duration::from_millis(random.u64(..2000)));
        assert!(child.try_wait().unwrap().is_none(), "the editor exited before it was killed");
        child.kill().unwrap();
        let kill_time = Instant::now();
        child.wait().unwrap();
        let counts = reader_thread.join().unwrap();

        let diagnostics = check(&project, &registry).unwrap();
        assert!(
            diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error
                && !diagnostic.to_string().contains("rebuilt")),
            "{diagnostics:?}"
        );
        let saved =
            SceneSerializer::new(&registry).load(&project.start_scene_path()).unwrap().world.len();
        let recovered = Recovery::find(project.root())
            .into_iter()
            .filter_map(|journal| journal.replay(&registry).unwrap());
        let surviving_count =
            recovered.map(|recovered| recovered.world.len()).fold(saved, usize::max);
        let expected_count = counts
            .iter()
            .rfind(|(_, time)| *time + Duration::from_secs(1) < kill_time)
            .map_or(0, |(count, _)| *count);
        assert!(
            surviving_count >= expected_count.max(previous_count),
            "round {round}: {surviving_count} entities survived, expected at least {expected_count} and the previous {previous_count}"
        );
        max_lost_count = max_lost_count
            .max(counts.last().map_or(0, |(count, _)| count.saturating_sub(surviving_count)));
        previous_count = surviving_count;
    }
    println!("{previous_count} edits survived; the maximum lost per kill was {max_lost_count}");
}
