//! One case for the differential fuzzer: a circuit with names, and settings with helpers.

use std::sync::Arc;

use fastrand::Rng;
use latchproof::Options;
use latchproof::aig::{Circuit, Signal, Symbol, SymbolKind};
use latchproof::engine::Candidates;

use crate::{Shape, random_circuit, random_options};

/// Names that form words, clash, are reserved or need escaping.
const NAMES: [&str; 14] = [
    "a[0]",
    "a[1]",
    "a[2]",
    "!a[3]",
    "b[0]",
    "!b[1]",
    "b[2]",
    "b[1][0]",
    "l1",
    "let",
    "$1",
    "x.y[4]",
    "two words",
    "<b>",
];

/// The case that a seed stands for.
pub fn random_case(seed: u64) -> (Circuit, Options) {
    let random = &mut Rng::with_seed(seed);
    let (mut circuit, mut options) = (random_circuit(random, Shape::ANY), random_options(random));
    let (mut names, graph) = (NAMES, &circuit.graph);
    if random.bool() {
        random.shuffle(&mut names);
    }
    for (kind, count, first) in
        [(SymbolKind::Input, graph.input_count(), 7), (SymbolKind::Latch, graph.latch_count(), 0)]
    {
        let named = (0..count).filter(|_| random.u8(..8) > 0);
        circuit.symbols.extend(named.map(|position| Symbol { kind, position, name: names[first + position].into() }));
    }
    options.helpers = (random.u8(..3) == 0).then(|| random_candidates(random, &circuit));
    options.earlier.invariant = (random.u8(..6) == 0).then(|| random_candidates(random, &circuit));
    (circuit, options)
}

/// A few clauses and equalities, mostly over latches.
fn random_candidates(random: &mut Rng, circuit: &Circuit) -> Arc<Candidates> {
    let graph = &circuit.graph;
    let pick = |random: &mut Rng| match graph.latch_count() {
        latches @ 1.. if random.u8(..4) > 0 => graph.latch(random.usize(..latches)) ^ random.bool(),
        _ => Signal::from_code(random.u32(..2 * graph.node_count() as u32)),
    };
    let claim = |_| match (random.u8(..4), [(); 3].map(|()| pick(random))) {
        (0, [left, right, _]) => vec![vec![left, !right], vec![!left, right]],
        (length, signals) => vec![signals[..length as usize].to_vec()],
    };
    let claims = (0..6).map(claim).collect();
    Arc::new(Candidates { graph: graph.clone(), claims, induction: random.usize(..4).max(1) })
}
