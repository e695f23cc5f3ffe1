//! Choosing, from the structure of a circuit, what the abstract domain talks about.

use latchproof_aig::{Builder, Circuit, Graph, NodeKind, PerNode, Signal, Simulator};
use latchproof_predicate::{build_less_or_equal, make_constant_word};

use rustc_hash::FxHashSet;

use crate::stimulus::Stimulus;
use crate::words::Word;

const MAX_AFFINE_WORDS: usize = 32;
const MAX_ORDERED_WORDS: usize = 8;
const MAX_THRESHOLDS: usize = 10;
const MAX_DESIGN_PREDICATES: usize = 32;
const MAX_GUARD_NODES: usize = 24;
/// Bounds the guards times the signals, and with that the size of a candidate invariant.
const MAX_GUARDED_SIGNALS: usize = 50_000;
/// Words of at most this width may be a program counter or the state of a controller.
const MAX_CONTROL_WORD_WIDTH: usize = 7;
const MAX_CONTROL_LATCHES: usize = 12;
/// Single latches, and gates, are put in groups of this size, each of which is proved by one query.
const GROUP_SIZE: usize = 32;

/// Predicates of which each implies the next, such as `x <= 4`, `x <= 9`.
pub(crate) struct Chain {
    pub atoms: Vec<Signal>,
    /// The indices, in [`Templates::words`], of the words that the atoms read.
    pub words: Vec<usize>,
}

/// The domains that are tried in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    /// Facts about narrow control words, and equalities between whole registers. This proves that two copies of a design
    /// agree, without meeting accidental facts about their data that are hard to decide.
    RegisterCorrespondence,
    Full,
}

pub(crate) struct Templates {
    /// The signals whose constants and equivalences are tracked: all latches, and the gates that a latch can load.
    pub signals: Vec<Signal>,
    /// For each signal, a key that it shares with those that it may equal. Only key 0 may be constant.
    pub class_keys: Vec<usize>,
    /// The end, in `signals`, of each group.
    pub group_ends: Vec<usize>,
    /// The words of the affine equalities and of the chains, nearest to the properties first.
    pub words: Vec<Word>,
    pub chains: Vec<Chain>,
    /// Signals under which all of the above are tracked separately.
    pub guards: Vec<Signal>,
    /// Latches of which each reachable valuation is a guard.
    pub control_latches: Vec<Signal>,
}

/// Which leaves a node reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Support {
    Word(usize),
    Latches,
    Inputs,
}

impl Templates {
    /// `words` cover the latches. The atoms are added to `builder`, which extends the circuit's graph.
    pub fn new(
        circuit: &Circuit,
        mut words: Vec<Word>,
        precision: Precision,
        builder: &mut Builder,
        stimulus: &mut Stimulus,
    ) -> Templates {
        let distances = compute_distances(circuit);
        words.sort_by_key(|word| word.iter().filter(|bit| !bit.is_constant()).map(|bit| distances[bit.node()]).min());
        let supports = compute_supports(&circuit.graph, &words);
        let (signals, group_ends) = list_signals(circuit, &words, &supports, precision);
        let mut keys = circuit.graph.table(0);
        if precision == Precision::RegisterCorrespondence {
            for word in words.iter().filter(|word| !is_control_word(circuit, word)) {
                word.iter().enumerate().for_each(|(index, bit)| keys[bit.node()] = word.len().pow(2) + index);
            }
        }
        let class_keys = signals.iter().map(|signal| keys[signal.node()]).collect();
        let mut selects = rank_selects(circuit, &supports);
        if precision == Precision::RegisterCorrespondence {
            let mut reads_data = circuit.graph.table(false);
            circuit.graph.latches().for_each(|latch| reads_data[latch] = keys[latch] != 0);
            circuit.graph.gates().for_each(|(gate, [left, right])| {
                reads_data[gate] = reads_data[left.node()] | reads_data[right.node()]
            });
            selects.retain(|select| !reads_data[select.node()]);
        }
        remove_equivalent_signals(circuit, &mut selects, stimulus);

        let guard_count = MAX_GUARD_NODES.min(MAX_GUARDED_SIGNALS / (2 * signals.len() + 1));
        let guards = selects.iter().take(guard_count).flat_map(|&select| [select, !select]).collect();
        let narrow_words = words.iter().filter(|word| word.len() <= MAX_CONTROL_WORD_WIDTH);
        let mut control_latches = Vec::from_iter(narrow_words.flatten().copied().filter(|bit| !bit.is_constant()));
        if control_latches.len() > MAX_CONTROL_LATCHES {
            control_latches.clear();
        }

        if precision == Precision::RegisterCorrespondence {
            words.retain(|word| word.len() > 1 && is_control_word(circuit, word));
            let chains =
                words.iter().map(|word| Chain { atoms: build_one_hot(word, builder), words: Vec::new() }).collect();
            return Templates { signals, class_keys, group_ends, words: Vec::new(), chains, guards, control_latches };
        }

        let thresholds = find_thresholds(circuit, &words, &supports);
        words.retain(|word| word.len() > 1);
        words.truncate(MAX_AFFINE_WORDS);
        let mut chains = build_chains(&words, &thresholds, builder);
        let predicates = selects.iter().filter(|select| circuit.graph.operands(select.node()).is_some());
        let predicates = predicates.take(MAX_DESIGN_PREDICATES).flat_map(|&select| [select, !select]);
        chains.extend(predicates.map(|atom| Chain { atoms: vec![atom], words: Vec::new() }));
        Templates { signals, class_keys, group_ends, words, chains, guards, control_latches }
    }
}

