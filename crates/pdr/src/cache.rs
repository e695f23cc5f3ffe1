//! A cache of the transitions in the solver's models.
//!
//! Most relative induction queries are satisfiable, and an earlier model often satisfies them. Transitions are stored
//! bit-parallel, with one row per state variable, so that testing a literal against 512 of them reads one cache line.
//! This subsumes triggered clause pushing (Suda, 2013): a push is not retried while the state that prevented it is
//! still in the frame.

use latchproof_aig::{Node, Signal, Simulator, Word, broadcast};
use latchproof_cnf::{Encoding, LatchLiterals};
use latchproof_engine::Work;
use latchproof_sat::{Literal, PerVariable, Solver};

use crate::frames::Frame;
use crate::options::PdrOptions;

const MAX_CACHE_BYTES: usize = 16 << 20;
/// A partly filled word is simulated once the solver has done this multiple of the simulation's work.
const SIMULATION_INTERVAL_FACTOR: Work = 16;
const WORDS_PER_ROW: usize = 8;
const WORD_BITS: usize = Word::BITS as usize;

/// One bit for each transition of a block.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row([Word; WORDS_PER_ROW]);

impl Row {
    /// Keeps the transitions in which all `literals` are true in `rows`. Returns false if none is left.
    fn retain_satisfying(&mut self, rows: &[Row], literals: &[RowLiteral], work: &mut Work) -> bool {
        literals.iter().all(|&(latch, flip)| {
            *work += 2;
            self.0.iter_mut().zip(rows[latch].0).for_each(|(own, word)| *own &= word ^ flip);
            self.0.iter().fold(0, |any, word| any | word) != 0
        })
    }

    fn indices(self) -> impl Iterator<Item = usize> {
        let bits = |word: Word| {
            std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1))).take_while(|&rest| rest != 0)
        };
        (0..WORDS_PER_ROW).flat_map(move |index| {
            bits(self.0[index]).map(move |rest| index * WORD_BITS + rest.trailing_zeros() as usize)
        })
    }

    fn get(&self, offset: usize) -> bool {
        self.0[offset / WORD_BITS] >> (offset % WORD_BITS) & 1 == 1
    }
}

/// A literal as a row index and a mask, which is all ones if the literal is negated.
type RowLiteral = (usize, Word);

struct Block {
    sources: Vec<Row>,
    targets: Vec<Row>,
    /// The transitions that have been simulated into `sources` and `targets`.
    ready: Row,
    /// For each transition, a frame that contains its source state, as do all higher frames. `None` if the state is
    /// unreachable.
    frames: Vec<Option<Frame>>,
}

/// A handle to a cached transition.
#[derive(Clone, Copy)]
pub(crate) struct TransitionId {
    block: usize,
    offset: usize,
}

pub(crate) struct TransitionCache {
    /// The row index of each state variable.
    rows: PerVariable<u32>,
    /// For each row, its current-state and next-state signal.
    signals: Vec<[Signal; 2]>,
    /// A ring buffer of at most `max_blocks` blocks.
    blocks: Vec<Block>,
    max_blocks: usize,
    /// The number of transitions ever recorded.
    transition_count: usize,
    /// Holds the inputs and source states of the word that is being filled.
    simulator: Simulator,
    /// The solver's work when that word was last simulated.
    simulated_at: Work,
    random: fastrand::Rng,
    row_literals: Vec<RowLiteral>,
    work: Work,
}

