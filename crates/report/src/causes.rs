//! Why an assertion has failed: the signal values that force the failure, traced back through their drivers.
//!
//! This is justification on the word-level model. Only the operands that decide a value are followed, such as the
//! selected input of a multiplexer or one false operand of a conjunction.

use std::collections::{HashMap, HashSet, VecDeque};

use latchproof::aig::PropertyId;
use latchproof::engine::Trace;
use latchproof::notation::{Declaration, Design, Elaboration, SignalKind};
use latchproof::{PropertyResult, Verdict};
use latchproof_btor::{Lowered, NodeId, Op};
use serde::Serialize;

use crate::messages::{format_number, replace_control_characters, truncate_list};

/// The values of this many last steps are kept, or fewer if they would exceed [`MAX_STORED_VALUES`].
const MAX_STEP_COUNT: usize = 2000;
const MAX_STORED_VALUES: usize = 1 << 26;
const MAX_CAUSE_COUNT: usize = 60;
/// A signal is explained in at most this many steps.
const MAX_CAUSES_PER_SIGNAL: usize = 2;

/// The value of a declared signal in one step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct SignalValue {
    pub signal: String,
    pub step: usize,
    pub value: String,
}

/// A signal's value, and the values that its driver has read.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Cause {
    #[serde(flatten)]
    pub effect: SignalValue,
    /// The step in which the signal took this value, if it is a register that has held it since.
    pub since: Option<usize>,
    /// The `file:line` of the driver.
    pub source: Option<String>,
    pub reads: Vec<SignalValue>,
}

/// The causal chain of one failure.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Explanation {
    /// The values that the statement has read.
    pub reads: Vec<SignalValue>,
    /// In breadth-first order from the statement. Inputs have no entry.
    pub causes: Vec<Cause>,
    /// The failing step.
    #[serde(skip)]
    step: usize,
}

/// A node in one step.
type TimedNode = (NodeId, usize);

struct Justifier<'a> {
    lowered: &'a Lowered,
    declared_nodes: HashMap<NodeId, (&'a str, &'a Declaration)>,
    /// For an undeclared node, the declared signal that is its complement. Rewriting turns `!full` into that node.
    complements: HashMap<NodeId, NodeId>,
    first_step: usize,
    /// For each step from `first_step`, the value of each node of the circuit.
    values: Vec<Vec<bool>>,
}

