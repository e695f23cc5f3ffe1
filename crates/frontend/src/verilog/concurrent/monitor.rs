//! Builds the monitors of statements into the word-level model.

use latchproof_aig::{Circuit, Signal, SymbolKind};
use latchproof_btor::{Builder, NodeId, Sort};
use latchproof_notation::{AttemptTracker, StatementKind};
use latchproof_sva::{self as sva, Directive, MonitorInput, Property};

use super::Template;

const CANNOT_FAIL_WARNING: &str = "the property cannot fail, whatever its operands: in `assert` and `assume` a \
sequence such as `##[1:$] b` is weak; write `s_eventually b` if `b` must occur";
const NEGATED_WEAK_WARNING: &str = "`not` of a weak sequence also fails where the sequence waits forever; write \
`not strong(...)` to fail only on a match";
const VACUOUS_COVER_WARNING: &str = "a cover of an implication also succeeds where the antecedent does not match; \
write `##0` for `|->` and `##1` for `|=>` to cover both sides";

/// The values of a probe. `enable` and `operands` are meaningful only where `tick` is true.
pub struct MonitorInputs {
    /// True at each edge of the probe's clock.
    pub tick: NodeId,
    /// Whether the procedural code reaches the statement, outside the steps of `--reset`.
    pub enable: NodeId,
    /// The operands as sampled before the edge. Constants stay constant.
    pub operands: Vec<NodeId>,
    /// The operands in the current step.
    pub unsampled_operands: Vec<NodeId>,
}

pub enum Obligation {
    Bad(NodeId),
    Justice(Vec<NodeId>),
    Constraint(NodeId),
    Fairness(NodeId),
}

pub struct Monitor {
    /// True where the statement checks something.
    pub trigger: NodeId,
    /// At most one of them is a property.
    pub obligations: Vec<Obligation>,
    /// For a temporal property: what explains its failures, and the vector of the signals that this reads.
    pub attempts: Option<(AttemptTracker, NodeId)>,
    pub warning: Option<&'static str>,
}

/// The nodes that the inputs of a compiled monitor are connected to.
struct Ports {
    tick: NodeId,
    enable: NodeId,
    disable: NodeId,
    operands: Vec<NodeId>,
}

/// A copy of a compiled monitor in the word-level model.
struct MonitorInstance {
    /// The copy of each node of its graph.
    nodes: Vec<NodeId>,
}

impl MonitorInstance {
    fn new(builder: &mut Builder, monitor: &sva::Monitor, ports: &Ports, prefix: &str) -> MonitorInstance {
        let Circuit { graph, latches, .. } = &monitor.circuit;
        let get_name = |kind, index| monitor.circuit.symbol(kind, index).map(|name| format!("{prefix}{name}"));
        let mut instance = MonitorInstance { nodes: vec![builder.zero(1)] };
        instance.nodes.extend(monitor.inputs.iter().enumerate().map(|(index, input)| match *input {
            MonitorInput::Tick => ports.tick,
            MonitorInput::Enable => ports.enable,
            MonitorInput::Disable => ports.disable,
            MonitorInput::Operand(operand) => ports.operands[operand],
            MonitorInput::Free => builder.add_input(Sort::BOOLEAN, get_name(SymbolKind::Input, index)),
        }));
        for index in 0..latches.len() {
            instance.nodes.push(builder.add_state(Sort::BOOLEAN, get_name(SymbolKind::Latch, index)));
        }
        for (_, operands) in graph.gates() {
            let [left, right] = operands.map(|operand| instance.translate(builder, operand));
            instance.nodes.push(builder.and(left, right));
        }
        for (node, latch) in graph.latches().zip(latches) {
            let (state, next) = (instance.nodes[node.index()], instance.translate(builder, latch.next));
            builder.set_init(state, instance.nodes[0]);
            builder.set_next(state, next);
        }
        instance
    }

    fn translate(&self, builder: &mut Builder, signal: Signal) -> NodeId {
        let node = self.nodes[signal.node().index()];
        if signal.is_inverted() { builder.not(node) } else { node }
    }

