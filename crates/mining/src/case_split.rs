//! Deciding a hard query by case splits and structural hashing.
//!
//! CDCL cannot show that two multipliers with equal operands have equal products. Once the multiplexers in front of
//! them are resolved and equal signals are merged, they are the same gates. This treats every operator as an
//! uninterpreted function, without having to recognise one.

use latchproof_aig::{Builder, Graph, Node, PerNode, Signal, Simulator, Translation};
use latchproof_engine::Work;
use latchproof_sat::{Solver, SolverFactory};
use rustc_hash::FxHashSet;

use crate::solving::{Decision, GraphSolver};

const WORK_PER_REBUILT_NODE: Work = 25;
/// Only a node that resolves this many multiplexers is split on.
const MIN_SPLIT_SCORE: u32 = 4;
const GUARD_SCORE: u32 = 32;
const MAX_SPLIT_DEPTH: usize = 24;
const MAX_SIMPLIFICATION_ROUNDS: usize = 8;

/// The conjunction of `assertions`, under the splits so far.
#[derive(Clone)]
struct Case {
    graph: Graph,
    assertions: Vec<Signal>,
    /// What each input of the query has been replaced with.
    inputs: Vec<Signal>,
    depth: usize,
}

pub(crate) struct CaseSplitter<'a, S> {
    pub new_solver: &'a SolverFactory<S>,
    pub random: &'a mut fastrand::Rng,
    pub work: Work,
}

impl<S: Solver> CaseSplitter<'_, S> {
    /// Whether all `assertions` can be true, within about `budget`. Three quarters of it are left for one
    /// query without splits, which is what an adder needs.
    pub fn decide(&mut self, graph: &Graph, assertions: &[Signal], budget: Work) -> Decision {
        let end = self.work + budget;
        let mut builder = Builder::with_leaves_of(graph);
        let mut translation = Translation::by_position(graph, graph);
        let assertions = assertions.iter().map(|&signal| translation.copy(graph, signal, &mut builder)).collect();
        let root =
            Case { graph: builder.finish(), assertions, inputs: graph.inputs().map(Node::signal).collect(), depth: 0 };
        match self.split(root.clone(), self.work + budget / 4) {
            Decision::Unknown => self.split(Case { depth: MAX_SPLIT_DEPTH, ..root }, end),
            decision => decision,
        }
    }

    /// Decides `root` by a depth-first search over cases, until the work reaches `end`.
    fn split(&mut self, root: Case, end: Work) -> Decision {
        let mut cases = vec![root];
        while let Some(mut case) = cases.pop() {
            self.work += case.simplify();
            if case.assertions.contains(&Signal::FALSE) {
                continue;
            }
            let Some(budget) = end.checked_sub(self.work) else { return Decision::Unknown };
            let split = case.choose_split();
            let mut solver = GraphSolver::new((self.new_solver)(), &case.graph, self.random);
            solver.assert_all(&case.graph, &case.assertions);
            let decision =
                solver.decide(&case.graph, Signal::TRUE, &[], if split.is_some() { budget / 16 } else { budget });
            self.work += solver.work();
            match (decision, split) {
                (Decision::Unsatisfiable(_), _) => {}
                (Decision::Satisfiable(model), _) => return Decision::Satisfiable(case.extend_model(&model)),
                (Decision::Unknown, None) => return Decision::Unknown,
                (Decision::Unknown, Some(split)) => {
                    for literal in [split, !split] {
                        let assertions = [&case.assertions[..], &[literal]].concat();
                        cases.push(Case { assertions, depth: case.depth + 1, ..case.clone() });
                    }
                }
            }
        }
        Decision::Unsatisfiable(Vec::new())
    }
}

impl Case {
    /// Substitutes the constants and equivalences among the assertions until the graph stops shrinking.
    fn simplify(&mut self) -> Work {
        let mut work = 0;
        for round in 0..MAX_SIMPLIFICATION_ROUNDS {
            let gate_count = self.graph.gate_count();
            work += WORK_PER_REBUILT_NODE * self.graph.node_count() as Work;
            self.substitute();
            if self.assertions.contains(&Signal::FALSE) || round > 0 && self.graph.gate_count() >= gate_count {
                break;
            }
        }
        work
    }

