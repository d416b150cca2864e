//! Microbenchmarks of the batch renderer and the camera, on the no-op device.

use std::hint::black_box;

use caffeine_ecs::{Transform, World};
use caffeine_math::{Color, Rect2D, Rotation, Vec2};
use caffeine_render::{BatchRenderer, Camera2D, RenderDevice, RenderTarget, SpriteRenderer};
use criterion::{BenchmarkId, Criterion, Throughput};

fn generate_transform(index: u32) -> Transform {
    Transform::from_xyz(
        (index * 37 % 1200) as f32 - 600.0,
        (index * 91 % 700) as f32 - 350.0,
        (index % 101) as f32,
    )
}

type Mutation = fn(&mut World, f32);

const MUTATIONS: [(&str, Mutation); 5] = [
    ("still", |_, _| {}),
    ("moving", |world, sign| {
        world.query_mut::<&mut Transform>().for_each(|transform| transform.position.x += sign)
    }),
    ("turning", |world, sign| {
        let rotation = Rotation::from_degrees(0.0, 0.0, sign);
        world.query_mut::<&mut Transform>().for_each(|transform| transform.rotation = rotation);
    }),
    ("tinting", |world, sign| {
        world
            .query_mut::<&mut SpriteRenderer>()
            .for_each(|sprite| sprite.color.g = 0.5 + sign / 4.0)
    }),
    ("replacing a tenth", |world, _| {
        let oldest: Vec<_> = world
            .entities()
            .take(world.len() / 10)
            .map(|entity| (entity.id(), *entity.transform()))
            .collect();
        for (id, transform) in oldest {
            world.despawn(id);
            world.spawn((transform, SpriteRenderer::default()));
        }
    }),
];

fn bench_batch_renderer(criterion: &mut Criterion) {
    let device = RenderDevice::noop();
    let target =
        RenderTarget::new(&device, 1280, 720).expect("cannot create a 1280x720 render target");
    let mut group = criterion.benchmark_group("batch renderer");
    for count in [1000, 50_000] {
        group.throughput(Throughput::Elements(count.into()));
        for (name, mutate) in MUTATIONS {
            let mut world = World::new();
            let mut renderer = BatchRenderer::new(&device);
            let mut sign = 1.0;
            for index in 0..count {
                world.spawn((generate_transform(index), SpriteRenderer::default()));
            }
            group.bench_function(BenchmarkId::new(name, count), |bencher| {
                bencher.iter(|| {
                    sign = -sign;
                    mutate(&mut world, sign);
                    renderer.sync(&mut world);
                    renderer.draw(&target, Color::BLACK)
                });
            });
        }
        let mut renderer = BatchRenderer::new(&device);
        let mut shift = 0;
        group.bench_function(BenchmarkId::new("submitted", count), |bencher| {
            bencher.iter(|| {
                shift ^= 1;
                for index in shift..count + shift {
                    renderer
                        .submit(&SpriteRenderer::default(), &generate_transform(index).to_affine());
                }
                renderer.draw(&target, Color::BLACK)
            });
        });
    }
}

fn bench_camera(criterion: &mut Criterion) {
    let mut world = World::new();
    let mut camera = Camera2D::new();
    let target = world.spawn(());
    world.propagate_transforms();
    camera.set_rotation(30.0);
    camera.set_bounds(Rect2D::new(-5000.0, -5000.0, 10_000.0, 10_000.0));
    camera.follow(target, Camera2D::DEFAULT_SMOOTHING);
    let mut group = criterion.benchmark_group("camera");
    group.bench_function("update at rest", |bencher| {
        bencher.iter(|| camera.update(black_box(0.016), &world))
    });
    group.bench_function("update while shaking", |bencher| {
        bencher.iter(|| {
            camera.shake(5.0, 1.0);
            camera.update(black_box(0.016), &world);
        });
    });
    group.bench_function("world to screen", |bencher| {
        bencher.iter(|| black_box(&camera).world_to_screen(black_box(Vec2::x())))
    });
    let rect = Rect2D::new(100.0, 100.0, 32.0, 32.0);
    group.bench_function("is visible", |bencher| {
        bencher.iter(|| black_box(&camera).is_visible(black_box(rect)))
    });
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    bench_batch_renderer(&mut criterion);
    bench_camera(&mut criterion);
    criterion.final_summary();
}
