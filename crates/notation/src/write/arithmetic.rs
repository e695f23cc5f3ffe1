//! Recognising the gates of a linear equality or of an order between two words.

use latchproof_aig::{Builder, Graph, Node, Signal};
use latchproof_engine::Invariant;
use latchproof_predicate::{LinearEquality, build_less_or_equal, sign_extend};
use rustc_hash::FxHashMap;

use crate::Names;

/// Each attempt costs passes over the graph, so recognition stops after this many nodes times attempts.
const MAX_VISITED_NODES: usize = 20_000_000;
/// A smaller cone is clear enough as gates, and a larger one is no single predicate.
const CONE_SIZES: std::ops::RangeInclusive<usize> = 12..=20_000;

/// The bits from `low` to `high` of the word with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Slice {
    pub word: usize,
    pub low: usize,
    pub high: usize,
}

pub(super) enum Predicate {
    /// `Σ coefficient × slice + constant == 0` modulo `2^width`.
    Linear {
        width: u32,
        terms: Vec<(i64, Slice)>,
        constant: i64,
    },
    LessOrEqual([Slice; 2]),
}

/// The predicates among the literals of the clauses, each with the signal that is true where it holds.
pub(super) fn find_predicates(invariant: &Invariant, names: &Names) -> FxHashMap<Node, (Signal, Predicate)> {
    let graph = &invariant.graph;
    let mut gates = Vec::from_iter(invariant.clauses.iter().flatten().map(|signal| signal.node()));
    gates.retain(|&node| graph.operands(node).is_some());
    gates.sort_unstable();
    gates.dedup();
    gates.truncate(MAX_VISITED_NODES / (64 * graph.node_count()));
    gates.into_iter().filter_map(|gate| Some((gate, recognise_predicate(graph, gate, names)?))).collect()
}

fn recognise_predicate(graph: &Graph, gate: Node, names: &Names) -> Option<(Signal, Predicate)> {
    // A copy of the cone keeps each attempt small.
    let mut builder = Builder::with_leaves_of(graph);
    let copy = latchproof_aig::Translation::by_position(graph, graph).copy(graph, gate.signal(), &mut builder);
    if !CONE_SIZES.contains(&builder.graph().gate_count()) {
        return None;
    }
    let cone = builder.graph().cone([copy]);
    let locations =
        graph.leaves().filter(|&leaf| cone[leaf]).map(|leaf| names.home(leaf).filter(|(_, bit)| bit.initial.is_none()));
    let mut bits = Vec::from_iter(
        locations.collect::<Option<Vec<_>>>()?.into_iter().map(|(word, bit)| (word, bit.index, bit.signal)),
    );
    bits.sort_unstable();
    // With a gate or less for each bit it is a cube, which has a form of its own.
    if builder.graph().gate_count() <= bits.len() {
        return None;
    }

    if let [first, second] =
        bits.chunk_by(|lower, upper| (lower.0, lower.1 + 1) == (upper.0, upper.1)).collect::<Vec<_>>()[..]
    {
        for operands in [[first, second], [second, first]] {
            let [left, right] = operands.map(|bits| Vec::from_iter(bits.iter().map(|bit| bit.2)));
            let order = build_less_or_equal(&mut builder, &left, &right);
            if order.node() == copy.node() {
                let slices =
                    operands.map(|bits| Slice { word: bits[0].0, low: bits[0].1, high: bits[bits.len() - 1].1 });
                return Some((gate.signal() ^ (order != copy), Predicate::LessOrEqual(slices)));
            }
        }
    }

    let LinearEquality { width, coefficients, mut constant } = LinearEquality::recognise(&mut builder, copy)?;
    let mut terms: Vec<(i64, Slice)> = Vec::new();
    for (word, index, signal) in bits {
        let mut coefficient = *coefficients.get(&signal.node())?;
        if signal.is_inverted() {
            constant = constant.wrapping_add(coefficient);
            coefficient = sign_extend(coefficient.wrapping_neg(), width);
        }
        let continues = |&mut &mut (factor, slice): &mut &mut (i64, Slice)| {
            let weight = factor.checked_shl((index - slice.low) as u32).unwrap_or(0);
            slice.high + 1 == index && sign_extend(weight, width) == coefficient
        };
        match terms.last_mut().filter(|(_, slice)| slice.word == word).take_if(continues) {
            Some((_, slice)) => slice.high = index,
            None => terms.push((coefficient, Slice { word, low: index, high: index })),
        }
    }
    Some((gate.signal(), Predicate::Linear { width, terms, constant: sign_extend(constant, width) }))
}

impl Predicate {
    /// The predicate or its negation, as an operand of `||`.
    pub fn format(&self, is_negated: bool, format_slice: impl Fn(Slice) -> String) -> String {
        let (width, terms, constant) = match self {
            &Predicate::LessOrEqual([left, right]) if is_negated => {
                return format!("{} < {}", format_slice(right), format_slice(left));
            }
            &Predicate::LessOrEqual([left, right]) => {
                return format!("{} <= {}", format_slice(left), format_slice(right));
            }
            Predicate::Linear { width, terms, constant } => (*width, terms, *constant),
        };
        // The widest operand sets the width of the arithmetic, so every number has the width of the modulus.
        let format_number = |value: i64| format!("{width}'d{}", value.unsigned_abs());
        let mut sides = [Vec::new(), Vec::new()];
        for &(coefficient, slice) in terms {
            let factor =
                if coefficient.unsigned_abs() == 1 { String::new() } else { format_number(coefficient) + " * " };
            sides[usize::from(coefficient < 0)].push(factor + &format_slice(slice));
        }
        let has_full_width = terms.iter().any(|(_, slice)| slice.high - slice.low + 1 == width as usize);
        if constant != 0 {
            sides[usize::from(constant < 0)].push(format_number(constant));
        } else if let Some(side) =
            sides.iter_mut().min_by_key(|side| side.len()).filter(|side| side.is_empty() || !has_full_width)
        {
            side.push(format_number(0));
        }
        sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
        let [left, right] = sides.map(|side| if side.is_empty() { format_number(0) } else { side.join(" + ") });
        format!("{left} {} {right}", if is_negated { "!=" } else { "==" })
    }
}