impl<'a> Justifier<'a> {
    fn new(design: &Design, lowered: &'a Lowered, elaboration: &'a Elaboration, trace: &Trace) -> Justifier<'a> {
        let (model, graph) = (lowered.simplified(), &design.circuit.graph);
        let is_declared = |declaration: &Declaration| {
            matches!(declaration.kind, SignalKind::Input | SignalKind::Register | SignalKind::Wire)
        };
        let mut wires: Vec<_> = (model.wires.iter())
            .filter(|wire| !wire.name.starts_with('$') && model.get_constant(wire.node).is_none())
            .filter_map(|wire| {
                Some((
                    wire.node,
                    (wire.name.as_str(), elaboration.signals.get(&wire.name).filter(|of| is_declared(of))?),
                ))
            })
            .collect();
        // Of a node's names the last wins: that of a register or input, or else the one nearest to the top module.
        wires.sort_by_key(|(_, (name, declaration))| (declaration.kind == SignalKind::Wire, name.matches('.').count()));
        let declared_nodes: HashMap<_, _> = wires.into_iter().rev().collect();
        let complements = (declared_nodes.keys().filter(|&&node| model.node(node).op == Op::Not))
            .map(|&node| (model.node(node).operands()[0], node))
            .filter(|(operand, _)| !declared_nodes.contains_key(operand))
            .collect();
        let step_count = (MAX_STORED_VALUES / graph.node_count()).clamp(2, MAX_STEP_COUNT);
        let (first_step, mut values) = (trace.inputs.len().saturating_sub(step_count), Vec::new());
        trace.replay(&design.circuit, |step, simulator| {
            values
                .extend((step >= first_step).then(|| graph.nodes().map(|node| simulator.bit(node.signal())).collect()));
        });
        Justifier { lowered, declared_nodes, complements, first_step, values }
    }

    /// The bits of a bit-vector node, from the least significant.
    fn get_value(&self, (node, step): TimedNode) -> Vec<bool> {
        let values = &self.values[step - self.first_step];
        self.lowered.get_bits(node).iter().map(|signal| values[signal.node().index()] != signal.is_inverted()).collect()
    }

    fn has_changed(&self, (node, step): TimedNode) -> bool {
        step > self.first_step && self.get_value((node, step)) != self.get_value((node, step - 1))
    }

    /// What gives a state its value in `step`; `None` if it is free or that step is not kept.
    fn find_state_driver(&self, (node, step): TimedNode) -> Option<TimedNode> {
        let state = self.lowered.simplified().get_state(node)?;
        if step == 0 {
            Some((state.init?, 0))
        } else {
            Some((state.next?, step - 1)).filter(|_| step > self.first_step)
        }
    }

    /// The address, data and enable of the last write to `address` of `array`.
    fn find_write(&self, mut array: TimedNode, address: &[bool]) -> Vec<TimedNode> {
        let mut conditions = Vec::new();
        loop {
            let (node, step) = (self.lowered.simplified().node(array.0), array.1);
            array = match (node.op, node.operands()) {
                (Op::Write, &[_, index, data]) if self.get_value((index, step)) == address => {
                    return [vec![(data, step), (index, step)], conditions].concat();
                }
                (Op::Write, &[older, ..]) => {
                    conditions.clear();
                    (older, step)
                }
                (Op::Ite, &[condition, then, otherwise]) => {
                    conditions.push((condition, step));
                    (if self.get_value((condition, step)) == [true] { then } else { otherwise }, step)
                }
                _ => {
                    conditions.clear();
                    let Some(driver) = self.find_state_driver(array) else { return Vec::new() };
                    driver
                }
            };
        }
    }

    /// The operands that suffice to give a node its value.
    fn select_operands(&self, (id, step): TimedNode) -> Vec<TimedNode> {
        let node = self.lowered.simplified().node(id);
        let operands = Vec::from_iter(node.operands().iter().map(|&operand| (operand, step)));
        match (node.op, &operands[..]) {
            (Op::Not, &[operand]) if self.complements.contains_key(&operand.0) => self.select_operands(operand),
            (Op::State(_), _) => Vec::from_iter(self.find_state_driver((id, step))),
            (Op::Ite, &[condition, then, otherwise]) => {
                vec![if self.get_value(condition) == [true] { then } else { otherwise }, condition]
            }
            (Op::And | Op::Or, _) => {
                let is_controlling =
                    |operand: &&TimedNode| self.get_value(**operand).iter().all(|&bit| bit == (node.op == Op::Or));
                // Of two controlling operands, one that has just changed is the more likely to matter.
                let controlling =
                    operands.iter().filter(is_controlling).min_by_key(|&&operand| !self.has_changed(operand));
                controlling.map_or(operands.clone(), |&operand| vec![operand])
            }
            (Op::Read, &[array, address]) => [self.find_write(array, &self.get_value(address)), vec![address]].concat(),
            _ => operands,
        }
    }

    /// The nearest declared signals that decide the values of `roots`, which may be among them.
    fn find_deciding_signals(&self, roots: Vec<TimedNode>) -> Vec<TimedNode> {
        let (mut worklist, mut visited, mut signals) = (VecDeque::from(roots), HashSet::new(), Vec::new());
        while let Some(timed_node) = worklist.pop_front() {
            let timed_node = (self.complements.get(&timed_node.0).copied().unwrap_or(timed_node.0), timed_node.1);
            if !visited.insert(timed_node) {
                continue;
            } else if self.declared_nodes.contains_key(&timed_node.0) {
                signals.push(timed_node);
            } else {
                worklist.extend(self.select_operands(timed_node));
            }
        }
        signals.sort_by_key(|&(_, step)| std::cmp::Reverse(step));
        signals
    }

    fn describe_value(&self, (node, step): TimedNode) -> SignalValue {
        SignalValue {
            signal: self.declared_nodes[&node].0.into(),
            step,
            value: format_number(&self.get_value((node, step))),
        }
    }

    /// The step of the last assignment to a signal and what that has read, and then what keeps the value in `step`.
    fn find_assignment(&self, (node, step): TimedNode) -> (usize, Vec<TimedNode>, Vec<TimedNode>) {
        let (mut assignment_step, mut hold_conditions) = (step, None);
        loop {
            let reads = self.find_deciding_signals(self.select_operands((node, assignment_step)));
            let is_held = assignment_step > self.first_step
                && reads.contains(&(node, assignment_step - 1))
                && !self.has_changed((node, assignment_step));
            if !is_held {
                return (assignment_step, reads, hold_conditions.unwrap_or_default());
            }
            hold_conditions.get_or_insert_with(|| reads.into_iter().filter(|read| read.0 != node).collect());
            assignment_step -= 1;
        }
    }

    fn explain(&self, roots: Vec<TimedNode>, step: usize) -> Explanation {
        let root_signals = self.find_deciding_signals(roots);
        let reads = root_signals.iter().map(|&signal| self.describe_value(signal)).collect();
        // Hold conditions, and further steps of a signal, come after all first explanations.
        let (mut worklist, mut deferred) = (VecDeque::from(root_signals), VecDeque::new());
        let (mut causes, mut explained_steps) = (Vec::new(), HashMap::<NodeId, Vec<_>>::new());
        while causes.len() < MAX_CAUSE_COUNT {
            let is_deferred = worklist.is_empty();
            let Some((node, step)) = worklist.pop_front().or_else(|| deferred.pop_front()) else { break };
            let (declaration, ranges) = (self.declared_nodes[&node].1, explained_steps.entry(node).or_default());
            let is_explained = ranges.iter().any(|range: &std::ops::RangeInclusive<usize>| range.contains(&step));
            let is_free = matches!(self.lowered.simplified().node(node).op, Op::Input(_));
            if is_free || declaration.kind == SignalKind::Input || is_explained || ranges.len() == MAX_CAUSES_PER_SIGNAL
            {
                continue;
            } else if !ranges.is_empty() && !is_deferred {
                deferred.push_back((node, step));
                continue;
            }
            let (assignment_step, reads, hold_conditions) = self.find_assignment((node, step));
            ranges.push(assignment_step..=step);
            causes.push(Cause {
                effect: self.describe_value((node, step)),
                since: (assignment_step < step).then_some(assignment_step),
                source: declaration.source.clone(),
                reads: reads.iter().map(|&signal| self.describe_value(signal)).collect(),
            });
            worklist.extend(reads);
            deferred.extend(hold_conditions);
        }
        Explanation { reads, causes, step }
    }
}

