//! Checking the proof of a justice property.
//!
//! The safety problem is deliberately built here a second time, directly from its description in
//! [`LivenessMethod`]. The check trusts that description: if the property fails, a bad state of the problem
//! is reachable.

use std::sync::Arc;

use latchproof_aig::{Builder, Circuit, Graph, Latch, Node, NodeKind, Reset, Signal, Translation};
use latchproof_engine::{Clause, Invariant, LivenessMethod, LivenessProof, Stabiliser};

use crate::cone::{Cone, list_support, rename_leaves};
use crate::invariant::{check_condition, check_dimensions, check_invariant};
use crate::rejection::{Condition, Rejection};
use crate::resources::Resources;
use crate::solver::{GoalStatus, GraphSolver};

/// Checks each stabilising constraint, each shoal, and then the invariant of the safety problem.
///
/// All checks are on the cone of influence of the property and the proof. That is sound, because every
/// trace of the model projects to a trace of the cone.
pub fn check_liveness(
    model: &Circuit,
    property: usize,
    proof: &LivenessProof,
    resources: &Resources,
) -> Result<(), Rejection> {
    let mut acceptance_signals: Vec<Signal> = model.justice[property].iter().chain(&model.fairness).copied().collect();
    if acceptance_signals.is_empty() {
        acceptance_signals.push(Signal::TRUE);
    }
    let layout = ProblemLayout { model: &model.graph, acceptance_count: acceptance_signals.len() };
    let (encoding, mut roots) = (&proof.encoding, acceptance_signals.clone());
    let shoals = encoding.shoals.iter().map(|shoal| (&**shoal, LivenessMethod::Walk));
    for (invariant, method) in shoals.chain([(&proof.invariant, encoding.method)]) {
        check_dimensions(invariant, layout.input_count(), layout.latch_count(method))?;
        roots.extend(
            list_support(invariant).filter_map(|leaf| layout.find_model_leaf(invariant.graph.kind(leaf), method)),
        );
    }
    for (index, &(Stabiliser::Settles(signal) | Stabiliser::Holds(signal, _))) in
        encoding.stabilisers.iter().enumerate()
    {
        if signal.node().index() >= model.graph.node_count() {
            return Err(Rejection::Stabiliser(index));
        }
        roots.push(signal);
    }

    let cone = Cone::new(model, roots);
    let acceptance_signals: Vec<Signal> =
        acceptance_signals.into_iter().map(|signal| cone.map_signal(signal)).collect();
    let stabilisers = encoding.stabilisers.iter().map(|&stabiliser| match stabiliser {
        Stabiliser::Settles(signal) => Stabiliser::Settles(cone.map_signal(signal)),
        Stabiliser::Holds(signal, index) => Stabiliser::Holds(cone.map_signal(signal), index),
    });
    let constraints = check_stabilisers(&cone.circuit, &acceptance_signals, &Vec::from_iter(stabilisers), resources)?;
    let mut shoals = Vec::new();
    for shoal in &encoding.shoals {
        if shoal.induction != 1 {
            return Err(Rejection::Mismatch(format!("a shoal has `induction` {}; expected 1", shoal.induction)));
        }
        let problem =
            build_safety_problem(&cone.circuit, &acceptance_signals, &constraints, &shoals, LivenessMethod::Walk);
        let shoal = layout.restrict_to_cone(shoal, LivenessMethod::Walk, &cone, &problem.graph);
        for condition in [Condition::ExcludesBad, Condition::ClosedUnderSteps] {
            check_condition(&problem, &shoal, &problem.bad, condition, resources)?;
        }
        shoals.push(Arc::new(shoal));
    }
    let problem = build_safety_problem(&cone.circuit, &acceptance_signals, &constraints, &shoals, encoding.method);
    let invariant = layout.restrict_to_cone(&proof.invariant, encoding.method, &cone, &problem.graph);
    check_invariant(&problem, &invariant, &problem.bad, resources)
}

/// The numbering of the inputs and latches of a model's safety problem.
struct ProblemLayout<'a> {
    model: &'a Graph,
    acceptance_count: usize,
}