/// Whether a word is narrow, or starts with one bit set as the one-hot state of a controller does.
fn is_control_word(circuit: &Circuit, word: &Word) -> bool {
    word.len() <= MAX_CONTROL_WORD_WIDTH || read_initial_value(circuit, word).is_some_and(u64::is_power_of_two)
}

fn read_initial_value(circuit: &Circuit, word: &Word) -> Option<u64> {
    word.iter().rev().try_fold(0, |value, &bit| {
        let reset = match circuit.graph.kind(bit.node()) {
            NodeKind::Latch(index) => circuit.latches[index].reset.constant()?,
            _ => false,
        };
        Some(value << 1 | u64::from(reset != bit.is_inverted()))
    })
}

/// For each node, the fewest steps after which it can affect a bad signal or a constraint.
fn compute_distances(circuit: &Circuit) -> PerNode<usize> {
    let mut distances = circuit.graph.table(usize::MAX);
    let roots = circuit.bad_signals().iter().chain(&circuit.constraints);
    let mut pending = std::collections::VecDeque::from_iter(roots.map(|root| (root.node(), 0)));
    while let Some((node, distance)) = pending.pop_front() {
        if distances[node] == usize::MAX {
            distances[node] = distance;
            match circuit.graph.kind(node) {
                NodeKind::Gate(operands) => {
                    operands.iter().for_each(|operand| pending.push_front((operand.node(), distance)))
                }
                NodeKind::Latch(index) => pending.push_back((circuit.latches[index].next.node(), distance + 1)),
                NodeKind::Constant | NodeKind::Input(_) => {}
            }
        }
    }
    distances
}

fn compute_supports(graph: &Graph, words: &[Word]) -> PerNode<Support> {
    let mut supports = graph.table(Support::Inputs);
    for (index, word) in words.iter().enumerate() {
        word.iter().filter(|bit| !bit.is_constant()).for_each(|bit| supports[bit.node()] = Support::Word(index));
    }
    for (gate, operands) in graph.gates() {
        supports[gate] = match operands.map(|operand| supports[operand.node()]) {
            [Support::Inputs, _] | [_, Support::Inputs] => Support::Inputs,
            [left, right] if left == right => left,
            _ => Support::Latches,
        };
    }
    supports
}

/// The latches by word, and then the gates over latches that enter the multiplexers of a next-state function.
/// A register that holds a precomputed value is equal to such a gate.
fn list_signals(
    circuit: &Circuit,
    words: &[Word],
    supports: &PerNode<Support>,
    precision: Precision,
) -> (Vec<Signal>, Vec<usize>) {
    let graph = &circuit.graph;
    let (single_bits, wide): (Vec<&Word>, Vec<&Word>) = words.iter().partition(|word| word.len() == 1);
    let mut is_listed = graph.table(false);
    let (mut signals, mut group_ends) = (Vec::new(), Vec::new());
    let mut add_group = |group: &[Signal]| {
        signals.extend(
            group.iter().filter(|bit| !bit.is_constant() && !std::mem::replace(&mut is_listed[bit.node()], true)),
        );
        group_ends.push(signals.len());
    };
    Vec::from_iter(single_bits.iter().map(|word| word[0])).chunks(GROUP_SIZE).for_each(&mut add_group);
    wide.iter().for_each(|word| add_group(word));

    let (mut loaded, mut is_visited) = (Vec::new(), graph.table(false));
    let latches = wide.into_iter().chain(single_bits).flatten();
    let mut pending = Vec::from_iter(latches.rev().filter_map(|bit| match graph.kind(bit.node()) {
        NodeKind::Latch(index) => Some(circuit.latches[index].next.node()),
        _ => None,
    }));
    while let Some(node) = pending.pop() {
        if graph.operands(node).is_none() || std::mem::replace(&mut is_visited[node], true) {
            continue;
        }
        match graph.as_multiplexer(node) {
            Some([_, then, otherwise]) if then != !otherwise => pending.extend([then.node(), otherwise.node()]),
            _ if supports[node] != Support::Inputs => loaded.push(node.signal()),
            // A gate that reads an input, such as a synchronous reset, has the loaded value as an operand.
            None => pending.extend(graph.operands(node).into_iter().flatten().map(Signal::node)),
            Some(_) => {}
        }
    }
    loaded.truncate(if precision == Precision::Full { 2 * graph.latch_count() } else { 0 });
    loaded.chunks(GROUP_SIZE).for_each(add_group);
    (signals, group_ends)
}

