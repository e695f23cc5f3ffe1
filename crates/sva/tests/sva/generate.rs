//! Random properties, as source text, and random traces.

use fastrand::Rng;
use latchproof_sva::Sample;

pub struct Generator {
    pub rng: Rng,
}

impl Generator {
    fn choose(&mut self, options: &[&'static str]) -> &'static str {
        options[self.rng.usize(..options.len())]
    }

    fn generate_operand(&mut self) -> &'static str {
        self.choose(&["a", "b", "c", "a", "b", "c", "d", "1"])
    }

    fn generate_range(&mut self, may_be_unbounded: bool) -> String {
        let min = self.rng.u32(0..3);
        match self.rng.u32(0..4) {
            0 if may_be_unbounded => format!("{min}:$"),
            1 => format!("{min}:{min}"),
            _ => format!("{min}:{}", min + self.rng.u32(0..3)),
        }
    }

    fn generate_sequence(&mut self, depth: u32) -> String {
        let (operand, range) = (self.generate_operand(), self.generate_range(true));
        if depth == 0 {
            return operand.into();
        }
        let [left, right] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.generate_sequence(depth));
        let [left, right] = if self.rng.bool() { [left, right] } else { [right, left] };
        match self.rng.u32(0..14) {
            0 => format!("(##[{range}] {left})"),
            1..=3 => format!("({left} ##[{range}] {right})"),
            4 => format!("({left} ##1 {right})"),
            5 | 6 => format!("({left}[*{range}])"),
            7 => format!("({operand}[{}{range}])", self.choose(&["->", "="])),
            8 => format!("({operand} throughout {left})"),
            9 => format!("first_match({left})"),
            _ => format!("({left} {} {right})", self.choose(&["within", "intersect", "and", "or"])),
        }
    }

    pub fn generate_property(&mut self, depth: u32) -> String {
        let sequence_depth = self.rng.u32(0..4 - depth.min(1));
        let sequence = self.generate_sequence(sequence_depth);
        if depth == 0 {
            return format!("{}({sequence})", self.choose(&["", "", "", "weak", "strong"]));
        }
        let [left, right] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.generate_property(depth));
        match self.rng.u32(0..16) {
            0..=4 => format!("({sequence} {} {left})", self.choose(&["|->", "|=>", "|->", "|=>", "#-#", "#=#"])),
            5 | 6 => format!("({} {left})", self.choose(&["not", "not", "nexttime", "s_nexttime [2]"])),
            7 => format!("(if ({}) {left})", self.generate_operand()),
            8 => format!("(if ({}) {left} else {right})", self.generate_operand()),
            9 => format!("({} {left})", self.choose(&["always", "s_eventually"])),
            10 => format!("({} [{}] {left})", self.choose(&["always", "s_eventually"]), self.generate_range(true)),
            11 => format!("({} [{}] {left})", self.choose(&["s_always", "eventually"]), self.generate_range(false)),
            12 | 13 => format!("({left} {} {right})", self.choose(&["until", "s_until", "until_with", "s_until_with"])),
            _ => format!("({left} {} {right})", self.choose(&["and", "or", "and", "or", "iff", "implies"])),
        }
    }

    /// The last step has a tick. `true_operands` are 1 in every step.
    pub fn generate_trace(&mut self, true_operands: u128) -> Vec<Sample> {
        let rng = &mut self.rng;
        let [has_gaps, has_disable] = [(); 2].map(|()| rng.u32(..4) == 0);
        let (length, enable_percent) = (rng.usize(1..9), [100, 50, 20][rng.usize(..3)]);
        let percents: [u32; 6] = std::array::from_fn(|_| [15, 50, 85][rng.usize(..3)]);
        let generate_sample = |step| Sample {
            tick: !has_gaps || step == length - 1 || rng.bool(),
            enable: rng.u32(..100) < enable_percent,
            disable: has_disable && rng.u32(..5) == 0,
            operands: (0..6)
                .fold(true_operands, |set, index| set | u128::from(rng.u32(..100) < percents[index]) << index),
        };
        (0..length).map(generate_sample).collect()
    }
}
