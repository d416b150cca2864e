//! The `Audio` resource, which starts, stops and updates the sounds of a running game.

use std::{collections::BTreeMap, sync::Arc};

use caffeine_assets::{AssetReader, FileError};
use caffeine_ecs::{AssetId, ChangeSet, EntityId, Slot, World};
use caffeine_math::Vec3;
use foldhash::HashMap;

use super::{
    AudioListener, DEVICE_TIMEOUT, MAX_VOICES,
    active_sound::{ActiveSound, clamp_or_min},
    backend::Output,
    clip_cache::ClipCache,
    device::OutputSlot,
};
use crate::components::audio::AudioSource;

/// Identifies a sound that is or was playing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Playback {
    /// The music track. There is at most one.
    Music,
    /// An entity's [`AudioSource`].
    Source(EntityId),
    /// A sound that belongs to no entity, identified by its sequence number in this run.
    Detached(u64),
}

/// The event of a sound that has played to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoundEnded(pub Playback);

/// The resource that plays the sounds of a running game.
///
/// Playback time advances with ticks, so no result depends on a device or the wall clock.
pub struct Audio {
    changes: ChangeSet,
    /// The entity and sound asset of each source at the last synchronization.
    sources: HashMap<Slot, (EntityId, Option<AssetId>)>,
    active_sounds: BTreeMap<Playback, ActiveSound>,
    detached_sound_count: u64,
    pub(super) clip_cache: ClipCache,
    master_volume: f32,
    is_paused: bool,
    output_slot: OutputSlot,
}

impl Audio {
    /// Plays a sound that outlives entities and scenes. `position` is used if `source` is spatial.
    ///
    /// Beyond [`MAX_VOICES`] such sounds, the earlier sound that is nearest to its end stops. A looping
    /// sound stops only for another looping sound. A sound that fails to load ends immediately.
    pub fn play(&mut self, assets: &AssetReader, source: AudioSource, position: Vec3) -> Playback {
        self.detached_sound_count += 1;
        let playback = Playback::Detached(self.detached_sound_count);
        self.start_sound(playback, assets, source, position);
        let earlier_sounds = self.active_sounds.range(Playback::Detached(0)..playback);
        if self.is_playing(playback) && earlier_sounds.clone().count() >= MAX_VOICES {
            let evicted = earlier_sounds
                .filter(|(_, sound)| source.looping || !sound.settings.looping)
                .map(|(&playback, sound)| (playback, sound.compute_remaining_seconds()))
                .min_by(|a, b| a.1.total_cmp(&b.1));
            self.stop(evicted.map_or(playback, |(evicted, _)| evicted));
        }
        playback
    }

    /// Streams `sound` in a loop, replacing the current music. If it is already playing, it
    /// continues at `volume`.
    pub fn play_music(&mut self, assets: &AssetReader, sound: AssetId, volume: f32) {
        let source = AudioSource { volume, looping: true, stream: true, ..AudioSource::new(sound) };
        match self.active_sounds.get_mut(&Playback::Music) {
            Some(music) if music.asset == sound => music.settings = source,
            _ => self.start_sound(Playback::Music, assets, source, Vec3::zeros()),
        }
    }

    /// Plays the source of entity `id` from its beginning. Returns `false` if the entity has no
    /// source.
    pub fn play_source(&mut self, world: &mut World, assets: &AssetReader, id: EntityId) -> bool {
        self.sync(world, assets);
        let source = world.get::<AudioSource>(id);
        source
            .map(|&source| self.start_sound(Playback::Source(id), assets, source, Vec3::zeros()))
            .is_some()
    }

    /// Stops a sound.
    pub fn stop(&mut self, playback: Playback) {
        self.active_sounds.remove(&playback);
    }

    /// Stops every sound, and the music.
    pub fn stop_all(&mut self) {
        self.active_sounds.clear();
    }

    /// Whether a sound has been started, and has neither ended nor been stopped.
    pub fn is_playing(&self, playback: Playback) -> bool {
        self.active_sounds.contains_key(&playback)
    }

    /// Whether any sound is playing.
    pub fn is_any_playing(&self) -> bool {
        !self.active_sounds.is_empty()
    }

    /// Returns the settings of a playing sound. Those of an entity's source follow its component.
    pub fn settings_mut(&mut self, playback: Playback) -> Option<&mut AudioSource> {
        self.active_sounds.get_mut(&playback).map(|playing| &mut playing.settings)
    }

    /// Moves a spatial sound that belongs to no entity.
    pub fn set_position(&mut self, playback: Playback, position: Vec3) {
        if let Some(playing) = self.active_sounds.get_mut(&playback) {
            playing.position = position;
        }
    }

    /// Returns the gain that applies to every sound.
    pub fn master_volume(&self) -> f32 {
        self.master_volume
    }

    /// Sets the master volume, clamped to the range 0 to 4.
    pub fn set_master_volume(&mut self, volume: f32) {
        self.master_volume = clamp_or_min(volume, 0.0, 4.0);
    }

