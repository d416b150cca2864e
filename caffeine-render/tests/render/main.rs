//! Integration tests for cameras, sprites, tile maps, text, meshes and lights. Tests that read back
//! pixels need a real adapter, which may be a software one.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod advanced_materials;
mod camera;
mod camera_3d;
mod fixture_2d;
mod fixture_3d;
mod fixture_passes;
mod font_features;
mod hud;
mod lighting;
mod materials;
mod mesh_stats;
mod parallax_y_sort;
mod picking;
mod post_passes;
mod reference_rasterizer;
mod render_passes;
mod shadows;
mod split_screen;
mod sprite_stats;
mod sprites;
mod text;
mod tile_maps;
mod tile_rendering;
