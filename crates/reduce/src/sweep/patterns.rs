//! Splitting classes by simulation: of random runs first, then of the solver's models.

use std::collections::BTreeSet;

use latchproof_aig::{Circuit, Node, Signal, Simulator, Word, broadcast};
use latchproof_engine::Work;

use super::classes::EquivalenceClasses;
use super::options::{CheckKind, SweepKind};

/// The number of consecutive random steps without a refinement after which simulation stops.
const INITIAL_STALL_LIMIT: Work = 16;
/// The approximate work for the solver to split one class.
const SAT_REFINEMENT_COST: Work = 3000;

/// The leaves to which a model gives a value.
#[derive(Default)]
pub(super) struct Pattern {
    /// In the step of the hypothesis, if there is one.
    pub hypothesis: Vec<(Node, bool)>,
    /// In the step being proved.
    pub goal: Vec<(Node, bool)>,
}

pub(super) struct Patterns {
    simulator: Simulator,
    random: fastrand::Rng,
    pending_patterns: Vec<Pattern>,
    /// The number of completed rounds. In later rounds a refinement by simulation is likelier to save a round.
    pub round_count: u64,
    /// The leaves that the hypothesis has replaced, so that models say nothing of them.
    pub replaced: Vec<(Node, Signal)>,
    work: Work,
}

