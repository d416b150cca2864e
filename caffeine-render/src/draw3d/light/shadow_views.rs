//! Computes the view-projection matrices of shadow maps: cascades, spot frustums and cube faces.

use caffeine_ecs::Slot;
use caffeine_math::{Aabb, Frustum, Mat4, Quat, Vec2, Vec3};

use super::{LightInstance, LightKind};
use crate::camera::{
    build_perspective_matrix,
    view::{CameraView, reverse_depth},
};

/// The number of shadow maps per directional light.
pub(crate) const CASCADE_COUNT: usize = 4;
/// The far end of each cascade, as a fraction of the shadow distance.
const CASCADE_ENDS: [f32; CASCADE_COUNT] = [0.04, 0.12, 0.35, 1.0];
/// The factor that widens every map, so that filtering near its edge samples valid texels.
const MARGIN_FACTOR: f32 = 1.03;
/// The widest half-angle of a spot light with one map. A wider one uses six, like a point light.
const MAX_SINGLE_MAP_ANGLE: f32 = 55_f32.to_radians();

/// The view of one shadow map. Equal views give equal maps until an instance changes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ShadowView {
    /// With reversed depth.
    pub(crate) clip_from_world: Mat4,
    /// The world width of the map, at a distance of 1 if it has perspective.
    pub(crate) width: f32,
    pub(crate) light: Slot,
}

impl ShadowView {
    pub(crate) fn frustum(&self) -> Frustum {
        Frustum::from_matrix(&self.clip_from_world)
    }
}

/// Returns the number of shadow maps that a point or spot light needs.
pub(crate) fn count_local_views(light_instance: &LightInstance) -> usize {
    if light_instance.light.kind == LightKind::Spot
        && light_instance.get_cone_angles()[1] <= MAX_SINGLE_MAP_ANGLE
    {
        1
    } else {
        6
    }
}

/// Returns one view for a narrow spot light, or else views along +X, −X, +Y, −Y, +Z and −Z.
pub(crate) fn compute_local_views(light_instance: &LightInstance) -> Vec<ShadowView> {
    let view = |direction: Vec3, slope: f32| {
        let near = (light_instance.range() / 10.0).min(0.02);
        let slope = slope * MARGIN_FACTOR;
        let projection = reverse_depth(build_perspective_matrix(
            Vec2::repeat(slope),
            near,
            light_instance.range(),
        ));
        let view = compute_look_rotation(direction).to_homogeneous()
            * Mat4::new_translation(&-light_instance.position);
        ShadowView {
            clip_from_world: projection * view,
            width: 2.0 * slope,
            light: light_instance.slot,
        }
    };
    match count_local_views(light_instance) {
        1 => vec![view(
            light_instance.direction,
            light_instance.get_cone_angles()[1].tan().max(0.01),
        )],
        _ => (0..6).map(|face| view(Vec3::ith(face / 2, [1.0, -1.0][face % 2]), 1.0)).collect(),
    }
}

/// Returns the rotation that maps `direction` to −Z.
fn compute_look_rotation(direction: Vec3) -> Quat {
    let up = if direction.y.abs() > 0.99 { Vec3::z() } else { Vec3::y() };
    Quat::look_at_rh(&direction, &up)
}

/// The slices of a camera's view that directional lights cover with one map each.
pub(crate) struct Cascades {
    /// The depth at which each slice ends.
    pub(crate) ends: [f32; CASCADE_COUNT],
    /// The bounding sphere of each slice. Its size is invariant under camera rotation, so shadows
    /// do not shimmer.
    spheres: [(Vec3, f32); CASCADE_COUNT],
    scene_bounds: Aabb,
}

impl Cascades {
    /// `scene_bounds` encloses all shadow casters and receivers.
    pub(crate) fn new(view: &CameraView, scene_bounds: Aabb, shadow_distance: f32) -> Self {
        let slices: [[f32; 2]; CASCADE_COUNT] = if view.is_perspective() {
            let ends = CASCADE_ENDS
                .map(|fraction| fraction * shadow_distance.max(0.01).min(view.compute_far_depth()));
            std::array::from_fn(|i| [i.checked_sub(1).map_or(0.0, |i| ends[i]), ends[i]])
        } else {
            // An orthographic view has the same scale at every depth, so one map covers the scene's
            // depth range.
            let [near, far] = project_bounds(view.forward, &scene_bounds)
                .map(|distance| distance + view.depth_plane().w);
            let step = 0.2 / view.clip_from_view.m22;
            let (near, far) =
                ((near.max(0.0) / step).floor(), (far.min(view.compute_far_depth()) / step).ceil());
            // The last tenth of the last slice fades out.
            [[near * step, far.max(near + 1.0) * step / 0.9]; CASCADE_COUNT]
        };
        let spheres = slices.map(|slice| compute_slice_sphere(view, slice));
        Self { ends: slices.map(|[_, end]| end), spheres, scene_bounds }
    }

    /// Returns the cascade views of a directional light, for maps that are `map_size` texels wide.
    pub(crate) fn compute_views(
        &self,
        light_instance: &LightInstance,
        map_size: u32,
    ) -> [ShadowView; CASCADE_COUNT] {
        let light_from_world = compute_look_rotation(light_instance.direction);
        self.spheres.map(|(center, radius)| {
            let radius = radius * MARGIN_FACTOR;
            // Snapping to whole texels keeps edges stable, and keeps a cached map valid over small
            // moves.
            let texel_size = 2.0 * radius / map_size as f32;
            let center = light_from_world * center;
            let middle =
                center.xy().map(|coordinate| (coordinate / texel_size).round() * texel_size);
            // Extend the near plane to the first potential caster.
            let first =
                project_bounds(light_instance.direction, &self.scene_bounds)[0].min(-center.z);
            let near = (first / radius - 0.01).floor() * radius;
            let far = (-center.z / radius + 1.0).ceil() * radius;
            let scale = Vec3::new(1.0 / radius, 1.0 / radius, 1.0 / (far - near));
            let projection =
                Mat4::new_nonuniform_scaling(&scale).prepend_translation(&(-middle).push(far));
            let clip_from_world = projection * light_from_world.to_homogeneous();
            ShadowView { clip_from_world, width: 2.0 * radius, light: light_instance.slot }
        })
    }
}

/// Returns the minimum and maximum of `bounds` projected onto `direction`.
fn project_bounds(direction: Vec3, bounds: &Aabb) -> [f32; 2] {
    let middle = direction.dot(&bounds.center());
    let half_extent = direction.abs().dot(&bounds.half_size());
    [middle - half_extent, middle + half_extent]
}

/// Returns the smallest sphere around the frustum of `view` between depths `near` and `far`.
fn compute_slice_sphere(view: &CameraView, [near, far]: [f32; 2]) -> (Vec3, f32) {
    let projection = view.clip_from_view;
    let corner = projection.m11.recip().hypot(projection.m22.recip());
    let [near_radius, far_radius] =
        [near, far].map(|slice_depth| corner * (projection.m44 - projection.m43 * slice_depth));
    let equidistant_depth =
        (near + far + (far_radius.powi(2) - near_radius.powi(2)) / (far - near)) / 2.0;
    let depth = equidistant_depth.min(far);
    (view.eye + view.forward * depth, far_radius.hypot(far - depth))
}
