//! Tests for importing Tiled (`.tmx`) maps.

use std::{fs, io::Write, path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use caffeine_assets::{Diagnostic, import_into, load_texture, save_png};
use caffeine_ecs::{EntityRef, Transform, World};
use caffeine_math::{Rect2D, Vec2, Vec3};
use caffeine_render::{Image, Parallax, SpriteRenderer, Text, TileMap};
use caffeine_scene::{
    SceneSerializer,
    animation::SpriteAnimator,
    builtin_registry, convert, import,
    physics::{Collider2D, ColliderShape},
    render,
};
use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};

use crate::{allocations::measure_allocated_megabytes, export::ProjectFixture};

mod collision;
mod variants;

const MAP: &str = "Maps/level.tmx";
const OUTPUT_SCENE: &str = "Scenes/Level.caffeine.scene";
const SIZE: &str = r#"width="3" height="2""#;

/// Creates a project whose `Art/sheet.tsx` has two rows of four 8×8 tiles, in which every texel is
/// unique.
fn create_fixture() -> ProjectFixture {
    let fixture = ProjectFixture::new();
    let texels = (0..18).flat_map(|y| (0..36).flat_map(move |x| [x * 7, y * 14, 99, 255]));
    let sheet = Image::new(36, 18, texels.collect()).unwrap();
    save_png(&fixture.path("Art/sheet.png"), &sheet).unwrap();
    fixture.write(
        "Art/sheet.tsx",
        r#"<tileset name="sheet" tilewidth="8" tileheight="8" spacing="1">
            <image source="sheet.png"/>
            <tile id="1"><objectgroup><object width="8" height="8"/></objectgroup></tile>
            <tile id="2"><properties><property name="Solid" type="bool" value="true"/></properties></tile>
            <tile id="3"><properties><property name="one_way" value="true"/></properties></tile>
           </tileset>"#,
    );
    fixture
}

fn make_map_xml(attributes: &str, content: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" {SIZE} tilewidth="8" tileheight="8" {attributes}>
           <tileset firstgid="1" source="../Art/sheet.tsx"/>{content}</map>"#
    )
}

fn make_layer_xml(attributes: &str, cells: &str) -> String {
    format!(r#"<layer {SIZE} {attributes}><data encoding="csv">{cells}</data></layer>"#)
}

fn make_base64_layer_xml(size: &str, compression: &str, bytes: &[u8]) -> String {
    let bytes = match compression {
        "zlib" => {
            let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
        }
        "gzip" => {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
        }
        "zstd" => zstd::encode_all(bytes, 1).unwrap(),
        _ => bytes.to_vec(),
    };
    let text = BASE64_STANDARD.encode(bytes);
    let format = format!("compression={compression:?}");
    format!(r#"<layer name="L" {size}><data encoding="base64" {format}> {text} </data></layer>"#)
}

/// An imported scene, and its import warnings or merge conflicts as one string.
struct ImportedMap(World, String);

impl ImportedMap {
    fn from_tmx(fixture: &ProjectFixture, map: impl AsRef<[u8]>) -> Result<Self, String> {
        fixture.write(MAP, map);
        Self::convert(fixture, &fixture.path(MAP))
    }

    fn convert(fixture: &ProjectFixture, map: &Path) -> Result<Self, String> {
        let registry = builtin_registry();
        let output_path = fixture.path(OUTPUT_SCENE);
        let warnings = convert(map, &output_path, &registry).map_err(|error| error.to_string())?;
        let warnings: Vec<_> = warnings.iter().map(Diagnostic::to_string).collect();
        Ok(Self(
            SceneSerializer::new(&registry).load(&output_path).unwrap().world,
            warnings.join("\n"),
        ))
    }

    fn find_entity(&self, name: &str) -> EntityRef<'_> {
        self.0.entities().find(|entity| entity.name() == name).unwrap()
    }

    fn get<T: Send + Sync + 'static>(&self, name: &str) -> &T {
        self.find_entity(name).get().unwrap()
    }

    fn get_position(&self, name: &str) -> [f32; 2] {
        self.find_entity(name).world_transform().translation().xy().into()
    }

    /// Formats the first layer of the tile map `name` as `column,row=tile` entries.
    fn format_cells(&self, name: &str) -> String {
        let mut tiles: Vec<_> = self.get::<TileMap>(name).layers[0].cells.tiles().collect();
        tiles.sort_by_key(|(cell, _)| *cell);
        tiles.iter().map(|([x, y], tile)| format!("{x},{y}={tile} ")).collect()
    }
}