    fn list_obligations(&self, builder: &mut Builder, circuit: &Circuit) -> Vec<Obligation> {
        let mut translate_all =
            |signals: &[Signal]| signals.iter().map(|&signal| self.translate(builder, signal)).collect::<Vec<_>>();
        let mut obligations = Vec::from_iter(translate_all(&circuit.bad).into_iter().map(Obligation::Bad));
        obligations.extend(circuit.justice.iter().map(|signals| Obligation::Justice(translate_all(signals))));
        obligations.extend(translate_all(&circuit.constraints).into_iter().map(Obligation::Constraint));
        obligations.extend(translate_all(&circuit.fairness).into_iter().map(Obligation::Fairness));
        obligations
    }
}

/// A state that is false in step 0, and true after each step in which `event` is.
fn build_sticky_flag(builder: &mut Builder, event: NodeId, name: String) -> NodeId {
    let (state, zero) = (builder.add_state(Sort::BOOLEAN, Some(name)), builder.zero(1));
    let next = builder.or(state, event);
    builder.set_init(state, zero);
    builder.set_next(state, next);
    state
}

/// Whether `property`, or its last consequent, is `not r`.
fn is_negated_weak_sequence(property: &Property) -> bool {
    match property {
        Property::Implication(_, consequent) => is_negated_weak_sequence(consequent),
        Property::Not(operand) => matches!(**operand, Property::Sequence { is_strong: false, .. }),
        _ => false,
    }
}

impl Template {
    /// Builds the monitor, whose states have names that start with `name`.
    pub fn build_monitor(&self, builder: &mut Builder, inputs: &MonitorInputs, name: &str) -> Result<Monitor, String> {
        let assertion = &self.assertion;
        let (count_nodes, type_nodes) =
            inputs.operands[assertion.operands.len() + 1..].split_at(2 * assertion.counts.len());
        let one = builder.ones(1);
        if let Some((condition, _)) = assertion.type_conditions.iter().zip(type_nodes).find(|&(_, &node)| node != one) {
            return Err(format!(
                "a typed argument with a select or member needs an actual of the same shape: `{condition}`"
            ));
        }
        let evaluate_count = |(text, nodes): (_, &[NodeId])| match builder.model().get_constant(nodes[0]) {
            None => Err(format!("the count `{text}` is not a constant expression")),
            Some(_) if nodes[1] == one => Err(format!("the count `{text}` is negative")),
            Some(value) => Ok(usize::try_from(value).unwrap_or(usize::MAX)),
        };
        let counts: Vec<usize> =
            assertion.counts.iter().zip(count_nodes.chunks(2)).map(evaluate_count).collect::<Result<_, _>>()?;
        let compiled = assertion.compile(&counts).map_err(|error| error.to_string())?;
        let circuit = &compiled.monitor.circuit;

        let mut ports = self.connect_ports(builder, inputs, name);
        for (index, (derived, monitor)) in assertion.derived_operands.iter().zip(&compiled.match_monitors).enumerate() {
            let (enable, disable) = (builder.ones(1), builder.zero(1));
            let match_ports = Ports { enable, disable, operands: ports.operands.clone(), ..ports };
            let instance = MonitorInstance::new(builder, monitor, &match_ports, &format!("{name}$triggered{index}_"));
            let is_matched = instance.translate(builder, monitor.circuit.bad[0]);
            let [otherwise, then] = derived.cases.map(|case| ports.operands[case]);
            ports.operands[derived.operand] = builder.ite(is_matched, then, otherwise);
        }
        let instance = MonitorInstance::new(builder, &compiled.monitor, &ports, &format!("{name}$"));
        let trigger = if let Some(monitor) = &compiled.nonvacuity_monitor {
            let instance = MonitorInstance::new(builder, monitor, &ports, &format!("{name}$antecedent_"));
            instance.translate(builder, monitor.circuit.bad[0])
        } else {
            let (is_reached, is_enabled) = (builder.and(ports.tick, ports.enable), builder.not(ports.disable));
            builder.and(is_reached, is_enabled)
        };

        let is_boolean = circuit.latches.is_empty() && assertion.operands.len() < 2;
        let attempts = (assertion.directive != Directive::Assume && !is_boolean).then(|| {
            let start = instance.translate(builder, compiled.monitor.attempt_start.unwrap_or(Signal::FALSE));
            let bits = [ports.tick, ports.enable, ports.disable, start].into_iter().chain(ports.operands);
            let vector = bits.reduce(|low, high| builder.concat(high, low)).unwrap_or(start);
            (AttemptTracker::new(compiled.explainer.clone(), assertion.operands.clone()), vector)
        });
        let cannot_fail = circuit.fairness.is_empty()
            && (circuit.bad == [Signal::FALSE] || circuit.constraints == [Signal::TRUE])
            && !circuit.latches.is_empty();
        let warning = match assertion.directive {
            Directive::Cover => {
                matches!(assertion.property, Property::Implication(..)).then_some(VACUOUS_COVER_WARNING)
            }
            _ if is_negated_weak_sequence(&assertion.property)
                && circuit.justice.len() + circuit.fairness.len() > 0 =>
            {
                Some(NEGATED_WEAK_WARNING)
            }
            Directive::Assert | Directive::Assume => cannot_fail.then_some(CANNOT_FAIL_WARNING),
        };
        Ok(Monitor { trigger, obligations: instance.list_obligations(builder, circuit), attempts, warning })
    }

