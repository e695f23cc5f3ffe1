//! The satisfaction relations of IEEE 1800, annex F.5, evaluated directly on ultimately periodic words.
//!
//! Sequences are matched within the first [`HORIZON`] letters, which the generated sequences do not need all of.

use latchproof_sva::{Count, Property, Range, Sample, Sequence};

const HORIZON: usize = 63;
/// `weak(r)` asks that every prefix can be extended to a match. This is the longest prefix that is tried.
const WEAK_PREFIX_LENGTH: usize = 36;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Letter {
    Operands(u128),
    /// ⊤ satisfies every Boolean expression.
    Top,
    /// ⊥ satisfies none.
    Bottom,
}

/// `letters`, and then `letters[loop_start..]` forever.
#[derive(Clone)]
struct Word {
    letters: Vec<Letter>,
    loop_start: usize,
}

/// For each start index, the set of the indices just past a match.
type Matches = [u64; HORIZON + 1];

fn get_bounds(range: Range) -> (usize, usize) {
    let get_value = |count| match count {
        Count::Literal(value) => value as usize,
        Count::Expression(_) => unreachable!("generated counts are literals"),
    };
    (get_value(range.min), range.max.map_or(usize::MAX, get_value))
}

fn tabulate(get_ends: impl FnMut(usize) -> u64) -> Matches {
    std::array::from_fn(get_ends)
}

fn iterate_ends(mut ends: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let end = (ends != 0).then(|| ends.trailing_zeros() as usize)?;
        ends &= ends - 1;
        Some(end)
    })
}

/// The set of the indices from the lowest one of `ends` on.
fn extend_ends(ends: u64) -> u64 {
    ends | ends.wrapping_neg()
}

fn concatenate(left: &Matches, right: &Matches) -> Matches {
    tabulate(|start| iterate_ends(left[start]).fold(0, |ends, middle| ends | right[middle]))
}

fn repeat(body: &Matches, (min, max): (usize, usize)) -> Matches {
    let mut power = (0..min).fold(tabulate(|start| 1 << start), |power, _| concatenate(&power, body));
    if max == usize::MAX {
        let mut star = tabulate(|start| 1 << start);
        for start in (0..HORIZON).rev() {
            star[start] = iterate_ends(body[start]).fold(star[start], |ends, middle| ends | star[middle]);
        }
        return concatenate(&power, &star);
    }
    let mut union = power;
    for _ in min..max {
        power = concatenate(&power, body);
        union = tabulate(|start| union[start] | power[start]);
    }
    union
}

impl Word {
    fn normalise(&self, index: usize) -> usize {
        match index.checked_sub(self.loop_start) {
            Some(offset) => self.loop_start + offset % (self.letters.len() - self.loop_start),
            None => index,
        }
    }

    fn with_tail(mut letters: Vec<Letter>, tail: Letter) -> Word {
        letters.push(tail);
        Word { loop_start: letters.len() - 1, letters }
    }

    /// Swaps ⊤ and ⊥.
    fn complement(&self) -> Word {
        let swap = |&letter| match letter {
            Letter::Top => Letter::Bottom,
            Letter::Bottom => Letter::Top,
            other => other,
        };
        Word { letters: self.letters.iter().map(swap).collect(), loop_start: self.loop_start }
    }

    fn match_boolean(&self, holds: impl Fn(u128) -> bool) -> Matches {
        tabulate(|start| match self.letters[self.normalise(start)] {
            _ if start == HORIZON => 0,
            Letter::Operands(values) => u64::from(holds(values)) << (start + 1),
            Letter::Top => 1 << (start + 1),
            Letter::Bottom => 0,
        })
    }

    fn match_operand(&self, operand: usize, expected: bool) -> Matches {
        self.match_boolean(|values| (values >> operand & 1 == 1) == expected)
    }

