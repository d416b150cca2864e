//! The timeline of one clip: its frames, their events and a preview.

use caffeine_math::{Rect2D, Vec2};
use caffeine_scene::animation::{AnimationClip, FrameEvent, SpriteAnimator};
use imgui::MouseButton;
use lucide_icons::Icon;

use crate::{
    gui::{Gui, theme},
    previews::thumbnails::PreviewImage,
};

const FRAME_SIZE: f32 = 48.0;

#[derive(Default)]
pub(super) struct Timeline {
    /// The index in the clip of the selected frame.
    selected_index: usize,
    /// The ImGui time, in seconds, at which the preview started.
    start_time: Option<f64>,
}

impl Timeline {
    pub(super) fn draw(
        &mut self,
        gui: &Gui,
        image: &PreviewImage,
        animator: &SpriteAnimator,
        clip: &mut AnimationClip,
    ) {
        let elapsed = self.start_time.map(|started| gui.time() - started);
        if let Some(index) = elapsed.and_then(|elapsed| clip.get_frame_index_at(elapsed)) {
            self.selected_index = index;
            gui.request_continuous_redraw();
        }
        self.start_time.take_if(|_| !clip.looping && elapsed > Some(clip.seconds().into()));
        self.selected_index = self.selected_index.min(clip.frames.len().saturating_sub(1));
        self.draw_buttons(gui, clip);

        let draw_frame = |frame: u32, area: Rect2D| {
            let region = animator.region(frame);
            let scale = area.size().component_div(&region.size()).min();
            let half_size = region.size() * if scale > 1.0 { scale.floor() } else { scale } / 2.0;
            let destination =
                Rect2D::from_corners(area.center() - half_size, area.center() + half_size);
            image.draw_region(
                gui,
                region,
                destination.corners().map(|corner| corner.map(f32::round)),
                1.0,
            );
        };
        let side = gui.px(FRAME_SIZE);
        let height = gui.px(FRAME_SIZE + 28.0);
        gui.dummy([height; 2]);
        gui.draw_rounded_rect(gui.item_rect(), theme::FIELD, true);
        if let Some(&frame) = clip.frames.get(self.selected_index) {
            draw_frame(frame, gui.item_rect());
            gui.mark(format_args!("previewing:{frame}"));
        }
        gui.same_line();
        gui.child_window("frames").size([0.0, height]).horizontal_scrollbar(true).build(|| {
            let mut removed = None;
            for (index, &frame) in clip.frames.iter().enumerate() {
                let _id = gui.push_id_usize(index);
                if gui.invisible_button("frame", [side; 2]) {
                    self.selected_index = index;
                    self.start_time = None;
                }
                if gui.is_item_visible() {
                    let area = gui.item_rect();
                    let fill = if index == self.selected_index {
                        theme::with_alpha(theme::ACCENT, 0.35)
                    } else {
                        theme::FIELD
                    };
                    gui.draw_rounded_rect(area, fill, true);
                    draw_frame(frame, area);
                    if clip.events.iter().any(|event| event.frame as usize == index) {
                        gui.draw_icon(
                            Icon::Flag,
                            area.min() + Vec2::repeat(gui.px(9.0)),
                            theme::WARNING,
                        );
                    }
                    gui.mark(format_args!("frame:{index}"));
                    gui.draw_tooltip(&format!(
                        "Frame {frame} of the sheet. Right-click to remove it."
                    ));
                    removed = gui
                        .is_item_clicked_with_button(MouseButton::Right)
                        .then_some(index)
                        .or(removed);
                }
                gui.same_line_with_spacing(0.0, gui.px(2.0));
            }
            if let Some(index) = removed {
                remove_frame(clip, index);
            }
        });
        self.draw_event_field(gui, clip);
    }

    fn draw_buttons(&mut self, gui: &Gui, clip: &mut AnimationClip) {
        let is_playing = self.start_time.is_some();
        let buttons = [
            (if is_playing { Icon::Pause } else { Icon::Play }, "Preview the clip", is_playing),
            (Icon::ArrowLeft, "Move the frame earlier", false),
            (Icon::ArrowRight, "Move the frame later", false),
            (Icon::Trash2, "Remove the frame", false),
        ];
        let title = format!("Frames: {}, in {:.2} s", clip.frames.len(), clip.seconds().max(0.0));
        let other = match gui.draw_heading(&title, &buttons) {
            Some(0) => return self.start_time = (!is_playing).then(|| gui.time()),
            Some(1) => self.selected_index.wrapping_sub(1),
            Some(2) => self.selected_index + 1,
            Some(_) if !clip.frames.is_empty() => return remove_frame(clip, self.selected_index),
            _ => return,
        };
        if other < clip.frames.len() {
            clip.frames.swap(self.selected_index, other);
            let pair = [self.selected_index as u32, other as u32];
            for event in clip.events.iter_mut().filter(|event| pair.contains(&event.frame)) {
                event.frame = pair[usize::from(event.frame == pair[0])];
            }
            self.selected_index = other;
        }
    }

    /// Draws the name field of the selected frame's event. An empty name removes the event.
    fn draw_event_field(&self, gui: &Gui, clip: &mut AnimationClip) {
        let frame = self.selected_index as u32;
        let _disabled = gui.begin_disabled(clip.frames.is_empty() || self.start_time.is_some());
        let index = clip.events.iter().position(|event| event.frame == frame);
        let mut name = index.map(|index| clip.events[index].name.clone()).unwrap_or_default();
        let _frame = gui.push_id_usize(self.selected_index);
        gui.draw_text_field(
            "Frame event",
            "Event that scripts hear on this frame",
            &mut name,
            false,
        );
        match index {
            _ if !gui.is_item_edited() => {}
            Some(index) if name.is_empty() => _ = clip.events.remove(index),
            Some(index) => clip.events[index].name = name,
            None => clip.events.extend((!name.is_empty()).then_some(FrameEvent { frame, name })),
        }
    }
}

/// Removes the frame at `index` with its events, and renumbers the later events.
fn remove_frame(clip: &mut AnimationClip, index: usize) {
    clip.frames.remove(index);
    clip.events.retain(|event| event.frame as usize != index);
    for event in &mut clip.events {
        event.frame -= u32::from(event.frame as usize > index);
    }
}