impl ProblemLayout<'_> {
    fn input_count(&self) -> usize {
        self.model.input_count() + 1
    }

    /// The index of the first `copy` or `count` latch.
    fn first_method_latch(&self) -> usize {
        self.model.latch_count() + 1 + self.acceptance_count
    }

    fn latch_count(&self, method: LivenessMethod) -> usize {
        self.first_method_latch().saturating_add(match method {
            LivenessMethod::Loop => self.model.latch_count(),
            LivenessMethod::Count(k) => k,
            LivenessMethod::Walk => 0,
        })
    }

    /// The model's input or latch that a leaf of the problem is, or is a copy of.
    fn find_model_leaf(&self, leaf: NodeKind, method: LivenessMethod) -> Option<Signal> {
        match leaf {
            NodeKind::Input(index) if index < self.model.input_count() => Some(self.model.input(index)),
            NodeKind::Latch(index) if index < self.model.latch_count() => Some(self.model.latch(index)),
            NodeKind::Latch(index) if method == LivenessMethod::Loop => {
                index.checked_sub(self.first_method_latch()).map(|index| self.model.latch(index))
            }
            _ => None,
        }
    }

    /// Renumbers an invariant of the model's problem for `problem`, which is that of the `cone`.
    fn restrict_to_cone(
        &self,
        invariant: &Invariant,
        method: LivenessMethod,
        cone: &Cone,
        problem: &Graph,
    ) -> Invariant {
        let (input_count, latch_count) = (self.model.input_count(), self.model.latch_count());
        let find_index = |indices: &[usize], index| indices.binary_search(&index).expect("the cone has the support");
        rename_leaves(invariant, problem, |leaf| match invariant.graph.kind(leaf) {
            NodeKind::Input(index) if index < input_count => problem.input(find_index(&cone.input_indices, index)),
            NodeKind::Latch(index) if index < latch_count => problem.latch(find_index(&cone.latch_indices, index)),
            NodeKind::Latch(index) if method == LivenessMethod::Loop && index >= self.first_method_latch() => {
                let first_copy = cone.latch_indices.len() + 1 + self.acceptance_count;
                problem.latch(first_copy + find_index(&cone.latch_indices, index - self.first_method_latch()))
            }
            NodeKind::Latch(index) => problem.latch(index - latch_count + cone.latch_indices.len()),
            // The input `start`.
            _ => problem.input(cone.input_indices.len()),
        })
    }
}

/// Proves each stabiliser, and returns the stabilising constraints as clauses over the model's signals.
fn check_stabilisers(
    model: &Circuit,
    acceptance_signals: &[Signal],
    stabilisers: &[Stabiliser],
    resources: &Resources,
) -> Result<Vec<Clause>, Rejection> {
    let graph = &model.graph;
    let mut formula = Builder::new(graph.leaves().len() + graph.input_count(), 0);
    let variables: Vec<Signal> = formula.graph().inputs().map(Node::signal).collect();
    let mut current = Translation::with_leaves(graph, variables.iter().copied());
    let next_state: Vec<Signal> =
        model.latches.iter().map(|latch| current.copy(graph, latch.next, &mut formula)).collect();
    let mut successor =
        Translation::with_leaves(graph, variables[graph.leaves().len()..].iter().copied().chain(next_state));
    for node in graph.nodes() {
        current.copy(graph, node.signal(), &mut formula);
        successor.copy(graph, node.signal(), &mut formula);
    }
    let translate_clause = |step: &Translation, clause: &[Signal]| {
        clause.iter().filter_map(|&signal| step.get(signal)).collect::<Clause>()
    };

    let mut solver = GraphSolver::new(formula.graph(), &resources.stop);
    let mut premises: Vec<Clause> = model.constraints.iter().map(|&constraint| vec![constraint]).collect();
    let mut stabilising_constraints = Vec::new();
    let mut is_eventually_constant = graph.table(false);
    for (index, &stabiliser) in stabilisers.iter().enumerate() {
        let (Stabiliser::Settles(signal) | Stabiliser::Holds(signal, _)) = stabiliser;
        let (goal, conclusion) = match (stabiliser, graph.kind(signal.node())) {
            (Stabiliser::Settles(_), NodeKind::Latch(latch)) => {
                is_eventually_constant[signal.node()] = true;
                let next = model.latches[latch].next ^ signal.is_inverted();
                ([!signal, next], vec![vec![!signal, next], vec![signal, !next]])
            }
            (Stabiliser::Holds(_, acceptance_index), _)
                if is_eventually_constant[signal.node()] && acceptance_index < acceptance_signals.len() =>
            {
                ([!acceptance_signals[acceptance_index], signal], vec![vec![signal]])
            }
            _ => return Err(Rejection::Stabiliser(index)),
        };
        for premise in &premises {
            solver.add_clause(&translate_clause(&current, premise));
            solver.add_clause(&translate_clause(&successor, premise));
        }
        match solver.check_goal(&translate_clause(&current, &goal), None) {
            GoalStatus::Implied => stabilising_constraints.extend(conclusion.clone()),
            GoalStatus::Refuted => return Err(Rejection::Stabiliser(index)),
            GoalStatus::Unknown => return Err(Rejection::Stopped),
        }
        premises = conclusion;
    }
    Ok(stabilising_constraints)
}

