//! Fuzz targets for the OBJ, MTL, glTF and `.caf` model readers.

use caffeine_assets::{load_model, model_to_caf};

use super::FuzzFixture;

pub(super) const OBJ: &str = "\
mtllib box.mtl
o box
v 0 0 0 1 0.5 0
v 2 0 0
v 2 2 0
v 1 0.5 0 # concave
v 0 2 -1e-3
vt 0 0
vt 1 0.5 0
vn 0 0 1
g a b
s 1
usemtl wood
f 1/1/1 2/2/1 3/1/1
f -1/1 -2/2 \\
  -3/1
s off
usemtl Material #25
f 1 2 3 4 5
f 1//1 2//1 5//1
l 1 2
";

pub(super) const MTL: &str = "\
newmtl wood
Kd 0.5
Ks 0.1 0.2 0.3
Ke 0 0 1
Ns 48
d 0.5
illum 2
map_Kd -s 1 1 1 -clamp on tex\\SHEET.png
map_Bump -bm 1 sheet.png
newmtl Material #25
Tr 0.25
Pr 0.3
Pm 1
norm sheet.png
map_Pr gone.png
map_d sheet.png
map_Ke sheet.png
";

pub(super) const GLTF: &str = include_str!("seeds/model.gltf");

pub(super) fn generate_caf_seed(fixture: &FuzzFixture) -> Vec<u8> {
    model_to_caf(&load_model(&fixture.path("Game/box.obj")).unwrap()).unwrap()
}

pub(super) fn read_obj(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    read_model(fixture, "fuzzed.obj", bytes)
}

pub(super) fn read_mtl(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    fixture.write("Game/fuzzed.mtl", bytes);
    read_obj(fixture, OBJ.replace("box.mtl", "fuzzed.mtl").as_bytes())
}

pub(super) fn read_gltf(fixture: &FuzzFixture, bytes: &[u8]) -> bool {
    read_model(fixture, "fuzzed.gltf", bytes)
}

/// Loads `bytes` as the model file `name`, and round-trips it through `.caf`. That reader rejects
/// non-finite numbers and out-of-range indices, so a model that passes is safe to draw.
pub(super) fn read_model(fixture: &FuzzFixture, name: &str, bytes: &[u8]) -> bool {
    let load = |name, bytes: &[u8]| load_model(&fixture.write(&format!("Game/{name}"), bytes));
    let Ok(model) = load(name, bytes) else { return false };
    let saved = model_to_caf(&model).unwrap();
    let loaded = load("saved.caf", &saved).unwrap();
    assert_eq!(
        (loaded.triangle_count(), loaded.bounds().is_some()),
        (model.triangle_count(), model.bounds().is_some())
    );
    assert!(model_to_caf(&loaded).unwrap() == saved, "{model:?}\nbecame\n{loaded:?}");
    true
}