    /// Rebuilds the graph with each node replaced by the first that the assertions equate it with. What is left
    /// to assert is that the node's own function agrees.
    fn substitute(&mut self) {
        let Some(classes) = self.find_equal_nodes() else { return self.assertions = vec![Signal::FALSE] };
        let cone = self.graph.cone(self.assertions.iter().chain(&self.inputs).copied());
        let mut builder = Builder::with_leaves_of(&self.graph);
        let mut images = Translation::new(&self.graph);
        let mut assertions = Vec::new();
        for node in self.graph.nodes().skip(1).filter(|&node| cone[node]) {
            let get_image = |signal: Signal| images.get(signal).expect("an earlier node of the cone has an image");
            let own = self
                .graph
                .operands(node)
                .map_or(node.signal(), |[left, right]| builder.and(get_image(left), get_image(right)));
            let representative = find_representative(&classes, node.signal());
            let image = if representative.node() == node { own } else { get_image(representative) };
            // An input has no function of its own, so it is simply replaced.
            if own != image && self.graph.operands(node).is_some() {
                assertions.push(!builder.xor(own, image));
            }
            images.set(node, image);
        }
        assertions.retain(|&assertion| assertion != Signal::TRUE);
        let inputs = self.inputs.iter().map(|&input| images.get(input).expect("it is in the cone")).collect();
        *self = Case { graph: builder.finish(), assertions, inputs, depth: self.depth };
    }

    /// A union-find forest in which each node points at an earlier, equal signal. Nothing if there is a contradiction.
    fn find_equal_nodes(&self) -> Option<PerNode<Option<Signal>>> {
        let mut classes = self.graph.table(None);
        let (mut true_signals, mut pending) = (FxHashSet::default(), self.assertions.clone());
        let mut binary_clauses = FxHashSet::default();
        while let Some(signal) = pending.pop() {
            if !true_signals.insert(signal) {
                continue;
            }
            merge_classes(&mut classes, signal, Signal::TRUE)?;
            match self.graph.operands(signal.node()) {
                Some(operands) if !signal.is_inverted() => pending.extend(operands),
                Some([left, right]) => {
                    binary_clauses.insert([!left, !right]);
                    if binary_clauses.contains(&[left, right]) {
                        merge_classes(&mut classes, left, !right)?;
                    }
                    if let Some([select, then, _]) =
                        self.graph.as_multiplexer(signal.node()).filter(|&[_, then, otherwise]| then == !otherwise)
                    {
                        merge_classes(&mut classes, select, !then)?;
                    }
                }
                None => {}
            }
        }
        Some(classes)
    }

    /// The node that selects the most multiplexers or, as a guard, occurs in the most assertions.
    fn choose_split(&self) -> Option<Signal> {
        let cone = self.graph.cone(self.assertions.iter().copied());
        let mut scores = self.graph.table(0);
        let multiplexers =
            self.graph.nodes().filter(|&node| cone[node]).filter_map(|node| self.graph.as_multiplexer(node));
        multiplexers
            .filter(|&[_, then, otherwise]| then != !otherwise)
            .for_each(|[select, ..]| scores[select.node()] += 1);
        // A guarded fact is `!(guard && !body)`, and resolves many multiplexers' worth of equalities.
        for [left, right] in self
            .assertions
            .iter()
            .filter(|signal| signal.is_inverted())
            .filter_map(|signal| self.graph.operands(signal.node()))
        {
            for (guard, body) in [(left, right), (right, left)] {
                let is_conjunction = body.is_inverted()
                    && self
                        .graph
                        .operands(body.node())
                        .is_some_and(|operands| !operands[0].is_inverted() || !operands[1].is_inverted());
                scores[guard.node()] += if is_conjunction { GUARD_SCORE } else { 0 };
            }
        }
        let node = self.graph.nodes().max_by_key(|&node| scores[node])?;
        (scores[node] >= MIN_SPLIT_SCORE && self.depth < MAX_SPLIT_DEPTH).then(|| node.signal())
    }

    /// The inputs of the query, from those of this case.
    fn extend_model(&self, model: &[bool]) -> Vec<bool> {
        let mut simulator = Simulator::new(&self.graph);
        simulator.set_all(self.graph.inputs(), model);
        simulator.evaluate(&self.graph);
        self.inputs.iter().map(|&input| simulator.bit(input)).collect()
    }
}

fn find_representative(classes: &PerNode<Option<Signal>>, mut signal: Signal) -> Signal {
    while let Some(earlier) = classes[signal.node()] {
        signal = earlier ^ signal.is_inverted();
    }
    signal
}

/// Gives nothing if the signals are known to be opposite.
fn merge_classes(classes: &mut PerNode<Option<Signal>>, left: Signal, right: Signal) -> Option<()> {
    let [left, right] = [left, right].map(|signal| find_representative(classes, signal));
    let (earlier, later) = (left.min(right), left.max(right));
    if earlier.node() != later.node() {
        classes[later.node()] = Some(earlier ^ later.is_inverted());
    }
    (earlier != !later).then_some(())
}
