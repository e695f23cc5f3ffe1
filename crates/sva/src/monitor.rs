//! From an alternating automaton to a circuit, with a latch for each state and no determinisation.
//!
//! The latches hold the pending obligations of a run. Overlapping attempts that reach the same state share its
//! latch. A disjunction whose operands can both leave obligations is resolved by a free input. Strong cycles use
//! the breakpoint construction of Miyano and Hayashi.

use latchproof_aig::{Builder, Circuit, Latch, Reset, Signal, Symbol, SymbolKind};

use crate::automaton::{Automaton, Formula, FormulaId};

/// What an input of a monitor must be connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MonitorInput {
    /// True in the steps in which the clocking event occurs.
    Tick,
    /// Whether an attempt starts at this tick: the enabling condition of a procedural assertion.
    Enable,
    /// The `disable iff` condition. It acts between ticks too.
    Disable,
    /// The sampled value of an operand.
    Operand(usize),
    /// A new free input.
    Free,
}

/// The circuit that checks or enforces one property.
#[derive(Clone, Debug)]
pub struct Monitor {
    /// It has one bad signal, or one justice property, or one constraint and at most one fairness signal.
    /// Each latch resets to 0. The latches and the free inputs have symbols.
    pub circuit: Circuit,
    /// The meaning of each input of `circuit`.
    pub inputs: Vec<MonitorInput>,
    /// For a justice property, true in the step in which the failing attempt starts.
    pub attempt_start: Option<Signal>,
}

/// What a monitor does with its automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Runs it from every tick, and constrains all those runs to be accepting.
    Enforce,
    /// Runs it from every tick, and is bad when a run is rejected. It must have no free choice.
    DetectRejection,
    /// Runs it from a freely chosen tick, and is bad when that run has no obligation left.
    DetectAcceptance,
    /// Runs it from a freely chosen tick, and is a justice property that fails if that run is accepting.
    DetectInfiniteAcceptance,
}

/// Marks the disjunctions that need a free input: some operand values leave obligations on either side.
///
/// Truth tables decide this over the first seven operands. Any other operand is taken to allow the choice.
pub(crate) fn find_free_choices(automaton: &Automaton) -> Vec<bool> {
    #[derive(Clone, Copy)]
    struct Tables {
        may_hold: u128,
        must_finish: u128,
        has_next: bool,
    }
    let projections: [u128; 7] =
        std::array::from_fn(|operand| (0..128).filter(|row| row >> operand & 1 == 1).map(|row| 1 << row).sum());
    let mut tables: Vec<Tables> = Vec::with_capacity(automaton.formulas.len());
    let mut is_free = vec![false; automaton.formulas.len()];
    for (index, &formula) in automaton.formulas.iter().enumerate() {
        let exactly = |table| Tables { may_hold: table, must_finish: table, has_next: false };
        tables.push(match formula {
            Formula::Constant(value) => exactly(if value { !0 } else { 0 }),
            Formula::Literal(literal) => match projections.get(literal.operand) {
                Some(&table) => exactly(if literal.is_negated { !table } else { table }),
                None => Tables { may_hold: !0, must_finish: 0, has_next: false },
            },
            Formula::Next(_) => Tables { may_hold: !0, must_finish: 0, has_next: true },
            Formula::And(left, right) | Formula::Or(left, right) => {
                let (left, right) = (tables[left.0], tables[right.0]);
                let is_disjunction = matches!(formula, Formula::Or(..));
                let combine = |left, right| if is_disjunction { left | right } else { left & right };
                let must_finish = combine(left.must_finish, right.must_finish);
                let can_choose = left.may_hold & right.may_hold & !must_finish != 0;
                is_free[index] = is_disjunction && left.has_next && right.has_next && can_choose;
                let may_hold = combine(left.may_hold, right.may_hold);
                Tables { may_hold, must_finish, has_next: left.has_next || right.has_next }
            }
        });
    }
    is_free
}

/// The values of one formula in one step.
#[derive(Clone, Copy)]
struct FormulaSignals {
    /// It is true if all successor states are.
    holds: Signal,
    /// It is true without any successor state.
    finishes: Signal,
    /// For a disjunction, whether the run follows the left operand.
    takes_left: Signal,
}

/// One step of the runs that have some set of obligations.
struct Step {
    is_rejected: Signal,
    next_states: Vec<Signal>,
}

struct MonitorBuilder<'a> {
    automaton: &'a Automaton,
    gates: Builder,
    formulas: Vec<FormulaSignals>,
    tick: Signal,
    disable: Signal,
    /// The latch of each state.
    states: Vec<Signal>,
    /// The name and next value of the latches so far, in order.
    latches: Vec<(String, Signal)>,
}

const CONTROL_INPUTS: [MonitorInput; 3] = [MonitorInput::Tick, MonitorInput::Enable, MonitorInput::Disable];

