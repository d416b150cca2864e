//! Compiles the manual's Rust examples as doctests. They are here because this crate depends on all
//! the others and is never packaged without `docs/`.

#[doc = include_str!("../../docs/architecture.md")]
mod architecture {}
#[doc = include_str!("../../docs/crates.md")]
mod crates {}
#[doc = include_str!("../../docs/editor.md")]
mod editor {}
#[doc = include_str!("../../docs/export.md")]
mod export {}
#[doc = include_str!("../../docs/physics.md")]
mod physics {}
#[doc = include_str!("../../docs/play.md")]
mod play {}
#[doc = include_str!("../../docs/projects.md")]
mod projects {}
#[doc = include_str!("../../docs/rendering.md")]
mod rendering {}
#[doc = include_str!("../../docs/text.md")]
mod text {}
#[doc = include_str!("../../docs/tile-maps.md")]
mod tile_maps {}
