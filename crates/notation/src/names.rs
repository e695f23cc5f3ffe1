//! Signals by name, grouped into words.

use latchproof_aig::{Builder, Circuit, Graph, Node, NodeKind, Signal, Simulator, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::attempts::ATTEMPT_PREFIX;
use crate::elaboration::{Declaration, Elaboration, FIRST_STEP_NAME, TRIGGER_PREFIX};

/// The most bits in a word or in the value of an expression.
pub const MAX_WIDTH: usize = 1 << 16;

/// The name of one bit, from a symbol or a line of a map.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub word: String,
    pub index: usize,
    pub signal: Signal,
    /// Whether the signal is the input that gives a register its value in step 0.
    pub is_initial: bool,
}

/// One bit of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bit {
    /// Its offset within the word.
    pub index: usize,
    /// Its value, which for an inverted register is the inverse of a latch.
    pub signal: Signal,
    /// For a register without an initial value: the signal that is true in step 0 alone, and the
    /// input that is the bit's value then.
    pub initial: Option<[Signal; 2]>,
}

impl Bit {
    /// Its value in the first pattern of `values`, taking `initial` into account.
    pub fn value(self, values: &Simulator) -> bool {
        values.bit(self.initial.filter(|&[is_first, _]| values.bit(is_first)).map_or(self.signal, |[_, input]| input))
    }

    /// Builds its value, taking `initial` into account, with the circuit's signals translated by `copy`.
    pub(crate) fn build(self, builder: &mut Builder, mut copy: impl FnMut(Signal, &mut Builder) -> Signal) -> Signal {
        let latch_value = copy(self.signal, builder);
        self.initial.map_or(latch_value, |[is_first, input]| builder.select(is_first, input, latch_value))
    }
}

/// Bits with one name.
#[derive(Clone, Debug)]
pub struct Word {
    /// The name, which has no whitespace or control characters.
    pub name: String,
    /// Its bits from the least significant. Synthesis may have removed some.
    pub bits: Vec<Bit>,
    /// Its range, role and source line, if the design was read from Verilog.
    pub declaration: Option<Declaration>,
}

impl Word {
    /// Whether a tool has generated the name.
    pub fn is_generated(&self) -> bool {
        (self.name.starts_with('$') && !self.name.starts_with("$past(")) || self.name.starts_with("_witness_.")
    }

    /// The maximal runs of bits with consecutive indices.
    pub fn runs(&self) -> impl Iterator<Item = &[Bit]> {
        self.bits.chunk_by(|lower, higher| lower.index + 1 == higher.index)
    }

    /// The bits from `low` to `high`, if all of them exist.
    pub fn slice(&self, low: usize, high: usize) -> Option<&[Bit]> {
        let start = self.bits.binary_search_by_key(&low, |bit| bit.index).ok()?;
        self.bits[start..].get(..=high.checked_sub(low)?).filter(|bits| bits[bits.len() - 1].index == high)
    }

    /// The index by which the source selects the bit with this [`Bit::index`].
    pub fn to_declared_index(&self, index: usize) -> i64 {
        self.declaration.as_ref().map_or(index as i64, |declaration| declaration.to_declared_index(index))
    }

    /// The inverse of [`Self::to_declared_index`].
    pub(crate) fn to_bit_index(&self, declared_index: i64) -> Option<usize> {
        self.declaration
            .as_ref()
            .map_or(declared_index.try_into().ok(), |declaration| declaration.to_offset(declared_index))
    }

    /// The part select for `bits`, such as `[7:4]`; empty if they are the whole word.
    pub fn selector(&self, bits: &[Bit]) -> String {
        match bits {
            [first, ..] if first.index == 0 && bits.len() == self.bits.len() => String::new(),
            [only] => format!("[{}]", self.to_declared_index(only.index)),
            [first, .., last] => {
                format!("[{}:{}]", self.to_declared_index(last.index), self.to_declared_index(first.index))
            }
            [] => unreachable!("a slice has a bit"),
        }
    }
}

/// The names of a circuit's signals.
#[derive(Clone, Debug, Default)]
pub struct Names {
    words: Vec<Word>,
    by_name: FxHashMap<String, usize>,
    /// The canonical name of each named input or latch: a word's index, and its bit.
    canonical_bits: FxHashMap<Node, (usize, Bit)>,
    /// True in step 0 alone, if registers without an initial value need such a signal.
    first_step: Option<Signal>,
}

