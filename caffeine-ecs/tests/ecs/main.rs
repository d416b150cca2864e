//! Integration tests of the world and the component registry, through their public API.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod changes;
mod inherited;
mod profile;
mod reflection;
mod world;
