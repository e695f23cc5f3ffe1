//! One round of sweeping: a traversal of the nodes that proves or refutes each candidate equivalence.

use latchproof_aig::{Builder, Circuit, Node, NodeKind, PerNode, Signal};
use latchproof_cnf::LazyEncoder;
use latchproof_engine::Work;
use latchproof_sat::{ClauseGroup, GateDefinitions, Literal, Query, SolveResult, Solver};
use rustc_hash::FxHashSet;

use super::classes::EquivalenceClasses;
use super::options::CheckKind;
use super::patterns::{Pattern, Patterns};

/// The clause group of the induction hypothesis.
const HYPOTHESIS: ClauseGroup = ClauseGroup(0);
const WORK_PER_NODE: Work = 6;

/// The logic of all rounds, hashed, so that what a round leaves unchanged is not proved again.
///
/// Its inputs are the circuit's leaves in the step of the hypothesis, then in the step being proved.
/// Latches are inverted as needed to make 0, the solver's default, their reset value.
pub(super) struct Formula {
    builder: Builder,
    encoder: LazyEncoder,
    definitions: GateDefinitions,
    /// Pairs of signals that are equal whatever the hypothesis.
    proved: FxHashSet<[Signal; 2]>,
    query_budget: Work,
}

#[derive(Clone, Copy)]
enum Step {
    Hypothesis,
    Goal,
}

impl Formula {
    pub fn new(circuit: &Circuit, query_budget: Work) -> Formula {
        let builder = Builder::new(2 * circuit.graph.leaves().len(), 0);
        let (mut encoder, mut definitions) = (LazyEncoder::default(), GateDefinitions::default());
        // Made first, so that each input's variable has the number of its node.
        builder.graph().inputs().for_each(|input| encoder.set(input, definitions.add_free(false, Default::default())));
        Formula { builder, encoder, definitions, proved: FxHashSet::default(), query_budget }
    }

    pub fn memory(&self) -> usize {
        50 * self.builder.graph().node_count() + self.definitions.memory()
    }

    fn leaf(&self, circuit: &Circuit, leaf: Node, step: Step) -> Signal {
        let resets_to_one = matches!(circuit.graph.kind(leaf), NodeKind::Latch(index) if circuit.latches[index].reset.constant() == Some(true));
        self.builder.graph().input(step as usize * circuit.graph.leaves().len() + leaf.index() - 1) ^ resets_to_one
    }

    fn literal(&mut self, signal: Signal) -> Literal {
        self.encoder.literal(self.builder.graph(), signal, &mut self.definitions)
    }
}

pub(super) struct Round<S> {
    check_kind: CheckKind,
    solver: S,
    /// The formula's signal for each latch in the step being proved.
    state: Vec<Signal>,
    /// The same for each node that has been visited.
    images: PerNode<Signal>,
    next_node: usize,
    /// The version of the classes when the round began.
    version: u64,
    found_model: bool,
    /// The solver's work when the pending patterns were last applied.
    applied_at: Work,
    work: Work,
}

fn image(images: &PerNode<Signal>, signal: Signal) -> Signal {
    images[signal.node()] ^ signal.is_inverted()
}

impl<S: Solver> Round<S> {
    pub fn new(
        circuit: &Circuit,
        classes: &EquivalenceClasses,
        formula: &mut Formula,
        check_kind: CheckKind,
        solver: S,
    ) -> Round<S> {
        let images = circuit.graph.table(Signal::FALSE);
        let version = classes.version();
        let mut round = Round {
            check_kind,
            solver,
            state: Vec::new(),
            images,
            next_node: 1,
            version,
            found_model: false,
            applied_at: 0,
            work: 0,
        };
        if check_kind == CheckKind::InductiveStep {
            round.assume_hypothesis(circuit, classes, formula);
        }
        let start = |(node, latch): (Node, &latchproof_aig::Latch)| match (check_kind, latch.reset.signal()) {
            (CheckKind::InductiveStep, _) => image(&round.images, latch.next),
            (CheckKind::BaseCase, Some(value)) => value,
            _ => formula.leaf(circuit, node, Step::Goal),
        };
        round.state = circuit.graph.latches().zip(&circuit.latches).map(start).collect();
        round
    }

    pub fn work(&self) -> Work {
        self.work + self.solver.work()
    }

    pub fn memory(&self) -> usize {
        self.solver.memory()
    }

