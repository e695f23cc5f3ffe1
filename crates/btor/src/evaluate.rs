//! The semantics of the bit-vector operators, in integer arithmetic. It shares no code with the bit-blaster.

use num_bigint::{BigInt, BigUint, Sign};

use crate::op::Op;

/// 2^`width` - 1
pub(crate) fn create_mask(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

fn to_signed(value: &BigUint, width: u32) -> BigInt {
    let unsigned = BigInt::from(value.clone());
    if value.bit(u64::from(width) - 1) { unsigned - (BigInt::from(1) << width) } else { unsigned }
}

/// `value` modulo 2^`width`.
pub(crate) fn wrap(value: BigInt, width: u32) -> BigUint {
    (value & BigInt::from(create_mask(width))).into_parts().1
}

/// Applies a unary or binary bit-vector operator to `(value, width)` pairs. A unary one ignores the second.
pub(crate) fn evaluate(op: Op, (a, width): (&BigUint, u32), (b, second_width): (&BigUint, u32)) -> BigUint {
    let mask = || create_mask(width);
    let signed = |value: &BigUint| to_signed(value, width);
    let overflows = |exact: BigInt| BigUint::from(signed(&wrap(exact.clone(), width)) != exact);
    let shift_amount = || u32::try_from(b).map_or(width, |amount| amount.min(width));
    let rotation = || u32::try_from(b % width).expect("a remainder is below the width");
    let rotate_left = |amount: u32| ((a << amount) | (a >> (width - amount))) & mask();
    let is_zero = |value: &BigUint| value.bits() == 0;
    match op {
        Op::Slice { high, low } => (a >> low) & create_mask(high - low + 1),
        Op::Uext(_) => a.clone(),
        Op::Sext(count) => wrap(signed(a), width + count),
        Op::Not => a ^ mask(),
        Op::Neg => wrap(-signed(a), width),
        Op::Inc => (a + 1u8) & mask(),
        Op::Dec => (a + mask()) & mask(),
        Op::Redand => (*a == mask()).into(),
        Op::Redor => (!is_zero(a)).into(),
        Op::Redxor => (a.count_ones() % 2).into(),
        Op::Concat => (a << second_width) | b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Nand => (a & b) ^ mask(),
        Op::Nor => (a | b) ^ mask(),
        Op::Xnor | Op::Iff => a ^ b ^ mask(),
        Op::Implies | Op::Ulte => (a <= b).into(),
        Op::Eq => (a == b).into(),
        Op::Neq => (a != b).into(),
        Op::Ult | Op::Usubo => (a < b).into(),
        Op::Ugt => (a > b).into(),
        Op::Ugte => (a >= b).into(),
        Op::Slt => (signed(a) < signed(b)).into(),
        Op::Slte => (signed(a) <= signed(b)).into(),
        Op::Sgt => (signed(a) > signed(b)).into(),
        Op::Sgte => (signed(a) >= signed(b)).into(),
        Op::Add => (a + b) & mask(),
        Op::Sub => wrap(signed(a) - signed(b), width),
        Op::Mul => (a * b) & mask(),
        Op::Udiv if is_zero(b) => mask(),
        Op::Sdiv if is_zero(b) && signed(a).sign() == Sign::Minus => 1u8.into(),
        Op::Sdiv if is_zero(b) => mask(),
        Op::Urem | Op::Srem | Op::Smod if is_zero(b) => a.clone(),
        Op::Udiv => a / b,
        Op::Urem => a % b,
        Op::Sdiv => wrap(signed(a) / signed(b), width),
        Op::Srem => wrap(signed(a) % signed(b), width),
        Op::Smod => wrap((signed(a) % signed(b) + signed(b)) % signed(b), width),
        Op::Sll => (a << shift_amount()) & mask(),
        Op::Srl => a >> shift_amount(),
        Op::Sra => wrap(signed(a) >> shift_amount(), width),
        Op::Rol => rotate_left(rotation()),
        Op::Ror => rotate_left(width - rotation()),
        Op::Uaddo => (a + b > mask()).into(),
        Op::Umulo => (a * b > mask()).into(),
        Op::Saddo => overflows(signed(a) + signed(b)),
        Op::Ssubo => overflows(signed(a) - signed(b)),
        Op::Smulo => overflows(signed(a) * signed(b)),
        Op::Sdivo if is_zero(b) => BigUint::ZERO,
        Op::Sdivo => overflows(signed(a) / signed(b)),
        Op::Constant(_) | Op::Input(_) | Op::State(_) | Op::Fill(_) | Op::Ite | Op::Read | Op::Write => {
            unreachable!("{op:?} is not a unary or binary bit-vector operator")
        }
    }
}
