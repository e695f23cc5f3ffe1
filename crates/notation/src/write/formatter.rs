//! Formatting signals, numbers and clauses.

use std::collections::BTreeSet;

use latchproof_aig::{Graph, Node, PerNode, Signal};
use latchproof_engine::Invariant;

use rustc_hash::FxHashMap;

use super::arithmetic::{Predicate, find_predicates};
use crate::read::{is_reserved, name_length};
use crate::{Bit, Names, SignalKind, Word};

/// Marks each name that SystemVerilog cannot refer to. No signal name contains it.
pub(super) const UNNAMED_PREFIX: char = '\0';
/// The maximum width of a number literal.
pub(super) const MAX_NUMBER_WIDTH: usize = u128::BITS as usize;
/// The maximum depth to which gates with one fanout are inlined.
const MAX_INLINE_DEPTH: u8 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Text,
    SystemVerilog,
}

#[derive(Clone, Copy)]
enum Gate {
    Unused,
    Inlined(u8),
    /// Its number, and whether all that it reads has a name.
    Defined(usize, bool),
}

pub(super) struct Formatter<'a> {
    pub names: &'a Names,
    graph: &'a Graph,
    dialect: Dialect,
    gates: PerNode<Gate>,
    /// The gates that are written as a word-level predicate, each with the signal that is true where it holds.
    predicates: FxHashMap<Node, (Signal, Predicate)>,
    used_words: BTreeSet<usize>,
}

/// The word's index and the bit's offset, and the value that the bit has where the signal is true.
pub(super) type BitReference = (usize, usize, bool);

fn get_kind(word: &Word) -> Option<&SignalKind> {
    word.declaration.as_ref().map(|declaration| &declaration.kind)
}

/// Whether an assertion in the top module can refer to `word`. The monitors of concurrent assertions have a `$`.
fn is_visible_in_verilog(word: &Word) -> bool {
    get_kind(word).map_or(word.name.starts_with('$') || !word.name.contains('$'), |kind| *kind != SignalKind::Internal)
}