impl Patterns {
    pub fn new(circuit: &Circuit, seed: u64) -> Patterns {
        Patterns {
            simulator: Simulator::new(&circuit.graph),
            random: fastrand::Rng::with_seed(seed),
            pending_patterns: Vec::new(),
            round_count: 0,
            replaced: Vec::new(),
            work: 0,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn create_initial_classes(
        &mut self,
        circuit: &Circuit,
        kind: SweepKind,
        check_kind: CheckKind,
    ) -> EquivalenceClasses {
        let graph = &circuit.graph;
        self.set_state(circuit, check_kind == CheckKind::BaseCase);
        self.randomise(graph.inputs());
        self.evaluate(circuit);
        let mut classes = match kind {
            SweepKind::Properties => {
                let bad: BTreeSet<Node> =
                    circuit.bad_signals().iter().filter(|bad| !bad.is_constant()).map(|bad| bad.node()).collect();
                EquivalenceClasses::new(graph, bad.into_iter(), &self.simulator)
            }
            SweepKind::Latches => EquivalenceClasses::new(graph, graph.latches(), &self.simulator),
            _ => EquivalenceClasses::new(graph, graph.nodes().skip(1), &self.simulator),
        };
        classes.refine(&self.simulator, !0);
        self.refine_by_simulation(
            circuit,
            &mut classes,
            check_kind,
            !0,
            if kind == SweepKind::Properties { 0 } else { INITIAL_STALL_LIMIT },
        );
        classes
    }

    fn randomise(&mut self, leaves: impl Iterator<Item = Node>) {
        for leaf in leaves {
            // Half of the patterns are biased to 0 or to 1, so that wide gates toggle and resets stay inactive.
            let [first, second, third] = [(); 3].map(|()| self.random.u64(..));
            let bias = (leaf.index() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(leaf.index() as u32);
            const BIASED: Word = 0xffff_ffff_0000_0000;
            self.simulator.set(leaf, (first & !BIASED) | (BIASED & (bias ^ (first & second & third))));
        }
    }

    fn set_state(&mut self, circuit: &Circuit, at_reset: bool) {
        self.randomise(circuit.graph.latches());
        for (node, latch) in circuit.graph.latches().zip(&circuit.latches).filter(|_| at_reset) {
            latch.reset.constant().inspect(|&value| self.simulator.set(node, broadcast(value)));
        }
    }

    fn evaluate(&mut self, circuit: &Circuit) {
        self.simulator.evaluate(&circuit.graph);
        self.work += circuit.graph.node_count() as Work / 2 + 2 * circuit.graph.leaves().len() as Work;
    }

    /// Simulates further steps for as long as that is cheaper than leaving the splits to the solver,
    /// with an initial credit of `stall_limit` steps. Whatever follows a state in which the true equalities
    /// hold keeps them too, so no true equality is lost.
    fn refine_by_simulation(
        &mut self,
        circuit: &Circuit,
        classes: &mut EquivalenceClasses,
        check_kind: CheckKind,
        mask: Word,
        stall_limit: Work,
    ) {
        let cost = circuit.graph.node_count() as Work;
        let refinement_cost = SAT_REFINEMENT_COST * (1 + self.round_count / 4);
        let mut credit = stall_limit * cost;
        while credit >= cost && classes.len() > 0 {
            match check_kind {
                CheckKind::Combinational => self.set_state(circuit, false),
                _ => self.simulator.advance_runs(circuit, self.simulator.all(&circuit.constraints)),
            }
            self.randomise(circuit.graph.inputs());
            self.evaluate(circuit);
            let version = classes.version();
            classes.refine(&self.simulator, mask);
            self.work += classes.len() as Work;
            credit = (credit - cost + refinement_cost * (classes.version() - version)).min((stall_limit + 4) * cost);
        }
    }

    /// Keeps a model for [`Self::apply`]. Returns true when 64 patterns are pending.
    pub fn add(&mut self, pattern: Pattern) -> bool {
        self.pending_patterns.push(pattern);
        self.pending_patterns.len() == Word::BITS as usize
    }

    /// What [`Self::apply`] costs at least.
    pub fn estimate_cost(circuit: &Circuit) -> Work {
        2 * circuit.graph.node_count() as Work
    }

    /// Splits the classes by the waiting models. The low bits are the models as they are, and the
    /// others vary the leaves that they leave open.
    pub fn apply(&mut self, circuit: &Circuit, classes: &mut EquivalenceClasses, check_kind: CheckKind) {
        let (graph, pending_patterns) = (&circuit.graph, std::mem::take(&mut self.pending_patterns));
        if pending_patterns.is_empty() {
            return;
        }
        let mut mask = !0;
        self.set_state(circuit, check_kind == CheckKind::BaseCase);
        if check_kind == CheckKind::InductiveStep {
            self.randomise(graph.inputs());
            let exact = Word::MAX >> (Word::BITS as usize - pending_patterns.len());
            let resets = circuit.latches.iter().map(|latch| latch.reset.constant() == Some(true));
            for (leaf, default) in graph.leaves().zip(graph.inputs().map(|_| false).chain(resets)) {
                self.set_masked(leaf, default, exact);
            }
            self.load_patterns(&pending_patterns, |pattern| &pattern.hypothesis);
            for &(node, representative) in &self.replaced {
                self.simulator.set(node, self.simulator.word(representative));
            }
            self.evaluate(circuit);
            mask = classes.find_consistent_patterns(&self.simulator) & self.simulator.all(&circuit.constraints);
            self.simulator.advance(circuit);
        }
        self.randomise(graph.inputs());
        self.load_patterns(&pending_patterns, |pattern| &pattern.goal);
        self.evaluate(circuit);
        classes.refine(&self.simulator, mask);
        self.work += 2 * classes.len() as Work;
        if check_kind != CheckKind::Combinational {
            self.refine_by_simulation(circuit, classes, check_kind, mask, 1);
        }
    }

    fn load_patterns(&mut self, patterns: &[Pattern], part: impl Fn(&Pattern) -> &[(Node, bool)]) {
        for (first_bit, pattern) in patterns.iter().enumerate() {
            let mask = (first_bit..Word::BITS as usize).step_by(patterns.len()).fold(0, |mask, run| mask | 1 << run);
            part(pattern).iter().for_each(|&(leaf, value)| self.set_masked(leaf, value, mask));
        }
    }

    fn set_masked(&mut self, leaf: Node, value: bool, mask: Word) {
        self.simulator.set(leaf, (self.simulator.word(leaf.signal()) & !mask) | (broadcast(value) & mask));
    }
}