/// `values` as `a = 1, b = 0 in step 3; c = 2 in step 1`, without the step where it is `current_step`.
fn format_values(values: &[SignalValue], current_step: Option<usize>) -> String {
    let format_group = |group: &[SignalValue]| {
        let list = truncate_list(&Vec::from_iter(group.iter().map(|read| format!("{} = {}", read.signal, read.value))));
        if Some(group[0].step) == current_step { list } else { format!("{list} in step {}", group[0].step) }
    };
    let groups = values.chunk_by(|left, right| left.step == right.step);
    replace_control_characters(&Vec::from_iter(groups.take(3).map(format_group)).join("; "))
}

impl Cause {
    /// Such as `count = 3 since step 2`.
    pub fn format_effect(&self) -> String {
        let SignalValue { signal, step, value } = &self.effect;
        let steps = self.since.map_or(format!("in step {step}"), |since| format!("in steps {since} to {step}"));
        replace_control_characters(&format!("{signal} = {value} {steps}"))
    }

    pub fn format_reads(&self) -> String {
        match self.since.unwrap_or(self.effect.step) {
            _ if !self.reads.is_empty() => {
                format_values(&self.reads, Some(self.effect.step).filter(|_| self.since.is_none()))
            }
            0 => "its initial value".into(),
            _ => "no other signal".into(),
        }
    }
}

impl Explanation {
    /// `None` unless `result` has a trace and the design was read from Verilog.
    pub fn new(design: &Design, result: &PropertyResult) -> Option<Explanation> {
        let Verdict::Failed(failure) = &result.verdict else { return None };
        let (lowered, elaboration, trace) = (design.lowered.as_ref()?, design.elaboration.as_ref()?, failure.trace());
        let (model, step) = (lowered.simplified(), trace.inputs.len().checked_sub(1)?);
        let roots = match result.id {
            PropertyId::Bad(index) => std::slice::from_ref(&model.bad[index].node),
            PropertyId::Justice(index) => &model.justice[index].nodes,
        };
        Some(
            Justifier::new(design, lowered, elaboration, &trace)
                .explain(roots.iter().map(|&node| (node, step)).collect(), step),
        )
    }

    /// Every value that it mentions, the nearest to the statement first.
    pub fn list_values(&self) -> impl Iterator<Item = &SignalValue> {
        self.reads.iter().chain(self.causes.iter().flat_map(|cause| std::iter::once(&cause.effect).chain(&cause.reads)))
    }

    pub fn format_reads(&self) -> String {
        format_values(&self.reads, Some(self.step))
    }

    /// The first `max_cause_count` causes as lines of text.
    pub fn format_lines(&self, max_cause_count: usize) -> Vec<String> {
        let format_cause = |cause: &Cause| {
            let source = cause.source.as_ref().map(|source| format!(" ({})", replace_control_characters(source)));
            format!("  {}{}, from {}", cause.format_effect(), source.unwrap_or_default(), cause.format_reads())
        };
        let mut lines = Vec::from_iter((!self.reads.is_empty()).then(|| format!("because {}", self.format_reads())));
        lines.extend(self.causes.iter().take(max_cause_count).map(format_cause));
        if self.causes.len() > max_cause_count {
            lines.push(format!("  --html shows {} more", self.causes.len() - max_cause_count));
        }
        lines
    }
}
