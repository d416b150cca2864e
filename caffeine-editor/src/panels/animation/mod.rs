//! The Animation panel, which edits a sprite animator's sheet grid and clips.

mod timeline;

use caffeine_ecs::{Component, EntityRef, Field, World};
use caffeine_render::SpriteRenderer;
use caffeine_scene::{
    Edit,
    animation::{AnimationClip, SpriteAnimator},
};
use lucide_icons::Icon;

use self::timeline::Timeline;
use super::{
    Panel, PanelFrame,
    inspector::FieldForm,
    make_unique_name,
    sheet::{SheetGrid, SheetView, draw_add_columns_button},
};
use crate::{
    context::EditorContext,
    gui::{Gui, theme},
    previews::thumbnails::PreviewImage,
};

/// The animator fields that define its sheet's grid.
pub(super) const SLICING_FIELDS: [&str; 4] = ["frameSize", "columns", "margin", "spacing"];
/// The maximum number of frames that one drag over the sheet adds.
const MAX_FRAMES_PER_DRAG: usize = 1024;

/// Slices the selected sprite's sheet into frames, and edits and previews its clips.
pub struct AnimationPanel {
    /// The index of the selected clip.
    clip_index: usize,
    timeline: Timeline,
    form: FieldForm,
    sheet: SheetView,
}

impl AnimationPanel {
    /// The window title.
    pub const TITLE: &str = "Animation";

    /// Creates the panel.
    pub fn new() -> Self {
        Self {
            clip_index: 0,
            timeline: Timeline::default(),
            form: FieldForm::default(),
            sheet: SheetView::default(),
        }
    }

    /// Draws the panel alone for one frame.
    pub fn render(&mut self, gui: &Gui, world: &mut World, context: &mut EditorContext) {
        PanelFrame::new(world, context).render(gui, self);
    }

    fn draw_columns(
        &mut self,
        gui: &Gui,
        world: &World,
        context: &mut EditorContext,
        image: &PreviewImage,
        animator: &mut SpriteAnimator,
    ) {
        let width = gui.content_region_avail()[0];
        let [sheet_width, sheet_height] = image.full_size;
        let column = |name: &'static str, fraction: f32| {
            gui.child_window(name).size([(width * fraction).max(1.0), 0.0])
        };
        column("slicing", 0.24).build(|| {
            gui.draw_heading("Sheet", &[]);
            let hidden = ["clips", "clip", "playing", "speed"];
            self.form.show_overrides_of(world, context, "SpriteAnimator", None);
            if let Some((new, _)) =
                self.form.edit_copy(gui, world, context, "Sheet", animator, &hidden)
            {
                let fitted_columns =
                    new.compute_grid_size(sheet_width, sheet_height).0.clamp(1, 16_384);
                let columns =
                    if new.columns == animator.columns { fitted_columns } else { new.columns };
                *animator = SpriteAnimator { columns, ..new };
            }
            let fitting_count = animator.compute_grid_size(sheet_width, sheet_height).0.min(16_384);
            if let Some(renumber) = draw_add_columns_button(gui, animator.columns, fitting_count) {
                animator.columns = fitting_count;
                for frame in animator.clips.iter_mut().flat_map(|clip| &mut clip.frames) {
                    *frame = renumber(*frame);
                }
            }
            gui.draw_hint("Click or drag over frames to add them to the clip.");
        });
        gui.same_line();
        let grid = SheetGrid {
            first_cell: animator.region(0),
            stride: animator.frame_size + animator.spacing,
            dimensions: [animator.columns, animator.compute_grid_size(sheet_width, sheet_height).1],
        };
        self.sheet.draw(gui, [(width * 0.3).max(1.0), 0.0], image, grid, |sheet| {
            let Some(clip) = animator.clips.get_mut(self.clip_index) else { return };
            sheet.for_each_visible(|index, area| {
                clip.frames.contains(&index).then(|| sheet.draw_highlight(area, theme::ACCENT));
            });
            let Some(block) = sheet.block else { return };
            sheet.draw_highlight(sheet.get_screen_rect(block), theme::TEXT);
            clip.frames.extend(grid.indices(block).take(if sheet.is_released {
                MAX_FRAMES_PER_DRAG
            } else {
                0
            }));
        });
        gui.same_line();
        column("clips", 0.13).build(|| self.draw_clip_list(gui, animator));
        gui.same_line();
        gui.child_window("clip").build(|| {
            let Some(old) = animator.clips.get(self.clip_index) else {
                return gui.draw_hint("Press + to make a clip.");
            };
            let _clip = gui.push_id_usize(self.clip_index);
            let mut clip = old.clone();
            self.timeline.draw(gui, image, animator, &mut clip);
            self.form.show_overrides_of(
                world,
                context,
                "SpriteAnimator",
                Some(("clips", self.clip_index)),
            );
            let edited =
                self.form.edit_copy(gui, world, context, "Clip", &clip, &["frames", "events"]);
            let clip = edited.map_or(clip, |(clip, _)| clip);
            if animator.clip == old.name {
                animator.clip = clip.name.clone();
            }
            animator.clips[self.clip_index] = clip;
        });
    }

    fn draw_clip_list(&mut self, gui: &Gui, animator: &mut SpriteAnimator) {
        match gui.draw_heading(
            "Clips",
            &[(Icon::Plus, "Add Clip", false), (Icon::Trash2, "Remove Clip", false)],
        ) {
            Some(0) => {
                let name = make_unique_name("clip", |name| animator.find(name).is_some());
                self.clip_index = animator.clips.len();
                animator.clips.push(AnimationClip::new(name, []));
            }
            Some(_) if self.clip_index < animator.clips.len() => {
                let removed = animator.clips.remove(self.clip_index);
                if removed.name == animator.clip {
                    animator.clip.clear();
                }
            }
            _ => {}
        }
        self.clip_index = self.clip_index.min(animator.clips.len().saturating_sub(1));
        gui.draw_visible_rows(animator.clips.len(), gui.frame_height(), |index| {
            let name = &animator.clips[index].name;
            if gui.draw_list_row(Icon::Film, name, index == self.clip_index, 0.0) {
                self.clip_index = index;
            }
            gui.mark(format_args!("clip:{name}"));
        });
    }
}