    /// Builds the hypothesis step with each candidate replaced by its representative. A gate's definition must
    /// then be required to agree; a latch has none.
    fn assume_hypothesis(&mut self, circuit: &Circuit, classes: &EquivalenceClasses, formula: &mut Formula) {
        let mut equalities = Vec::new();
        for node in circuit.graph.nodes().skip(1) {
            let operands = circuit.graph.operands(node);
            let definition = match operands {
                Some([left, right]) => formula.builder.and(image(&self.images, left), image(&self.images, right)),
                None => formula.leaf(circuit, node, Step::Hypothesis),
            };
            self.images[node] =
                classes.representative(node).map_or(definition, |representative| image(&self.images, representative));
            if operands.is_some() && definition != self.images[node] {
                equalities.push([definition, self.images[node]]);
            }
        }
        equalities
            .extend(circuit.constraints.iter().map(|&constraint| [image(&self.images, constraint), Signal::TRUE]));
        for pair in equalities {
            let [left, right] = pair.map(|signal| formula.literal(signal));
            for clause in [[left, !right], [!left, right]] {
                self.solver.add_clause(&formula.definitions, &clause, HYPOTHESIS);
            }
        }
        self.work += WORK_PER_NODE * circuit.graph.node_count() as Work;
    }

    /// Visits nodes until one needs a SAT query. After the last node, returns whether the classes are unchanged.
    pub fn advance(
        &mut self,
        circuit: &Circuit,
        classes: &mut EquivalenceClasses,
        formula: &mut Formula,
        patterns: &mut Patterns,
    ) -> Option<bool> {
        while classes.last().is_some_and(|last| self.next_node <= last.index()) {
            let node = Node::new(self.next_node);
            self.next_node += 1;
            self.work += WORK_PER_NODE;
            let definition = match circuit.graph.kind(node) {
                NodeKind::Gate([left, right]) => {
                    formula.builder.and(image(&self.images, left), image(&self.images, right))
                }
                NodeKind::Latch(index) => self.state[index],
                _ => formula.leaf(circuit, node, Step::Goal),
            };
            self.images[node] = definition;
            let Some(representative) =
                classes.representative(node).map(|representative| image(&self.images, representative))
            else {
                continue;
            };
            if definition == representative || formula.proved.contains(&[definition, representative]) {
                self.images[node] = representative;
                continue;
            }
            match self.find_difference(formula, definition, representative) {
                SolveResult::Unsatisfiable => self.images[node] = representative,
                SolveResult::Unknown => classes.remove(node),
                SolveResult::Satisfiable => {
                    self.found_model = true;
                    let is_full = patterns.add(self.extract_pattern(circuit, formula));
                    if is_full || self.solver.work() - self.applied_at > Patterns::estimate_cost(circuit) {
                        patterns.apply(circuit, classes, self.check_kind);
                        self.applied_at = self.solver.work();
                    }
                }
            }
            return None;
        }
        patterns.apply(circuit, classes, self.check_kind);
        let is_stable = classes.version() == self.version;
        assert!(!(is_stable && self.found_model), "the first model of a round splits a class");
        Some(is_stable)
    }

    fn find_difference(&mut self, formula: &mut Formula, definition: Signal, representative: Signal) -> SolveResult {
        let [left, right] = [definition, representative].map(|signal| formula.literal(signal));
        let mut needs_hypothesis = false;
        for assumptions in [[!right, left], [right, !left]].iter().filter(|pair| !pair.contains(&Literal::FALSE)) {
            let query = Query { group: HYPOTHESIS, budget: formula.query_budget, ..Query::new("equal", assumptions) };
            match self.solver.solve(&formula.definitions, &query) {
                SolveResult::Unsatisfiable => needs_hypothesis |= self.solver.core_group() == HYPOTHESIS,
                other => return other,
            }
        }
        if !needs_hypothesis || self.check_kind != CheckKind::InductiveStep {
            formula.proved.insert([definition, representative]);
        }
        SolveResult::Unsatisfiable
    }

    fn extract_pattern(&mut self, circuit: &Circuit, formula: &Formula) -> Pattern {
        let (mut pattern, leaves) = (Pattern::default(), circuit.graph.leaves().len());
        self.solver.for_each_true_literal(|literal| {
            self.work += 1;
            let (step, values, leaf) = match literal.variable().index() {
                index if index == 0 || index > 2 * leaves => return,
                index if index <= leaves => (Step::Hypothesis, &mut pattern.hypothesis, Node::new(index)),
                index => (Step::Goal, &mut pattern.goal, Node::new(index - leaves)),
            };
            values.push((leaf, literal.is_negated() == formula.leaf(circuit, leaf, step).is_inverted()));
        });
        pattern
    }
}