    /// Tight satisfaction.
    fn match_sequence(&self, sequence: &Sequence) -> Matches {
        let match_ticks = |bounds| repeat(&self.match_boolean(|_| true), bounds);
        let match_run = |operand, value| repeat(&self.match_operand(operand, value), (0, usize::MAX));
        let match_goto = |operand, range| {
            repeat(&concatenate(&match_run(operand, false), &self.match_operand(operand, true)), get_bounds(range))
        };
        let match_pair = |left, right| (self.match_sequence(left), self.match_sequence(right));
        match sequence {
            Sequence::True => self.match_boolean(|_| true),
            Sequence::Operand(operand) => self.match_operand(*operand, true),
            Sequence::Delay(range, sequence) => {
                concatenate(&match_ticks(get_bounds(*range)), &self.match_sequence(sequence))
            }
            Sequence::Concatenation(left, range, right) => {
                let ((left, right), (min, max)) = (match_pair(left, right), get_bounds(*range));
                let mut matches = [0; HORIZON + 1];
                if max > 0 {
                    let gap = match_ticks((min.max(1) - 1, if max == usize::MAX { max } else { max - 1 }));
                    matches = concatenate(&concatenate(&left, &gap), &right);
                }
                for start in (0..HORIZON).filter(|_| min == 0) {
                    for last in iterate_ends(left[start] & !(1 << start)).map(|end| end - 1) {
                        matches[start] |= right[last] & !(1 << last);
                    }
                }
                matches
            }
            Sequence::Repetition(body, range) => repeat(&self.match_sequence(body), get_bounds(*range)),
            Sequence::GotoRepetition(operand, range) => match_goto(*operand, *range),
            Sequence::NonconsecutiveRepetition(operand, range) => {
                concatenate(&match_goto(*operand, *range), &match_run(*operand, false))
            }
            Sequence::Throughout(operand, sequence) => {
                let (run, matches) = (match_run(*operand, true), self.match_sequence(sequence));
                tabulate(|start| run[start] & matches[start])
            }
            Sequence::Within(inner, outer) => {
                let (inner, outer) = match_pair(inner, outer);
                tabulate(|start| outer[start] & extend_ends(inner[start..].iter().fold(0, |ends, more| ends | more)))
            }
            Sequence::Intersect(left, right) | Sequence::And(left, right) | Sequence::Or(left, right) => {
                let (left, right) = match_pair(left, right);
                tabulate(|start| match (sequence, left[start], right[start]) {
                    (Sequence::Intersect(..), left, right) => left & right,
                    (Sequence::And(..), left, right) => left & extend_ends(right) | right & extend_ends(left),
                    (_, left, right) => left | right,
                })
            }
            Sequence::FirstMatch(sequence) => {
                let (matches, earlier) = (self.match_sequence(sequence), self.complement().match_sequence(sequence));
                tabulate(|start| matches[start] & !(extend_ends(earlier[start]) << 1))
            }
        }
    }

