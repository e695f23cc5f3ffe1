//! Checking a candidate for initiation and consecution, with proofs kept from round to round.

use latchproof_aig::{Circuit, Graph, Signal, Simulator, broadcast};
use latchproof_engine::Work;
use latchproof_sat::{Solver, SolverFactory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::case_split::CaseSplitter;
use crate::domain::{Fact, FactKind};
use crate::formula::{Condition, Formula};
use crate::minimise::minimise_facts;
use crate::solving::{Decision, GraphSolver};

/// The budget of a fact's first query, beyond that for propagating the premises. Each further attempt has
/// [`BUDGET_GROWTH`] times more.
const INITIAL_BUDGET: Work = 200_000;
const BUDGET_GROWTH: Work = 12;
/// A fact that no property depends on is dropped after this many attempts.
const MAX_ATTEMPTS_WITHOUT_PROPERTY: u32 = 3;
/// A round ends after this many counterexamples, since later ones are mostly refuted by the first.
const MAX_COUNTEREXAMPLES: usize = 4;
/// A round ends after this much work, so that the engine can yield.
const MAX_ROUND_WORK: Work = 30_000_000;
/// A hard relation between words that a surviving property needs is usually the last step of a proof. Its work is
/// divided by this, so that the scheduler lets the engine finish it.
const PROMISING_WORK_DIVISOR: Work = 4;
const WORK_PER_COPIED_NODE: Work = 12;

pub(crate) enum RoundResult {
    Continue,
    /// Steps that violate the candidate: the circuit's inputs and latches, in 64 runs each.
    Counterexamples(Vec<Vec<u64>>),
    /// These facts are an inductive invariant that implies the properties of the candidate.
    Inductive(Vec<Fact>),
}

/// What is known about a fact, which is identified by its signal.
#[derive(Default)]
struct Record {
    holds_initially: bool,
    /// Facts that imply this one in the next step.
    premises: Option<Vec<Signal>>,
    /// The premises of the last hard query, from which the next one starts.
    last_premises: Vec<Signal>,
    /// The queries that have run out of budget.
    attempt_count: u32,
    is_dropped: bool,
}

pub(crate) struct Induction<S, L> {
    new_solver: SolverFactory<S>,
    new_long_solver: SolverFactory<L>,
    records: FxHashMap<Signal, Record>,
    max_attempts: u32,
    random: fastrand::Rng,
    work: Work,
}

impl<S: Solver, L: Solver> Induction<S, L> {
    pub fn new(new_solver: SolverFactory<S>, new_long_solver: SolverFactory<L>, seed: u64) -> Induction<S, L> {
        Induction {
            new_solver,
            new_long_solver,
            records: FxHashMap::default(),
            max_attempts: 1,
            random: fastrand::Rng::with_seed(seed),
            work: 0,
        }
    }

    /// Forgets all proofs and failures, for a candidate of another domain. A fact is dropped after `max_attempts`.
    pub fn restart(&mut self, max_attempts: u32) {
        self.records.clear();
        self.max_attempts = max_attempts;
    }

    pub fn work(&self) -> Work {
        self.work
    }

    /// Whether a fact has been refuted, or was too hard to prove.
    pub fn is_dropped(&self, fact: Signal) -> bool {
        self.records.get(&fact).is_some_and(|record| record.is_dropped)
    }

    /// Works on the facts of `candidate` that are needed and not yet proved. `graph` has their logic.
    pub fn run_round(&mut self, circuit: &Circuit, graph: &Graph, candidate: &[Fact]) -> RoundResult {
        let alive = FxHashSet::from_iter(candidate.iter().map(|fact| fact.signal));
        for fact in candidate {
            let record = self.records.entry(fact.signal).or_default();
            record.premises.take_if(|premises| premises.iter().any(|premise| !alive.contains(premise)));
        }
        self.work += 50 * candidate.len() as Work + graph.node_count() as Work;

        let uninitialised = Vec::from_iter(candidate.iter().filter(|fact| !self.records[&fact.signal].holds_initially));
        if !uninitialised.is_empty() {
            return self.check(Formula::new(circuit, graph, Condition::Initiation), &[], uninitialised);
        }
        let needed = self.list_needed_facts(candidate);
        let unproved =
            Vec::from_iter(needed.iter().copied().filter(|fact| self.records[&fact.signal].premises.is_none()));
        if unproved.is_empty() {
            let mut facts = Vec::from_iter(needed.into_iter().cloned());
            if facts.iter().any(|fact| fact.kind == FactKind::Property) {
                let get_premises = |fact| self.records[&fact].premises.as_deref().unwrap_or_default();
                let work;
                (facts, work) = minimise_facts(circuit, graph, facts, get_premises, (self.new_long_solver)());
                self.work += work;
            }
            return RoundResult::Inductive(facts);
        }
        self.check(Formula::new(circuit, graph, Condition::Consecution), candidate, unproved)
    }

    /// The goals and, transitively, the premises of their proofs. The goals are the properties or, if there is none,
    /// the relations between words, which PDR cannot state in few clauses.
    fn list_needed_facts<'a>(&mut self, candidate: &'a [Fact]) -> Vec<&'a Fact> {
        let has_property = candidate.iter().any(|fact| fact.kind == FactKind::Property);
        let is_goal =
            |fact: &&Fact| if has_property { fact.kind == FactKind::Property } else { fact.kind >= FactKind::Order };
        let mut pending = Vec::from_iter(candidate.iter().filter(is_goal).map(|fact| fact.signal));
        let mut needed = FxHashSet::default();
        while let Some(fact) = pending.pop() {
            if needed.insert(fact) {
                let premises = self.records[&fact].premises.as_deref().unwrap_or_default();
                self.work += 2 * premises.len() as Work;
                pending.extend(premises);
            }
        }
        candidate.iter().filter(|fact| needed.contains(&fact.signal)).collect()
    }

    /// Tries to derive each of `goals` from `premises`. Those with the fewest failed attempts go first.
    fn check(&mut self, mut formula: Formula, premises: &[Fact], mut goals: Vec<&Fact>) -> RoundResult {
        let attempt_count = goals.iter().map(|goal| self.records[&goal.signal].attempt_count).min().unwrap_or(0);
        goals.retain(|goal| self.records[&goal.signal].attempt_count == attempt_count);
        let has_property = premises.iter().any(|fact| fact.kind == FactKind::Property);
        let max_attempts = if has_property { self.max_attempts } else { MAX_ATTEMPTS_WITHOUT_PROPERTY };

        let copied_premises = Vec::from_iter(premises.iter().map(|fact| formula.copy_premise(fact.signal)));
        let mut solver = GraphSolver::new((self.new_solver)(), formula.graph(), &mut self.random);
        solver.assert_all(formula.graph(), &formula.constraints);
        let budget = (INITIAL_BUDGET + 10 * formula.graph().node_count() as Work) * BUDGET_GROWTH.pow(attempt_count);
        let (start, mut counterexamples) = (self.work, Vec::new());
        let mut queued = FxHashSet::from_iter(goals.iter().map(|goal| goal.signal));
        let mut goals = std::collections::VecDeque::from(goals);
        while let Some(goal) = goals.pop_front() {
            let violation = !formula.copy_goal(goal.signal);
            let graph = formula.graph();
            let record = self.records.get_mut(&goal.signal).expect("every fact of the candidate has a record");
            let decision = if attempt_count == 0 {
                solver.decide(graph, violation, &copied_premises, budget)
            } else {
                let was_used = |index: &usize| {
                    record.last_premises.contains(&premises[*index].signal) || premises[*index].signal == goal.signal
                };
                let mut used = Vec::from_iter((0..premises.len()).filter(was_used));
                let mut prover = CaseSplitter { new_solver: &self.new_long_solver, random: &mut self.random, work: 0 };
                let assertions = [&[violation][..], &formula.constraints].concat();
                let decision =
                    decide_with_few_premises(&mut prover, graph, &assertions, &copied_premises, &mut used, budget);
                record.last_premises = used.into_iter().map(|index| premises[index].signal).collect();
                let is_promising = has_property && goal.kind >= FactKind::Order;
                self.work += if is_promising { prover.work / PROMISING_WORK_DIVISOR } else { prover.work };
                decision
            };

            match decision {
                Decision::Unsatisfiable(_) if formula.condition == Condition::Initiation => {
                    record.holds_initially = true
                }
                Decision::Unsatisfiable(core) => {
                    record.premises = Some(core.iter().map(|&index| premises[index].signal).collect());
                    let is_new_goal = |fact: &&Fact| {
                        let record = &self.records[&fact.signal];
                        attempt_count == 0
                            && record.premises.is_none()
                            && record.attempt_count == 0
                            && queued.insert(fact.signal)
                    };
                    goals.extend(core.into_iter().map(|index| &premises[index]).filter(is_new_goal));
                }
                Decision::Satisfiable(model) => {
                    record.is_dropped = true;
                    counterexamples.push(formula.vary_model(&model, &copied_premises, &mut self.random));
                    self.work += graph.node_count() as Work;
                }
                Decision::Unknown => {
                    record.attempt_count += 1;
                    record.is_dropped = record.attempt_count >= max_attempts;
                }
            }
            if counterexamples.len() == MAX_COUNTEREXAMPLES
                || self.work - start + solver.work() > MAX_ROUND_WORK.max(budget)
            {
                break;
            }
        }
        self.work += solver.work() + WORK_PER_COPIED_NODE * formula.graph().node_count() as Work;
        if counterexamples.is_empty() { RoundResult::Continue } else { RoundResult::Counterexamples(counterexamples) }
    }
}