impl Names {
    /// The first name for a bit wins, so the maps go before the symbol table.
    pub(crate) fn new(circuit: &Circuit, mut labels: Vec<Label>) -> Names {
        labels.extend(collect_symbol_labels(circuit, true));
        Names::from_labels(circuit, sort_by_simplicity(labels))
    }

    /// The names of a bit-blasted model, in whose symbols `!` and `init:` have no meaning.
    pub(crate) fn from_plain_symbols(circuit: &Circuit) -> Names {
        Names::from_labels(circuit, sort_by_simplicity(collect_symbol_labels(circuit, false)))
    }

    /// The names of a model that was translated from Verilog. Also sets the trigger of each of its statements.
    pub(crate) fn from_elaboration(circuit: &Circuit, elaboration: &mut Elaboration) -> Names {
        let (mut labels, mut first_step) = (collect_symbol_labels(circuit, false), None);
        labels.retain(|Label { word, index, signal, .. }| {
            let parse_number = |prefix: &str| word.strip_prefix(prefix)?.parse::<usize>().ok();
            if let Some(statement) =
                parse_number(TRIGGER_PREFIX).and_then(|index| elaboration.statements.get_mut(index))
            {
                statement.trigger = *signal;
            }
            if let Some(statement) =
                parse_number(ATTEMPT_PREFIX).and_then(|index| elaboration.statements.get_mut(index))
                && let Some(slot) = statement.attempts.as_mut().and_then(|tracker| tracker.signals.get_mut(*index))
            {
                *slot = *signal;
            }
            first_step = first_step.or((word == FIRST_STEP_NAME).then_some(*signal));
            // The bit-blaster numbers the inputs and states that have no name.
            word != FIRST_STEP_NAME
                && [TRIGGER_PREFIX, ATTEMPT_PREFIX, "$i", "$s"].into_iter().all(|prefix| parse_number(prefix).is_none())
        });
        let mut names = Names { first_step, ..Names::from_labels(circuit, labels) };
        names.words.iter_mut().for_each(|word| word.declaration = elaboration.signals.get(&word.name).cloned());
        names
    }

    fn from_labels(circuit: &Circuit, mut labels: Vec<Label>) -> Names {
        labels.iter_mut().for_each(|label| label.word = label.word.replace(is_separator, "_"));
        labels.retain(|label| !label.word.is_empty() && label.index < MAX_WIDTH);
        // `memory[3]` must mean one thing: a word of that name wins over bit 3 of `memory`.
        let words: FxHashSet<String> =
            labels.iter().map(|label| &label.word).filter(|word| word.ends_with(']')).cloned().collect();
        labels.retain(|label| words.is_empty() || !words.contains(&format!("{}[{}]", label.word, label.index)));

        let (initials, labels): (Vec<Label>, Vec<Label>) = labels.into_iter().partition(|label| label.is_initial);
        let mut names = Names::default();
        for Label { word, index, signal, .. } in labels {
            let word_index = *names.by_name.entry(word.clone()).or_insert(names.words.len());
            if word_index == names.words.len() {
                names.words.push(Word { name: word, bits: Vec::new(), declaration: None });
            }
            names.words[word_index].bits.push(Bit { index, signal, initial: None });
        }
        for word in &mut names.words {
            word.bits.sort_by_key(|bit| bit.index);
            word.bits.dedup_by_key(|bit| bit.index);
        }
        names.attach_initials(circuit, &initials);
        for (word_index, word) in names.words.iter().enumerate() {
            let is_leaf = |bit: &&Bit| !bit.signal.is_constant() && circuit.graph.operands(bit.signal.node()).is_none();
            word.bits
                .iter()
                .filter(is_leaf)
                .for_each(|&bit| _ = names.canonical_bits.entry(bit.signal.node()).or_insert((word_index, bit)));
        }
        names
    }

