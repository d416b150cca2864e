//! Tests of the log's buffer and of the forwarding of library messages.

use std::path::Path;

use caffeine_assets::{Log, Severity};

#[test]
fn a_buffer_keeps_the_last_entries_and_truncates_long_ones() {
    let log = Log::buffered();
    for index in 0..10_001 {
        log.info(index);
    }
    log.error("é".repeat(10_000));
    let entries = log.take();
    assert_eq!((entries.len(), &*entries[0].text), (10_000, "2"));
    assert_eq!(*entries[9_999].text, "é".repeat(4096));
    assert_eq!(log.last_entry(), None);
}

#[test]
fn paths_are_relative_to_the_project_directory() {
    let project_directory = Path::new("games").join("Pond");
    let log = Log::buffered().with_project_directory(&project_directory);
    log.warn(format_args!("{}: missing", project_directory.join("frog.png").display()));
    assert_eq!(&*log.last_entry().unwrap().text, "frog.png: missing");
}

#[test]
fn library_warnings_and_errors_reach_the_current_log_once() {
    let first = Log::buffered();
    first.receive_library_messages();
    for _ in 0..3 {
        log::warn!(target: "wgpu_core::device", "the surface is suboptimal");
    }
    log::info!(target: "wgpu_hal", "found an adapter");
    log::error!(target: "symphonia_core", "bad header");

    let second = Log::buffered();
    second.receive_library_messages();
    log::error!(target: "winit::platform_impl", "no input method");

    let describe = |log: Log| -> Vec<_> {
        log.take().into_iter().map(|entry| (entry.severity, entry.text.to_string())).collect()
    };
    assert_eq!(
        describe(first),
        [(Severity::Warning, "wgpu_core: the surface is suboptimal".into())]
    );
    assert_eq!(describe(second), [(Severity::Error, "winit: no input method".into())]);
}
