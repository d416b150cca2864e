//! Tests of the OBJ importer's geometry.

use caffeine_assets::{MAX_TRIANGLES, Model};
use caffeine_math::Vec3;
use caffeine_render::Vertex;

use crate::support::*;

/// Two faces that meet at a right angle, along the Y axis.
const RIGHT_ANGLE_FACES: &str = "v 0 0 0\nv 0 1 0\nv -1 0 0\nv 0 0 -1\n";
const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

#[track_caller]
fn load_obj(text: impl AsRef<[u8]>) -> Model {
    load_standalone_model("m.obj", text).inspect(assert_valid_model).unwrap()
}

fn collect_triangles(model: &Model) -> Vec<[Vertex; 3]> {
    let corners = model
        .mesh
        .parts
        .iter()
        .flat_map(|part| part.indices.iter().map(|&index| part.vertices[index as usize]));
    corners.collect::<Vec<_>>().as_chunks().0.to_vec()
}

#[test]
fn one_triangle_can_be_written_in_many_ways() {
    let plain = format!("{TRIANGLE}f 1 2 3\n");
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("{TRIANGLE}f -3 -2 -1\nv 9 9 9"),
        format!("{TRIANGLE}f 1 \\\n 2\\\r\n3"),
        format!("g a b\no\n{TRIANGLE}g\nf 1/ 2// 3 # note"),
        format!("f 1 2 3\n{TRIANGLE}"),
        format!("# from C:\\models\\\n{plain}\0\0"),
        format!("\u{feff}{}", plain.replace('\n', "\r\n")),
        format!("cstype bezier\nvp 0 0\nmg 1 0.5\nlod 2\n{plain}"),
        plain.replace('\n', "\r"),
        plain.replace(' ', " \t"),
        plain.to_uppercase(),
        "v 0 0 0 1\nv 1,0 .0 0e0\nv +0 1. 0#note\nf 1 2 3".into(),
    ];
    let others = [utf16, [b"# caf\xe9\n", plain.as_bytes()].concat()];
    for text in texts.map(String::into_bytes).into_iter().chain(others) {
        assert_eq!(load_obj(&text), load_obj(&plain), "{}", String::from_utf8_lossy(&text));
    }
}

#[test]
fn an_error_names_the_file_and_the_line() {
    let cases = [
        ("f 1 2 4", "vertex index 4 is out of range"),
        ("f 0 1 2", "vertex index 0 is out of range"),
        ("f -4 1 2", "vertex index -4 is out of range"),
        ("f 1 2 x", "\"x\""),
        ("f 1 2 3/1/1/1", "corner"),
        ("f 1 2 99999999999999999999", "corner"),
        ("v 1 2", "three coordinates"),
        ("v 1 nan 3", "\"nan\" is not a number"),
        ("v 1 2 1.#INF", "not a number"),
        ("v 1 2 1e39", "not a number"),
    ];
    for (line, cause) in cases {
        let text = format!("# note\r\n\n{TRIANGLE}{line}\n");
        assert_fails(load_standalone_model("m.obj", text), &["m.obj: line 6: ", cause]);
    }
    for bytes in [Vec::new(), create_png(1), b"version https://git-lfs.github.com/spec/v1".into()] {
        assert_fails(load_standalone_model("m.obj", bytes), &["m.obj", "not an OBJ"]);
    }
}

#[test]
fn ignored_statements_produce_warnings() {
    let cases = [
        ("f 1 2", "fewer than three"),
        ("l 1 2\nl 2 3", "lines"),
        ("surf 0 1 0 1 1 2 3", "free-form"),
        ("vn -1.#IND 0 0\nf 1//1 2//1 3//1", "not a number"),
        ("f 1//5 2//5 3//5", "normal index that is out of range"),
        ("usemtl wood\nf 1 2 3", "\"wood\""),
    ];
    for (lines, cause) in cases {
        assert_single_message(
            &load_obj(format!("{TRIANGLE}{lines}\nf 1 2 3")).warnings,
            &["line 4", cause],
        );
    }
    assert_single_message(&load_obj(TRIANGLE).warnings, &["no faces"]);
}

#[test]
fn faces_are_grouped_by_material_in_order_of_first_use() {
    let uses = ["z", "unused\nusemtl default", "a b", "z"];
    let faces = uses.map(|name| format!("usemtl {name}\nf 1 2 3\n")).concat();
    let model = load_obj(format!("{TRIANGLE}f 1 2 3\n{faces}"));
    assert_eq!(get_part_names(&model), ["default 2", "z", "default", "a b"]);
    assert_eq!((model.mesh.parts[1].indices.len(), model.triangle_count()), (6, 5));
}

#[test]
fn a_concave_face_is_covered_exactly_from_any_start_in_any_plane() {
    let outline = [[0, 0], [2, 0], [4, 0], [4, 3], [3, 3], [3, 1], [1, 1], [1, 3], [0, 3]];
    for (start, axis, side) in (0..54).map(|case| (case % 9, case / 9 % 3, [1, -1][case / 27])) {
        let corners = outline.iter().cycle().skip(start).take(9).map(|&[x, y]| {
            let mut point = [x * side, y, 0];
            point.rotate_right(axis);
            format!("v {} {} {}\n", point[0], point[1], point[2])
        });
        let triangles =
            collect_triangles(&load_obj(corners.collect::<String>() + "f 1 2 3 4 5 6 7 8 9"));
        let normal = Vec3::ith((2 + axis) % 3, side as f32);
        let areas = triangles.iter().map(|triangle| {
            let [a, b, c] = triangle.map(|vertex| Vec3::from(vertex.position));
            assert_close(triangle[0].normal, normal);
            (b - a).cross(&(c - a)).dot(&normal) / 2.0
        });
        assert!(areas.clone().all(|area| area >= 0.0));
        assert_eq!((triangles.len(), areas.sum::<f32>()), (7, 8.0));
    }
}

