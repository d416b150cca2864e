//! Tests of transforms, rotations, shapes and colours.

use caffeine_math::{
    Aabb, Affine, Color, Frustum, Mat4, ParentSpace, Quat, Ray, Rect2D, Rotation, Vec2, Vec3,
};
use proptest::prelude::*;

fn any_vec3(range: std::ops::Range<f32>) -> impl Strategy<Value = Vec3> {
    proptest::array::uniform3(range).prop_map(Vec3::from)
}

fn any_rotation() -> impl Strategy<Value = Rotation> {
    any_vec3(-400.0..400.0).prop_map(|angles| Rotation::from_degrees(angles.x, angles.y, angles.z))
}

fn any_affine() -> impl Strategy<Value = Affine> {
    (any_vec3(-50.0..50.0), any_rotation(), any_vec3(0.2..4.0), any::<[bool; 3]>()).prop_map(
        |(position, rotation, size, mirrored)| {
            let scale = Vec3::from_fn(|i, _| if mirrored[i] { -size[i] } else { size[i] });
            Affine::new(position, rotation.quat(), scale)
        },
    )
}

fn is_close(a: Mat4, b: Mat4) -> bool {
    (a - b).amax() < 2e-3
}

proptest! {
    #[test]
    fn a_transformed_box_bounds_its_transformed_corners(a in any_affine(), corner in any_vec3(-9.0..9.0)) {
        let aabb = Aabb::from_corners(corner, Vec3::x());
        let expected = Aabb::from_points(aabb.corners().map(|point| a.transform_point(point))).unwrap();
        let transformed = aabb.transform_by(&a);
        prop_assert!((transformed.min - expected.min).amax() + (transformed.max - expected.max).amax() < 1e-3);
    }

    #[test]
    fn affine_products_and_inverses_match_matrices(a in any_affine(), b in any_affine()) {
        prop_assert!(is_close((a * b).to_matrix(), a.to_matrix() * b.to_matrix()));
        prop_assert!(is_close((a.inverse().unwrap() * a).to_matrix(), Mat4::identity()));
    }

    #[test]
    fn a_transform_scales_then_rotates_then_translates(position in any_vec3(-50.0..50.0), rotation in any_rotation(), scale in any_vec3(-4.0..4.0)) {
        let expected = Mat4::new_translation(&position) * rotation.quat().to_homogeneous() * Mat4::new_nonuniform_scaling(&scale);
        prop_assert!(is_close(Affine::new(position, rotation.quat(), scale).to_matrix(), expected));
    }

    #[test]
    fn compose_child_equals_the_matrix_product(parent in any_affine(), position in any_vec3(-50.0..50.0), rotation in any_rotation(), scale in any_vec3(-4.0..4.0)) {
        for rotation in [rotation.quat(), Quat::identity()] {
            prop_assert_eq!(ParentSpace::new(parent).compose_child(position, rotation, scale), parent * Affine::new(position, rotation, scale));
        }
    }

    #[test]
    fn simd_paths_match_the_reference_computations(a in any_affine(), corner in any_vec3(-9.0..9.0), half_size in any_vec3(0.0..120.0)) {
        prop_assert_eq!(a.is_mirrored(), a.linear().determinant() < 0.0);
        let (inner, outer) = (Aabb::from_corners(corner, Vec3::x()), Aabb::from_center(Vec3::y(), half_size));
        prop_assert_eq!(outer.contains_transformed_aabb(&inner, &a), outer.contains_aabb(&inner.transform_by(&a)));
    }

    #[test]
    fn a_decomposed_transform_recomposes(a in any_affine()) {
        let (rotation, scale) = a.to_rotation_and_scale(Quat::identity(), Vec3::repeat(1.0));
        prop_assert!(is_close(Affine::new(a.translation(), rotation, scale).to_matrix(), a.to_matrix()));
    }

    #[test]
    fn euler_angles_round_trip_through_a_quaternion(original in any_rotation()) {
        let angles = Rotation::from_quat(original.quat()).degrees();
        let rebuilt = Rotation::from_degrees(angles.x, angles.y, angles.z);
        prop_assert!(is_close(rebuilt.quat().to_homogeneous(), original.quat().to_homogeneous()));
    }
}

#[test]
fn yaw_and_pitch_introduce_no_roll() {
    let right = Rotation::from_degrees(35.0, 70.0, 0.0).quat() * Vec3::x();
    assert!(right.y.abs() < 1e-6);
}

#[test]
fn euler_angles_are_retained_until_composition() {
    let original = Rotation::from_degrees(0.0, 0.0, 370.0);
    assert_eq!(original.degrees(), Vec3::new(0.0, 0.0, 370.0));
    assert_eq!(original.then(Quat::identity()).degrees(), Vec3::new(0.0, 0.0, 10.0));
}

