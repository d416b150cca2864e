//! A radix sort for draw ordering, and order-preserving integer keys for floats.

const DIGIT_BITS: u32 = 11;
const DIGIT_COUNT: usize = 3;
const BUCKET_COUNT: usize = 1 << DIGIT_BITS;

/// A stable sort by 32-bit keys that keeps its buffers between frames.
#[derive(Default)]
pub(crate) struct RadixSorter {
    /// The key in the high 32 bits and the item in the low 32 bits.
    pairs: Vec<u64>,
    scratch: Vec<u64>,
}

impl RadixSorter {
    #[inline]
    pub(crate) fn sort(&mut self, items: &mut [u32], key: impl Fn(u32) -> u32) {
        self.pairs.clear();
        self.pairs.extend(items.iter().map(|&item| u64::from(key(item)) << 32 | u64::from(item)));
        if !self.pairs.is_sorted_by_key(|pair| pair >> 32) {
            self.sort_pairs_into(items);
        }
    }

    /// Sorts `instance_indices` by hierarchy rank. Already sorted input costs one pass.
    pub(crate) fn sort_by_rank(&mut self, instance_indices: &mut [u32], ranks: &[u64]) {
        let rank = |instance_index: u32| ranks[instance_index as usize];
        if !instance_indices.is_sorted_by_key(|&instance_index| rank(instance_index)) {
            self.sort(instance_indices, |instance_index| rank(instance_index) as u32);
            self.sort(instance_indices, |instance_index| (rank(instance_index) >> 32) as u32);
        }
    }

    fn sort_pairs_into(&mut self, items: &mut [u32]) {
        if self.pairs.len() < BUCKET_COUNT / 8 {
            self.pairs.sort_by_key(|pair| pair >> 32);
            for (item, &pair) in items.iter_mut().zip(&self.pairs) {
                *item = pair as u32;
            }
            return;
        }
        let mut counts = [[0_u32; BUCKET_COUNT]; DIGIT_COUNT];
        for &pair in &self.pairs {
            (0..DIGIT_COUNT).for_each(|index| counts[index][extract_digit(pair, index)] += 1);
        }
        let first = self.pairs[0];
        let len = self.pairs.len();
        self.scratch.resize(len, 0);
        // The keys are not all the same, so some digit varies.
        let mut varying = (counts.iter_mut().enumerate())
            .filter(|(index, counts)| counts[extract_digit(first, *index)] as usize != len)
            .peekable();
        while let Some((index, counts)) = varying.next() {
            if varying.peek().is_none() {
                scatter(&self.pairs, index, counts, items, |pair| pair as u32);
            } else {
                scatter(&self.pairs, index, counts, &mut self.scratch, |pair| pair);
                std::mem::swap(&mut self.pairs, &mut self.scratch);
            }
        }
    }
}

#[inline(always)]
fn extract_digit(pair: u64, index: usize) -> usize {
    (pair >> (32 + DIGIT_BITS * index as u32)) as usize % BUCKET_COUNT
}

/// Writes `convert(pair)` for each pair to `sorted`, ordered by digit `index`, whose histogram is
/// `counts`.
fn scatter<T>(
    pairs: &[u64],
    index: usize,
    counts: &mut [u32; BUCKET_COUNT],
    sorted: &mut [T],
    convert: impl Fn(u64) -> T,
) {
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &pair in pairs {
        let next = &mut counts[extract_digit(pair, index)];
        sorted[*next as usize] = convert(pair);
        *next += 1;
    }
}

/// Returns an integer key with the same ordering as `number`.
#[inline]
pub(crate) fn float_to_sort_key(number: f32) -> u32 {
    // Adding zero makes −0 and 0 one key.
    let bits = (number + 0.0).to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}
