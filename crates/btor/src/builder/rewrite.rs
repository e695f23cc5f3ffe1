//! Local rewrite rules: constant folding, normalisation to fewer operators, and algebraic identities.

use num_bigint::BigUint;

use super::Builder;
use crate::evaluate::evaluate;
use crate::model::{Node, NodeId};
use crate::op::Op;

/// The maximum nesting of rewrites. It bounds the recursion, and the work for one node.
const MAX_REWRITE_DEPTH: u32 = 8;

impl Builder {
    /// An equivalent of `node`, if a rule applies.
    pub(super) fn rewrite(&mut self, node: Node) -> Option<NodeId> {
        if let Some(value) = self.fold_constants(node) {
            return Some(self.constant(node.sort.width(), value));
        }
        // Normalisation terminates by itself, and passes rely on it: no `neq` of arrays is left.
        if let Some(normalised) = self.normalise(node) {
            return Some(normalised);
        }
        if self.rewrite_depth == MAX_REWRITE_DEPTH {
            return None;
        }
        self.rewrite_depth += 1;
        let result = match node.op {
            Op::Slice { high, low } => self.rewrite_slice(node.operands[0], high, low),
            Op::Ite => self.rewrite_ite(node.operands),
            Op::Read | Op::Write => self.rewrite_access(node),
            _ => self.rewrite_arithmetic(node),
        };
        self.rewrite_depth -= 1;
        result
    }

    fn fold_constants(&self, node: Node) -> Option<BigUint> {
        if node.sort.is_array() || node.op == Op::Ite {
            return None;
        }
        let get_operand = |&id: &NodeId| Some((self.model.get_constant(id)?, self.model.get_sort(id).width()));
        Some(evaluate(node.op, get_operand(node.operands().first()?)?, get_operand(node.operands().last()?)?))
    }

    fn normalise(&mut self, node: Node) -> Option<NodeId> {
        let [a, b, _] = node.operands;
        let width = self.model.get_sort(a).width();
        let (op, operands, is_inverted) = match node.op {
            Op::Uext(0) | Op::Sext(0) => return Some(a),
            Op::Uext(count) => (Op::Concat, [self.zero(count), a], false),
            Op::Inc => (Op::Add, [a, self.constant(width, 1u8)], false),
            Op::Dec => (Op::Add, [a, self.ones(width)], false),
            Op::Redand => (Op::Eq, [a, self.ones(width)], false),
            Op::Redor => (Op::Eq, [a, self.zero(width)], true),
            Op::Nand => (Op::And, [a, b], true),
            Op::Nor => (Op::Or, [a, b], true),
            Op::Xnor | Op::Iff => (Op::Xor, [a, b], true),
            Op::Implies => (Op::Or, [self.not(a), b], false),
            Op::Neq => (Op::Eq, [a, b], true),
            Op::Usubo => (Op::Ult, [a, b], false),
            Op::Ugt => (Op::Ult, [b, a], false),
            Op::Ugte => (Op::Ult, [a, b], true),
            Op::Ulte => (Op::Ult, [b, a], true),
            Op::Sgt => (Op::Slt, [b, a], false),
            Op::Sgte => (Op::Slt, [a, b], true),
            Op::Slte => (Op::Slt, [b, a], true),
            _ => return None,
        };
        let result = self.apply(op, &operands);
        Some(if is_inverted { self.not(result) } else { result })
    }

    /// The operands of `id`, if its operator is `op`.
    fn match_op(&self, id: NodeId, op: Op) -> Option<[NodeId; 3]> {
        Some(self.model.node(id)).filter(|node| node.op == op).map(|node| node.operands)
    }

    fn is_constant(&self, id: NodeId) -> bool {
        self.model.get_constant(id).is_some()
    }

    fn is_zero(&self, id: NodeId) -> bool {
        self.model.get_constant(id).is_some_and(|value| value.bits() == 0)
    }

    fn is_one(&self, id: NodeId) -> bool {
        self.model.get_constant(id).is_some_and(|value| value.bits() == 1)
    }

    fn is_ones(&self, id: NodeId) -> bool {
        self.model.get_constant(id).is_some_and(|value| value.count_ones() == self.model.get_sort(id).width().into())
    }