    /// The probe has the Boolean operands, then the disable condition, then the constants.
    fn connect_ports(&self, builder: &mut Builder, inputs: &MonitorInputs, name: &str) -> Ports {
        let disable_index = self.assertion.operands.len();
        let operands = inputs.operands[..disable_index].to_vec();
        let tick = self.assertion.clock_enable.map_or(inputs.tick, |index| builder.and(inputs.tick, operands[index]));
        // The condition is asynchronous. Its sampled value counts too, as that is what the design's registers see.
        let is_sampled_disable = builder.and(inputs.tick, inputs.operands[disable_index]);
        let disable = builder.or(is_sampled_disable, inputs.unsampled_operands[disable_index]);
        let mut enable = inputs.enable;
        if self.has_single_attempt {
            let has_ticked = build_sticky_flag(builder, tick, format!("{name}$ticked"));
            let is_first_tick = builder.not(has_ticked);
            enable = builder.and(enable, is_first_tick);
        }
        Ports { tick, enable, disable, operands }
    }
}

/// The monitor of a statement that tests `condition` in each step in which `trigger` is true.
pub fn build_boolean_monitor(
    builder: &mut Builder,
    kind: StatementKind,
    trigger: NodeId,
    condition: NodeId,
) -> Monitor {
    let tested = if kind == StatementKind::Cover { condition } else { builder.not(condition) };
    let is_hit = builder.and(trigger, tested);
    let obligation = if kind == StatementKind::Assume {
        Obligation::Constraint(builder.not(is_hit))
    } else {
        Obligation::Bad(is_hit)
    };
    Monitor { trigger, obligations: vec![obligation], attempts: None, warning: None }
}

/// The monitor of `always (trigger implies s_eventually condition)`.
pub fn build_eventually_monitor(
    builder: &mut Builder,
    kind: StatementKind,
    trigger: NodeId,
    condition: NodeId,
    name: &str,
) -> Monitor {
    let mut add_flag = |suffix: &str| {
        let (state, zero) = (builder.add_state(Sort::BOOLEAN, Some(format!("{name}${suffix}"))), builder.zero(1));
        builder.set_init(state, zero);
        state
    };
    let was_waiting = add_flag("waiting");
    let was_selected = (kind != StatementKind::Assume).then(|| add_flag("selected"));
    let mut start = trigger;
    if let Some(was_selected) = was_selected {
        // An assertion follows one attempt, which a free input selects, and fails if that waits forever.
        let (choice, is_idle) =
            (builder.add_input(Sort::BOOLEAN, Some(format!("{name}$select"))), builder.not(was_selected));
        let is_chosen = builder.and(choice, is_idle);
        start = builder.and(trigger, is_chosen);
        let is_selected = builder.or(was_selected, start);
        builder.set_next(was_selected, is_selected);
    }
    let (is_open, is_unmet) = (builder.or(was_waiting, start), builder.not(condition));
    let is_waiting = builder.and(is_open, is_unmet);
    builder.set_next(was_waiting, is_waiting);
    let obligation = if was_selected.is_some() {
        Obligation::Justice(vec![is_waiting])
    } else {
        Obligation::Fairness(builder.not(is_waiting))
    };
    Monitor { trigger, obligations: vec![obligation], attempts: None, warning: None }
}
