//! Dense entity indices (`Slot`), and a two-level bit set of them (`SlotSet`).

use std::{cmp::Ordering, ops::Range};

/// An entity's row in its world's dense table.
///
/// Systems that mirror a world, such as the renderer, index their own arrays by it. A slot is reused
/// after a despawn and differs between runs, so it must not be serialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Slot(pub u32);

impl Slot {
    /// The row of [`EntityId::SCENE`](crate::EntityId::SCENE), which is the parent of all roots.
    pub const SCENE: Self = Self(0);

    /// The slot as an array index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The number of 64-bit words in one block of a [`SlotSet`].
const WORDS_PER_BLOCK: usize = 16;

/// A bit set of slots. It iterates in ascending order, and whole-set operations visit only the
/// blocks of 1,024 slots that are in use.
#[derive(Clone, Debug, Default)]
pub struct SlotSet {
    /// The bits. The length is a multiple of `WORDS_PER_BLOCK`.
    words: Vec<u64>,
    /// One bit per block. If it is clear, all words of that block are zero.
    used_blocks: Vec<u64>,
}

impl SlotSet {
    /// Adds `slot`. Returns `true` if it was not already a member.
    #[inline]
    pub fn insert(&mut self, slot: Slot) -> bool {
        let (word, bit) = locate_bit(slot);
        let word = self.word_mut(word);
        let was_absent = *word & bit == 0;
        *word |= bit;
        was_absent
    }

    /// Reserves capacity for the slots `0..slot_count`, and returns an inserter for bulk insertion.
    #[inline(always)]
    pub fn inserter(&mut self, slot_count: usize) -> SlotInserter<'_> {
        self.reserve_words(slot_count.div_ceil(64));
        SlotInserter { words: &mut self.words, used_blocks: &mut self.used_blocks }
    }

    /// Removes `slot`.
    #[inline]
    pub fn remove(&mut self, slot: Slot) {
        let (word, bit) = locate_bit(slot);
        if let Some(word) = self.words.get_mut(word) {
            *word &= !bit;
        }
    }

    /// Adds `slot` if `is_member`, and otherwise removes it.
    #[inline]
    pub fn set(&mut self, slot: Slot, is_member: bool) {
        if is_member { _ = self.insert(slot) } else { self.remove(slot) }
    }

    /// Whether `slot` is a member.
    #[inline]
    pub fn contains(&self, slot: Slot) -> bool {
        let (word, bit) = locate_bit(slot);
        self.word(word) & bit != 0
    }

