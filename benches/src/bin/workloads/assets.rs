//! Times opening and scanning a project of many small files. It has no counterpart in
//! `benches/peers`.

use std::fs;

use caffeine_assets::texture_to_caf;
use caffeine_render::Image;
use caffeine_scene::open_assets;

use crate::{WorkloadResult, measure_time};

pub(crate) fn run(count: u32) -> WorkloadResult<String> {
    let project = tempfile::tempdir()?;
    for i in 0..count {
        let directory = project.path().join(format!("Content/Kit {}", i / 100));
        fs::create_dir_all(&directory)?;
        fs::write(
            directory.join(format!("tile {i}.caf")),
            texture_to_caf(&Image::filled(16, 16, i.to_le_bytes())?)?,
        )?;
    }
    let open = || {
        open_assets(project.path()).map(|mut assets| {
            assets.refresh();
            assets
        })
    };
    let (first, first_open_ms) = measure_time(open);
    assert_eq!(
        first?.catalog().entries().filter(|entry| entry.id.is_some()).count(),
        count as usize
    );
    let (second, open_ms) = measure_time(open);
    let mut assets = second?;
    let files_read = assets.read_file_count();
    let (_, scan_ms) = measure_time(|| assets.refresh());
    // The per-frame cost while scans run in the background.
    assets.watch(|| {});
    let time_poll = |_| {
        std::thread::sleep(std::time::Duration::from_millis(4));
        measure_time(|| assets.poll()).1
    };
    let poll_ms = (0..600).map(time_poll).fold(0.0, f64::max);
    Ok(format!(
        r#""first_open_ms":{first_open_ms:.1},"open_ms":{open_ms:.1},"files_read":{files_read},"scan_ms":{scan_ms:.1},"worst_poll_ms":{poll_ms:.3}"#
    ))
}