fn build_safety_problem(
    model: &Circuit,
    acceptance_signals: &[Signal],
    stabilising_constraints: &[Clause],
    shoals: &[Arc<Invariant>],
    method: LivenessMethod,
) -> Circuit {
    let (graph, model_latch_count) = (&model.graph, model.latches.len());
    let layout = ProblemLayout { model: graph, acceptance_count: acceptance_signals.len() };
    let mut builder = Builder::new(layout.input_count(), layout.latch_count(method));
    let mut translation = Translation::by_position(graph, builder.graph());
    for node in graph.nodes() {
        translation.copy(graph, node.signal(), &mut builder);
    }
    let get_image = |signal: Signal| translation.get(signal).expect("everything has been copied");
    let leaves = Graph::new(layout.input_count(), layout.latch_count(method));
    let (start, started) = (leaves.input(graph.input_count()), leaves.latch(model_latch_count));
    let seen = |index: usize| leaves.latch(model_latch_count + 1 + index);
    let get_method_latch = |index: usize| leaves.latch(layout.first_method_latch() + index);

    let mut problem = Circuit::default();
    problem.latches.extend(
        model.latches.iter().map(|latch| Latch { next: get_image(latch.next), reset: latch.reset.map(get_image) }),
    );
    let mut add_latch = |next: Signal| problem.latches.push(Latch { next, reset: Reset::To(Signal::FALSE) });
    let active = builder.or(started, start);
    add_latch(active);
    problem.constraints.extend(model.constraints.iter().copied().map(get_image));
    for clause in stabilising_constraints {
        problem.constraints.push(builder.any(clause.iter().copied().map(get_image).chain([!active])));
    }
    for shoal in shoals {
        let mut translation = Translation::by_position(&shoal.graph, &leaves);
        translation.set(start.node(), Signal::FALSE);
        translation.set(started.node(), Signal::TRUE);
        (0..acceptance_signals.len()).for_each(|index| translation.set(seen(index).node(), Signal::FALSE));
        let is_inside = shoal.copy_as_signal(&mut translation, &mut builder);
        problem.constraints.push(!builder.and(active, is_inside));
    }
    let hit = |(index, &signal): (usize, &Signal)| {
        let current = builder.and(active, get_image(signal));
        builder.or(seen(index), current)
    };
    let hit: Vec<Signal> = acceptance_signals.iter().enumerate().map(hit).collect();

    let mut bad = Vec::new();
    match method {
        LivenessMethod::Loop => {
            hit.into_iter().for_each(&mut add_latch);
            bad.extend((0..acceptance_signals.len()).map(seen).chain([started]));
            for index in 0..model_latch_count {
                add_latch(builder.select(started, get_method_latch(index), leaves.latch(index)));
                bad.push(!builder.xor(get_method_latch(index), leaves.latch(index)));
            }
        }
        LivenessMethod::Count(k) => {
            let count = |number: usize| if number == 0 { Signal::TRUE } else { get_method_latch(number - 1) };
            let all_accepted = builder.all(hit.iter().copied());
            hit.into_iter().for_each(|hit| add_latch(builder.and(hit, !all_accepted)));
            for number in 1..=k {
                let is_reached = builder.and(count(number - 1), all_accepted);
                add_latch(builder.or(count(number), is_reached));
            }
            bad.extend([count(k), all_accepted]);
        }
        LivenessMethod::Walk => {
            hit.into_iter().for_each(&mut add_latch);
            bad.extend((0..acceptance_signals.len()).map(seen));
        }
    }
    problem.bad.push(builder.all(bad));
    Circuit { graph: builder.finish(), ..problem }
}
