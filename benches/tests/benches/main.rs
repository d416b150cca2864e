//! Smoke tests of the workloads and the fuzz targets.
#![expect(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod manual;
mod mutations;
mod workloads;
