//! Bit-vector operators as gates. A bit-vector is a slice of signals, least significant first.
//!
//! Two operands have the same width unless a function says otherwise, and results wrap around.

use latchproof_aig::{Builder, Signal};
use num_bigint::BigUint;

/// The low `width` bits of `value`.
pub fn constant(value: &BigUint, width: usize) -> Vec<Signal> {
    (0..width as u64).map(|index| value.bit(index).into()).collect()
}

/// `~bits`
pub fn invert(bits: &[Signal]) -> Vec<Signal> {
    bits.iter().map(|&bit| !bit).collect()
}

/// `bits` extended with `fill`, or truncated, to `width`.
pub fn resize(bits: &[Signal], width: usize, fill: Signal) -> Vec<Signal> {
    bits.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

/// Applies `gate`, such as [`Builder::and`], to each pair of bits.
pub fn zip_bits(
    builder: &mut Builder,
    left: &[Signal],
    right: &[Signal],
    gate: impl Fn(&mut Builder, Signal, Signal) -> Signal,
) -> Vec<Signal> {
    debug_assert_eq!(left.len(), right.len());
    left.iter().zip(right).map(|(&left, &right)| gate(builder, left, right)).collect()
}

/// `condition ? then : otherwise`
pub fn select(builder: &mut Builder, condition: Signal, then: &[Signal], otherwise: &[Signal]) -> Vec<Signal> {
    zip_bits(builder, then, otherwise, |builder, then, otherwise| match (then, otherwise) {
        (Signal::TRUE, _) => builder.or(condition, otherwise),
        (_, Signal::TRUE) => builder.or(!condition, then),
        _ => builder.select(condition, then, otherwise),
    })
}

/// The exclusive or, in a form that does not depend on the order or the inversion of the operands.
pub fn xor(builder: &mut Builder, left: Signal, right: Signal) -> Signal {
    let (smaller, larger) = (left.node().min(right.node()), left.node().max(right.node()));
    builder.xor(smaller.signal(), larger.signal()) ^ (left.is_inverted() != right.is_inverted())
}

/// Whether an odd number of bits is set.
pub fn is_odd_parity(builder: &mut Builder, bits: &[Signal]) -> Signal {
    bits.iter().fold(Signal::FALSE, |parity, &bit| xor(builder, parity, bit))
}

/// `left == right`
pub fn is_equal(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Signal {
    let differences = zip_bits(builder, left, right, xor);
    !builder.any(differences)
}

fn majority(builder: &mut Builder, left: Signal, right: Signal, carry: Signal) -> Signal {
    let (both, either) = (builder.and(left, right), builder.or(left, right));
    // With a constant operand this is one gate.
    if either == Signal::TRUE {
        return builder.or(both, carry);
    }
    let propagated = builder.and(either, carry);
    builder.or(both, propagated)
}

/// Unsigned `left < right`.
pub fn is_less(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Signal {
    left.iter().zip(right).fold(Signal::FALSE, |is_less, (&left, &right)| majority(builder, !left, right, is_less))
}

/// Signed `left < right`.
pub fn is_less_signed(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Signal {
    let last = left.len() - 1;
    let is_less_below = is_less(builder, &left[..last], &right[..last]);
    majority(builder, left[last], !right[last], is_less_below)
}

/// The sum and the carry. Each exclusive or shares its inner gate with the carry.
fn add_two_bits(builder: &mut Builder, left: Signal, right: Signal) -> (Signal, Signal) {
    let (both, either) = (builder.and(left, right), builder.or(left, right));
    (builder.and(either, !both), both)
}

/// `left + right + carry` and the carry out, by a ripple-carry adder.
pub fn add_with_carry(
    builder: &mut Builder,
    left: &[Signal],
    right: &[Signal],
    mut carry: Signal,
) -> (Vec<Signal>, Signal) {
    let add_column = |(&left, &right): (&Signal, &Signal)| {
        let (half_sum, generated) = add_two_bits(builder, left, right);
        let (sum, propagated) = add_two_bits(builder, half_sum, carry);
        carry = if generated == !half_sum { builder.or(generated, carry) } else { builder.or(generated, propagated) };
        sum
    };
    (left.iter().zip(right).map(add_column).collect(), carry)
}

/// `left + right`
pub fn add(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Vec<Signal> {
    add_with_carry(builder, left, right, Signal::FALSE).0
}

/// `left - right`
pub fn subtract(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Vec<Signal> {
    add_with_carry(builder, left, &invert(right), Signal::TRUE).0
}

/// `condition ? -bits : bits`
pub fn negate_if(builder: &mut Builder, condition: Signal, bits: &[Signal]) -> Vec<Signal> {
    // Negation inverts every bit above the lowest set bit.
    let mut is_set_below = Signal::FALSE;
    let negate_bit = |&bit: &Signal| {
        let is_inverted = builder.and(condition, is_set_below);
        is_set_below = builder.or(is_set_below, bit);
        xor(builder, bit, is_inverted)
    };
    bits.iter().map(negate_bit).collect()
}

/// `-bits`
pub fn negate(builder: &mut Builder, bits: &[Signal]) -> Vec<Signal> {
    negate_if(builder, Signal::TRUE, bits)
}

/// The number of bits that are not constant 0, each of which costs a multiplier one row of adders.
pub(crate) fn count_rows(bits: &[Signal]) -> usize {
    bits.iter().filter(|&&bit| bit != Signal::FALSE).count()
}

/// `left * right`, by shift and add.
pub fn multiply(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Vec<Signal> {
    let (left, right) = if count_rows(left) < count_rows(right) { (right, left) } else { (left, right) };
    if right.iter().all(|bit| bit.is_constant()) {
        // A small negative constant has nearly all bits set.
        let negated = negate(builder, right);
        if count_rows(&negated) + 1 < count_rows(right) {
            let product = multiply(builder, left, &negated);
            return negate(builder, &product);
        }
    }
    let mut product = vec![Signal::FALSE; left.len()];
    for (shift, &is_set) in right.iter().enumerate().filter(|&(_, &bit)| bit != Signal::FALSE) {
        let row: Vec<Signal> = left[..left.len() - shift].iter().map(|&bit| builder.and(bit, is_set)).collect();
        let sum = add(builder, &product[shift..], &row);
        product[shift..].copy_from_slice(&sum);
    }
    product
}

/// The unsigned quotient and remainder, by restoring division. Division by 0 gives all ones and `dividend`.
pub fn divide(builder: &mut Builder, dividend: &[Signal], divisor: &[Signal]) -> (Vec<Signal>, Vec<Signal>) {
    let width = dividend.len();
    // `is_set_from[index]`: the divisor has a set bit at `index` or above.
    let mut is_set_from = vec![Signal::FALSE; width + 1];
    for index in (0..width).rev() {
        is_set_from[index] = builder.or(is_set_from[index + 1], divisor[index]);
    }
    // The remainder is below a non-zero divisor, so the high bits of a constant divisor need no gates.
    let max_remainder_width = match divisor.iter().rposition(|&bit| bit != Signal::FALSE) {
        Some(highest) if is_set_from[0] == Signal::TRUE => highest + 1,
        _ => width,
    };
    let (mut quotient, mut remainder) = (vec![Signal::FALSE; width], Vec::new());
    for index in (0..width).rev() {
        remainder.insert(0, dividend[index]);
        let (difference, no_borrow) =
            add_with_carry(builder, &remainder, &invert(&divisor[..remainder.len()]), Signal::TRUE);
        quotient[index] = builder.and(no_borrow, !is_set_from[remainder.len()]);
        remainder = select(builder, quotient[index], &difference, &remainder);
        remainder.truncate(max_remainder_width);
    }
    (quotient, resize(&remainder, width, Signal::FALSE))
}

/// The signed quotient, rounded towards zero, and the remainder, which has the sign of `dividend`.
pub fn divide_signed(builder: &mut Builder, dividend: &[Signal], divisor: &[Signal]) -> (Vec<Signal>, Vec<Signal>) {
    let (dividend_sign, divisor_sign) = (dividend[dividend.len() - 1], divisor[divisor.len() - 1]);
    let (dividend, divisor) = (negate_if(builder, dividend_sign, dividend), negate_if(builder, divisor_sign, divisor));
    let (quotient, remainder) = divide(builder, &dividend, &divisor);
    let signs_differ = xor(builder, dividend_sign, divisor_sign);
    (negate_if(builder, signs_differ, &quotient), negate_if(builder, dividend_sign, &remainder))
}

/// `bits >> amount` with `fill` shifted in, by a barrel shifter. `amount` has any width.
pub fn shift_right(builder: &mut Builder, bits: &[Signal], amount: &[Signal], fill: Signal) -> Vec<Signal> {
    let width = bits.len();
    let (stages, excess) = amount.split_at(amount.len().min(width.next_power_of_two().ilog2() as usize));
    let shifted = stages.iter().enumerate().fold(bits.to_vec(), |bits, (power, &is_set)| {
        select(builder, is_set, &resize(&bits[1 << power..], width, fill), &bits)
    });
    let is_shifted_out = builder.any(excess.iter().copied());
    select(builder, is_shifted_out, &vec![fill; width], &shifted)
}

/// `bits << amount`. `amount` has any width.
pub fn shift_left(builder: &mut Builder, bits: &[Signal], amount: &[Signal]) -> Vec<Signal> {
    reverse(&shift_right(builder, &reverse(bits), amount, Signal::FALSE))
}

fn reverse(bits: &[Signal]) -> Vec<Signal> {
    bits.iter().rev().copied().collect()
}

/// `bits` rotated right by `amount` modulo the width. `amount` has any width.
pub fn rotate_right(builder: &mut Builder, bits: &[Signal], amount: &[Signal]) -> Vec<Signal> {
    // Bit i of `amount` rotates by 2^i modulo the width.
    let (mut result, mut distance) = (bits.to_vec(), 1 % bits.len());
    for &is_set in amount {
        if is_set != Signal::FALSE && distance != 0 {
            result = select(builder, is_set, &[&result[distance..], &result[..distance]].concat(), &result);
        }
        distance = distance * 2 % bits.len();
    }
    result
}

/// `bits` rotated left by `amount` modulo the width. `amount` has any width.
pub fn rotate_left(builder: &mut Builder, bits: &[Signal], amount: &[Signal]) -> Vec<Signal> {
    reverse(&rotate_right(builder, &reverse(bits), amount))
}

/// The element at `index` of `array`, which is 2^`index.len()` elements of equal width, by a multiplexer tree.
pub fn read_element(builder: &mut Builder, array: &[Signal], index: &[Signal]) -> Vec<Signal> {
    let width = array.len() >> index.len();
    index.iter().fold(array.to_vec(), |elements, &is_odd| {
        elements.chunks(2 * width).flat_map(|pair| select(builder, is_odd, &pair[width..], &pair[..width])).collect()
    })
}

/// `array`, as in [`read_element`], with the element at `index` replaced by `value` if `enable` is true.
pub fn write_element(
    builder: &mut Builder,
    array: &[Signal],
    index: &[Signal],
    value: &[Signal],
    enable: Signal,
) -> Vec<Signal> {
    let decoded = index.iter().rev().fold(vec![enable], |decoded, &bit| {
        decoded.into_iter().flat_map(|prefix| [builder.and(prefix, !bit), builder.and(prefix, bit)]).collect()
    });
    array
        .chunks(value.len())
        .zip(decoded)
        .flat_map(|(old, is_written)| select(builder, is_written, value, old))
        .collect()
}
