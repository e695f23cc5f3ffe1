//! Grouping latches into words.

mod carry_chains;

use std::collections::BTreeMap;

use latchproof_aig::{Circuit, Node, Signal, SymbolKind};
use latchproof_engine::Work;

/// Wider registers are split, since the affine domain computes modulo 2^64.
const MAX_WORD_WIDTH: usize = 64;

/// The bits of an unsigned number, lowest first. Each is a latch, the inverse of one, or a constant.
pub type Word = Vec<Signal>;

/// The words that the symbol table names: latches `count[0]`, `count[1]` and so on. A missing bit is 0.
pub fn find_named_words(circuit: &Circuit) -> Vec<Word> {
    let mut words: BTreeMap<&str, BTreeMap<usize, Signal>> = BTreeMap::new();
    for symbol in circuit.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Latch) {
        // Yosys lists all names of a latch with blanks between them, and marks an inverted one with `!`.
        let name = symbol.name.split(' ').find(|name| name.ends_with(']')).unwrap_or_default();
        let indexed = name.strip_suffix(']').and_then(|name| name.rsplit_once('['));
        if let Some((word, Ok(index))) = indexed.map(|(word, index)| (word, index.parse::<u16>())) {
            let bit = circuit.graph.latch(symbol.position) ^ word.starts_with('!');
            words.entry(word.trim_start_matches('!')).or_default().insert(index.into(), bit);
        }
    }
    let fill_gaps = |bits: BTreeMap<usize, Signal>| {
        let width = bits.keys().last().map_or(0, |last| last + 1);
        (0..width).map(|index| bits.get(&index).copied().unwrap_or(Signal::FALSE)).collect()
    };
    words.into_values().map(fill_gaps).collect()
}

/// Runs of consecutive latches whose next-state functions have the same control signals. Translators from word-level
/// formats keep the bits of a register together, so each run is one register or several that are loaded together.
pub fn find_latch_runs(circuit: &Circuit) -> Vec<Word> {
    const MIN_CONTROL_FANOUT: u32 = 6;
    const SEARCH_DEPTH: usize = 4;
    let graph = &circuit.graph;
    let mut fanouts = graph.table(0);
    graph.gates().flat_map(|(_, operands)| operands).for_each(|operand| fanouts[operand.node()] += 1);
    // The signal with the most readers near the next-state function stands for all of its control signals.
    let find_control = |index: usize| {
        let (mut level, mut control) = (vec![circuit.latches[index].next.node()], None);
        for _ in 0..SEARCH_DEPTH {
            level = level.iter().filter_map(|&node| graph.operands(node)).flatten().map(Signal::node).collect();
            let is_control = |node: &Node| fanouts[*node] >= MIN_CONTROL_FANOUT && *node != graph.latch(index).node();
            control = control.or(level.iter().copied().filter(is_control).max_by_key(|&node| (fanouts[node], node)));
        }
        control
    };
    let latches = Vec::from_iter((0..graph.latch_count()).map(|index| (graph.latch(index), find_control(index))));
    latches.chunk_by(|lower, upper| lower.1 == upper.1).map(|run| run.iter().map(|latch| latch.0).collect()).collect()
}

/// Words that cover each latch once: the `known` ones, those that the arithmetic on the other latches shows,
/// and a word of one bit for each latch that is left. Also gives the work that it took.
pub(crate) fn complete_words(circuit: &Circuit, known: &[Word], random: &mut fastrand::Rng) -> (Vec<Word>, Work) {
    let mut is_covered = circuit.graph.table(false);
    let mut words: Vec<Word> = Vec::new();
    let mut add_word = |word: &[Signal], words: &mut Vec<Word>| {
        let width = word.iter().rposition(|&bit| bit != Signal::FALSE).map_or(0, |last| last + 1);
        if word.iter().any(|bit| !bit.is_constant() && !is_covered[bit.node()]) {
            word.iter().for_each(|bit| is_covered[bit.node()] = true);
            words.push(word[..width].to_vec());
        }
    };
    known.iter().flat_map(|word| word.chunks(MAX_WORD_WIDTH)).for_each(|word| add_word(word, &mut words));

    let mut work = 0;
    let known_bit_count: usize = words.iter().map(Vec::len).sum();
    if 2 * known_bit_count < circuit.latches.len() {
        let recovered = carry_chains::recover_words(circuit, random, &mut work);
        recovered.iter().flat_map(|word| word.chunks(MAX_WORD_WIDTH)).for_each(|word| add_word(word, &mut words));
    }
    circuit.graph.latches().for_each(|latch| add_word(&[latch.signal()], &mut words));
    (words, work)
}