#[test]
fn normals_come_from_the_file_or_the_smoothing_groups() {
    let half = 0.5_f32.sqrt();
    let cases = [
        ("f 1 2 3\nf 1 4 2", [0.0, 0.0, 1.0]),
        ("s 1\nf 1 2 3\nusemtl other\nf 1 4 2", [half, 0.0, half]),
        ("s 1\nf 1 2 3\ns 2\nf 1 4 2", [0.0, 0.0, 1.0]),
        ("s 1\ns off\nf 1 2 3\nf 1 4 2", [0.0, 0.0, 1.0]),
        ("v 0 1 -1\ns 1\nf 1 2 3\nf 1 4 5\nf 1 5 2", [half, 0.0, half]),
        ("vn 0 5 0\ns 1\nf 1//1 2//1 3//1\nf 1 4 2", [0.0, 1.0, 0.0]),
        ("vn 0 0 0\nf 1//1 2//1 3//1", [0.0, 0.0, 1.0]),
    ];
    for (faces, normal) in cases {
        assert_close(
            collect_triangles(&load_obj(format!("{RIGHT_ANGLE_FACES}{faces}")))[0][0].normal,
            normal,
        );
    }
}

#[test]
fn tangents_follow_u_and_their_sign_points_up_the_image() {
    let cases = [
        ("vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1", [0.0, 1.0], [1.0, 0.0, 0.0, 1.0]),
        ("vt 1 0\nvt 0 0\nvt 0 1\nvt 1 1", [1.0, 1.0], [-1.0, 0.0, 0.0, -1.0]),
        ("vt 0 1\nvt 0 0\nvt 1 0\nvt 1 1", [0.0, 0.0], [0.0, 1.0, 0.0, 1.0]),
    ];
    for (uvs, first_uv, tangent) in cases {
        let model = load_obj(format!("{SQUARE}{uvs}\nf 1/1 2/2 3/3 4/4"));
        let vertices = &model.mesh.parts[0].vertices;
        assert_eq!((vertices.len(), vertices[0].uv), (4, first_uv));
        for vertex in vertices {
            assert_close(vertex.tangent, tangent);
        }
    }
}

#[test]
fn vertices_are_split_where_a_texture_is_mirrored() {
    let model = load_obj(format!(
        "{TRIANGLE}v -1 0 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\nf 1/1 3/3 4/2"
    ));
    for (triangle, side) in collect_triangles(&model).iter().zip([1.0, -1.0]) {
        for vertex in triangle {
            assert_close(vertex.tangent, [side, 0.0, 0.0, side]);
        }
    }
}

#[test]
fn vertex_colours_range_to_1_or_to_255() {
    for colours in [["1 0 0", "0 0.5 1"], ["255 0 0", "0 128 255"]] {
        let model =
            load_obj(format!("v 0 0 0 {}\nv 1 0 0 {}\nv 0 1 0\nf 1 2 3", colours[0], colours[1]));
        let colours = collect_triangles(&model)[0].map(|vertex| vertex.color);
        assert_eq!(colours, [[255, 0, 0, 255], [0, 128, 255, 255], [255; 4]]);
    }
}

#[test]
fn a_model_over_the_limit_is_rejected_before_its_faces_are_parsed() {
    let text = format!("f {}", "x ".repeat(MAX_TRIANGLES + 3));
    assert_fails(
        load_standalone_model("m.obj", text),
        &["line 1", "limit of 20 million triangles"],
    );
}

#[test]
fn random_files_load_as_valid_models_or_fail() {
    let mut random = fastrand::Rng::with_seed(4);
    let numbers = ["0", "1", "-1", "0.5", "2", "1e-30", "3e38", "-3e38", "1e19", "1e-44"];
    let project = ProjectDirectory::new();
    for _ in 0..300 {
        let mut text = format!("s {}\n", random.u8(..2));
        for keyword in ["v", "vt", "vn"].repeat(8) {
            let [x, y, z] = [(); 3].map(|()| random.choice(numbers).unwrap());
            text += &format!("{keyword} {x} {y} {z}\n");
        }
        for _ in 0..6 {
            let corners = (0..random.usize(3..100))
                .map(|_| format!(" {}/{}/{}", random.u8(1..9), random.u8(1..9), random.u8(0..9)));
            text += &format!("f{}\n", corners.collect::<String>());
        }
        let mut bytes = text.into_bytes();
        for _ in 0..2 {
            project.write("m.obj", &bytes);
            if let Ok(model) = caffeine_assets::load_model(&project.get_path("m.obj")) {
                assert_valid_model(&model);
            }
            let offset = random.usize(..bytes.len());
            bytes[offset] = random.choice(*b"\\#/-\n \xff").unwrap();
        }
    }
}

#[test]
fn a_conflict_marker_is_rejected_and_a_misspelt_statement_is_reported() {
    let conflicted = format!("<<<<<<< HEAD\n{TRIANGLE}=======\n{TRIANGLE}>>>>>>> theirs\nf 1 2 3");
    assert_fails(
        load_standalone_model("m.obj", conflicted),
        &["m.obj", "line 1", "git conflict marker"],
    );
    let model =
        load_standalone_model("m.obj", format!("{TRIANGLE}o box\nusemlt wood\nf 1 2 3")).unwrap();
    assert_single_message(&model.warnings, &["m.obj", "line 5", "unknown OBJ statement"]);
}
