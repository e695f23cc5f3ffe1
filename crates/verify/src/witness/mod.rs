//! Witness circuits, as Certifaiger checks them.
//!
//! A witness shares some inputs and latches with the model. It must simulate the model on those (the
//! reset, transition and safety obligations), and its own property must be inductive. For justice
//! properties it also has a [`ranking`].

mod frame;
mod mapping;
mod ranking;

use latchproof_aig::{Builder, Circuit, Node, NodeKind, Signal};
use latchproof_engine::{Clause, Invariant};
use rustc_hash::FxHashSet;

use self::frame::Frame;
use self::ranking::{check_obligation, check_ranking};
use crate::clauses::collect_conjuncts;
use crate::invariant::check_invariant;
use crate::rejection::Rejection;
use crate::resources::Resources;

/// A conjunct of the witness's property is expanded through at most this many gates.
const MAX_CLAUSE_LENGTH: usize = 256;

/// Checks that `witness` proves that none of the `bad` signals of `model` is ever true.
pub fn check_witness(
    model: &Circuit,
    witness: &Circuit,
    bad: &[Signal],
    resources: &Resources,
) -> Result<(), Rejection> {
    check_witness_with_justice(model, witness, bad, &[], resources)
}

/// [`check_witness`], and that `witness` also proves the justice properties of `model` with these indices.
/// Its own justice properties correspond to `justice` in order.
pub fn check_witness_with_justice(
    model: &Circuit,
    witness: &Circuit,
    bad: &[Signal],
    justice: &[usize],
    resources: &Resources,
) -> Result<(), Rejection> {
    let shared_leaves = mapping::read_shared_leaves(model, witness)?;
    let invariant = convert_property_to_clauses(witness);
    check_simulation(model, witness, &shared_leaves, &invariant, bad, resources)?;
    check_invariant(witness, &Invariant::new(&witness.graph, &invariant), &[], resources)?;
    if justice.is_empty() {
        return Ok(());
    }
    check_ranking(model, witness, &shared_leaves, &invariant, justice, resources)
}

/// What one circuit states about its shared latches and its constraints.
struct SharedBehaviour {
    /// The constraints in the first state.
    constraints: Vec<Clause>,
    /// Those, and that the shared latches are at their reset values in the first state.
    reset: Vec<Clause>,
    /// The constraints in the second state, and that its shared latches have their next-state values.
    transition: Vec<Clause>,
}

impl SharedBehaviour {
    fn new(
        first: &mut Frame,
        second: &mut Frame,
        shared_leaves: impl Iterator<Item = Signal>,
        formula: &mut Builder,
    ) -> SharedBehaviour {
        let encode_equality = |left: Signal, right: Signal| [vec![left, !right], vec![!left, right]];
        let constraints = first.read_constraints(formula);
        let (mut reset, mut transition) = (constraints.clone(), second.read_constraints(formula));
        for leaf in shared_leaves.map(|signal| signal.node().signal()) {
            let NodeKind::Latch(index) = first.circuit.graph.kind(leaf.node()) else { continue };
            let latch = first.circuit.latches[index];
            reset.extend(encode_equality(
                first.read(leaf, formula),
                first.read(latch.reset.signal().unwrap_or(leaf), formula),
            ));
            transition.extend(encode_equality(second.read(leaf, formula), first.read(latch.next, formula)));
        }
        SharedBehaviour { constraints, reset, transition }
    }
}

fn check_simulation(
    model: &Circuit,
    witness: &Circuit,
    shared_leaves: &[(Signal, Signal)],
    invariant: &[Clause],
    bad: &[Signal],
    resources: &Resources,
) -> Result<(), Rejection> {
    let formula = &mut Builder::new(2 * (model.graph.leaves().len() + witness.graph.leaves().len()), 0);
    let variables = &mut formula.graph().inputs().map(Node::signal);
    let [mut witness_s, mut witness_t] = [(); 2].map(|()| Frame::new(witness, variables));
    let [mut model_s, mut model_t] =
        [&mut witness_s, &mut witness_t].map(|frame| frame.build_model_frame(model, shared_leaves, variables, formula));
    let of_model = SharedBehaviour::new(&mut model_s, &mut model_t, shared_leaves.iter().map(|pair| pair.1), formula);
    let of_witness =
        SharedBehaviour::new(&mut witness_s, &mut witness_t, shared_leaves.iter().map(|pair| pair.0), formula);
    let invariant = witness_s.read_clauses(invariant, formula);
    let property: Vec<Clause> = bad.iter().map(|&signal| vec![!model_s.read(signal, formula)]).collect();

    let constraints = [of_model.constraints, of_witness.constraints].concat();
    check_obligation("reset", formula, &[&of_model.reset], &of_witness.reset, resources)?;
    check_obligation("transition", formula, &[&of_model.transition, &constraints], &of_witness.transition, resources)?;
    check_obligation("safety", formula, &[&invariant, &constraints], &property, resources)
}

/// The witness's property as clauses, so that it is checked in many small queries. Gates that the
/// transition relation reads are not expanded, which keeps the equalities between them recognisable.
fn convert_property_to_clauses(witness: &Circuit) -> Vec<Clause> {
    let graph = &witness.graph;
    let in_transition =
        graph.cone(witness.latches.iter().map(|latch| latch.next).chain(witness.constraints.iter().copied()));
    let convert_to_clause = |conjunct: Signal| {
        let mut budget = 0..MAX_CLAUSE_LENGTH;
        let should_expand = |gate| !in_transition[gate] && budget.next().is_some();
        let cube = collect_conjuncts(graph, [!conjunct], &mut FxHashSet::default(), should_expand);
        cube.into_iter().map(|signal| !signal).collect()
    };
    let property = witness.bad_signals().iter().map(|&bad| !bad);
    let conjuncts = collect_conjuncts(graph, property, &mut FxHashSet::default(), |gate| !in_transition[gate]);
    conjuncts.into_iter().map(convert_to_clause).collect()
}