impl<'a> Formatter<'a> {
    pub fn new(invariant: &'a Invariant, names: &'a Names, dialect: Dialect) -> Formatter<'a> {
        let graph = &invariant.graph;
        // A clause counts twice, since each of its gates must be read back as one literal.
        let mut fanout_counts = graph.table(0u8);
        invariant.clauses.iter().flatten().for_each(|signal| fanout_counts[signal.node()] = 2);
        let predicates = find_predicates(invariant, names);
        for (gate, operands) in graph.gates().rev().filter(|(gate, _)| !predicates.contains_key(gate)) {
            for operand in operands {
                fanout_counts[operand.node()] =
                    fanout_counts[operand.node()].saturating_add(fanout_counts[gate].min(1));
            }
        }
        let (mut gates, mut count) = (graph.table(Gate::Unused), 0);
        let mut is_named = graph.table(true);
        let is_first_step = |leaf: Node| names.first_step().is_some_and(|signal| signal.node() == leaf);
        graph.leaves().for_each(|leaf| {
            is_named[leaf] = names.home(leaf).is_some_and(|(word, _)| is_visible_in_verilog(&names.words()[word]))
                || is_first_step(leaf)
        });
        for (gate, operands) in graph.gates() {
            is_named[gate] = operands.iter().all(|operand| is_named[operand.node()]);
            if fanout_counts[gate] == 0 || predicates.contains_key(&gate) {
                continue;
            }
            let get_inline_depth =
                |operand: Signal| if let Gate::Inlined(depth) = gates[operand.node()] { depth } else { 0 };
            let depth = 1 + get_inline_depth(operands[0]).max(get_inline_depth(operands[1]));
            let is_defined = fanout_counts[gate] > 1 || depth > MAX_INLINE_DEPTH;
            count += usize::from(is_defined);
            gates[gate] = if is_defined { Gate::Defined(count, is_named[gate]) } else { Gate::Inlined(depth) };
        }
        let cone = graph.cone(invariant.clauses.iter().flatten().copied());
        let used_words =
            graph.leaves().filter(|&leaf| cone[leaf]).filter_map(|leaf| Some(names.home(leaf)?.0)).collect();
        Formatter { names, graph, dialect, gates, predicates, used_words }
    }

    /// The name and value of each gate that is not inlined.
    pub fn format_definitions(&self) -> impl Iterator<Item = (String, String)> {
        let defined = self.graph.gates().filter(|&(gate, _)| matches!(self.gates[gate], Gate::Defined(..)));
        defined.map(|(gate, [right, left])| {
            (
                self.format_literal(gate.signal()),
                format!("{} && {}", self.format_operand(left), self.format_operand(right)),
            )
        })
    }

    /// `hierconn` wires, which Yosys connects to the signals of submodules, for the names from a map file.
    pub fn format_declarations(&self) -> impl Iterator<Item = String> {
        let hierarchical_words = self
            .list_used_words()
            .filter(|word| word.name.contains('.') && word.declaration.is_none() && is_visible_in_verilog(word));
        hierarchical_words
            .map(|word| format!("(* hierconn *) wire [{}:0] \\{} ;", word.bits[word.bits.len() - 1].index, word.name))
    }

    fn list_used_words(&self) -> impl Iterator<Item = &'a Word> {
        self.used_words.iter().map(|&word| &self.names.words()[word])
    }

    /// The asynchronous resets of the registers that are read. While one is active, Verilog cannot see the stored value.
    pub fn list_resets(&self) -> BTreeSet<&'a str> {
        let get_reset = |word| {
            if let Some(SignalKind::BehindReset { reset, .. }) = get_kind(word) { Some(reset.as_str()) } else { None }
        };
        self.list_used_words().filter_map(get_reset).collect()
    }

    /// The clock edge, such as `posedge clk`, if a `$past` is read.
    pub fn find_past_clock(&self) -> Option<String> {
        self.list_used_words().find(|word| get_kind(word) == Some(&SignalKind::Past))?;
        let clocks = self.names.words().iter().filter(|word| get_kind(word) == Some(&SignalKind::Clock));
        let clock = clocks.min_by_key(|word| word.name.matches('.').count())?;
        Some(format!("{} {}", if clock.bits[0].signal == Signal::FALSE { "posedge" } else { "negedge" }, clock.name))
    }

    pub fn find_bit_reference(&self, signal: Signal) -> Option<BitReference> {
        self.names.home(signal.node()).map(|(word, bit)| (word, bit.index, bit.signal == signal))
    }

    /// The bits of a word from `low` to `high`, which must exist.
    pub fn format_slice(&self, word: usize, low: usize, high: usize) -> String {
        let word: &Word = &self.names.words()[word];
        let bits: &[Bit] = word.slice(low, high).expect("the bits exist");
        let (name, selector) = (&word.name, word.selector(bits));
        match get_kind(word).filter(|_| self.dialect == Dialect::SystemVerilog) {
            _ if self.dialect == Dialect::SystemVerilog && !is_visible_in_verilog(word) => {
                return format!("{UNNAMED_PREFIX}{name}{selector}");
            }
            Some(SignalKind::BehindReset { register, .. }) if register.contains(':') && !selector.is_empty() => {
                return format!("{{{register}}}{selector}");
            }
            Some(SignalKind::BehindReset { register, .. }) => return format!("{register}{selector}"),
            Some(SignalKind::Past) if !selector.is_empty() => return format!("{{{name}}}{selector}"),
            Some(_) if name_length(name) == name.len() => return format!("{name}{selector}"),
            _ => {}
        }
        let is_plain = name_length(name) == name.len()
            && match self.dialect {
                Dialect::Text => !is_reserved(name),
                Dialect::SystemVerilog => !name.starts_with('$') && !name.contains('.'),
            };
        if is_plain { format!("{name}{selector}") } else { format!("\\{name} {selector}") }
    }

    /// A number without a size has only 32 bits, with a sign.
    pub fn format_number(&self, value: u128) -> String {
        if value <= i32::MAX as u128 { value.to_string() } else { format!("{}'h{value:x}", value.ilog2() + 1) }
    }

    pub fn format_literal(&self, signal: Signal) -> String {
        let (node, is_text) = (signal.node(), self.dialect == Dialect::Text);
        if let Some((holds, predicate)) = self.predicates.get(&node) {
            return predicate.format(signal != *holds, |slice| self.format_slice(slice.word, slice.low, slice.high));
        }
        let mark =
            |name: String, is_named: bool| if is_named || is_text { name } else { format!("{UNNAMED_PREFIX}{name}") };
        let (name, is_inverted) = match (self.find_bit_reference(signal), self.gates[node], self.names.first_step()) {
            (Some((word, index, value)), ..) => (self.format_slice(word, index, index), !value),
            (_, Gate::Defined(number, is_named), _) => {
                (mark(format!("{}{number}", if is_text { "$" } else { "latchproof_" }), is_named), signal.is_inverted())
            }
            (_, _, Some(is_first)) if is_first.node() == node => ("$initstate".into(), signal != is_first),
            _ => (mark(self.names.register(self.graph, node), signal.is_constant()), signal.is_inverted()),
        };
        if is_inverted { format!("!{name}") } else { name }
    }

    fn format_operand(&self, signal: Signal) -> String {
        let is_masked = self.names.home(signal.node()).is_some_and(|(_, bit)| bit.initial.is_some());
        match (self.gates[signal.node()], self.graph.operands(signal.node()), signal.is_inverted()) {
            (Gate::Inlined(_), Some([right, left]), false) => {
                format!("({} && {})", self.format_operand(left), self.format_operand(right))
            }
            (Gate::Inlined(_), Some([right, left]), true) => {
                format!("({} || {})", self.format_operand(!left), self.format_operand(!right))
            }
            (.., false) if is_masked => format!("(!$initstate && {})", self.format_literal(signal)),
            (.., true) if is_masked => format!("($initstate || {})", self.format_literal(signal)),
            _ => self.format_literal(signal),
        }
    }

    /// The disjunction of these signals and of `last`. Neighbouring bits of a word are written together.
    pub fn format_clause(&self, clause: &[Signal], last: Option<String>) -> String {
        let mut parts: Vec<String> = clause
            .iter()
            .filter(|&&signal| self.find_bit_reference(signal).is_none())
            .map(|&signal| self.format_literal(signal))
            .collect();
        let mut named: Vec<(BitReference, Signal)> =
            clause.iter().filter_map(|&signal| Some((self.find_bit_reference(signal)?, signal))).collect();
        named.sort_unstable();
        let runs = named.chunk_by(|(lower, _), (higher, _)| (lower.0, lower.1 + 1) == (higher.0, higher.1));
        for run in runs.flat_map(|run| run.chunks(MAX_NUMBER_WIDTH)) {
            let ((word, low, _), first) = run[0];
            let excluded = run.iter().rev().fold(0, |number, ((.., value), _)| number << 1 | u128::from(!value));
            parts.push(match run.len() {
                1 => self.format_literal(first),
                width => {
                    format!("{} != {}", self.format_slice(word, low, low + width - 1), self.format_number(excluded))
                }
            });
        }
        parts.extend(last);
        if parts.is_empty() { "0".into() } else { parts.join(" || ") }
    }
}