    /// Whether nothing was added since the last [`clear`](Self::clear).
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.used_blocks.iter().all(|&bits| bits == 0)
    }

    /// Counts the members.
    pub fn count(&self) -> usize {
        self.iter_nonzero_words().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    /// Empties the set, keeping its memory.
    pub fn clear(&mut self) {
        if !self.is_clear() {
            for block in iter_used_blocks(&self.used_blocks) {
                self.words[block].fill(0);
            }
            self.used_blocks.fill(0);
        }
    }

    /// Iterates over the members in ascending order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Slot> + '_ {
        self.iter_masked(|_| u64::MAX)
    }

    /// Iterates over the members' indices in ascending order, as ranges of at most 64.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs_masked(|_| u64::MAX)
    }

    /// Adds the slots `first..=last`. Each newly added slot that is also in `filter` is pushed to
    /// `matches`.
    #[inline]
    pub(crate) fn insert_run(
        &mut self,
        first: Slot,
        last: Slot,
        filter: &Self,
        matches: &mut Vec<Slot>,
    ) {
        let (first_word, first_bit) = locate_bit(first);
        let (last_word, last_bit) = locate_bit(last);
        for word in first_word..=last_word {
            let start_mask = if word == first_word { first_bit.wrapping_neg() } else { u64::MAX };
            let run = if word == last_word {
                start_mask & (last_bit | (last_bit - 1))
            } else {
                start_mask
            };
            let bits = self.word_mut(word);
            let added = run & !std::mem::replace(bits, *bits | run);
            iter_slots_in_word(word, added & filter.word(word)).for_each(|slot| matches.push(slot));
        }
    }

    /// Adds every member of `other`.
    pub(crate) fn union_with(&mut self, other: &Self) {
        for block in iter_used_blocks(&other.used_blocks) {
            self.word_mut(block.start);
            for (word, other) in self.words[block.clone()].iter_mut().zip(&other.words[block]) {
                *word |= other;
            }
        }
    }

    /// Moves the members that `mask` selects into `other`. `mask` maps a word index to its bit
    /// mask.
    pub(crate) fn move_masked(&mut self, other: &mut Self, mask: impl Fn(usize) -> u64) {
        for word in iter_used_blocks(&self.used_blocks).flatten() {
            let selected = self.words[word] & mask(word);
            if selected != 0 {
                self.words[word] ^= selected;
                *other.word_mut(word) |= selected;
            }
        }
    }

    /// Returns the set of members that are greater than or equal to `first`.
    pub(crate) fn copy_tail(&self, first: Slot) -> Self {
        let (first_word, first_bit) = locate_bit(first);
        let mut tail = Self::default();
        self.clone().move_masked(&mut tail, |word| match word.cmp(&first_word) {
            Ordering::Less => 0,
            Ordering::Equal => first_bit.wrapping_neg(),
            Ordering::Greater => u64::MAX,
        });
        tail
    }

    /// Iterates over the members that `mask` selects. `mask` maps a word index to its bit mask.
    #[inline]
    pub(crate) fn iter_masked(&self, mask: impl Fn(usize) -> u64) -> impl Iterator<Item = Slot> {
        self.iter_nonzero_words()
            .flat_map(move |(word, bits)| iter_slots_in_word(word, bits & mask(word)))
    }

    /// Like [`runs`](Self::runs), for the members that `mask` selects.
    #[inline]
    pub(crate) fn runs_masked(
        &self,
        mask: impl Fn(usize) -> u64,
    ) -> impl Iterator<Item = Range<usize>> {
        self.iter_nonzero_words().flat_map(move |(word, bits)| {
            let mut bits = bits & mask(word);
            std::iter::from_fn(move || {
                let start = (bits != 0).then(|| bits.trailing_zeros())?;
                let end = start + (bits >> start).trailing_ones();
                bits &= u64::MAX.checked_shl(end).unwrap_or(0);
                Some(word * 64 + start as usize..word * 64 + end as usize)
            })
        })
    }

    #[inline]
    pub(crate) fn word(&self, word: usize) -> u64 {
        self.words.get(word).copied().unwrap_or(0)
    }

    #[inline]
    fn iter_nonzero_words(&self) -> impl Iterator<Item = (usize, u64)> {
        let words = iter_used_blocks(&self.used_blocks)
            .flat_map(|block| block.clone().zip(&self.words[block]));
        words.filter(|(_, bits)| **bits != 0).map(|(word, bits)| (word, *bits))
    }

    #[inline]
    fn word_mut(&mut self, word: usize) -> &mut u64 {
        if self.word(word) == 0 {
            self.reserve_words(word + 1);
            mark_block_used(&mut self.used_blocks, word);
        }
        &mut self.words[word]
    }

    #[inline(always)]
    fn reserve_words(&mut self, word_count: usize) {
        if self.words.len() < word_count {
            self.grow(word_count.div_ceil(WORDS_PER_BLOCK));
        }
    }

    #[cold]
    fn grow(&mut self, block_count: usize) {
        self.words.resize(block_count * WORDS_PER_BLOCK, 0);
        self.used_blocks.resize(block_count.div_ceil(64), 0);
    }
}

/// Inserts into a [`SlotSet`] without a reallocation path, so that a hot loop makes no call and
/// keeps its values in registers.
pub struct SlotInserter<'a> {
    words: &'a mut [u64],
    used_blocks: &'a mut [u64],
}

impl SlotInserter<'_> {
    /// Adds `slot`.
    ///
    /// # Panics
    /// If `slot` is beyond the reserved capacity.
    #[inline(always)]
    pub fn insert(&mut self, slot: Slot) {
        let (word, bit) = locate_bit(slot);
        let old_bits = self.words[word];
        self.words[word] = old_bits | bit;
        if old_bits == 0 {
            mark_block_used(self.used_blocks, word);
        }
    }
}

impl Extend<Slot> for SlotSet {
    /// Accumulates adjacent slots in a register, which makes marking a whole column cheap.
    #[inline]
    fn extend<I: IntoIterator<Item = Slot>>(&mut self, slots: I) {
        let mut current = 0;
        let mut bits = 0;
        for (word, bit) in slots.into_iter().map(locate_bit) {
            if word != current && bits != 0 {
                *self.word_mut(current) |= std::mem::take(&mut bits);
            }
            current = word;
            bits |= bit;
        }
        if bits != 0 {
            *self.word_mut(current) |= bits;
        }
    }
}

#[inline(always)]
fn mark_block_used(used: &mut [u64], word: usize) {
    used[word / WORDS_PER_BLOCK / 64] |= 1 << (word / WORDS_PER_BLOCK % 64);
}

/// Iterates over the word range of each block that is in use.
#[inline]
fn iter_used_blocks(used: &[u64]) -> impl Iterator<Item = Range<usize>> {
    let blocks = used.iter().enumerate().flat_map(|(index, &bits)| iter_slots_in_word(index, bits));
    blocks.map(|block| block.index() * WORDS_PER_BLOCK..(block.index() + 1) * WORDS_PER_BLOCK)
}

/// Returns the word index and the bit mask of `slot`.
#[inline]
fn locate_bit(slot: Slot) -> (usize, u64) {
    (slot.index() / 64, 1 << (slot.0 % 64))
}

#[inline]
fn iter_slots_in_word(word: usize, mut bits: u64) -> impl Iterator<Item = Slot> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(Slot(word as u32 * 64 + bit))
    })
}