    fn rewrite_arithmetic(&mut self, node: Node) -> Option<NodeId> {
        let (op, [a, b, _], width) = (node.op, node.operands, node.sort.width());
        Some(match op {
            Op::Not | Op::Neg => self.match_op(a, op)?[0],
            Op::And | Op::Or if a == b => a,
            Op::Xor | Op::Sub | Op::Ult | Op::Slt if a == b => self.zero(width),
            Op::Eq if a == b => self.ones(1),
            Op::And | Op::Mul if self.is_zero(b) => b,
            Op::Or if self.is_ones(b) => b,
            Op::And if self.is_ones(b) => a,
            Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Sll | Op::Srl | Op::Sra if self.is_zero(b) => a,
            Op::Xor if self.is_ones(b) => self.not(a),
            Op::Mul | Op::Udiv if self.is_one(b) => a,
            Op::Ult if self.is_zero(b) || self.is_ones(a) => self.zero(1),
            Op::Sub if self.is_constant(b) => {
                let negated = self.apply(Op::Neg, &[b]);
                self.apply(Op::Add, &[a, negated])
            }
            Op::Add | Op::Mul if self.is_constant(b) => {
                let [inner, constant, _] = self.match_op(a, op).filter(|inner| self.is_constant(inner[1]))?;
                let combined = self.apply(op, &[constant, b]);
                self.apply(op, &[inner, combined])
            }
            Op::Udiv | Op::Urem => {
                let divisor = self.model.get_constant(b).filter(|value| value.count_ones() == 1)?;
                let (op, operand) =
                    if op == Op::Udiv { (Op::Srl, (divisor.bits() - 1).into()) } else { (Op::And, divisor - 1u8) };
                let operand = self.constant(width, operand);
                self.apply(op, &[a, operand])
            }
            Op::Eq if self.is_constant(b) => self.rewrite_equality_with_constant(a, b)?,
            Op::Concat => match (self.model.node(a), self.model.node(b)) {
                (
                    &Node { op: Op::Slice { high, low: boundary }, operands: [source, ..], .. },
                    &Node { op: Op::Slice { high: below, low }, operands: [other_source, ..], .. },
                ) if source == other_source && below + 1 == boundary => self.slice(source, high, low),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn rewrite_equality_with_constant(&mut self, value: NodeId, constant: NodeId) -> Option<NodeId> {
        let Node { op, sort, operands: [a, b, c] } = *self.model.node(value);
        Some(match op {
            _ if sort.width() == 1 && self.is_one(constant) => value,
            _ if sort.width() == 1 => self.not(value),
            Op::Add if self.is_constant(b) => {
                let difference = self.apply(Op::Sub, &[constant, b]);
                self.eq(a, difference)
            }
            Op::Sub | Op::Xor if self.is_zero(constant) => self.eq(a, b),
            Op::Ite if self.is_constant(b) && self.is_constant(c) => {
                let (then, otherwise) = (self.eq(b, constant), self.eq(c, constant));
                self.ite(a, then, otherwise)
            }
            _ => return None,
        })
    }

    fn rewrite_slice(&mut self, operand: NodeId, high: u32, low: u32) -> Option<NodeId> {
        let Node { op, sort, operands: [a, b, _] } = *self.model.node(operand);
        Some(match op {
            _ if high - low + 1 == sort.width() => operand,
            Op::Slice { low: offset, .. } => self.slice(a, high + offset, low + offset),
            Op::Sext(count) if high < sort.width() - count => self.slice(a, high, low),
            Op::Concat => match self.model.get_sort(b).width() {
                boundary if high < boundary => self.slice(b, high, low),
                boundary if low >= boundary => self.slice(a, high - boundary, low - boundary),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn rewrite_ite(&mut self, [condition, then, otherwise]: [NodeId; 3]) -> Option<NodeId> {
        let match_nested = |branch| self.match_op(branch, Op::Ite).filter(|inner| inner[0] == condition);
        Some(if then == otherwise || self.is_one(condition) {
            then
        } else if self.is_zero(condition) {
            otherwise
        } else if let Some([positive, ..]) = self.match_op(condition, Op::Not) {
            self.ite(positive, otherwise, then)
        } else if let Some([_, inner, _]) = match_nested(then) {
            self.ite(condition, inner, otherwise)
        } else if let Some([_, _, inner]) = match_nested(otherwise) {
            self.ite(condition, then, inner)
        } else if self.model.get_sort(then).width() > 1 {
            return None;
        } else if self.is_zero(otherwise) {
            self.and(condition, then)
        } else if self.is_one(then) {
            self.or(condition, otherwise)
        } else if self.is_zero(then) {
            let negated = self.not(condition);
            self.and(negated, otherwise)
        } else {
            return None;
        })
    }

    fn rewrite_access(&mut self, node: Node) -> Option<NodeId> {
        let [array, index, value] = node.operands;
        let Node { op: array_op, operands: [a, b, c], .. } = *self.model.node(array);
        Some(match (node.op, array_op) {
            (Op::Read, Op::Fill(_)) => a,
            (Op::Read, Op::Write) if b == index => c,
            (Op::Read, Op::Write) if self.is_constant(b) && self.is_constant(index) => {
                self.apply(Op::Read, &[a, index])
            }
            (Op::Write, Op::Write) if b == index => self.apply(Op::Write, &[a, index, value]),
            (Op::Write, _) if self.match_op(value, Op::Read).is_some_and(|read| read[..2] == [array, index]) => array,
            _ => return None,
        })
    }
}
