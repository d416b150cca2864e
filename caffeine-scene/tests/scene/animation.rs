//! Tests for sprite sheet slicing, clip playback and animation events.

use caffeine_ecs::{ChangeSet, EntityId, World};
use caffeine_math::{Rect2D, Vec2};
use caffeine_render::SpriteRenderer;
use caffeine_scene::{
    Level, Phase,
    animation::{AnimationClip, AnimationEvent, Animations, FrameEvent, PlayError, SpriteAnimator},
};

use crate::script_fixture::{ScriptFixture, run_spawn_script};

const DT: f32 = 1.0 / 60.0;

/// Returns an animator with one row of frames one texel wide, so a region's x is its frame index.
fn make_animator() -> SpriteAnimator {
    let event = |frame, name: &str| FrameEvent { frame, name: name.into() };
    let run = AnimationClip {
        events: vec![event(0, "left"), event(2, "right")],
        ..AnimationClip::new("run", 10..14)
    };
    let hit = AnimationClip {
        looping: false,
        events: vec![event(1, "strike")],
        ..AnimationClip::new("hit", [22, 21, 20])
    };
    let clips = vec![AnimationClip::new("idle", [5]), run, hit];
    SpriteAnimator {
        frame_size: Vec2::repeat(1.0),
        columns: 100,
        clips,
        ..SpriteAnimator::default()
    }
}

struct AnimationFixture {
    world: World,
    animations: Animations,
    id: EntityId,
    events: Vec<String>,
}

impl AnimationFixture {
    fn with_clip(clip: &str) -> Self {
        let mut world = World::new();
        let id = world.spawn((
            SpriteRenderer::default(),
            SpriteAnimator { clip: clip.into(), ..make_animator() },
        ));
        Self { world, animations: Animations::default(), id, events: Vec::new() }
    }

    /// Advances `tick_count` ticks of `dt` seconds, and returns the frame index after each.
    fn advance_ticks(&mut self, tick_count: usize, dt: f32) -> Vec<u32> {
        let tick = |_| {
            let events = self.animations.advance(&mut self.world, dt).into_iter();
            self.events.extend(events.map(|event| match event {
                AnimationEvent::Frame { name, .. } => name,
                AnimationEvent::End { clip, .. } => format!("end of {clip}"),
            }));
            self.world
                .get::<SpriteRenderer>(self.id)
                .unwrap()
                .region
                .map_or(999, |region| region.x as u32)
        };
        (0..tick_count).map(tick).collect()
    }

    fn play(&mut self, clip: &str) -> Result<(), PlayError> {
        self.animations.play(&mut self.world, self.id, clip)
    }

    fn animator_mut(&mut self) -> &mut SpriteAnimator {
        self.world.get_mut(self.id).unwrap()
    }
}

fn repeat_frames(frames: &[u32], ticks_per_frame: usize) -> Vec<u32> {
    frames.iter().flat_map(|&frame| vec![frame; ticks_per_frame]).collect()
}

#[test]
fn sheet_is_sliced_row_major_with_margin_and_spacing() {
    let frame_size = Vec2::new(16.0, 24.0);
    let margin = Vec2::new(2.0, 3.0);
    let spacing = Vec2::new(1.0, 4.0);
    let sheet =
        SpriteAnimator { frame_size, margin, spacing, columns: 3, ..SpriteAnimator::default() };
    assert_eq!(sheet.region(0), Rect2D::new(2.0, 3.0, 16.0, 24.0));
    assert_eq!(sheet.region(5), Rect2D::new(36.0, 31.0, 16.0, 24.0));
    assert_eq!(
        [
            sheet.compute_grid_size(52, 55),
            sheet.compute_grid_size(51, 54),
            sheet.compute_grid_size(1, 1)
        ],
        [(3, 2), (2, 1), (0, 0)]
    );
}

#[test]
fn animator_round_trips_with_its_clips() {
    let fixture = AnimationFixture::with_clip("run");
    let world = crate::load(&crate::save(&fixture.world));
    assert_eq!(world.get::<SpriteAnimator>(fixture.id), fixture.world.get(fixture.id));
}

#[test]
fn frames_have_equal_duration_and_match_frame_at() {
    for rate in [20, 60, 240] {
        let mut fixture = AnimationFixture::with_clip("run");
        let frames = fixture.advance_ticks(rate * 60, 1.0 / rate as f32);
        assert!(frames == repeat_frames(&[10, 11, 12, 13].repeat(150), rate / 10), "at {rate}");
        let preview =
            (0..rate * 60).map(|tick| make_animator().clips[1].frame_at(tick as f64 / rate as f64));
        assert!(preview.eq(frames.into_iter().map(Some)));
    }
}

#[test]
fn non_looping_clip_ends_once_and_holds_last_frame() {
    let mut fixture = AnimationFixture::with_clip("hit");
    assert_eq!(fixture.advance_ticks(18, DT), repeat_frames(&[22, 21, 20], 6));
    assert_eq!(fixture.events, ["strike"]);
    assert_eq!(fixture.advance_ticks(60, DT), [20; 60]);
    fixture.animator_mut().speed = 2.0;
    fixture.advance_ticks(9, DT);
    assert_eq!(fixture.events, ["strike", "end of hit"]);
    assert!(!fixture.animations.is_playing(&mut fixture.world, fixture.id));

    fixture.play("hit").unwrap();
    assert_eq!(fixture.advance_ticks(9, DT), repeat_frames(&[22, 21, 20], 3));
}

