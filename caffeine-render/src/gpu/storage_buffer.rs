//! A GPU storage buffer with a CPU copy and dirty-range tracking.

use std::ops::Range;

use bytemuck::Pod;
use caffeine_ecs::{Slot, SlotInserter, SlotSet};

use super::device::RenderDevice;

/// Dirty ranges separated by at most this many bytes are merged: copying the gap costs about as
/// much as another upload.
const MERGE_GAP_BYTES: usize = 4096;

/// A new buffer is uploaded in chunks of this size, which bounds the staging memory.
const UPLOAD_CHUNK_BYTES: usize = 1 << 20;

/// An array with a copy in a GPU storage buffer. Changes are uploaded as a few merged ranges.
pub(crate) struct StorageBuffer<T> {
    /// After writing here directly instead of through [`set`](Self::set), call
    /// [`mark_all_dirty`](Self::mark_all_dirty).
    pub(crate) items: Vec<T>,
    dirty: SlotSet,
    is_all_dirty: bool,
    buffer: wgpu::Buffer,
}

/// A borrowed form of [`StorageBuffer::set`] that a hot loop can keep in registers.
pub(crate) struct StorageBufferWriter<'a, T> {
    items: &'a mut [T],
    dirty: SlotInserter<'a>,
}

/// The accumulated result of one or more uploads.
#[derive(Default)]
pub(crate) struct UploadStats {
    pub(crate) bytes: usize,
    /// Whether a buffer was reallocated, which invalidates its bind groups.
    pub(crate) is_reallocated: bool,
}

impl<T: Pod> StorageBuffer<T> {
    const MERGE_GAP_LEN: usize = MERGE_GAP_BYTES / size_of::<T>();
    const UPLOAD_CHUNK_LEN: usize = UPLOAD_CHUNK_BYTES / size_of::<T>();

    pub(crate) fn new(device: &RenderDevice) -> Self {
        let buffer = Self::create_buffer(device, 256);
        Self { items: Vec::new(), dirty: SlotSet::default(), is_all_dirty: false, buffer }
    }

    /// Returns the maximum item count that the adapter can bind.
    pub(crate) fn get_max_len(device: &RenderDevice) -> usize {
        let limits = device.wgpu().limits();
        let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        usize::try_from(bytes).unwrap_or(usize::MAX) / size_of::<T>()
    }

    pub(crate) fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, item: T) {
        self.items[index] = item;
        self.dirty.insert(Slot(index as u32));
    }

    #[inline(always)]
    pub(crate) fn writer(&mut self) -> StorageBufferWriter<'_, T> {
        StorageBufferWriter { dirty: self.dirty.inserter(self.items.len()), items: &mut self.items }
    }

    /// Replaces all items, and marks them dirty only if they differ.
    pub(crate) fn replace(&mut self, items: &[T]) {
        if bytemuck::cast_slice::<T, u8>(&self.items) != bytemuck::cast_slice::<T, u8>(items) {
            items.clone_into(&mut self.items);
            self.mark_all_dirty();
        }
    }

    pub(crate) fn mark_all_dirty(&mut self) {
        self.is_all_dirty = true;
    }

    /// Queues writes of the dirty ranges. The item count must not exceed
    /// [`get_max_len`](Self::get_max_len).
    pub(crate) fn upload(&mut self, device: &RenderDevice, upload_stats: &mut UploadStats) {
        let len = self.items.len();
        let mut pending = 0..0;
        if size_of_val(&self.items[..]) as u64 > self.buffer.size() {
            self.buffer =
                Self::create_buffer(device, (len + len / 8).min(Self::get_max_len(device)));
            upload_stats.is_reallocated = true;
            pending.end = len;
            while pending.len() > Self::UPLOAD_CHUNK_LEN {
                self.write_range(
                    device,
                    pending.start..pending.start + Self::UPLOAD_CHUNK_LEN,
                    upload_stats,
                );
                device.flush();
                pending.start += Self::UPLOAD_CHUNK_LEN;
            }
        } else if self.is_all_dirty {
            pending.end = len;
        } else {
            for run in self.dirty.runs() {
                if pending.is_empty() || run.start > pending.end + Self::MERGE_GAP_LEN {
                    self.write_range(device, pending.clone(), upload_stats);
                    pending.start = run.start;
                }
                pending.end = run.end;
            }
        }
        self.write_range(device, pending, upload_stats);
        self.dirty.clear();
        self.is_all_dirty = false;
    }

    fn write_range(
        &self,
        device: &RenderDevice,
        range: Range<usize>,
        upload_stats: &mut UploadStats,
    ) {
        let offset = (range.start * size_of::<T>()) as u64;
        let bytes: &[u8] = bytemuck::cast_slice(&self.items[range]);
        if !bytes.is_empty() {
            device.queue().write_buffer(&self.buffer, offset, bytes);
            upload_stats.bytes += bytes.len();
        }
    }

    fn create_buffer(device: &RenderDevice, capacity: usize) -> wgpu::Buffer {
        device.create_buffer::<T>(capacity, wgpu::BufferUsages::STORAGE)
    }
}

impl<T> StorageBufferWriter<'_, T> {
    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> &T {
        &self.items[index]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, index: usize, item: T) {
        self.items[index] = item;
        self.dirty.insert(Slot(index as u32));
    }
}