#[test]
fn a_singular_transform_has_no_inverse() {
    let flat = Affine::new(Vec3::zeros(), Quat::identity(), Vec3::new(0.0, 1.0, 1.0));
    assert_eq!(flat.inverse(), None);
}

#[test]
fn rectangles_include_their_edges() {
    let rect = Rect2D::from_corners(Vec2::new(4.0, 1.0), Vec2::new(0.0, 3.0));
    assert_eq!(rect, Rect2D::new(0.0, 1.0, 4.0, 2.0));
    assert!(rect.contains(Vec2::new(4.0, 3.0)));
    assert!(!rect.intersects(&Rect2D::new(4.1, 0.0, 1.0, 9.0)));
}

#[test]
fn colours_premultiply_in_linear_light() {
    let [r, g, b, a] = Color::new(0.5, 1.0, 0.0, 0.5).to_premultiplied_linear();
    assert!((r - 0.107).abs() < 1e-3);
    assert_eq!([g, b, a], [0.5, 0.0, 0.5]);
}

#[test]
fn rays_hit_boxes_planes_and_triangles_ahead_of_them() {
    let ray = Ray::new(Vec3::new(0.0, 1.0, 5.0), Vec3::z() * -3.0);
    let box_at = |y, z| Aabb::from_center(Vec3::new(0.0, y, z), Vec3::repeat(1.0));
    let boxes =
        [box_at(0.0, 0.0), box_at(1.0, 5.0), box_at(1.0, 7.0), box_at(-0.1, 0.0), Aabb::EMPTY];
    assert_eq!(
        boxes.map(|aabb| ray.intersect_aabb(&aabb)),
        [Some(4.0), Some(0.0), None, None, None]
    );
    assert_eq!(
        [Vec3::z(), Vec3::y()].map(|normal| ray.intersect_plane(Vec3::zeros(), normal)),
        [Some(5.0), None]
    );
    let triangle = |top, z| [[-1.0, 0.0, z], [1.0, 0.0, z], [0.0, top, z]].map(Vec3::from);
    let triangles =
        [triangle(2.0, 1.0), triangle(0.9, 1.0), triangle(2.0, 6.0), triangle(0.0, 1.0)];
    assert_eq!(
        triangles.map(|vertices| ray.intersect_triangle(vertices)),
        [Some(4.0), None, None, None]
    );
}

#[test]
fn a_frustum_distinguishes_contained_intersecting_and_outside() {
    // The identity's frustum spans −1 to 1 in X and Y, and 0 to 1 in depth.
    let frustum = Frustum::from_matrix(&Mat4::identity());
    let boxes =
        [0.0, 1.0, 1.3].map(|x| Aabb::from_center(Vec3::new(x, 0.0, 0.5), Vec3::repeat(0.2)));
    assert_eq!(boxes.map(|aabb| frustum.contains_aabb(&aabb)), [true, false, false]);
    assert_eq!(boxes.map(|aabb| frustum.intersects(&aabb)), [true, true, false]);
    assert!(frustum.intersects_sphere(-Vec3::z(), 1.1) && !frustum.contains(Vec3::z() * -0.1));
    assert!(!frustum.intersects(&Aabb::EMPTY));
}

#[test]
fn a_colour_round_trips_through_linear_rgb() {
    let color = Color::new(0.02, 0.5, 1.0, 0.25);
    let round_trip = Color::from_linear(color.to_linear(), color.a).to_array();
    assert!(round_trip.iter().zip(color.to_array()).all(|(a, b)| (a - b).abs() < 1e-6));
    assert_eq!(Color::from_linear([-1.0, f32::NAN, 9.0], 2.0), Color::new(0.0, 0.0, 1.0, 1.0));
}

#[test]
fn generalized_inverse_recovers_every_reachable_point() {
    let tilt =
        Affine::new(Vec3::x(), Rotation::from_degrees(30.0, 20.0, 10.0).quat(), Vec3::repeat(2.0));
    let point = Vec3::new(3.0, -4.0, 5.0);
    for scale in [[1.0, 1.0, 0.0], [0.0, -2.0, 1.0], [0.0, 3.0, 0.0], [0.0; 3], [1.0, 1.0, 1e-30]] {
        let flatten = Affine::new(Vec3::new(100.0, 0.0, 0.0), Quat::identity(), scale.into());
        for transform in [flatten, flatten * tilt, tilt * flatten] {
            let reachable = transform.transform_point(Vec3::new(point.x, point.y, 0.0));
            let local = transform.generalized_inverse().unwrap().transform_point(reachable);
            assert!((transform.transform_point(local) - reachable).norm() < 1e-3, "{transform:?}");
        }
    }
    assert_eq!(tilt.generalized_inverse(), tilt.inverse());
}
