//! Fuzz targets for the engine's file readers.
//!
//! `scripts/fuzz` runs them under libFuzzer, and the tests give each a few hundred seeded mutations.

mod fuzz;
#[cfg(doctest)]
mod manual;

pub use fuzz::{FuzzFixture, FuzzTarget, TARGETS};
