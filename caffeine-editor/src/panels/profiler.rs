//! The Profiler panel: CPU frame times, named scopes and draw statistics.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use caffeine_ecs::{World, profile::ScopeTiming};
use caffeine_math::Rect2D;
use caffeine_render::DrawStats;

use super::{Panel, PanelFrame};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
};

/// The number of recent frames that the statistics cover.
const SAMPLE_COUNT: usize = 120;

/// Shows a graph of recent CPU frame times, with named scopes and draw statistics.
pub struct ProfilerPanel {
    /// The top-level scopes. The graph shows the first.
    scopes: Vec<ScopeSamples>,
    /// The statistics of the scene's last draw.
    pub(crate) stats: DrawStats,
}

struct ScopeSamples {
    name: &'static str,
    /// The durations of its most recent runs, in milliseconds.
    times: VecDeque<f32>,
    children: Vec<ScopeSamples>,
}

impl ProfilerPanel {
    /// The window title.
    pub const TITLE: &str = "Profiler";

    /// Creates the panel with no samples.
    pub fn new() -> Self {
        Self { scopes: Vec::new(), stats: DrawStats::default() }
    }

    /// Records this frame's `time` for `scope`. A game can add scopes of its own.
    pub fn record(&mut self, scope: &'static str, time: Duration) {
        get_or_insert_scope(&mut self.scopes, scope).push_sample(time);
    }

    /// Calls `function` and records its duration under `scope`.
    pub fn measure<T>(&mut self, scope: &'static str, function: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = function();
        self.record(scope, start.elapsed());
        result
    }

    /// Records the `timings` of one frame or tick, as [`profile::record`](caffeine_ecs::profile::record)
    /// returns them. Nested scopes are listed under their parents.
    pub fn record_timings(&mut self, timings: &[ScopeTiming]) {
        record_tree(&mut self.scopes, timings);
    }

    /// Records the `duration` of a logic tick, with the `timings` of its scopes under it.
    pub fn record_tick(&mut self, duration: Duration, timings: &[ScopeTiming]) {
        let tick = get_or_insert_scope(&mut self.scopes, "Logic tick");
        tick.push_sample(duration);
        record_tree(&mut tick.children, timings);
    }

    /// Lists the nested scopes of `path` before they have samples, and so ahead of their siblings.
    pub(crate) fn declare_scopes(&mut self, path: &[&'static str]) {
        let mut scopes = &mut self.scopes;
        for name in path {
            scopes = &mut get_or_insert_scope(scopes, name).children;
        }
    }

    /// Draws the panel alone for one frame, with the `stats` of the scene's last draw.
    pub fn render(
        &mut self,
        gui: &Gui,
        world: &mut World,
        context: &mut EditorContext,
        stats: DrawStats,
    ) {
        self.stats = stats;
        PanelFrame::new(world, context).render(gui, self);
    }

    fn draw_graph(&self, gui: &Gui) {
        gui.dummy(gui.content_region_avail().map(|side| side.max(1.0)));
        let Some(ScopeSamples { name, times, .. }) = self.scopes.first() else { return };
        let area = gui.item_rect();
        let max_ms = find_max(times).max(1.0).log2().ceil().exp2();
        gui.mark("frame graph");
        gui.draw_rounded_rect(area, theme::FIELD, true);
        let width = area.width / SAMPLE_COUNT as f32;
        for (age, time) in times.iter().rev().enumerate() {
            let x = area.max().x - (age as f32 + 0.5) * width;
            let height = time / max_ms * (area.height - gui.frame_height());
            gui.draw_line(
                [x, area.max().y].into(),
                [x, area.max().y - height].into(),
                theme::with_alpha(theme::ACCENT, 0.8),
                (width - 1.0).max(1.0),
            );
        }
        let caption = Rect2D::new(
            area.x + gui.px(7.0),
            area.y,
            area.width - gui.px(14.0),
            gui.frame_height(),
        );
        gui.draw_truncated_text(&format!("{name}, up to {max_ms} ms"), caption, 0.0, theme::DIM);
    }
}

impl Panel for ProfilerPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, .. }: PanelFrame) {
        let width = gui.content_region_avail()[0];
        gui.child_window("graph")
            .size([(width * 0.4).max(1.0), 0.0])
            .build(|| self.draw_graph(gui));
        gui.same_line();
        gui.child_window("scopes").size([(width * 0.35).max(1.0), 0.0]).build(|| {
            draw_table_row(gui, theme::DIM, 0, "Scope, in ms", &["Average", "Most"]);
            // The graph's scope comes last, or its long tree would push the others out of view.
            for scope in self.scopes.iter().skip(1).chain(self.scopes.first()) {
                scope.draw_rows(gui, 0);
            }
        });
        gui.same_line();
        gui.child_window("counts").build(|| {
            let DrawStats { draw_calls, sprites, tiles, meshes, triangles, lights, .. } =
                self.stats;
            let counts = [
                ("Entities", world.len()),
                ("Draw calls", draw_calls),
                ("Sprites drawn", sprites),
                ("Tiles drawn", tiles),
                ("Meshes drawn", meshes),
                ("Triangles", triangles),
                ("Lights", lights),
            ];
            draw_table_row(gui, theme::DIM, 0, "Scene", &["Count"]);
            for (name, count) in counts {
                draw_table_row(gui, theme::TEXT, 0, name, &[&count.to_string()]);
            }
        });
    }
}