/// The nodes over latches that control multiplexers or bad signals, the most influential first.
fn rank_selects(circuit: &Circuit, supports: &PerNode<Support>) -> Vec<Signal> {
    const WEIGHT_OF_BAD_SIGNALS: f32 = 32.0;
    const MIN_WEIGHT: f32 = 2.0;
    let graph = &circuit.graph;
    let mut weights = graph.table(0.0);
    for bad in circuit.bad_signals() {
        weights[bad.node()] += WEIGHT_OF_BAD_SIGNALS / circuit.bad_signals().len() as f32;
    }
    for (gate, operands) in graph.gates().rev() {
        if let Some([select, ..]) = graph.as_multiplexer(gate).filter(|&[_, then, otherwise]| then != !otherwise) {
            weights[select.node()] += 1.0;
        }
        // The bits that a comparator reads share its weight, so each gets little.
        operands.iter().for_each(|operand| weights[operand.node()] += weights[gate] * 0.45);
    }
    let mut selects =
        Vec::from_iter(graph.nodes().filter(|&node| supports[node] != Support::Inputs && weights[node] >= MIN_WEIGHT));
    let score = |node| weights[node] * if graph.operands(node).is_none() { 3.0 } else { 1.0 };
    selects.sort_by(|&left, &right| score(right).total_cmp(&score(left)));
    selects.into_iter().map(|node| node.signal()).collect()
}

/// Keeps the first of the signals that simulation cannot tell apart. Those that it never changes all stay, since
/// they may mark the rare states that matter.
fn remove_equivalent_signals(circuit: &Circuit, signals: &mut Vec<Signal>, stimulus: &mut Stimulus) {
    const STEP_COUNT: usize = 32;
    signals.truncate(20 * MAX_GUARD_NODES);
    let mut signatures = vec![Vec::new(); signals.len()];
    let leaves = stimulus.draw_initial_step(circuit);
    stimulus.simulate(circuit, &leaves, STEP_COUNT, |simulator, valid_runs, _| {
        for (&signal, signature) in signals.iter().zip(&mut signatures) {
            signature.push([simulator.word(signal) & valid_runs, simulator.word(!signal) & valid_runs]);
        }
        true
    });
    let mut seen = FxHashSet::default();
    let mut signatures = signatures.into_iter();
    signals.retain(|_| {
        let signature = signatures.next().unwrap_or_default();
        let polarities = [0, 1].map(|polarity| Vec::from_iter(signature.iter().map(|runs| runs[polarity])));
        polarities.iter().any(|runs| runs.iter().all(|&runs| runs == 0)) || seen.insert(polarities.into_iter().min())
    });
}