/// Asserts that the converted scene matches every opaque pixel that `tmxrasterizer` draws for
/// `map`, and returns the number of those pixels.
fn compare_with_tiled(fixture: &ProjectFixture, map: &Path) -> usize {
    let expected = fixture.directory.path().join("tiled.png");
    let mut rasterizer = Command::new("tmxrasterizer");
    rasterizer.env("QT_QPA_PLATFORM", "offscreen").arg("--no-smoothing").args([map, &expected]);
    let output = rasterizer.output().expect("tmxrasterizer comes with Tiled");
    assert!(output.status.success(), "{output:?}");
    let expected = load_texture(&expected).unwrap();
    let size = [expected.width(), expected.height()];
    let (actual, problems) =
        render(&fixture.project, &fixture.path(OUTPUT_SCENE), size, &builtin_registry()).unwrap();
    assert_eq!(problems, []);
    let pairs = expected.bytes().chunks(4).zip(actual.bytes().chunks(4)).zip(0..);
    let opaque = pairs.filter(|((expected, _), _)| expected[3] == 255);
    let checked = opaque.inspect(|((expected, actual), pixel)| {
        assert_eq!(
            actual,
            expected,
            "{} at {:?}",
            map.display(),
            [pixel % size[0], pixel / size[0]]
        )
    });
    checked.count()
}