#[test]
fn no_event_is_skipped_at_high_speed() {
    for (clip, expected) in
        [("run", ["left", "right"].repeat(250)), ("hit", vec!["strike", "end of hit"])]
    {
        let mut fixture = AnimationFixture::with_clip(clip);
        fixture.animator_mut().speed = 99.9;
        fixture.advance_ticks(16, 1.0 / 15.0);
        assert_eq!(fixture.events, expected);
    }
}

#[test]
fn play_keeps_current_clip_and_starts_other_clip_from_first_frame() {
    let mut fixture = AnimationFixture::with_clip("");
    assert_eq!(fixture.advance_ticks(4, DT), [5; 4]);
    let frames =
        (0..12).flat_map(|_| fixture.play("run").map(|()| fixture.advance_ticks(1, DT)).unwrap());
    assert_eq!(frames.collect::<Vec<_>>(), repeat_frames(&[10, 11], 6));

    fixture.animator_mut().playing = false;
    assert_eq!(fixture.advance_ticks(30, DT), [11; 30]);
    fixture.play("run").unwrap();
    assert_eq!(fixture.advance_ticks(2, DT), [12; 2]);
    fixture.animations.restart(&fixture.world, fixture.id);
    assert_eq!(fixture.advance_ticks(1, DT), [10]);
    fixture.animator_mut().clip = "hit".into();
    assert_eq!(fixture.advance_ticks(1, DT), [22]);
    let error = fixture.play("fly").unwrap_err().to_string();
    assert_eq!(error, r#"unknown clip "fly"; expected one of ["idle", "run", "hit"]"#);
}

#[test]
fn clip_edits_apply_immediately_and_invalid_clips_are_tolerated() {
    let mut fixture = AnimationFixture::with_clip("run");
    fixture.advance_ticks(20, DT);
    fixture.animator_mut().clips[1].frames = vec![70, 71];
    assert_eq!(fixture.advance_ticks(1, DT), [71]);
    fixture.animator_mut().clips[1].frames.clear();
    assert_eq!(fixture.advance_ticks(20, DT), [71; 20]);
    for rate in [0.0, -5.0, f32::NAN, f32::INFINITY] {
        fixture.animator_mut().clips[1] =
            AnimationClip { rate, ..AnimationClip::new("run", [8, 8]) };
        assert_eq!(fixture.advance_ticks(20, DT), [8; 20]);
    }
    for _ in 0..3 {
        fixture.animator_mut().clip = "typo".into();
        assert_eq!(fixture.advance_ticks(1, DT), [8]);
    }
    assert_eq!(fixture.animations.take_warnings().len(), 1);
}

#[test]
fn only_sprites_whose_frame_changes_are_written() {
    let mut fixture = AnimationFixture::with_clip("run");
    let others: Vec<_> = (0..100)
        .map(|_| fixture.world.spawn((SpriteRenderer::default(), make_animator())))
        .collect();
    let mut changes = ChangeSet::new().watch::<SpriteRenderer>().watch::<SpriteAnimator>();
    fixture.advance_ticks(1, DT);
    for &id in &others[..50] {
        fixture.world.despawn(id);
    }
    fixture.world.take_changes(&mut changes);
    let writes = (0..12).map(|_| {
        fixture.play("run").unwrap();
        fixture.advance_ticks(1, DT);
        fixture.world.take_changes(&mut changes);
        changes.components::<SpriteRenderer>().len() + changes.components::<SpriteAnimator>().len()
    });
    assert_eq!(writes.collect::<Vec<_>>(), [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1]);

    fixture.world.remove::<SpriteAnimator>(fixture.id);
    assert_eq!(fixture.advance_ticks(30, DT), [12; 30]);
    fixture.id = others[99];
    fixture.play("hit").unwrap();
    assert_eq!(fixture.advance_ticks(1, DT), [22]);
}

#[test]
fn scripts_and_systems_play_clips_and_receive_events() {
    let mut fixture = ScriptFixture::new();
    let id = fixture.spawn_scripted(
        "knight",
        "return {
          on_spawn = function(actor) actor:play('hit') print(actor:is_playing('hit'), actor:is_playing('run')) end,
          on_animation_event = function(actor, level, name, clip)
            print(level:ticks(), name, clip, actor:get_frame())
            if name == 'right' then actor:play('run', true) end
          end,
          on_animation_end = function(actor, level, clip)
            print(level:ticks(), clip, actor:is_playing())
            actor:play('run')
          end }",
    );
    fixture.world.insert(id, make_animator()).unwrap();
    fixture.game.add_system(Phase::Last, || {
        |level: &mut Level| {
            let ends =
                level.events.read().filter(|event| matches!(event, AnimationEvent::End { .. }));
            for _ in ends {
                level.log.info("system");
            }
        }
    });
    fixture.run_ticks(34);
    let expected =
        "true false,6 strike hit 1,18 hit false,system,19 left run 0,31 right run 2,32 left run 0";
    assert_eq!(fixture.take_log().join(",").replace('\t', " "), expected);

    assert!(run_spawn_script("actor:play('run')")[0].contains("this actor has no SpriteAnimator"));
}
