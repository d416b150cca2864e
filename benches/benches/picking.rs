//! Benchmarks ray picking through the bounding volume hierarchies against a brute-force search.

use caffeine_ecs::{AssetId, Transform, World};
use caffeine_math::{Aabb, Ray, Vec3};
use caffeine_render::{
    BuiltinMesh, Mesh, MeshPart, MeshRenderer, PreparedMesh, RenderDevice, SceneRenderer, Vertex,
};
use criterion::Criterion;
use fastrand::Rng;

/// Everything lies within this distance of the origin along each axis.
const HALF_EXTENT: f32 = 200.0;

/// Returns the distance to a ray's nearest hit.
type Pick<'a> = &'a dyn Fn(&Ray) -> Option<f32>;

fn generate_point(random: &mut Rng) -> Vec3 {
    Vec3::from_fn(|_, _| (random.f32() * 2.0 - 1.0) * HALF_EXTENT)
}

/// Times both methods on the same rays, which start above the scene and cross all of it.
fn compare_methods(
    criterion: &mut Criterion,
    name: &str,
    renderer: &SceneRenderer,
    brute_force: Pick,
) {
    let mut group = criterion.benchmark_group(name);
    let bvh = |ray: &Ray| Some(renderer.cast_ray(*ray).hit?.distance);
    for (method, pick) in [("hierarchy", &bvh as Pick), ("every one", brute_force)] {
        let mut random = Rng::with_seed(1);
        group.bench_function(method, |bencher| {
            bencher.iter(|| {
                let origin = generate_point(&mut random) + Vec3::y() * HALF_EXTENT * 2.0;
                pick(&Ray::new(origin, generate_point(&mut random) / 2.0 - origin))
            });
        });
    }
}

fn bench_objects(criterion: &mut Criterion) {
    let mut world = World::new();
    let mut random = Rng::with_seed(0);
    let spawn_cube = |_| {
        let position = generate_point(&mut random);
        world.spawn((Transform { position, ..Transform::default() }, MeshRenderer::default()));
        Aabb::from_center(position, Vec3::repeat(0.5))
    };
    // The cheapest brute-force test: world bounds are precomputed, and no triangle is tested.
    let boxes: Vec<_> = (0..100_000).map(spawn_cube).collect();
    let mut renderer = SceneRenderer::new(&RenderDevice::noop());
    renderer.sync(&mut world);
    compare_methods(criterion, "pick among 100,000 objects", &renderer, &|ray| {
        boxes.iter().filter_map(|bounds| ray.intersect_aabb(bounds)).reduce(f32::min)
    });
}

fn bench_triangles(criterion: &mut Criterion) {
    const SIDE: u32 = 709;
    let corner = BuiltinMesh::Plane.to_mesh().parts[0].vertices[0];
    let vertex = |i: u32| {
        let [x, z] =
            [i % SIDE, i / SIDE].map(|n| (n as f32 / SIDE as f32 * 2.0 - 1.0) * HALF_EXTENT);
        Vertex { position: [x, (x / 9.0).sin() * (z / 7.0).cos() * 10.0, z], ..corner }
    };
    let quad = |i: u32| [i, i + SIDE, i + 1, i + 1, i + SIDE, i + SIDE + 1];
    let terrain = MeshPart {
        vertices: (0..SIDE * SIDE).map(vertex).collect(),
        indices: (0..SIDE - 1)
            .flat_map(|row| (row * SIDE..).take(SIDE as usize - 1))
            .flat_map(quad)
            .collect(),
        ..MeshPart::default()
    };
    let position = |index: u32| Vec3::from(terrain.vertices[index as usize].position);
    let triangles: Vec<_> =
        terrain.indices.as_chunks::<3>().0.iter().map(|indices| indices.map(position)).collect();

    let mut world = World::new();
    let id = AssetId::random();
    world.spawn((MeshRenderer::new(id),));
    let mut renderer = SceneRenderer::new(&RenderDevice::noop());
    renderer
        .set_mesh(id, &PreparedMesh::new(Mesh { parts: vec![terrain] }))
        .expect("cannot upload the terrain mesh");
    renderer.sync(&mut world);
    compare_methods(criterion, "pick on a million triangles", &renderer, &|ray| {
        triangles.iter().filter_map(|&triangle| ray.intersect_triangle(triangle)).reduce(f32::min)
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    bench_objects(&mut criterion);
    bench_triangles(&mut criterion);
    criterion.final_summary();
}