impl Panel for AnimationPanel {
    fn title(&self) -> &'static str {
        Self::TITLE
    }

    fn draw(&mut self, gui: &Gui, PanelFrame { world, context, .. }: PanelFrame) {
        let entity = context.selection.entities(world).next_back();
        let Some((entity, texture)) =
            entity.and_then(|entity| Some((entity, entity.get::<SpriteRenderer>()?.texture?)))
        else {
            return gui
                .draw_hint("Select a sprite whose texture is a sheet of frames to animate it.");
        };
        let Some(image) = context.previews.request_sheet(gui, &mut context.assets, texture) else {
            return gui.draw_hint("The sprite's texture has not loaded.");
        };
        let Some(old) = entity.get::<SpriteAnimator>() else {
            gui.draw_hint("This sprite is not animated.");
            if gui.draw_button("Add Sprite Animator") {
                let edits =
                    build_animator_edits(entity, &create_default_animator(entity, image.full_size));
                context.perform(world, "Add Sprite Animator", edits);
            }
            return;
        };
        let _entity = gui.push_id(entity.id().to_string());
        let mut new = old.clone();
        self.draw_columns(gui, world, context, &image, &mut new);
        if new != *old {
            let mut edits = build_animator_edits(entity, &new);
            // These edits replace the drag's earlier ones, which may have changed `columns`.
            let columns = new.columns.to_value();
            edits.push(Edit::set_field(entity.id(), SpriteAnimator::NAME, "columns", columns));
            context.preview(gui, world, "Edit Animation", edits);
        }
        self.form.perform_override_action(world, context);
    }
}

impl Default for AnimationPanel {
    fn default() -> Self {
        Self::new()
    }
}

/// Creates an animator with a guessed frame size: that of the sprite's region, or else square
/// frames.
pub(super) fn create_default_animator(
    entity: EntityRef,
    [width, height]: [u32; 2],
) -> SpriteAnimator {
    let region =
        entity.get::<SpriteRenderer>().and_then(|sprite| sprite.region).map(|region| region.size());
    let is_strip = width.max(height) % width.min(height).max(1) == 0;
    let side = if is_strip { width.min(height) } else { width.min(height).min(32) };
    let frame_size = region.filter(|size| size.min() >= 1.0).unwrap_or([side as f32; 2].into());
    let sliced = SpriteAnimator { frame_size, ..SpriteAnimator::default() };
    let columns = sliced.compute_grid_size(width, height).0.max(1);
    SpriteAnimator { columns, clips: vec![AnimationClip::new("idle", [0])], ..sliced }
}

/// Returns the edits that set `animator` on `entity`. Only a running game plays it, so they also
/// set the sprite's region to the first frame.
pub(super) fn build_animator_edits(entity: EntityRef, animator: &SpriteAnimator) -> Vec<Edit> {
    let mut edits = match entity.get::<SpriteAnimator>() {
        Some(old) => Edit::diff_components(entity.id(), old, animator),
        None => vec![Edit::insert(entity.id(), animator)],
    };
    let frame = animator.current().and_then(|clip| clip.frame_at(0.0)).unwrap_or(0);
    let region = Some(animator.region(frame)).to_value();
    let sprite = entity.get::<SpriteRenderer>();
    edits.extend(
        sprite.map(|_| Edit::set_field(entity.id(), SpriteRenderer::NAME, "region", region)),
    );
    edits
}
