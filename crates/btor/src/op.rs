//! The operators and their sort rules.

use crate::sort::{MAX_DIMENSIONS, MAX_INDEX_WIDTH, MAX_WIDTH, Sort};

macro_rules! operators {
    ($($variant:ident $keyword:literal $arity:literal $about:literal;)*) => {
        /// What a node computes from its operands `a`, `b` and `c`. Results wrap around.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            /// A constant, by its index in the model's pool. See [`Model::get_constant`](crate::Model::get_constant).
            Constant(u32),
            /// The input with this index.
            Input(u32),
            /// The state with this index.
            State(u32),
            /// Bits `high` down to `low` of `a`.
            Slice {
                /// The most significant bit.
                high: u32,
                /// The least significant bit.
                low: u32,
            },
            /// `a` extended by this many zeros.
            Uext(u32),
            /// `a` extended by this many copies of its sign.
            Sext(u32),
            /// The array with this index width in which every element is `a`.
            Fill(u32),
            $(#[doc = $about] $variant,)*
        }

        impl Op {
            /// The operators without parameters, each with its BTOR2 keyword.
            pub const KEYWORDS: &[(&str, Op)] = &[$(($keyword, Op::$variant),)*];

            pub(crate) fn from_keyword(keyword: &str) -> Option<Op> {
                match keyword {
                    $($keyword => Some(Op::$variant),)*
                    _ => None,
                }
            }

            /// The number of operands.
            pub fn arity(self) -> usize {
                match self {
                    Op::Constant(_) | Op::Input(_) | Op::State(_) => 0,
                    Op::Slice { .. } | Op::Uext(_) | Op::Sext(_) | Op::Fill(_) => 1,
                    $(Op::$variant => $arity,)*
                }
            }
        }
    };
}

operators! {
    Not "not" 1 "Bitwise complement.";
    Neg "neg" 1 "`-a`";
    Inc "inc" 1 "`a + 1`";
    Dec "dec" 1 "`a - 1`";
    Redand "redand" 1 "Whether all bits are set.";
    Redor "redor" 1 "Whether any bit is set.";
    Redxor "redxor" 1 "Whether an odd number of bits is set.";
    Concat "concat" 2 "`a` is the high part and `b` the low part.";
    And "and" 2 "Bitwise and.";
    Or "or" 2 "Bitwise or.";
    Xor "xor" 2 "Bitwise exclusive or.";
    Nand "nand" 2 "`~(a & b)`";
    Nor "nor" 2 "`~(a | b)`";
    Xnor "xnor" 2 "`~(a ^ b)`";
    Iff "iff" 2 "Equivalence, at width 1.";
    Implies "implies" 2 "Implication, at width 1.";
    Eq "eq" 2 "`a == b`, also for arrays.";
    Neq "neq" 2 "`a != b`, also for arrays.";
    Ult "ult" 2 "Unsigned `a < b`.";
    Ulte "ulte" 2 "Unsigned `a <= b`.";
    Ugt "ugt" 2 "Unsigned `a > b`.";
    Ugte "ugte" 2 "Unsigned `a >= b`.";
    Slt "slt" 2 "Signed `a < b`.";
    Slte "slte" 2 "Signed `a <= b`.";
    Sgt "sgt" 2 "Signed `a > b`.";
    Sgte "sgte" 2 "Signed `a >= b`.";
    Add "add" 2 "`a + b`";
    Sub "sub" 2 "`a - b`";
    Mul "mul" 2 "`a * b`";
    Udiv "udiv" 2 "Unsigned quotient; all ones if `b` is 0.";
    Urem "urem" 2 "Unsigned remainder; `a` if `b` is 0.";
    Sdiv "sdiv" 2 "Signed quotient, rounded towards zero. If `b` is 0: 1 for a negative `a`, else all ones.";
    Srem "srem" 2 "Signed remainder with the sign of `a`; `a` if `b` is 0.";
    Smod "smod" 2 "Signed remainder with the sign of `b`; `a` if `b` is 0.";
    Sll "sll" 2 "`a << b`";
    Srl "srl" 2 "Logical `a >> b`.";
    Sra "sra" 2 "Arithmetic `a >> b`.";
    Rol "rol" 2 "Left rotation by `b` modulo the width.";
    Ror "ror" 2 "Right rotation by `b` modulo the width.";
    Uaddo "uaddo" 2 "Whether unsigned `a + b` overflows.";
    Usubo "usubo" 2 "Whether unsigned `a - b` overflows.";
    Umulo "umulo" 2 "Whether unsigned `a * b` overflows.";
    Saddo "saddo" 2 "Whether signed `a + b` overflows.";
    Ssubo "ssubo" 2 "Whether signed `a - b` overflows.";
    Smulo "smulo" 2 "Whether signed `a * b` overflows.";
    Sdivo "sdivo" 2 "Whether signed `a / b` overflows.";
    Ite "ite" 3 "`b` if the bit `a` is set, else `c`; also for arrays.";
    Read "read" 2 "Element `b` of the array `a`.";
    Write "write" 3 "The array `a` with element `b` replaced by `c`.";
}