    /// Neutral satisfaction, for the suffix at each index of `letters`.
    fn evaluate(&self, property: &Property) -> Vec<bool> {
        let for_each_start = |holds: &dyn Fn(usize) -> bool| (0..self.letters.len()).map(holds).collect::<Vec<_>>();
        let negate = |property| self.complement().evaluate(property).iter().map(|holds| !holds).collect::<Vec<_>>();
        let get_last_ticks =
            |ends: u64, start: usize| iterate_ends(ends & !(1 << start)).map(|end| self.normalise(end - 1));
        let get_ticks = |range, start: usize| {
            let (min, max) = get_bounds(range);
            (min..=max.min(min + self.letters.len())).map(move |offset| self.normalise(start + offset))
        };
        match property {
            Property::Sequence { sequence, is_strong } => {
                let prefix = (0..WEAK_PREFIX_LENGTH).map(|index| self.letters[self.normalise(index)]).collect();
                let word = if *is_strong { self } else { &Word::with_tail(prefix, Letter::Top) };
                let matches = word.match_sequence(sequence);
                for_each_start(&|start| matches[start] & !(1 << start) != 0)
            }
            Property::Not(property) => negate(property),
            Property::And(left, right) | Property::Or(left, right) => {
                let (left, right) = (self.evaluate(left), self.evaluate(right));
                let is_and = matches!(property, Property::And(..));
                for_each_start(&|start| if is_and { left[start] && right[start] } else { left[start] || right[start] })
            }
            Property::Iff(left, right) => {
                let (not_left, not_right) = (negate(left), negate(right));
                let (left, right) = (self.evaluate(left), self.evaluate(right));
                for_each_start(&|start| (not_left[start] || right[start]) && (not_right[start] || left[start]))
            }
            Property::If(condition, then, otherwise) => {
                let then = self.evaluate(&Property::Implication(Sequence::Operand(*condition), then.clone()));
                let otherwise = otherwise.as_ref().map(|otherwise| self.evaluate(otherwise));
                let condition = self.match_operand(*condition, true);
                let holds_otherwise = |start: usize| otherwise.as_ref().is_none_or(|otherwise| otherwise[start]);
                for_each_start(&|start| then[start] && (condition[start] != 0 || holds_otherwise(start)))
            }
            Property::Implication(antecedent, consequent) => {
                let (matches, holds) = (self.complement().match_sequence(antecedent), self.evaluate(consequent));
                for_each_start(&|start| get_last_ticks(matches[start], start).all(|tick| holds[tick]))
            }
            Property::FollowedBy(antecedent, consequent) => {
                let (matches, holds) = (self.match_sequence(antecedent), self.evaluate(consequent));
                for_each_start(&|start| get_last_ticks(matches[start], start).any(|tick| holds[tick]))
            }
            // On an infinite word the weak and the strong forms of these two agree.
            Property::Always { range, property, .. } => {
                let holds = self.evaluate(property);
                for_each_start(&|start| get_ticks(*range, start).all(|tick| holds[tick]))
            }
            Property::Eventually { range, property, .. } => {
                let holds = self.evaluate(property);
                for_each_start(&|start| get_ticks(*range, start).any(|tick| holds[tick]))
            }
            Property::Until { left, right, is_strong, is_overlapping } => {
                let (left, right) = (self.evaluate(left), self.evaluate(right));
                for_each_start(&|start| match get_ticks(Range::at_least(0), start).find(|&it| right[it] || !left[it]) {
                    Some(tick) => right[tick] && (left[tick] || !is_overlapping),
                    None => !is_strong,
                })
            }
        }
    }
}

/// The start steps of the attempts that `trace` makes fail.
///
/// With `loop_start` the trace is a lasso whose loop has a tick. Without it, an attempt fails if it does so even
/// when ⊤ follows. An attempt that is disabled in some step sees ⊤ from that step on.
pub fn find_failing_attempts(property: &Property, trace: &[Sample], loop_start: Option<usize>) -> Vec<usize> {
    if let Some(loop_start) = loop_start
        && trace[loop_start..].iter().any(|sample| sample.disable)
    {
        return find_failing_attempts(property, &[trace, &trace[loop_start..]].concat(), None);
    }
    let steps: Vec<usize> = (0..trace.len()).collect();
    let mut failing = Vec::new();
    for segment in steps.split(|&step| trace[step].disable) {
        let ticks: Vec<usize> = segment.iter().copied().filter(|&step| trace[step].tick).collect();
        let letters = ticks.iter().map(|&step| Letter::Operands(trace[step].operands)).collect();
        let word = match loop_start.filter(|_| segment.last() == steps.last()) {
            Some(loop_start) => Word { letters, loop_start: ticks.partition_point(|&step| step < loop_start) },
            None => Word::with_tail(letters, Letter::Top),
        };
        let verdicts = ticks.iter().zip(word.evaluate(property));
        failing.extend(verdicts.filter(|&(&step, holds)| trace[step].enable && !holds).map(|(&step, _)| step));
    }
    failing
}
