//! Checks that every workload runs and prints its metrics. The timings are not checked.

use std::process::Command;

use serde_json::Value;

fn run_workload(workload: &str) -> Value {
    let arguments = [workload, "500", "--frames", "2"];
    let output = Command::new(env!("CARGO_BIN_EXE_workloads")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let line: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((line["workload"].as_str(), line["count"].as_u64()), (Some(workload), Some(500)));
    line
}

#[test]
fn each_workload_with_a_peer_prints_a_line_of_json() {
    let drawn = [
        "sprites",
        "sprites-textures",
        "sprites-ysort",
        "sprites-world",
        "cubes",
        "cubes-moving",
        "scripts",
    ];
    for workload in drawn.into_iter().chain(["hierarchy", "hierarchy-few", "scene-io"]) {
        let line = run_workload(workload);
        assert!(line["frame_ms"].is_number() || line["load_ms"].is_number());
        assert_eq!(line["draw_calls"] == 1, drawn.contains(&workload));
    }
}

#[test]
fn each_workload_without_a_peer_runs() {
    let games = "churn lua-churn lua-vectors tints animated labels parented chain zoom-out \
                 textures lights shadows tiles";
    for workload in games.split_whitespace() {
        assert!(run_workload(workload)["draw_calls"].as_u64() > Some(0), "{workload}");
    }
    assert!(run_workload("project")["export_ms"].is_number());
    assert!(run_workload("physics")["ratio"].is_number());
    assert!(run_workload("lua-calls")["raycast_ns"].is_number());
}

#[test]
fn the_editor_workload_prints_each_metric() {
    let line = run_workload("editor");
    for metric in ["idle_ms", "one_entity_ms", "search_ms", "all_entities_ms", "open_ms"] {
        assert!(line[metric].is_number(), "{metric} is not in {line}");
    }
}

#[test]
fn the_assets_workload_reads_no_file_twice() {
    assert_eq!(run_workload("assets")["files_read"], 0);
}