impl Default for ProfilerPanel {
    fn default() -> Self {
        Self::new()
    }
}

impl ScopeSamples {
    fn push_sample(&mut self, time: Duration) {
        if self.times.len() == SAMPLE_COUNT {
            self.times.pop_front();
        }
        self.times.push_back(time.as_secs_f32() * 1e3);
    }

    fn draw_rows(&self, gui: &Gui, depth: usize) {
        let average = self.times.iter().sum::<f32>() / self.times.len().max(1) as f32;
        let maximum = find_max(&self.times);
        draw_table_row(
            gui,
            theme::TEXT,
            depth,
            self.name,
            &[&format!("{average:.2}"), &format!("{maximum:.2}")],
        );
        for child in &self.children {
            child.draw_rows(gui, depth + 1);
        }
    }
}

fn get_or_insert_scope<'a>(
    scopes: &'a mut Vec<ScopeSamples>,
    name: &'static str,
) -> &'a mut ScopeSamples {
    let index = scopes.iter().position(|scope| scope.name == name).unwrap_or_else(|| {
        scopes.push(ScopeSamples { name, times: VecDeque::new(), children: Vec::new() });
        scopes.len() - 1
    });
    &mut scopes[index]
}

/// Adds `timings`, which are in depth-first order, to the sibling `scopes` and their descendants.
fn record_tree(scopes: &mut Vec<ScopeSamples>, mut timings: &[ScopeTiming]) {
    while let [timing, rest @ ..] = timings {
        let descendant_count = rest.iter().take_while(|next| next.depth > timing.depth).count();
        let scope = get_or_insert_scope(scopes, timing.name);
        scope.push_sample(timing.duration);
        record_tree(&mut scope.children, &rest[..descendant_count]);
        timings = &rest[descendant_count..];
    }
}

fn find_max(times: &VecDeque<f32>) -> f32 {
    times.iter().copied().fold(0.0, f32::max)
}

/// Draws a table row: `name` indented by `depth`, then `numbers` in right-aligned columns.
fn draw_table_row(gui: &Gui, color: theme::Rgba, depth: usize, name: &str, numbers: &[&str]) {
    gui.dummy([gui.content_region_avail()[0].max(1.0), gui.text_line_height()]);
    gui.mark(format_args!("{:1$}{name}: {2}", "", depth * 2, numbers.join(" ")));
    let indent = depth as f32 * gui.px(12.0);
    let area = gui.item_rect();
    let column_width = gui.px(66.0);
    let start = area.max().x - gui.px(6.0) - column_width * numbers.len() as f32;
    gui.draw_truncated_text(
        name,
        Rect2D { x: area.x + gui.px(6.0) + indent, width: start - area.x - indent, ..area },
        0.0,
        color,
    );
    for (index, number) in numbers.iter().enumerate() {
        gui.draw_truncated_text(
            number,
            Rect2D { x: start + column_width * index as f32, width: column_width, ..area },
            1.0,
            color,
        );
    }
}
