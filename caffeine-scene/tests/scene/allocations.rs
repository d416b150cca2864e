//! A counting global allocator, and tests for the allocations and interpolation of steady-state
//! ticks and frames.
#![expect(unsafe_code, reason = "counting allocations needs an allocator")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
};

use caffeine_ecs::{Transform, World};
use caffeine_render::{
    DrawStats, Light, MeshRenderer, RenderDevice, RenderTarget, SpriteRenderer, Text,
};
use caffeine_scene::{ChangeSink, GameScreen, Scripts, TickUpdate, TickView};

use crate::script_fixture::ScriptFixture;

thread_local! {
    static ALLOCATION_COUNT: Cell<usize> = const { Cell::new(0) };
    static ALLOCATED_BYTES: Cell<usize> = const { Cell::new(0) };
    static FREED_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// Returns the result of `operation` and the total megabytes that it allocated on this thread,
/// including freed memory.
pub(crate) fn measure_allocated_megabytes<T>(operation: impl FnOnce() -> T) -> (T, usize) {
    ALLOCATED_BYTES.set(0);
    (operation(), ALLOCATED_BYTES.get() >> 20)
}

/// Returns the number of allocations that `operation` makes on this thread.
pub(crate) fn count_allocations(operation: impl FnOnce()) -> usize {
    ALLOCATION_COUNT.set(0);
    operation();
    ALLOCATION_COUNT.get()
}

/// Returns the number of bytes by which `operation` grows the heap on this thread.
#[cfg(feature = "physics")]
pub(crate) fn measure_heap_growth(operation: impl FnOnce()) -> isize {
    ALLOCATED_BYTES.set(0);
    FREED_BYTES.set(0);
    operation();
    ALLOCATED_BYTES.get() as isize - FREED_BYTES.get() as isize
}

struct CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

// SAFETY: every call is forwarded to `System`, and updating the counters does not allocate.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATION_COUNT.set(ALLOCATION_COUNT.get() + 1);
        ALLOCATED_BYTES.set(ALLOCATED_BYTES.get() + layout.size());
        // SAFETY: the caller upholds the contract of `GlobalAlloc::alloc` for `layout`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        FREED_BYTES.set(FREED_BYTES.get() + layout.size());
        // SAFETY: the caller guarantees that `alloc` returned `pointer` for `layout`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Returns the minimum allocation counts of a tick and of the following frame, and the last frame's
/// stats, while scripts move `sprite_count` sprites.
fn measure_steady_state(sprite_count: usize) -> (usize, usize, DrawStats) {
    let mut fixture = ScriptFixture::new();
    let source = "return { on_tick = function(actor)
                    local x, y, z = actor:get_position()
                    actor:set_position(x + 1, y, z)
                    local _ = actor.SpriteRenderer.flipX
                  end }";
    let scripts = Scripts::from_script(fixture.write("mover.lua", source).unwrap());
    for _ in 0..sprite_count {
        fixture.world.spawn((
            Transform::from_xyz(9.0, 9.0, 0.0),
            SpriteRenderer::default(),
            scripts.clone(),
        ));
    }
    let device = RenderDevice::noop();
    let target = RenderTarget::new(&device, 1280, 720).unwrap();
    let mut screen = GameScreen::new(&device, fixture.launch().assets, fixture.log.clone());
    let mut game = fixture.start();
    let mut update = TickUpdate {
        changes: GameScreen::create_change_sink(),
        view: TickView::default(),
        tick_count: 1,
    };
    let mut minimum = (usize::MAX, usize::MAX, DrawStats::default());
    for _ in 0..12 {
        let tick_allocations = count_allocations(|| {
            game.tick(&[]);
            update.changes.collect_changes(&mut game.level_mut().world, false);
        });
        ALLOCATION_COUNT.set(0);
        screen.receive(&mut update);
        let stats = screen.draw(&target, 0.5).unwrap();
        minimum = (minimum.0.min(tick_allocations), minimum.1.min(ALLOCATION_COUNT.take()), stats);
    }
    minimum
}

#[test]
fn steady_state_allocations_are_independent_of_scripted_sprite_count() {
    let (few_tick, few_frame, _) = measure_steady_state(10);
    let (tick, frame, stats) = measure_steady_state(3000);
    assert_eq!((tick, frame), (few_tick, few_frame));
    assert!(tick < 20, "{tick} allocations in a tick");
    assert_eq!((stats.draw_calls, stats.uploaded_bytes, stats.sorted), (1, 3000 * 12, false));
}

#[test]
fn entity_that_starts_moving_interpolates_from_its_rendered_position() {
    let mut world = World::new();
    let start = Transform::from_xyz(10.0, 0.0, 0.0);
    let ids = [
        world.spawn((start, SpriteRenderer::default())),
        world.spawn((start, MeshRenderer::default())),
        world.spawn((start, Light::point())),
        world.spawn((start, Text::default())),
    ];
    let fixture = ScriptFixture::new();
    let device = RenderDevice::noop();
    let mut screen = GameScreen::new(&device, fixture.launch().assets, fixture.log.clone());
    let mut update = TickUpdate {
        changes: GameScreen::create_change_sink(),
        view: TickView::default(),
        tick_count: 1,
    };
    for x in [10.0, 20.0] {
        world.query_mut::<&mut Transform>().for_each(|transform| transform.position.x = x);
        update.changes.collect_changes(&mut world, false);
        screen.receive(&mut update);
    }
    screen.draw(&RenderTarget::new(&device, 64, 64).unwrap(), 0.5).unwrap();
    let poses = ids.map(|id| screen.renderer.pose(world.entity(id).unwrap().slot()).unwrap());
    assert_eq!(poses.map(|pose| pose.translation().x), [15.0; 4]);
}

#[test]
fn garbage_is_collected_after_scene_starts() {
    let mut fixture = ScriptFixture::new();
    let source =
        "return { on_tick = function() for i = 1, 1000 do local _ = ('x'):rep(1000) .. i end end }";
    fixture.spawn_scripted("litterer", source);
    let mut game = fixture.run_ticks(3);
    let before = FREED_BYTES.get();
    for _ in 0..20 {
        game.tick(&[]);
    }
    assert!((FREED_BYTES.get() - before) >> 20 > 30);
}