/// Decides a hard query by abstraction refinement over the premises, since one that is not needed can slow the solver
/// down a hundredfold. It starts from those with the indices `used`, and adds premises that a model violates.
fn decide_with_few_premises<S: Solver>(
    prover: &mut CaseSplitter<S>,
    graph: &Graph,
    assertions: &[Signal],
    premises: &[Signal],
    used: &mut Vec<usize>,
    budget: Work,
) -> Decision {
    let mut simulator = Simulator::new(graph);
    while prover.work < budget {
        let assertions = Vec::from_iter(assertions.iter().copied().chain(used.iter().map(|&index| premises[index])));
        let model = match prover.decide(graph, &assertions, budget - prover.work) {
            Decision::Satisfiable(model) => model,
            Decision::Unsatisfiable(_) => return Decision::Unsatisfiable(used.clone()),
            Decision::Unknown => break,
        };
        // A premise is relevant if it is false whatever the inputs are that the assertions do not read.
        let cone = graph.cone(assertions);
        for (input, &value) in graph.inputs().zip(&model) {
            simulator.set(input, broadcast(value) ^ if cone[input] { 0 } else { prover.random.u64(..) << 1 });
        }
        simulator.evaluate(graph);
        prover.work += 2 * graph.node_count() as Work;
        let mut violated = Vec::from_iter((0..premises.len()).filter(|&index| !simulator.bit(premises[index])));
        if violated.is_empty() {
            return Decision::Satisfiable(model);
        }
        violated.sort_by_key(|&index| simulator.word(premises[index]).count_ones());
        used.extend(violated.into_iter().take(1 + used.len() / 3));
    }
    Decision::Unknown
}