    /// Yosys starts every latch at 0, and has the readers of an uninitialised register read an input in
    /// step 0. A bit gets its `initial` input only if every reader of its latch is masked in step 0 in this way.
    fn attach_initials(&mut self, circuit: &Circuit, initials: &[Label]) {
        let starts_at_zero = |latch: &latchproof_aig::Latch| latch.reset.constant() == Some(false);
        let is_past_first_step =
            circuit.latches.iter().rposition(|latch| latch.next == Signal::TRUE && starts_at_zero(latch));
        let Some(is_past_first_step) =
            is_past_first_step.filter(|_| !initials.is_empty()).map(|index| circuit.graph.latch(index))
        else {
            return;
        };
        let mut is_masked = circuit.graph.table(false);
        circuit.graph.latches().zip(&circuit.latches).for_each(|(node, latch)| is_masked[node] = starts_at_zero(latch));
        for (_, [left, right]) in circuit.graph.gates() {
            is_masked[left.node()] &= right == is_past_first_step && !left.is_inverted();
            is_masked[right.node()] &= left == is_past_first_step && !right.is_inverted();
        }
        let latch_functions =
            circuit.latches.iter().flat_map(|latch| latch.reset.signal().into_iter().chain([latch.next]));
        let roots = latch_functions.chain(circuit.bad_signals().iter().chain(&circuit.constraints).copied());
        roots.chain([is_past_first_step]).for_each(|root| is_masked[root.node()] = false);

        for label in initials {
            let Some(&word) = self.by_name.get(&label.word) else { continue };
            let bits = &mut self.words[word].bits;
            if let Ok(index) = bits.binary_search_by_key(&label.index, |bit| bit.index)
                && is_masked[bits[index].signal.node()]
                && !bits[index].signal.is_inverted()
            {
                bits[index].initial = Some([!is_past_first_step, label.signal]);
                self.first_step = Some(!is_past_first_step);
            }
        }
    }

    /// Every word.
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// The word with this name.
    pub fn word(&self, name: &str) -> Option<&Word> {
        self.by_name.get(name).map(|&index| &self.words[index])
    }

    /// The canonical name of an input or latch: an index into [`Self::words`], and the bit of that word.
    pub fn home(&self, leaf: Node) -> Option<(usize, Bit)> {
        self.canonical_bits.get(&leaf).copied()
    }

    pub(crate) fn first_step(&self) -> Option<Signal> {
        self.first_step
    }

    /// The name of the word that an input or latch belongs to, or else `i3` or `l12`.
    pub fn register(&self, graph: &Graph, leaf: Node) -> String {
        match (self.home(leaf), graph.kind(leaf)) {
            (Some((word, _)), _) => self.words[word].name.clone(),
            _ if self.first_step.is_some_and(|signal| signal.node() == leaf) => "$initstate".into(),
            (_, NodeKind::Input(index)) => format!("i{index}"),
            (_, NodeKind::Latch(index)) => format!("l{index}"),
            _ => "0".into(),
        }
    }
}

/// Of several names for a signal, the first is shown: one that is not generated and is closest to the top module.
fn sort_by_simplicity(mut labels: Vec<Label>) -> Vec<Label> {
    labels.sort_by_key(|label| (label.word.starts_with(['$', '_']), label.word.matches('.').count()));
    labels
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character.is_control()
}

/// A name without its last `[3]`, and that number.
pub(crate) fn split_index(name: &str) -> Option<(&str, usize)> {
    let (word, digits) = name.strip_suffix(']')?.rsplit_once('[')?;
    digits.parse().ok().filter(|&index| index < MAX_WIDTH && !word.is_empty()).map(|index| (word, index))
}

/// Latches go first, since an output often has the name of the register that drives it.
fn collect_symbol_labels(circuit: &Circuit, has_prefixes: bool) -> Vec<Label> {
    // Yosys gives all names of a signal, separated by spaces.
    let has_aliases = circuit.comment.windows(5).any(|window| window == b"Yosys");
    let mut labels = Vec::new();
    for kind in [SymbolKind::Latch, SymbolKind::Input, SymbolKind::Output] {
        for symbol in circuit.symbols.iter().filter(|symbol| symbol.kind == kind) {
            let signal = match kind {
                SymbolKind::Latch => circuit.graph.latch(symbol.position),
                SymbolKind::Input => circuit.graph.input(symbol.position),
                _ => circuit.outputs[symbol.position],
            };
            for alias in symbol.name.trim().split(|character| has_aliases && character == ' ') {
                let (alias, is_inverted) =
                    alias.strip_prefix('!').filter(|_| has_prefixes).map_or((alias, false), |rest| (rest, true));
                let (alias, is_initial) =
                    alias.strip_prefix("init:").filter(|_| has_prefixes).map_or((alias, false), |rest| (rest, true));
                let (word, index) = split_index(alias).unwrap_or((alias, 0));
                let is_initial = is_initial && kind == SymbolKind::Input;
                labels.push(Label { word: word.into(), index, signal: signal ^ is_inverted, is_initial });
            }
        }
    }
    labels
}