#[test]
fn every_layer_format_and_text_encoding_gives_same_cells() {
    let fixture = create_fixture();
    let numbers = [1u32, 0, 0x8000_0002, 0x4000_0003, 0xa000_0008, 0];
    let bytes = numbers.map(u32::to_le_bytes).concat();
    let elements = numbers.map(|gid| format!(r#"<tile gid="{gid}"/>"#)).concat();
    let csv = make_map_xml(
        "",
        &make_layer_xml(r#"name="L""#, &numbers.map(|number| number.to_string()).join(",\r\n")),
    );
    let mut files =
        Vec::from(["", "zlib", "gzip", "zstd"].map(|compression| {
            make_map_xml("", &make_base64_layer_xml(SIZE, compression, &bytes))
        }));
    files.push(make_map_xml(
        "",
        &format!(r#"<layer name="L" {SIZE}><data>{elements}</data></layer>"#),
    ));
    files.extend([format!("\u{feff}{csv}"), csv.replace("../Art/sheet.tsx", "..\\art\\Sheet.TSX")]);
    let utf16 = format!("\u{feff}{csv}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in files.into_iter().map(String::into_bytes).chain([utf16]) {
        let imported = ImportedMap::from_tmx(&fixture, file).unwrap();
        assert_eq!(
            (&*imported.format_cells("L"), &*imported.1),
            ("0,0=2y 0,1=0 1,0=7xd 2,1=1x ", "")
        );
        let set = &imported.get::<TileMap>("L").tile_sets[0];
        assert_eq!(
            (set.texture, set.columns, set.spacing),
            (Some(fixture.get_asset_id("Art/sheet.png")), 4, 1)
        );
        assert_eq!((&set.solid[..], &set.one_way[..]), (&[1, 2][..], &[3][..]));
    }
}

#[test]
fn infinite_map_keeps_distant_chunks() {
    let chunks = r#"<chunk x="-2" y="-1" width="2" height="1">1,2</chunk>
                    <chunk x="1000000" y="5" width="1" height="2">3,4</chunk>"#;
    let imported = ImportedMap::from_tmx(
        &create_fixture(),
        make_map_xml(r#"infinite="1""#, &make_layer_xml(r#"name="L""#, chunks)),
    )
    .unwrap();
    assert_eq!(imported.format_cells("L"), "-2,0=0 -1,0=1 1000000,-7=3 1000000,-6=2 ");
}

#[test]
fn groups_propagate_offset_tint_visibility_and_parallax() {
    let cells = "1,1,1,1,1,1";
    let content = format!(
        r##"{}{}<group name="Far" offsetx="5" offsety="3" opacity="0.5" tintcolor="#ff0000" parallaxx="0.5">
            {}<imagelayer name="Sky" repeatx="1" parallaxy="0"><image source="../Art/sheet.png"/></imagelayer>
           </group>"##,
        make_layer_xml(r#"name="Back""#, cells),
        make_layer_xml(r#"name="Walls" visible="0""#, cells),
        make_layer_xml(r#"name="Hills" offsetx="1" opacity="0.5" parallaxx="0.5""#, cells),
    );
    let imported = ImportedMap::from_tmx(&create_fixture(), make_map_xml("", &content)).unwrap();
    let shared =
        imported.get::<TileMap>("Tiles").layers.iter().map(|layer| (&*layer.name, layer.visible));
    assert!(shared.eq([("Back", true), ("Walls", false)]));
    assert_eq!(imported.find_entity("Hills").parent().unwrap().name(), "Far");
    assert_eq!(imported.get_position("Hills"), [6.0, -3.0]);
    assert_eq!(imported.get::<TileMap>("Hills").layers[0].tint.to_array(), [1.0, 0.0, 0.0, 0.25]);
    assert_eq!(imported.get::<Parallax>("Hills").factor, Vec2::new(0.25, 1.0));
    // With the camera at Tiled's origin, the image's top left corner is at its offset from there.
    let sky = imported.get::<Parallax>("Sky");
    let drawn_at =
        Vec2::from(imported.get_position("Sky")) + sky.compute_offset(Vec2::new(0.0, 16.0));
    assert_eq!((drawn_at, sky.repeat_x, sky.repeat_y), (Vec2::new(5.0, 13.0), true, false));
}

#[test]
fn objects_become_sprites_colliders_and_text() {
    let fixture = create_fixture();
    fixture.write(
        "Art/door.tx",
        r#"<template><object name="Door" width="4" height="6">
            <properties><property name="trigger" type="bool" value="true"/></properties></object></template>"#,
    );
    let content = r#"<tileset firstgid="20" name="fire" tilewidth="8" tileheight="8"><image source="../Art/sheet.png"/>
          <tile id="0"><animation><frame tileid="0" duration="100"/><frame tileid="5" duration="50"/></animation></tile>
        </tileset><objectgroup name="Collisions">
        <object id="1" name="Crate" gid="2147483650" x="8" y="16" width="16" height="8" rotation="90"/>
        <object id="2" template="../Art/door.tx" x="2" y="2"/>
        <object id="3" type="Start" x="1" y="3"><point/></object>
        <object id="4" name="Ball" width="4" height="4"><ellipse/></object>
        <object id="5" name="Ramp" y="16"><polyline points="0,0 4,-3"/></object>
        <object id="6" name="Sign" width="20" height="10"><text halign="right" wrap="1">A &amp; B</text></object>
        <object id="7" name="Fire" gid="20"/></objectgroup>"#;
    let imported =
        ImportedMap::from_tmx(&fixture, make_map_xml("", &content.replace("; B", ";\r\nB")))
            .unwrap();
    assert_eq!(imported.1, "");
    let sprite = imported.get::<SpriteRenderer>("Crate");
    let pose = imported.find_entity("Crate").transform();
    assert_eq!((sprite.region, sprite.flip_x), (Some(Rect2D::new(9.0, 0.0, 8.0, 8.0)), true));
    assert_eq!(
        (pose.scale.x, pose.rotation.degrees().z, imported.get_position("Crate")),
        (2.0, -90.0, [8.0, 0.0])
    );
    let collider = |name| {
        let collider = imported.get::<Collider2D>(name);
        let placed = collider.to_world_shape(&imported.find_entity(name).world_transform());
        let round =
            |vector: Vec2| <[f32; 2]>::from(vector.map(|value| (value * 100.0).round() / 100.0));
        (placed.shape, round(placed.center), round(placed.size), collider.trigger)
    };
    assert_eq!(collider("Crate"), (ColliderShape::Box, [12.0, -8.0], [16.0, 8.0], false));
    assert_eq!(collider("Door"), (ColliderShape::Box, [4.0, 11.0], [4.0, 6.0], true));
    assert_eq!(collider("Ball"), (ColliderShape::Circle, [2.0, 14.0], [4.0, 4.0], false));
    assert_eq!(collider("Edge 1"), (ColliderShape::Box, [2.0, 1.5], [5.0, 1.0], false));
    assert_eq!(
        (imported.get_position("Start"), imported.find_entity("Start").get::<Collider2D>()),
        ([1.0, 13.0], None)
    );
    let text = imported.get::<Text>("Sign");
    assert_eq!(
        (&*text.text, text.wrap_width, imported.get_position("Sign")),
        ("A &\nB", 20.0, [20.0, 16.0])
    );
    let clip = &imported.get::<SpriteAnimator>("Fire").clips[0];
    assert_eq!((&clip.frames[..], clip.rate), (&[0, 0, 5][..], 20.0));
}

#[test]
fn unsupported_features_are_reported_as_warnings() {
    let content = format!(
        r#"{}<objectgroup><object name="Boss" x="NaN"><text bold="1" fontfamily="Arial">Hi</text>
            <properties><property name="health" value="9"/><property name="aura" type="color" value=""/></properties>
           </object></objectgroup>"#,
        make_layer_xml(r#"name="Glow" mode="add""#, "1,1,1,1,1,99")
    );
    let ImportedMap(_, warnings) =
        ImportedMap::from_tmx(&create_fixture(), make_map_xml("", &content)).unwrap();
    let names = [
        "\"Glow\": the blend mode \"add\"",
        "tile 98 of",
        "bold",
        "\"Arial\"",
        "\"health\"",
        "position",
    ];
    assert!(names.iter().all(|name| warnings.contains(name)), "{warnings}");
}

#[test]
fn invalid_map_reports_cause_and_writes_nothing() {
    let fixture = create_fixture();
    fixture.write("loop.tx", r#"<template><object template="loop.tx"/></template>"#);
    fixture.write("Art/slip.tsx", "<tileset tilewidth=\"8\" tileheight=\"8\">\n<tile/></tileset>");
    fixture.write(
        "Art/bare.tsx",
        "<tileset tilewidth=\"8\" tileheight=\"8\">\n<image source=\"gone.png\"/></tileset>",
    );
    fs::copy(fixture.path("Art/sheet.tsx"), fixture.directory.path().join("outside.tsx")).unwrap();
    let plain = make_map_xml("", &make_layer_xml("", "1,1,1,1,1,1"));
    let outside = fixture.directory.path().join("outside.tsx").display().to_string();
    let image = |source| {
        make_map_xml("", &format!(r#"<imagelayer><image source="{source}"/></imagelayer>"#))
    };
    for (file, message) in [
        (plain.replace("orthogonal", "isometric"), "line 1: isometric maps are not supported"),
        (
            plain.replace("tilewidth=\"8\"", "tilewidth=\"0\""),
            "line 1: the tile size must be from 1 to",
        ),
        (
            plain.replace("sheet.tsx", "gone.tsx"),
            "line 2: the referenced file Art/gone.tsx is missing",
        ),
        (plain.replace("sheet.tsx", "slip.tsx"), "slip.tsx: line 2: Missing attribute: id"),
        (
            plain.replace("sheet.tsx", "bare.tsx"),
            "Art/bare.tsx, line 2: the referenced file Art/gone.png",
        ),
        (
            make_map_xml("", "\n\n<group\ntintcolor=\"red\"/>\n<group/>"),
            "level.tmx: line 5: Error parsing",
        ),
        (image("gone.png"), "line 2: the referenced file Maps/gone.png"),
        (plain.replace("../Art/sheet.tsx", "../../outside.tsx"), "outside the project"),
        (plain.replace("../Art/sheet.tsx", &outside), "outside the project"),
        (image("../../sky.png"), "outside the project"),
        (image("../Art/sheet.tsx"), "is not a PNG or JPEG"),
        (plain[..plain.len() - 9].into(), "line 2: the file is truncated"),
        (plain.replace("tilewidth", "tilewdth"), "line 1: \"tilewidth\" is missing"),
        (make_map_xml("", r#"<group offsetx="3,5"/>"#), "line 2: offsetx=\"3,5\" is not a number"),
        (make_map_xml("", "\n<<<<<<< HEAD\n"), "line 3: a git conflict marker"),
        (plain.replace("1,1<", "1<"), "line 2: the data has fewer cells than the size of 3 by 2"),
        (plain.replace("1,1<", "\n1,\nx\n<"), "line 4: invalid cell data: \"x\" is not a tile id"),
        (
            make_map_xml("", &make_base64_layer_xml(SIZE, "zstd", &vec![0; 1 << 24])),
            "more cells than the size of 3 by 2",
        ),
        (
            make_map_xml(
                "",
                &make_base64_layer_xml(r#"width="99999" height="99999""#, "zlib", &[0]),
            ),
            "limit of 2 GiB",
        ),
        (make_map_xml("", &"<group>".repeat(100_000)), "limit of 100 elements"),
        (
            make_map_xml("", r#"<objectgroup><object template="../loop.tx"/></objectgroup>"#),
            "loop.tx: line 1",
        ),
        ("{\"type\": \"map\"}".into(), "save the file as TMX"),
    ] {
        let error = ImportedMap::from_tmx(&fixture, file).err().unwrap();
        assert!(error.contains(message), "{message} is not in {error}");
        assert!(!fixture.path(OUTPUT_SCENE).exists());
    }
}

#[test]
fn map_over_limit_is_rejected_before_allocation() {
    let fixture = create_fixture();
    let column = make_base64_layer_xml(
        r#"width="1" height="4800000""#,
        "zstd",
        &[1, 0, 0, 0].repeat(4_800_000),
    );
    let points: String = (0..2000).map(|x| format!("{x},0 ")).collect();
    let shape =
        format!(r#"<template><object><polyline points="{points}9,9"/></object></template>"#);
    fixture.write("Maps/shape.tx", shape);
    let objects = r#"<object template="shape.tx"/>"#.repeat(1001);
    for (content, cause) in [
        (column.repeat(2), "262144 chunks"),
        (format!("<objectgroup>{objects}</objectgroup>"), "2 million entities"),
    ] {
        let (imported, megabytes) = measure_allocated_megabytes(|| {
            ImportedMap::from_tmx(&fixture, make_map_xml("", &content))
        });
        assert!(imported.is_err_and(|error| error.contains(cause)), "{cause}");
        assert!(megabytes < 40, "{cause} took {megabytes} MB");
    }
}

#[test]
fn integer_attributes_accept_decimal_point() {
    let with_decimals = make_map_xml("", &make_layer_xml("name=\"L\"", "0,0,0,2,0,0"))
        .replace("=\"8\"", "=\"8.0\"");
    let imported =
        ImportedMap::from_tmx(&create_fixture(), with_decimals.replace("=\"3\"", "=\"3.0\""))
            .unwrap();
    assert_eq!(imported.format_cells("L"), "0,0=1 ");
}

#[test]
fn instantiated_map_is_one_undoable_edit_with_new_ids_each_time() {
    let fixture = create_fixture();
    let registry = builtin_registry();
    let mut world = World::new();
    fixture.write(MAP, make_map_xml("", &make_layer_xml("", "1,2,3,4,5,6")));
    let map = import::load_tiled_map(&fixture.reader(), &MAP.parse().unwrap(), &registry).unwrap();
    let undo = [0.0, 50.0].map(|x| {
        let (root, edit) = map.clone().into_edit(&mut world, Vec3::x() * x);
        let undo = edit.apply(&mut world, &registry).unwrap();
        let layer = world.entity(root).unwrap().children().next().unwrap();
        assert_eq!(layer.get::<TileMap>().unwrap().layers[0].cells.len(), 6);
        assert_eq!(layer.world_transform().translation().x, x);
        undo
    });
    assert_eq!(world.len(), 4);
    for undo in &undo {
        undo.apply(&mut world, &registry).unwrap();
    }
    assert!(world.is_empty());
}

#[test]
fn concurrent_map_edits_merge_by_cell() {
    let fixture = create_fixture();
    let merged = |ours: &str, theirs: &str| {
        let ground = |cells| make_layer_xml(r#"name="Ground""#, cells);
        let sky = make_layer_xml(r#"name="Sky""#, "0,0,0,0,0,0");
        let grass = make_layer_xml(r#"name="Grass""#, "5,0,0,0,0,0");
        let versions = [
            ("base", ground("1,0,0,1,0,0") + &sky),
            ("ours", ground(ours) + &sky),
            ("theirs", ground(theirs) + &sky + &grass),
        ];
        let [base, ours, theirs] = versions.map(|(name, layers)| {
            ImportedMap::from_tmx(&fixture, make_map_xml("", &layers)).unwrap();
            fs::rename(fixture.path(OUTPUT_SCENE), fixture.path(name)).unwrap();
            fixture.path(name)
        });
        let conflicts = caffeine_scene::merge(&base, &ours, &theirs, &builtin_registry()).unwrap();
        ImportedMap(crate::load(&fs::read_to_string(ours).unwrap()), conflicts.concat())
    };
    let imported = merged("2,0,0,1,0,0", "1,0,0,3,0,0");
    assert_eq!((&*imported.format_cells("Tiles"), &*imported.1), ("0,0=2 0,1=1 ", ""));
    assert_eq!(imported.get::<TileMap>("Tiles").find_layer("Grass"), Some(2));
    let ImportedMap(_, conflicts) = merged("2,0,0,1,0,0", "3,0,0,1,0,0");
    assert!(conflicts.contains("TileMap.layers.Ground.cells.0,1: ours is"), "{conflicts}");
}

#[test]
#[ignore = "needs Tiled, which scripts/test installs when CAFFEINE_CORPUS is set"]
fn flips_large_tiles_collections_and_objects_match_tiled_rendering() {
    let fixture = create_fixture();
    let flips = (0..8u32).map(|flips| (flips << 29 | 6).to_string()).collect::<Vec<_>>().join(",");
    let rest = ",0".repeat(8 * 4);
    let content = format!(
        r#"<tileset firstgid="20" name="props" tilewidth="36" tileheight="18"><tileoffset x="2" y="-1"/>
            <tile id="4"><image source="../Art/sheet.png" width="36" height="18"/></tile></tileset>
           <imagelayer offsetx="20" offsety="20"><image source="../Art/sheet.png"/></imagelayer>{}{}
           <objectgroup><object gid="2147483651" x="40" y="30" width="16" height="8"/>
            <object gid="536870917" x="2" y="38" width="16" height="8"/>
            <object gid="2684354565" x="12" y="38" width="8" height="16"/>
            <object gid="1610612741" x="30" y="38" width="8" height="8"/>
            <object gid="7" x="44" y="24" width="8" height="8" rotation="90"/></objectgroup>"#,
        make_layer_xml("", &format!("{flips}{rest}")),
        make_layer_xml("", &format!("{}24{}", "0,".repeat(24), ",0".repeat(15))),
    );
    let imported = ImportedMap::from_tmx(
        &fixture,
        make_map_xml("", &content).replace(SIZE, r#"width="8" height="5""#),
    );
    let mut imported = imported.unwrap();
    assert_eq!(imported.1, "");
    // Tiled's output grows by the image layer's offset, to the right and down.
    let camera = imported.find_entity("Camera").id();
    imported.0.get_mut::<Transform>(camera).unwrap().position += Vec3::new(10.0, -10.0, 0.0);
    fixture.write(OUTPUT_SCENE, crate::save(&imported.0));
    assert!(compare_with_tiled(&fixture, &fixture.path(MAP)) > 1500);
}

#[test]
#[ignore = "needs the directory of real files that CAFFEINE_CORPUS names"]
fn corpus_maps_import_and_match_tiled_rendering() {
    let corpus = std::env::var_os("CAFFEINE_CORPUS").expect("CAFFEINE_CORPUS is not set");
    let fixture = ProjectFixture::new();
    let mut compared_count = 0;
    for kind in ["sprites", "tiled"] {
        let copy = import_into(fixture.project.root(), &Path::new(&corpus).join(kind)).unwrap();
        for entry in walkdir::WalkDir::new(copy).into_iter().flatten() {
            let map = entry.path();
            let name = entry.file_name().to_string_lossy();
            match name.ends_with(".tmx").then(|| ImportedMap::convert(&fixture, map)) {
                Some(Ok(_)) if kind == "sprites" => {
                    assert!(compare_with_tiled(&fixture, map) > 10_000);
                    compared_count += 1;
                }
                Some(Err(error)) => {
                    assert!(error.contains("maps are not supported, only orthogonal"), "{error}")
                }
                _ => {}
            }
        }
    }
    assert_eq!(compared_count, 2);
}