/// Operands that do not fit their operator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SortError(String);

impl Op {
    /// Whether the two operands can be exchanged.
    pub(crate) fn is_commutative(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor | Op::Eq | Op::Add | Op::Mul)
    }

    /// The sort of the result for operands of these sorts.
    pub fn infer_sort(self, operands: &[Sort]) -> Result<Sort, SortError> {
        use Op::*;
        let require = |condition: bool, expected: &str| {
            if condition {
                return Ok(());
            }
            let actual: Vec<String> = operands.iter().map(Sort::to_string).collect();
            Err(SortError(format!("the operands are ({}); expected {expected}", actual.join(", "))))
        };
        let bit_vector = |width: u64| match u32::try_from(width) {
            Ok(width) if width <= MAX_WIDTH => Ok(Sort::bit_vector(width)),
            _ => Err(SortError(format!("the result has {width} bits; the limit is {MAX_WIDTH}"))),
        };
        require(self.arity() == operands.len() && self.arity() > 0, "as many as the operator takes")?;
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        if !matches!(self, Eq | Neq | Ite | Read | Write | Fill(_)) {
            require(!first.is_array() && !last.is_array(), "bit-vectors")?;
        }
        if !matches!(self, Concat | Ite | Read | Write) {
            require(first == last, "operands of the same sort")?;
        }
        match self {
            Slice { high, low } if low <= high && high < first.width() => Ok(Sort::bit_vector(high - low + 1)),
            Slice { high, low } => Err(SortError(format!("bits {high} down to {low} are not a slice of {first}"))),
            Uext(count) | Sext(count) => bit_vector(u64::from(first.width()) + u64::from(count)),
            Concat => bit_vector(u64::from(first.width()) + u64::from(last.width())),
            Fill(index_width) => {
                let is_valid = (1..=MAX_INDEX_WIDTH).contains(&index_width) && first.dimension_count() < MAX_DIMENSIONS;
                require(is_valid, "an array sort within the limits").map(|()| Sort::array(index_width, first))
            }
            Iff | Implies => require(first == Sort::BOOLEAN, "width 1").map(|()| Sort::BOOLEAN),
            Redand | Redor | Redxor | Eq | Neq | Ult | Ulte | Ugt | Ugte | Slt | Slte | Sgt | Sgte | Uaddo | Usubo
            | Umulo | Saddo | Ssubo | Smulo | Sdivo => Ok(Sort::BOOLEAN),
            Ite => require(first == Sort::BOOLEAN && operands[1] == last, "one bit and two values of the same sort")
                .map(|()| last),
            Read | Write => {
                let is_index = first.is_array() && operands[1] == Sort::bit_vector(first.index_width());
                require(is_index, "an array and an index of its index sort")?;
                require(self == Read || last == first.element(), "a value of the array's element sort")?;
                Ok(if self == Read { first.element() } else { first })
            }
            _ => Ok(first),
        }
    }
}
