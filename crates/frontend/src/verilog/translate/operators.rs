//! Yosys's combinational cells. Wherever a simulator gives `x`, the result is a free input.

use latchproof_btor::{NodeId, Op};

use super::Translator;
use crate::verilog::location::SourceError;
use crate::verilog::netlist::{Bit, Cell, DUAL_EDGE_CELL};

impl Translator<'_> {
    /// Truncates or extends `value` to `width`.
    pub(super) fn resize(&mut self, value: NodeId, width: u32, is_signed: bool) -> NodeId {
        match width.checked_sub(self.get_width(value)) {
            None => self.builder.slice(value, width - 1, 0),
            Some(0) => value,
            Some(count) => self.builder.apply(if is_signed { Op::Sext(count) } else { Op::Uext(count) }, &[value]),
        }
    }

    pub(super) fn is_nonzero(&mut self, value: NodeId) -> NodeId {
        self.builder.apply(Op::Redor, &[value])
    }

    /// `Some` if the one-bit `condition` is constant.
    pub(super) fn get_constant_bit(&self, condition: NodeId) -> Option<bool> {
        self.builder.model().get_constant(condition).map(|value| value.bit(0))
    }

    /// `value` where `is_defined`, and otherwise any value.
    pub(super) fn define_only_if(&mut self, is_defined: NodeId, value: NodeId) -> NodeId {
        if self.get_constant_bit(is_defined) == Some(true) {
            return value;
        }
        let free_value = self.add_free_value(self.get_width(value) as usize);
        self.builder.ite(is_defined, value, free_value)
    }

    /// The bits of `then` where `mask` is set, and elsewhere those of `otherwise`.
    pub(super) fn select_bits(&mut self, mask: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let inverse = self.builder.not(mask);
        let (then, otherwise) = (self.builder.and(mask, then), self.builder.and(inverse, otherwise));
        self.builder.or(then, otherwise)
    }

    /// The word of `words` that `index` selects, as a tree of multiplexers. An index past the end gives some word.
    pub(super) fn select_word(&mut self, mut words: Vec<NodeId>, index: NodeId) -> NodeId {
        for level in 0..self.get_width(index) {
            let select = self.builder.slice(index, level, level);
            words = words.chunks(2).map(|pair| self.builder.ite(select, pair[pair.len() - 1], pair[0])).collect();
        }
        words[0]
    }

    /// Shifts `value` by the unsigned `amount`, which may have any width.
    fn shift(&mut self, op: Op, value: NodeId, amount: NodeId) -> NodeId {
        let (width, amount_width) = (self.get_width(value), self.get_width(amount));
        let mut resized_amount = self.resize(amount, width, false);
        if amount_width > width {
            let excess = self.builder.slice(amount, amount_width - 1, width);
            let (is_too_large, maximum) = (self.is_nonzero(excess), self.builder.ones(width));
            resized_amount = self.builder.ite(is_too_large, maximum, resized_amount);
        }
        self.builder.apply(op, &[value, resized_amount])
    }

    fn get_sign(&mut self, value: NodeId) -> NodeId {
        let index = self.get_width(value) - 1;
        self.builder.slice(value, index, index)
    }

    /// A logical right shift, or a left shift if `amount` is signed and negative.
    fn shift_either_way(&mut self, value: NodeId, amount: NodeId, is_signed: bool) -> NodeId {
        let right = self.shift(Op::Srl, value, amount);
        if !is_signed {
            return right;
        }
        let (is_negative, magnitude) = (self.get_sign(amount), self.builder.apply(Op::Neg, &[amount]));
        let left = self.shift(Op::Sll, value, magnitude);
        self.builder.ite(is_negative, left, right)
    }

    /// `base ** exponent` by squaring (IEEE 1800, table 11-4).
    fn raise_to_power(&mut self, base: NodeId, exponent: NodeId, is_signed: [bool; 2]) -> NodeId {
        let width = self.get_width(base);
        let one = self.builder.constant(width, 1u8);
        let (mut power, mut square) = (one, base);
        for index in 0..self.get_width(exponent) {
            let (is_set, product) =
                (self.builder.slice(exponent, index, index), self.builder.apply(Op::Mul, &[power, square]));
            power = self.builder.ite(is_set, product, power);
            square = self.builder.apply(Op::Mul, &[square, square]);
        }
        if !is_signed[1] {
            return power;
        }
        let unit = if is_signed[0] { self.builder.ones(width) } else { one };
        let (is_one, is_minus_one) = (self.builder.eq(base, one), self.builder.eq(base, unit));
        let (is_unit, zero) = (self.builder.or(is_one, is_minus_one), self.builder.zero(width));
        let (reciprocal, is_negative) = (self.builder.ite(is_unit, power, zero), self.get_sign(exponent));
        let result = self.builder.ite(is_negative, reciprocal, power);
        let (is_base_nonzero, is_nonnegative) = (self.is_nonzero(base), self.builder.not(is_negative));
        let is_defined = self.builder.or(is_base_nonzero, is_nonnegative);
        self.define_only_if(is_defined, result)
    }

    fn translate_multiplexer(&mut self, cell: &Cell) -> Option<NodeId> {
        let (width, select) = (cell.output.len(), self.assemble_word(cell.get_port("S")));
        let mut split_port =
            |port: &str| Vec::from_iter(cell.get_port(port).chunks(width).map(|word| self.assemble_word(word)));
        let (defaults, cases) = (split_port("A"), split_port("B"));
        Some(match cell.kind {
            "$bmux" => self.select_word(defaults, select),
            "$bwmux" => self.select_bits(select, cases[0], defaults[0]),
            // The selects of `$pmux` exclude each other, since no `parallel_case` attribute reaches Yosys.
            _ => (0..).zip(cases).fold(defaults[0], |rest, (index, case)| {
                let is_selected = self.builder.slice(select, index, index);
                self.builder.ite(is_selected, case, rest)
            }),
        })
    }

    fn translate_demultiplexer(&mut self, cell: &Cell, value: NodeId) -> NodeId {
        let (select, zero) = (self.assemble_word(cell.get_port("S")), self.builder.zero(self.get_width(value)));
        let build_output = |index: u32| {
            let index = self.builder.constant(self.get_width(select), index);
            let is_selected = self.builder.eq(select, index);
            self.builder.ite(is_selected, value, zero)
        };
        let outputs: Vec<NodeId> = (0..1 << cell.get_port("S").len()).map(build_output).collect();
        self.concatenate(&outputs)
    }

    /// The result of `===` or `!==` with a literal `x` or `z`. It is exact only if the other operand is never one.
    fn translate_unknown_test(&mut self, cell: &Cell) -> Option<NodeId> {
        let has_unknown =
            |port: &&str| cell.get_port(port).iter().any(|bit| matches!(bit, Bit::Unknown | Bit::HighImpedance));
        let literal_port = ["A", "B"].into_iter().filter(|_| matches!(cell.kind, "$eqx" | "$nex")).find(has_unknown)?;
        if self.netlist.is_always_defined(cell.get_port(if literal_port == "A" { "B" } else { "A" })) {
            return Some(self.builder.constant(1, cell.kind == "$nex"));
        }
        let message = "a test for `x` or `z` cannot be modelled, unless the signal depends only on inputs and initialised registers";
        Some(self.add_unmodelled_value(1, SourceError::new(cell.location, message)))
    }

    /// The output of `cell`, or `None` if its type is not a combinational operator.
    pub(super) fn translate_operator(&mut self, cell: &Cell) -> Option<NodeId> {
        if matches!(cell.kind, "$mux" | "$pmux" | "$bmux" | "$bwmux") {
            return self.translate_multiplexer(cell);
        }
        if let Some(result) = self.translate_unknown_test(cell) {
            return Some(self.resize(result, cell.output.len() as u32, false));
        }
        let [left, right] = ["A", "B"].map(|port| self.assemble_word(cell.get_port(port)));
        let [is_left_signed, is_right_signed] = ["A_SIGNED", "B_SIGNED"].map(|name| cell.parameters.is_set(name));
        let is_signed = is_left_signed && is_right_signed;
        let (width, operand_width) = (cell.output.len() as u32, self.get_width(left).max(self.get_width(right)));
        let by_sign = |signed_op: Op, unsigned_op: Op| if is_signed { signed_op } else { unsigned_op };
        let (op, evaluation_width) = match cell.kind {
            "$and" => (Op::And, width),
            "$or" => (Op::Or, width),
            "$xor" => (Op::Xor, width),
            "$xnor" => (Op::Xnor, width),
            "$add" => (Op::Add, width),
            "$sub" => (Op::Sub, width),
            "$mul" => (Op::Mul, width),
            "$div" => (by_sign(Op::Sdiv, Op::Udiv), width.max(operand_width)),
            "$mod" => (by_sign(Op::Srem, Op::Urem), width.max(operand_width)),
            "$eq" | "$eqx" => (Op::Eq, operand_width),
            "$ne" | "$nex" => (Op::Neq, operand_width),
            "$lt" => (by_sign(Op::Slt, Op::Ult), operand_width),
            "$le" => (by_sign(Op::Slte, Op::Ulte), operand_width),
            "$gt" => (by_sign(Op::Sgt, Op::Ugt), operand_width),
            "$ge" => (by_sign(Op::Sgte, Op::Ugte), operand_width),
            _ => {
                let result =
                    self.translate_asymmetric_operator(cell, [left, right], [is_left_signed, is_right_signed])?;
                return Some(self.resize(result, width, false));
            }
        };
        let operands = [left, right].map(|operand| self.resize(operand, evaluation_width, is_signed));
        let result = self.builder.apply(op, &operands);
        let result = self.resize(result, width, false);
        if matches!(cell.kind, "$div" | "$mod") {
            let is_defined = self.is_nonzero(right);
            return Some(self.define_only_if(is_defined, result));
        }
        Some(result)
    }

    /// The operators whose operands are not extended to a common width.
    fn translate_asymmetric_operator(
        &mut self,
        cell: &Cell,
        [left, right]: [NodeId; 2],
        is_signed: [bool; 2],
    ) -> Option<NodeId> {
        let width = self.get_width(left).max(cell.output.len() as u32);
        let extended = self.resize(left, width, is_signed[0]);
        Some(match cell.kind {
            "$pos" | DUAL_EDGE_CELL => extended,
            "$not" => self.builder.not(extended),
            "$neg" => self.builder.apply(Op::Neg, &[extended]),
            "$reduce_or" | "$reduce_bool" => self.is_nonzero(left),
            "$reduce_and" => self.builder.apply(Op::Redand, &[left]),
            "$reduce_xor" => self.builder.apply(Op::Redxor, &[left]),
            "$reduce_xnor" | "$logic_not" => {
                let reduced =
                    self.builder.apply(if cell.kind == "$logic_not" { Op::Redor } else { Op::Redxor }, &[left]);
                self.builder.not(reduced)
            }
            "$logic_and" | "$logic_or" => {
                let operands = [left, right].map(|operand| self.is_nonzero(operand));
                self.builder.apply(if cell.kind == "$logic_and" { Op::And } else { Op::Or }, &operands)
            }
            "$shl" | "$sshl" => self.shift(Op::Sll, extended, right),
            "$sshr" if is_signed[0] => self.shift(Op::Sra, extended, right),
            "$shr" | "$sshr" => self.shift(Op::Srl, extended, right),
            "$shift" => self.shift_either_way(extended, right, is_signed[1]),
            "$shiftx" => {
                let all_bits = self.builder.ones(self.get_width(left));
                let [value, is_in_range] = [left, all_bits].map(|operand| {
                    let operand = self.resize(operand, width, false);
                    let shifted = self.shift_either_way(operand, right, is_signed[1]);
                    self.resize(shifted, cell.output.len() as u32, false)
                });
                let free_value = self.add_free_value(cell.output.len());
                self.select_bits(is_in_range, value, free_value)
            }
            "$pow" => self.raise_to_power(extended, right, is_signed),
            "$demux" => self.translate_demultiplexer(cell, left),
            _ => return None,
        })
    }
}
