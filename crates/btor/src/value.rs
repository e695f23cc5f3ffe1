//! Concrete values. Arrays are sparse and persistent, so a write costs O(log n) whatever the index width.

use std::rc::Rc;

use num_bigint::BigUint;
use rpds::RedBlackTreeMap;

use crate::evaluate::create_mask;
use crate::sort::Sort;

/// The value of a node.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A bit-vector, as an unsigned number.
    Bits(BigUint),
    /// An array.
    Array(Rc<Array>),
}

/// An array: listed elements, and one default for the others.
#[derive(Clone, Debug)]
pub struct Array {
    index_width: u32,
    default: Value,
    elements: RedBlackTreeMap<BigUint, Value>,
}

impl Array {
    /// The element at `index`.
    pub fn read(&self, index: &BigUint) -> &Value {
        self.elements.get(index).unwrap_or(&self.default)
    }

    /// An index at which the arrays differ.
    pub fn find_difference(&self, other: &Array) -> Option<BigUint> {
        let differs = |index: &BigUint| self.read(index) != other.read(index);
        let listed = || self.elements.keys().chain(other.elements.keys());
        listed().find(|index| differs(index)).cloned().or_else(|| {
            // Among the first n + 1 indices, one is not among the n listed ones.
            let candidates = (0..=listed().count()).map(BigUint::from);
            candidates.take_while(|index| index.bits() <= self.index_width.into()).find(differs)
        })
    }
}

impl PartialEq for Array {
    fn eq(&self, other: &Array) -> bool {
        std::ptr::eq(self, other) || self.find_difference(other).is_none()
    }
}

impl Value {
    /// The value of `sort` in which every word is `word`.
    pub fn fill(sort: Sort, word: BigUint) -> Value {
        sort.index_widths().rev().fold(Value::Bits(word), Value::into_constant_array)
    }

    pub(crate) fn into_constant_array(self, index_width: u32) -> Value {
        Value::Array(Rc::new(Array { index_width, default: self, elements: RedBlackTreeMap::new() }))
    }

    /// The number that a bit-vector is.
    ///
    /// # Panics
    /// For an array.
    pub fn as_bits(&self) -> &BigUint {
        let Value::Bits(bits) = self else { panic!("expected a bit-vector value") };
        bits
    }

    /// The array.
    ///
    /// # Panics
    /// For a bit-vector.
    pub fn as_array(&self) -> &Array {
        let Value::Array(array) = self else { panic!("expected an array value") };
        array
    }

    /// Whether bit 0 of a bit-vector is set.
    pub fn is_true(&self) -> bool {
        self.as_bits().bit(0)
    }

    pub(crate) fn write(&self, index: BigUint, element: Value) -> Value {
        let array = self.as_array();
        Value::Array(Rc::new(Array { elements: array.elements.insert(index, element), ..array.clone() }))
    }

    /// The word at `address` of this value of `sort`. A bit-vector is its own word.
    pub fn get_word(&self, sort: Sort, address: &BigUint) -> &BigUint {
        match self {
            Value::Bits(word) => word,
            Value::Array(array) => array.read(&get_outer_index(sort, address)).get_word(sort.element(), address),
        }
    }

    pub(crate) fn with_word(&self, sort: Sort, address: &BigUint, word: BigUint) -> Value {
        let Value::Array(array) = self else { return Value::Bits(word) };
        let index = get_outer_index(sort, address);
        let element = array.read(&index).with_word(sort.element(), address, word);
        self.write(index, element)
    }
}

fn get_outer_index(sort: Sort, address: &BigUint) -> BigUint {
    (address >> sort.element().address_width()) & create_mask(sort.index_width())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equality_is_extensional() {
        let sort = Sort::array(1, Sort::bit_vector(4));
        let (zeros, ones) = (Value::fill(sort, 0u8.into()), Value::fill(sort, 1u8.into()));
        let half = zeros.with_word(sort, &0u8.into(), 1u8.into());
        assert_eq!(half.as_array().find_difference(ones.as_array()), Some(1u8.into()));
        assert_eq!(half.with_word(sort, &1u8.into(), 1u8.into()), ones);
        assert_eq!(half.with_word(sort, &0u8.into(), 0u8.into()), zeros);
    }
}
