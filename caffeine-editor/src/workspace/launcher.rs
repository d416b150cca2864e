//! Launches external programs.

use std::{
    io,
    path::Path,
    process::{Command, Stdio},
};

/// Spawns `command` without blocking on it.
pub(crate) fn spawn_detached(command: &mut Command) -> io::Result<()> {
    let mut child = command.stdin(Stdio::null()).spawn()?;
    // Wait on another thread, so that the process does not remain a zombie.
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Opens `file` in a text editor. On Windows and macOS, a script's default application might
/// execute it.
pub(crate) fn open_in_text_editor(file: &Path) -> io::Result<()> {
    let (program, options): (_, &[&str]) = match std::env::consts::OS {
        "windows" => ("notepad", &[]),
        "macos" => ("open", &["-t"]),
        _ => ("xdg-open", &[]),
    };
    spawn_detached(Command::new(program).args(options).arg(file))
}