impl TransitionCache {
    pub fn new(encoding: &Encoding, state: &[LatchLiterals], options: &PdrOptions) -> TransitionCache {
        let mut rows = PerVariable::new(encoding.definitions.variable_count(), 0);
        (0..).zip(state).for_each(|(row, variable)| rows[variable.current.variable()] = row);
        let signals = state
            .iter()
            .map(|variable| [variable.current, variable.next].map(|literal| encoding.signal(literal)))
            .collect();
        let max_blocks =
            (MAX_CACHE_BYTES / (2 * size_of::<Row>() * state.len().max(1))).min(options.max_cache_blocks).max(2);
        let (simulator, random) = (Simulator::new(&encoding.circuit.graph), fastrand::Rng::with_seed(options.seed));
        TransitionCache {
            rows,
            signals,
            blocks: Vec::new(),
            max_blocks,
            transition_count: 0,
            simulator,
            simulated_at: 0,
            random,
            row_literals: Vec::new(),
            work: 0,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn memory(&self) -> usize {
        self.blocks.iter().map(|block| 2 * size_of_val(block.sources.as_slice())).sum()
    }

    fn get_newest(&self) -> TransitionId {
        let number = self.transition_count.saturating_sub(1);
        TransitionId {
            block: number / (WORDS_PER_ROW * WORD_BITS) % self.max_blocks,
            offset: number % (WORDS_PER_ROW * WORD_BITS),
        }
    }

    /// Records the transition of `model`, whose source state is in `frame`.
    pub fn record_model(&mut self, encoding: &Encoding, model: &impl Solver, frame: Frame) {
        let graph = &encoding.circuit.graph;
        self.transition_count += 1;
        let TransitionId { block, offset } = self.get_newest();
        if block == self.blocks.len() {
            let rows = vec![Row::default(); self.signals.len()];
            self.blocks.push(Block { sources: rows.clone(), targets: rows, ready: Row::default(), frames: Vec::new() });
        }
        if offset == 0 {
            self.blocks[block].ready = Row::default();
            self.blocks[block].frames.clear();
        }
        if offset % WORD_BITS == 0 {
            // Complete partial models: an unassigned latch has its default value, and an unassigned input is random.
            graph.inputs().for_each(|input| self.simulator.set(input, self.random.u64(..)));
            for (node, latch) in graph.latches().zip(&encoding.latches) {
                self.simulator.set(node, broadcast(latch.reset == Some(true)));
            }
        }
        self.blocks[block].frames.push(Some(frame));
        let (bit, leaves) = (1 << (offset % WORD_BITS), 1..=graph.leaves().len());
        model.for_each_true_literal(|literal| {
            self.work += 1;
            if leaves.contains(&literal.variable().index()) {
                let leaf = Node::new(literal.variable().index());
                self.simulator
                    .set(leaf, (self.simulator.word(leaf.signal()) & !bit) | (broadcast(!literal.is_negated()) & bit));
            }
        });
        let cost = graph.node_count() as Work / 2 + 4 * self.signals.len() as Work;
        if offset % WORD_BITS == WORD_BITS - 1 || model.work() - self.simulated_at > SIMULATION_INTERVAL_FACTOR * cost {
            self.simulated_at = model.work();
            self.work += cost;
            self.simulate(encoding);
        }
    }

    fn simulate(&mut self, encoding: &Encoding) {
        let (circuit, TransitionId { block, offset }) = (&encoding.circuit, self.get_newest());
        let (block, word) = (&mut self.blocks[block], offset / WORD_BITS);
        self.simulator.evaluate(&circuit.graph);
        for (row, &[current, next]) in self.signals.iter().enumerate() {
            block.sources[row].0[word] = self.simulator.word(current);
            block.targets[row].0[word] = self.simulator.word(next);
        }
        block.ready.0[word] = Word::MAX >> (WORD_BITS - 1 - offset % WORD_BITS);
    }

    fn load_row_literals(&mut self, cube: &[Literal]) {
        let index = |literal: &Literal| (self.rows[literal.variable()] as usize, broadcast(literal.is_negated()));
        self.row_literals.clear();
        self.row_literals.extend(cube.iter().map(index));
    }

    /// Records that the states of `cube` have been removed from all frames up to `frame`.
    pub fn exclude_cube(&mut self, encoding: &Encoding, cube: &[Literal], frame: Frame) {
        self.load_row_literals(cube);
        let lowest = (frame != Frame::INFINITE).then(|| frame.next());
        let update_frame =
            |known: &mut Option<Frame>| *known = known.zip(lowest).map(|(known, lowest)| known.max(lowest));
        for block in &mut self.blocks {
            let mut inside = block.ready;
            if inside.retain_satisfying(&block.sources, &self.row_literals, &mut self.work) {
                inside.indices().for_each(|offset| update_frame(&mut block.frames[offset]));
            }
        }
        // The newest transitions are not simulated yet. Their gate literals are unknown, and conservatively count as
        // true.
        let TransitionId { block, offset } = self.get_newest();
        if let Some(block) = self.blocks.get_mut(block) {
            let mut inside = Row::default();
            let latches = cube.iter().filter(|literal| !encoding.definitions.is_gate(literal.variable()));
            let mask = latches.fold(!0, |mask, &literal| mask & self.simulator.word(encoding.signal(literal)));
            inside.0[offset / WORD_BITS] =
                mask & Word::MAX >> (WORD_BITS - 1 - offset % WORD_BITS) & !block.ready.0[offset / WORD_BITS];
            inside.indices().for_each(|offset| update_frame(&mut block.frames[offset]));
        }
    }

    /// Returns a transition into `cube` from a state of `frame` outside `cube`. Recent blocks are searched first.
    pub fn find_transition(&mut self, cube: &[Literal], frame: Frame) -> Option<TransitionId> {
        self.load_row_literals(cube);
        let newest = self.get_newest().block;
        (newest + 1..self.blocks.len()).chain(0..self.blocks.len().min(newest + 1)).rev().find_map(|index| {
            let block = &self.blocks[index];
            let mut entering = block.ready;
            if !entering.retain_satisfying(&block.targets, &self.row_literals, &mut self.work) {
                return None;
            }
            let mut inside = entering;
            inside.retain_satisfying(&block.sources, &self.row_literals, &mut self.work);
            entering.0.iter_mut().zip(inside.0).for_each(|(own, word)| *own &= !word);
            let is_in_frame = |&offset: &usize| {
                self.work += 1;
                block.frames[offset].is_some_and(|lowest| lowest <= frame)
            };
            entering.indices().find(is_in_frame).map(|offset| TransitionId { block: index, offset })
        })
    }

    /// Whether `literal` is true in the source state of `transition`.
    pub fn is_true_in_source(&self, transition: TransitionId, literal: Literal) -> bool {
        let latch = self.rows[literal.variable()] as usize;
        self.blocks[transition.block].sources[latch].get(transition.offset) != literal.is_negated()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use latchproof_aig::{Circuit, Graph, Latch, Reset};
    use latchproof_engine::Stop;
    use latchproof_sat::{CircuitSolver, CircuitSolverOptions, Query, SolveResult};

    use super::*;

    /// A cache of two blocks for one latch that toggles, and the literal of that latch.
    fn create_cache() -> (Encoding, TransitionCache, Literal) {
        let graph = Graph::new(0, 1);
        let latches = vec![Latch { next: !graph.latch(0), reset: Reset::Free }];
        let encoding = Encoding::new(Arc::new(Circuit { graph, latches, ..Circuit::default() }));
        let options = PdrOptions { max_cache_blocks: 2, ..PdrOptions::default() };
        let (cache, latch) =
            (TransitionCache::new(&encoding, &encoding.latches, &options), encoding.latches[0].current);
        (encoding, cache, latch)
    }

    fn fill_block(cache: &mut TransitionCache, encoding: &Encoding, source: Literal) {
        let mut solver = CircuitSolver::new(CircuitSolverOptions::default(), Stop::default());
        assert_eq!(solver.solve(&encoding.definitions, &Query::new("test", &[source])), SolveResult::Satisfiable);
        // The new solver's work starts at 0.
        cache.simulated_at = 0;
        (0..WORDS_PER_ROW * WORD_BITS).for_each(|_| cache.record_model(encoding, &solver, Frame::FIRST));
    }

    #[test]
    fn lemma_moves_excluded_sources_to_the_next_frame() {
        let (encoding, mut cache, latch) = create_cache();
        fill_block(&mut cache, &encoding, !latch);
        let transition = cache.find_transition(&[latch], Frame::FIRST).unwrap();
        assert!(cache.is_true_in_source(transition, !latch));
        assert!(cache.find_transition(&[!latch], Frame::FIRST).is_none());

        cache.exclude_cube(&encoding, &[!latch], Frame::new(2));
        assert!(cache.find_transition(&[latch], Frame::new(2)).is_none());
        assert!(cache.find_transition(&[latch], Frame::new(3)).is_some());
    }

    #[test]
    fn wrap_around_evicts_the_oldest_block() {
        let (encoding, mut cache, latch) = create_cache();
        for (source, expected) in [(!latch, true), (latch, true), (latch, false), (!latch, true)] {
            fill_block(&mut cache, &encoding, source);
            assert_eq!(cache.find_transition(&[latch], Frame::FIRST).is_some(), expected);
        }
    }
}