    /// Pauses or resumes all sounds.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
        if let Some(output) = &self.output_slot.output {
            output.set_paused(is_paused);
        }
    }

    /// Opens the system's default audio device, unless there is already an output. If that fails, or
    /// the device is lost later, it is retried in the background while sounds are playing.
    pub fn open_device(&mut self) -> Result<(), String> {
        if self.output_slot.output.is_none() {
            if cfg!(feature = "audio") {
                self.output_slot.enable_reconnection(Arc::new(Output::open_device), DEVICE_TIMEOUT);
            }
            self.set_output(Output::open_device()?);
        }
        Ok(())
    }

    /// Replaces the output with a recorder, from the next update on.
    #[cfg(feature = "audio")]
    pub fn record(&mut self, sample_rate: u32) -> super::Recorder {
        let (output, recorder) = Output::with_recorder(sample_rate, std::time::Duration::MAX);
        self.output_slot = OutputSlot::default();
        self.set_output(output);
        recorder
    }

    /// Replaces the output with a simulated device. A recorder that does not mix for `timeout` is
    /// lost, as a device is. The receiver yields the first recorder and each replacement.
    #[cfg(feature = "audio")]
    pub fn record_with_reconnection(
        &mut self,
        sample_rate: u32,
        timeout: std::time::Duration,
    ) -> std::sync::mpsc::Receiver<super::Recorder> {
        let (sender, receiver) = std::sync::mpsc::channel();
        let open_output = move || {
            let (output, recorder) = Output::with_recorder(sample_rate, timeout);
            sender.send(recorder).map(|()| output).map_err(|error| error.to_string())
        };
        self.output_slot = OutputSlot::default();
        self.output_slot.enable_reconnection(Arc::new(open_output), timeout);
        receiver
    }

    /// Starts and stops sources to match the changes in `world`. [`update`](Self::update) calls
    /// this.
    pub fn sync(&mut self, world: &mut World, assets: &AssetReader) {
        let mut changes = std::mem::take(&mut self.changes);
        world.take_changes(&mut changes);
        if changes.is_reset() && !self.sources.is_empty() {
            self.active_sounds.retain(|playback, _| !matches!(playback, Playback::Source(_)));
            self.sources.clear();
            self.clip_cache.clear_clips();
        }
        for &slot in changes.despawned() {
            self.remove_source(slot);
        }
        for &(slot, source) in changes.components::<AudioSource>() {
            match world.entity_at(slot).zip(source) {
                Some((entity, source)) => self.sync_source(slot, entity.id(), source, assets),
                None => self.remove_source(slot),
            }
        }
        self.changes = changes;
    }

    /// Updates the voices, advances all sounds by `dt` seconds, and returns those that ended.
    pub fn update(
        &mut self,
        world: &mut World,
        assets: &AssetReader,
        listener: AudioListener,
        dt: f32,
    ) -> Vec<SoundEnded> {
        self.sync(world, assets);
        if self.is_any_playing()
            && let Some(output) = self.output_slot.poll_reconnection()
        {
            self.set_output(output);
        }
        let mut ended = Vec::new();
        self.active_sounds.retain(|&playback, playing| {
            if let Some(output) = &mut self.output_slot.output {
                if let (Playback::Source(id), true) = (playback, playing.settings.spatial) {
                    playing.position = world.world_transform(id).unwrap_or_default().translation();
                }
                playing.update_voice(output, listener, self.master_volume);
            }
            if let Some(error) = playing.voice.as_ref().and_then(|voice| voice.controls.error.get())
            {
                self.clip_cache
                    .report_error(error.clone().in_file(&assets.get_asset_path(playing.asset)));
            }
            let is_playing = playing.advance(dt);
            ended.extend((!is_playing).then_some(SoundEnded(playback)));
            is_playing
        });
        ended
    }

    /// Takes the errors from loading and decoding sounds. Each is returned once.
    pub fn take_errors(&mut self) -> Vec<FileError> {
        std::mem::take(&mut self.clip_cache.errors)
    }

    fn set_output(&mut self, output: Output) {
        output.set_paused(self.is_paused);
        for playing in self.active_sounds.values_mut() {
            playing.voice = None;
        }
        self.output_slot.output = Some(output);
    }

    fn start_sound(
        &mut self,
        playback: Playback,
        assets: &AssetReader,
        source: AudioSource,
        position: Vec3,
    ) {
        self.stop(playback);
        let playing = self
            .clip_cache
            .get_or_load(assets, &source)
            .and_then(|clip| ActiveSound::new(clip, source, position));
        self.active_sounds.extend(playing.map(|playing| (playback, playing)));
    }

    fn sync_source(&mut self, slot: Slot, id: EntityId, source: AudioSource, assets: &AssetReader) {
        let playback = Playback::Source(id);
        if self.sources.insert(slot, (id, source.sound)) == Some((id, source.sound)) {
            if let Some(settings) = self.settings_mut(playback) {
                *settings = source;
            }
        } else if source.play_on_start || self.is_playing(playback) {
            self.start_sound(playback, assets, source, Vec3::zeros());
        } else {
            // Preload the clip, so that playing it later does not stall.
            self.clip_cache.get_or_load(assets, &source);
        }
    }

    fn remove_source(&mut self, slot: Slot) {
        if let Some((id, _)) = self.sources.remove(&slot) {
            self.stop(Playback::Source(id));
        }
    }
}

impl Default for Audio {
    /// Creates a silent instance, with no device or recorder.
    fn default() -> Self {
        Self {
            changes: ChangeSet::new().watch::<AudioSource>().without_poses(),
            sources: HashMap::default(),
            active_sounds: BTreeMap::new(),
            detached_sound_count: 0,
            clip_cache: ClipCache::default(),
            master_volume: 1.0,
            is_paused: false,
            output_slot: OutputSlot::default(),
        }
    }
}
