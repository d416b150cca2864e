//! Editor integration tests, driven through real ImGui input without a window.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod assets;
mod command_palette;
mod components_2d;
mod console;
mod crashes;
mod device_loss;
mod embedding;
mod extensions;
mod file_history;
mod harness;
mod hierarchy;
mod import_export;
mod inspector;
mod merge_conflicts;
mod multi_selection;
mod number_fields;
mod play;
mod prefab_items;
mod prefab_panels;
mod prefabs;
mod randomized;
mod refactoring;
mod scene_files;
mod scripts;
mod settings;
mod special_characters;
mod studio;
mod tiles;
mod unsaved_work;
mod viewport_2d;
mod viewport_3d;