pub(crate) fn build_monitor(automaton: &Automaton, mode: Mode, operand_count: usize) -> Monitor {
    let is_free = find_free_choices(automaton);
    let choice_count = is_free.iter().filter(|&&is_free| is_free).count();
    debug_assert!(mode != Mode::DetectRejection || choice_count == 0);
    let picks_attempt = matches!(mode, Mode::DetectAcceptance | Mode::DetectInfiniteAcceptance);
    let mut inputs = Vec::from(CONTROL_INPUTS);
    inputs.extend((0..operand_count).map(MonitorInput::Operand));
    let first_free = inputs.len();
    inputs.resize(first_free + choice_count + usize::from(picks_attempt), MonitorInput::Free);

    let has_acceptance = mode == Mode::DetectInfiniteAcceptance || mode == Mode::Enforce && automaton.has_cycle(true);
    let owing_count = automaton.states.iter().filter(|state| has_acceptance && state.is_strong && state.may_recur);
    let control_count = if mode == Mode::DetectInfiniteAcceptance { 2 } else { 0 };
    let gates = Builder::new(inputs.len(), automaton.states.len() + owing_count.count() + control_count);
    let input_signals: Vec<Signal> = gates.graph().inputs().map(|input| input.signal()).collect();
    let [tick, enable, disable] = [0, 1, 2].map(|index| input_signals[index]);
    let states = (0..automaton.states.len()).map(|index| gates.graph().latch(index)).collect();
    let mut builder =
        MonitorBuilder { automaton, gates, formulas: Vec::new(), tick, disable, states, latches: Vec::new() };
    builder.evaluate_formulas(&input_signals[CONTROL_INPUTS.len()..], &is_free, &input_signals[first_free..]);

    let mut circuit = Circuit::default();
    let mut attempt_start = None;
    let trigger = builder.gates.all([tick, enable, !disable]);
    let picked = builder.gates.and(trigger, if picks_attempt { input_signals[inputs.len() - 1] } else { Signal::TRUE });
    match mode {
        Mode::Enforce | Mode::DetectRejection => {
            let step = builder.advance(trigger, &builder.states.clone());
            builder.add_state_latches(&step, !disable);
            if mode == Mode::Enforce {
                circuit.constraints.push(!step.is_rejected);
                circuit.fairness.extend(has_acceptance.then(|| builder.add_acceptance(&step)));
            } else {
                circuit.bad.push(step.is_rejected);
            }
        }
        Mode::DetectAcceptance => circuit.bad.push(builder.add_finite_attempt(picked)),
        Mode::DetectInfiniteAcceptance => {
            let (start, is_accepting) = builder.add_infinite_attempt(picked);
            circuit.justice.push(vec![is_accepting]);
            attempt_start = Some(start);
        }
    }

    let input_names = (0..choice_count).map(|index| format!("choice{index}"));
    for (position, name) in (first_free..).zip(input_names.chain(picks_attempt.then(|| "start".into()))) {
        circuit.symbols.push(Symbol { kind: SymbolKind::Input, position, name });
    }
    for (position, (name, next)) in builder.latches.into_iter().enumerate() {
        circuit.symbols.push(Symbol { kind: SymbolKind::Latch, position, name });
        circuit.latches.push(Latch { next, reset: Reset::To(Signal::FALSE) });
    }
    circuit.graph = builder.gates.finish();
    debug_assert_eq!(circuit.latches.len(), circuit.graph.latch_count());
    Monitor { circuit, inputs, attempt_start }
}