/// The constants that the design compares its words with, and the initial values of the words.
fn find_thresholds(circuit: &Circuit, words: &[Word], supports: &PerNode<Support>) -> Vec<u64> {
    let graph = &circuit.graph;
    // A comparator is a gate over one word, in which the top bit is involved, that logic over more leaves reads.
    let mut reads_top_bit = graph.table(false);
    words.iter().filter(|word| word.len() > 2).for_each(|word| reads_top_bit[word[word.len() - 1].node()] = true);
    let mut comparators = Vec::new();
    for (gate, operands) in graph.gates() {
        reads_top_bit[gate] = operands.iter().any(|operand| reads_top_bit[operand.node()]);
        for node in operands.map(Signal::node) {
            if let Support::Word(word) = supports[node]
                && supports[gate] != supports[node]
                && reads_top_bit[node]
                && graph.operands(node).is_some()
            {
                comparators.push((word, node.signal()));
            }
        }
    }
    comparators.sort_unstable();
    comparators.dedup();
    comparators.truncate(64);

    // Each comparator has one run of the simulator, in which a binary search finds the last value of its word
    // that gives the same result as 0. An equality is a cube, and its value is read off instead.
    let mut simulator = Simulator::new(graph);
    let mut evaluate = |values: &[u64]| {
        for (run, (&(word, _), value)) in comparators.iter().zip(values).enumerate() {
            for (index, bit) in words[word].iter().enumerate().filter(|(_, bit)| !bit.is_constant()) {
                let is_set = (value >> index & 1 == 1) != bit.is_inverted();
                simulator.set(bit.node(), simulator.word(bit.node().signal()) & !(1 << run) | u64::from(is_set) << run);
            }
        }
        simulator.evaluate(graph);
        comparators.iter().enumerate().fold(0, |results, (run, &(_, gate))| results | simulator.word(gate) & 1 << run)
    };
    let mut values = vec![0; comparators.len()];
    let results_at_zero = evaluate(&values);
    for index in (0..comparators.iter().map(|&(word, _)| words[word].len()).max().unwrap_or(0)).rev() {
        let changed = results_at_zero ^ evaluate(&Vec::from_iter(values.iter().map(|value| value | 1 << index)));
        for (run, (value, &(word, _))) in values.iter_mut().zip(&comparators).enumerate() {
            *value |= u64::from(changed >> run & 1 == 0 && index < words[word].len()) << index;
        }
    }
    for (value, &(word, gate)) in values.iter_mut().zip(&comparators) {
        *value = read_cube(graph, gate, &words[word]).unwrap_or(*value);
    }

    let mut thresholds = Vec::new();
    for value in values.into_iter().chain(words.iter().filter_map(|word| read_initial_value(circuit, word))) {
        // A bound of the form 2^k - 1 is a constant bit.
        if value & value.wrapping_add(1) != 0 && !thresholds.contains(&value) && thresholds.len() < MAX_THRESHOLDS {
            thresholds.push(value);
        }
    }
    thresholds
}

/// The value of `word` at which `gate` is true, if it is a conjunction of a literal of each bit.
fn read_cube(graph: &Graph, gate: Signal, word: &Word) -> Option<u64> {
    let (mut literals, mut pending) = (Vec::new(), vec![gate]);
    while let Some(signal) = pending.pop().filter(|_| literals.len() <= 2 * word.len()) {
        match graph.operands(signal.node()) {
            Some(_) if signal.is_inverted() => return None,
            Some(operands) => pending.extend(operands),
            None => literals.push(signal),
        }
    }
    word.iter().rev().try_fold(0, |value, &bit| {
        let is_set = bit == Signal::TRUE || literals.contains(&bit);
        (is_set || bit.is_constant() || literals.contains(&!bit)).then_some(value << 1 | u64::from(is_set))
    })
}

/// Orders between words, ranges of words, and one-hot words.
fn build_chains(words: &[Word], thresholds: &[u64], builder: &mut Builder) -> Vec<Chain> {
    let mut bounds = Vec::from_iter(thresholds.iter().flat_map(|&value| [value - 1, value, value.saturating_add(1)]));
    bounds.push(0);
    bounds.sort_unstable();
    bounds.dedup();
    let mut chains = Vec::new();
    for (index, word) in words.iter().enumerate() {
        chains.push(Chain { atoms: build_one_hot(word, builder), words: vec![index] });
        if index >= MAX_ORDERED_WORDS {
            continue;
        }

        let in_range = bounds.iter().filter(|&&bound| bound < u64::MAX >> (64 - word.len()));
        let at_most = Vec::from_iter(
            in_range.map(|&bound| build_less_or_equal(builder, word, &make_constant_word(bound, word.len()))),
        );
        chains.push(Chain { atoms: at_most.iter().rev().map(|&atom| !atom).collect(), words: vec![index] });
        chains.push(Chain { atoms: at_most, words: vec![index] });
        for (other_index, other) in words[..index].iter().enumerate() {
            if word.len().abs_diff(other.len()) <= word.len().min(other.len()) / 2 {
                let (up, down) = (build_less_or_equal(builder, word, other), build_less_or_equal(builder, other, word));
                chains.extend(
                    [vec![!down, up], vec![!up, down]].map(|atoms| Chain { atoms, words: vec![index, other_index] }),
                );
            }
        }
    }
    chains
}

/// That exactly one bit of `word` is set, and that at most one is.
fn build_one_hot(word: &Word, builder: &mut Builder) -> Vec<Signal> {
    let (mut any, mut several) = (Signal::FALSE, Signal::FALSE);
    for &bit in word {
        let is_second = builder.and(any, bit);
        (several, any) = (builder.or(several, is_second), builder.or(any, bit));
    }
    vec![builder.and(any, !several), !several]
}
