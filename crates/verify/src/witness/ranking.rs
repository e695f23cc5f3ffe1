//! The four obligations of a witness for justice properties.
//!
//! The witness has a signal for each fairness and justice signal of the model, which is a relation between
//! two states. Write `quiet(a, b)` if it is false, and `Q(a, b)` if each justice property has a quiet signal,
//! the fairness signals included. `Q(a, b)` reads as "a ranks no higher than b". For steps `s -> t -> u` and
//! any state `v`, all within the witness's invariant and constraints:
//!
//! | Obligation | Statement |
//! |---|---|
//! | liveness | `quiet(s, t)` implies that the model's signal is false in `s` |
//! | decrease | `Q(t, s)` |
//! | closure | `Q(s, v)` implies `Q(t, v)` |
//! | stable | `Q(s, t)`, `Q(t, u)` and `quiet(s, t)` imply `quiet(t, u)` |
//!
//! By decrease and closure, `Q(s, t)` holds for every step of a cycle. So by stable some signal of each
//! property is quiet on the whole cycle, and by liveness the model's signal is never true on it.

use latchproof_aig::{Builder, Circuit, Node, Signal};
use latchproof_engine::Clause;

use super::frame::Frame;
use super::mapping::read_interventions;
use crate::prover::{ProveResult, prove};
use crate::rejection::Rejection;
use crate::resources::Resources;

/// Pairs of a signal of the model and one of the witness: those for fairness, then those of each property.
struct SignalPairs {
    pairs: Vec<(Signal, Signal)>,
    /// The number of pairs in each group.
    group_lengths: Vec<usize>,
}

impl SignalPairs {
    /// A signal that the model lacks is always true, and one that the witness lacks is always quiet.
    fn new(model: &Circuit, witness: &Circuit, justice: &[usize]) -> SignalPairs {
        let get_witness_group = |index: usize| witness.justice.get(index).map_or(&[][..], Vec::as_slice);
        let groups = justice
            .iter()
            .enumerate()
            .map(|(index, &property)| (&model.justice[property][..], get_witness_group(index)));
        let (mut pairs, mut group_lengths) = (Vec::new(), Vec::new());
        for (model_group, witness_group) in [(&model.fairness[..], &witness.fairness[..])].into_iter().chain(groups) {
            let length = model_group.len().max(witness_group.len());
            let get_pair = |index| {
                (*model_group.get(index).unwrap_or(&Signal::TRUE), *witness_group.get(index).unwrap_or(&Signal::FALSE))
            };
            pairs.extend((0..length).map(get_pair));
            group_lengths.push(length);
        }
        SignalPairs { pairs, group_lengths }
    }
}

/// The witness's signals for one ordered pair of states.
struct Relation {
    is_quiet: Vec<Signal>,
    /// `Q`, as a clause for each justice property.
    clauses: Vec<Clause>,
}

impl Relation {
    /// `first` is the leaves of the first state, and `second` is the second state.
    fn new(
        signals: &SignalPairs,
        interventions: &[(Signal, Signal)],
        first: &[Signal],
        second: &mut Frame,
        formula: &mut Builder,
    ) -> Relation {
        let mut frame = Frame::new(second.circuit, &mut first.iter().copied());
        for &(source, target) in interventions {
            frame.substitute(target, second.read(source, formula));
        }
        let is_quiet: Vec<Signal> = signals.pairs.iter().map(|&(_, signal)| !frame.read(signal, formula)).collect();
        let mut remaining = is_quiet.iter().copied();
        let mut groups = signals.group_lengths.iter().map(|&length| Vec::from_iter(remaining.by_ref().take(length)));
        let fairness = groups.next().expect("the first group is that for fairness");
        Relation { clauses: groups.map(|group| [&fairness[..], &group].concat()).collect(), is_quiet }
    }
}

pub(super) fn check_obligation(
    name: &'static str,
    formula: &Builder,
    premises: &[&[Clause]],
    goals: &[Clause],
    resources: &Resources,
) -> Result<(), Rejection> {
    match prove(formula.graph(), &premises.concat(), goals, resources) {
        ProveResult::Proved => Ok(()),
        ProveResult::Refuted(_) => Err(Rejection::Simulation(name)),
        ProveResult::Stopped => Err(Rejection::Stopped),
    }
}

/// `invariant` is the witness's property, as clauses over its graph.
pub(super) fn check_ranking(
    model: &Circuit,
    witness: &Circuit,
    shared_leaves: &[(Signal, Signal)],
    invariant: &[Clause],
    justice: &[usize],
    resources: &Resources,
) -> Result<(), Rejection> {
    let (signals, interventions) = (SignalPairs::new(model, witness, justice), read_interventions(witness)?);
    let formula = &mut Builder::new(4 * witness.graph.leaves().len() + 2 * model.graph.leaves().len(), 0);
    let variables = &mut formula.graph().inputs().map(Node::signal);
    let mut s = Frame::new(witness, variables);
    let mut t = s.build_successor(variables, formula);
    let mut u = t.build_successor(variables, formula);
    let mut v = Frame::new(witness, variables);
    let [good_s, good_t, good_u, good_v] = [&mut s, &mut t, &mut u, &mut v]
        .map(|frame| [frame.read_constraints(formula), frame.read_clauses(invariant, formula)].concat());
    let [leaves_s, leaves_t] = [&mut s, &mut t]
        .map(|frame| Vec::from_iter(witness.graph.leaves().map(|leaf| frame.read(leaf.signal(), formula))));
    let mut relate =
        |first: &[Signal], second: &mut Frame| Relation::new(&signals, &interventions, first, second, formula);
    let (st, ts, tu) = (relate(&leaves_s, &mut t), relate(&leaves_t, &mut s), relate(&leaves_t, &mut u));
    let (sv, tv) = (relate(&leaves_s, &mut v), relate(&leaves_t, &mut v));

    let [mut model_s, mut model_t] =
        [s, t].map(|mut frame| frame.build_model_frame(model, shared_leaves, variables, formula));
    let model_constraints = [model_s.read_constraints(formula), model_t.read_constraints(formula)].concat();
    let liveness: Vec<Clause> = signals
        .pairs
        .iter()
        .zip(&st.is_quiet)
        .map(|(&(signal, _), &is_quiet)| vec![!is_quiet, !model_s.read(signal, formula)])
        .collect();
    let stable: Vec<Clause> =
        st.is_quiet.iter().zip(&tu.is_quiet).map(|(&before, &after)| vec![!before, after]).collect();

    check_obligation("liveness", formula, &[&good_s, &good_t, &model_constraints], &liveness, resources)?;
    check_obligation("decrease", formula, &[&good_s, &good_t], &ts.clauses, resources)?;
    check_obligation("closure", formula, &[&good_s, &good_t, &good_v, &sv.clauses], &tv.clauses, resources)?;
    check_obligation("stable", formula, &[&good_s, &good_t, &good_u, &st.clauses, &tu.clauses], &stable, resources)
}
