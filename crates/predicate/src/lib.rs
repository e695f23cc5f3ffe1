//! Word-level predicates as logic.
//!
//! An invariant is plain logic, so that the checker needs no theory of words. Invariant mining builds its
//! predicates with the constructors here, and the writer of invariants uses the same constructors to recognise
//! them: a guess that rebuilds to the same hashed gate is exact.

mod linear;

use latchproof_aig::{Builder, Signal};

pub use crate::linear::{LinearEquality, count_nonzero_digits, sign_extend};

/// `left <= right`, for unsigned words with the lowest bit first. The shorter word is extended with zeros.
pub fn build_less_or_equal(builder: &mut Builder, left: &[Signal], right: &[Signal]) -> Signal {
    (0..left.len().max(right.len())).fold(Signal::TRUE, |lower_bits, index| {
        let [left, right] = [left, right].map(|word| word.get(index).copied().unwrap_or(Signal::FALSE));
        build_majority(builder, !left, right, lower_bits)
    })
}

/// The lowest `width` bits of `value`, with the lowest bit first.
pub fn make_constant_word(value: u64, width: usize) -> Vec<Signal> {
    (0..width).map(|index| Signal::from(index < 64 && value >> index & 1 == 1)).collect()
}

/// Whether at least two of three signals are true.
fn build_majority(builder: &mut Builder, first: Signal, second: Signal, third: Signal) -> Signal {
    let mut operands = [first, second, third];
    // A constant operand reduces the function to one gate.
    if let Some(index) = operands.iter().position(|operand| operand.is_constant()) {
        operands.swap(index, 2);
        let invert = operands[2] == Signal::TRUE;
        return builder.and(operands[0] ^ invert, operands[1] ^ invert) ^ invert;
    }
    let (both, either) = (builder.and(first, second), builder.or(first, second));
    let carried = builder.and(either, third);
    builder.or(both, carried)
}

#[cfg(test)]
mod tests {
    use latchproof_aig::{Node, Simulator, broadcast};

    use super::*;

    #[test]
    fn less_or_equal_agrees_with_integers() {
        let mut builder = Builder::new(7, 0);
        let bits = Vec::from_iter(builder.graph().inputs().map(Node::signal));
        let words = build_less_or_equal(&mut builder, &bits[..4], &bits[4..]);
        let constant = build_less_or_equal(&mut builder, &bits[..4], &make_constant_word(9, 4));
        let mut simulator = Simulator::new(builder.graph());
        for row in 0..128 {
            bits.iter()
                .enumerate()
                .for_each(|(index, bit)| simulator.set(bit.node(), broadcast(row >> index & 1 == 1)));
            simulator.evaluate(builder.graph());
            assert_eq!((simulator.bit(words), simulator.bit(constant)), (row % 16 <= row / 16, row % 16 <= 9));
        }
    }
}