impl MonitorBuilder<'_> {
    fn evaluate_formulas(&mut self, operands: &[Signal], is_free: &[bool], choices: &[Signal]) {
        let (gates, mut choices) = (&mut self.gates, choices.iter().copied());
        for (index, &formula) in self.automaton.formulas.iter().enumerate() {
            let mut takes_left = Signal::FALSE;
            let (holds, finishes) = match formula {
                Formula::Constant(value) => (value.into(), value.into()),
                Formula::Literal(literal) => {
                    let value = operands[literal.operand] ^ literal.is_negated;
                    (value, value)
                }
                Formula::Next(_) => (Signal::TRUE, Signal::FALSE),
                Formula::And(left, right) => {
                    let (left, right) = (self.formulas[left.0], self.formulas[right.0]);
                    (gates.and(left.holds, right.holds), gates.and(left.finishes, right.finishes))
                }
                Formula::Or(left, right) => {
                    let (left, right) = (self.formulas[left.0], self.formulas[right.0]);
                    let choice = if is_free[index] { choices.next() } else { None };
                    let prefers_left = choice.map_or(Signal::TRUE, |choice| gates.or(choice, !right.holds));
                    let continues_left = gates.all([left.holds, !right.finishes, prefers_left]);
                    takes_left = gates.or(left.finishes, continues_left);
                    (gates.or(left.holds, right.holds), gates.or(left.finishes, right.finishes))
                }
            };
            self.formulas.push(FormulaSignals { holds, finishes, takes_left });
        }
    }

    /// Takes the transitions of `states`, and with `start` that of a new attempt. Between ticks the states persist.
    fn advance(&mut self, start: Signal, states: &[Signal]) -> Step {
        let gates = &mut self.gates;
        let mut is_required = vec![Signal::FALSE; self.formulas.len()];
        let mut require = |gates: &mut Builder, formula: FormulaId, condition| {
            is_required[formula.0] = gates.or(is_required[formula.0], condition);
            is_required[formula.0]
        };
        let mut is_rejected = Signal::FALSE;
        let transitions = self.automaton.states.iter().map(|state| state.transition).zip(states.iter().copied());
        for (transition, is_active) in transitions.chain([(self.automaton.initial, start)]) {
            require(gates, transition, is_active);
            let fails = gates.and(is_active, !self.formulas[transition.0].holds);
            is_rejected = gates.or(is_rejected, fails);
        }
        let mut next_states = vec![Signal::FALSE; states.len()];
        for (index, &formula) in self.automaton.formulas.iter().enumerate().rev() {
            let is_active = require(gates, FormulaId(index), Signal::FALSE);
            match formula {
                Formula::Constant(_) | Formula::Literal(_) => {}
                Formula::Next(state) => next_states[state.0] = gates.select(self.tick, is_active, states[state.0]),
                Formula::And(left, right) => {
                    require(gates, left, is_active);
                    require(gates, right, is_active);
                }
                Formula::Or(left, right) => {
                    let takes_left = self.formulas[index].takes_left;
                    for (operand, is_taken) in [(left, takes_left), (right, !takes_left)] {
                        let condition = gates.and(is_active, is_taken);
                        require(gates, operand, condition);
                    }
                }
            }
        }
        Step { is_rejected: gates.all([is_rejected, self.tick, !self.disable]), next_states }
    }

    fn add_state_latches(&mut self, step: &Step, survives: Signal) {
        debug_assert!(self.latches.is_empty());
        for (index, &next) in step.next_states.iter().enumerate() {
            self.latches.push((format!("state{index}"), self.gates.and(next, survives)));
        }
    }

    /// Adds the latches of the states that owe a visit to a weak state, and returns the Büchi acceptance signal.
    fn add_acceptance(&mut self, step: &Step) -> Signal {
        let states = self.automaton.states.iter().enumerate();
        let recurring: Vec<usize> =
            states.clone().filter(|(_, state)| state.is_strong && state.may_recur).map(|(index, _)| index).collect();
        let mut owing = vec![Signal::FALSE; self.states.len()];
        for (offset, &index) in recurring.iter().enumerate() {
            owing[index] = self.gates.graph().latch(self.latches.len() + offset);
        }
        let is_breakpoint = !self.gates.any(owing.iter().copied());
        let owing_step = self.advance(Signal::FALSE, &owing);
        let is_reloaded = self.gates.and(is_breakpoint, self.tick);
        for index in recurring {
            let next = self.gates.select(is_reloaded, step.next_states[index], owing_step.next_states[index]);
            self.latches.push((format!("owing{index}"), self.gates.and(next, !self.disable)));
        }
        // If the clock stops for good, the run is accepting unless a strong obligation is pending.
        let is_strong_pending = self.gates.any(states.filter(|(_, it)| it.is_strong).map(|(i, _)| self.states[i]));
        let is_progressing = self.gates.or(self.tick, !is_strong_pending);
        self.gates.and(is_breakpoint, is_progressing)
    }

    /// Follows one attempt at a time. Returns the signal that its last obligation is met in this step.
    fn add_finite_attempt(&mut self, picked: Signal) -> Signal {
        let is_running = self.gates.any(self.states.iter().copied());
        let start = self.gates.and(picked, !is_running);
        let step = self.advance(start, &self.states.clone());
        let survives = self.gates.and(!step.is_rejected, !self.disable);
        self.add_state_latches(&step, survives);
        let (is_active, continues) = (self.gates.or(is_running, start), self.gates.any(step.next_states));
        self.gates.all([is_active, survives, !continues])
    }

    /// Follows a single attempt. Returns its start signal and its acceptance signal.
    fn add_infinite_attempt(&mut self, picked: Signal) -> (Signal, Signal) {
        let latch_count = self.gates.graph().latch_count();
        let [is_started, is_abandoned] = [2, 1].map(|offset| self.gates.graph().latch(latch_count - offset));
        let start = self.gates.and(picked, !is_started);
        let step = self.advance(start, &self.states.clone());
        self.add_state_latches(&step, !self.disable);
        let is_accepting = self.add_acceptance(&step);
        // An attempt with no obligation left is complete, and `disable iff` no longer affects it.
        let is_running = self.gates.any(self.states.iter().copied());
        let is_disabled = self.gates.and(is_running, self.disable);
        self.latches.push(("started".into(), self.gates.or(is_started, start)));
        self.latches.push(("abandoned".into(), self.gates.any([is_abandoned, step.is_rejected, is_disabled])));
        (start, self.gates.all([is_started, !is_abandoned, is_accepting]))
    }
}
