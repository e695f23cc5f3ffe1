//! The types of nodes.

use std::fmt;

/// The maximum width of a bit-vector.
pub const MAX_WIDTH: u32 = 1 << 20;

/// The maximum width of an array index.
pub const MAX_INDEX_WIDTH: u32 = 1024;

/// The maximum nesting depth of array sorts.
pub const MAX_DIMENSIONS: usize = 4;

/// A bit-vector, or an array whose elements are bit-vectors or arrays.
///
/// The innermost elements of an array are its *words*. The *address* of a word is the concatenation of its
/// indices, with the outermost index as the most significant part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    width: u32,
    /// From the outermost dimension, padded with 0.
    index_widths: [u16; MAX_DIMENSIONS],
}

impl Sort {
    /// The bit-vector of width 1.
    pub const BOOLEAN: Sort = Sort::bit_vector(1);

    /// A bit-vector of `width` bits.
    ///
    /// # Panics
    /// If `width` is 0.
    pub const fn bit_vector(width: u32) -> Sort {
        assert!(width > 0, "a bit-vector has at least one bit");
        Sort { width, index_widths: [0; MAX_DIMENSIONS] }
    }

    /// An array of 2^`index_width` elements.
    ///
    /// # Panics
    /// Beyond [`MAX_INDEX_WIDTH`] or [`MAX_DIMENSIONS`], or if `index_width` is 0.
    pub fn array(index_width: u32, element: Sort) -> Sort {
        assert!((1..=MAX_INDEX_WIDTH).contains(&index_width) && element.dimension_count() < MAX_DIMENSIONS);
        let mut sort = element;
        sort.index_widths.rotate_right(1);
        sort.index_widths[0] = index_width as u16;
        sort
    }

    /// The width of a bit-vector, or of the words of an array.
    pub fn width(self) -> u32 {
        self.width
    }

    /// Whether this is an array sort.
    pub fn is_array(self) -> bool {
        self.index_widths[0] != 0
    }

    /// The width of the outermost index; 0 for a bit-vector.
    pub fn index_width(self) -> u32 {
        self.index_widths[0].into()
    }

    /// The width of each index, from the outermost.
    pub fn index_widths(self) -> impl DoubleEndedIterator<Item = u32> {
        self.index_widths.into_iter().filter(|&width| width != 0).map(u32::from)
    }

    /// The nesting depth; 0 for a bit-vector.
    pub fn dimension_count(self) -> usize {
        self.index_widths().count()
    }

    /// The sum of the index widths.
    pub fn address_width(self) -> u32 {
        self.index_widths().sum()
    }

    /// The sort of the elements. A bit-vector is returned unchanged.
    pub fn element(mut self) -> Sort {
        self.index_widths[0] = 0;
        self.index_widths.rotate_left(1);
        self
    }

    /// The number of bits in a value, saturating at `u64::MAX`.
    pub fn bit_count(self) -> u64 {
        1u64.checked_shl(self.address_width()).map_or(u64::MAX, |words| words.saturating_mul(self.width.into()))
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.index_widths().try_for_each(|width| write!(formatter, "array [bitvec {width}] of "))?;
        write!(formatter, "bitvec {}", self.width)
    }
}
