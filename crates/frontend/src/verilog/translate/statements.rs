//! Assertions, assumptions and covers: from probes to properties, and the guard against dropped assertions.

use latchproof_aig::{PropertyId, Signal};
use latchproof_btor::{self as btor, Justice, NodeId, Op};
use latchproof_notation::{ATTEMPT_PREFIX, Statement, StatementKind, TRIGGER_PREFIX};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Translator;
use crate::options::LoadOptions;
use crate::setup::AssertionSelection;
use crate::verilog::concurrent::{self, Monitor, MonitorInputs, Obligation};
use crate::verilog::location::{Location, Result, SourceError};
use crate::verilog::netlist::clocking::Trigger;
use crate::verilog::netlist::{Bit, Cell, STATEMENT_CELLS, Wire};
use crate::verilog::source::instrument::{
    Assertion, AssertionBody, GENERATED_PREFIX, MARKER_ATTRIBUTE, Marker, PROBE_PREFIX,
};

/// One elaborated copy of a statement.
struct Instance<'n> {
    /// The index of its marker; for a cell of Yosys's own, past all markers.
    marker_index: usize,
    /// The path of its generate scope or module instance, with a trailing dot.
    scope: &'n str,
    /// `None` for an assertion cell of Yosys's own.
    assertion: Option<&'n Assertion>,
    /// `None` if a constant condition has removed it.
    cell: Option<&'n Cell<'n>>,
}

fn get_marker_scope<'n>(wire: &'n Wire) -> &'n str {
    wire.name.rsplit_once(GENERATED_PREFIX).map_or("", |(scope, _)| scope)
}

/// The arguments of a `$print` cell, whose widths are in its format as `{WIDTH:`.
fn split_arguments<'n>(cell: &'n Cell) -> Vec<&'n [Bit]> {
    let (format, mut bits) = (cell.parameters.get_text("FORMAT").unwrap_or_default(), cell.get_port("ARGS"));
    let widths = format.split('{').skip(1).filter_map(|field| field.split_once(':')?.0.parse().ok());
    widths.filter_map(|width: usize| bits.split_off(..width)).collect()
}

/// `scope` without the parts such as `genblk2.`, whose numbers change when a block is added.
fn remove_unnamed_scopes(scope: &str) -> String {
    let is_unnamed = |part: &str| {
        part.strip_prefix("genblk").is_some_and(|number| number.trim_end_matches('.').parse::<u32>().is_ok())
    };
    scope.split_inclusive('.').filter(|part| !is_unnamed(part)).collect()
}

/// Sorts `g[2]` before `g[10]`.
fn to_natural_sort_key(scope: &str) -> Vec<(usize, &str)> {
    scope.split(['[', ']']).map(|part| (if part.parse::<u64>().is_ok() { part.len() } else { 0 }, part)).collect()
}

impl<'n> Translator<'n> {
    fn find_assertion(&self, marker_index: usize) -> Option<&'n Assertion> {
        if let Some(Marker::Assertion(assertion)) = self.markers.get(marker_index) { Some(assertion) } else { None }
    }

    /// The statements in source order. Fails if a marker shows that the reader has dropped one.
    fn collect_instances(&self) -> Result<Vec<Instance<'n>>> {
        let (netlist, mut instances) = (self.netlist, Vec::new());
        for cell in netlist.cells.iter().filter(|cell| STATEMENT_CELLS.contains(&cell.kind)) {
            let probe_text = cell.parameters.get_text("FORMAT").and_then(|format| format.split_once(PROBE_PREFIX));
            let marker_index = probe_text.and_then(|(_, rest)| rest.split(' ').next()?.parse().ok());
            if let Some(marker_index) = marker_index {
                let scope = self.find_marker_wire(cell).map_or("", get_marker_scope);
                instances.push(Instance {
                    marker_index,
                    scope,
                    assertion: self.find_assertion(marker_index),
                    cell: Some(cell),
                });
            } else if cell.kind != "$print" {
                instances.push(Instance {
                    marker_index: self.markers.len(),
                    scope: "",
                    assertion: None,
                    cell: Some(cell),
                });
            }
        }
        let probes: FxHashSet<(usize, &str)> =
            instances.iter().map(|instance| (instance.marker_index, instance.scope)).collect();
        for wire in netlist.wires.iter().filter(|wire| wire.attributes.get_text(MARKER_ATTRIBUTE).is_some()) {
            let (marker_index, scope) = (wire.attributes.get_number(MARKER_ATTRIBUTE), get_marker_scope(wire));
            match self.find_assertion(marker_index) {
                Some(assertion) if probes.contains(&(marker_index, scope)) || assertion.is_in_subroutine => {}
                Some(assertion) if !assertion.is_conditional => {
                    return Err(SourceError::new(
                        assertion.location,
                        format!("Yosys has dropped `{}`", assertion.text),
                    ));
                }
                assertion => {
                    instances.extend(assertion.map(|_| Instance { marker_index, scope, assertion, cell: None }))
                }
            }
        }
        let present: FxHashSet<usize> = instances.iter().map(|instance| instance.marker_index).collect();
        let mut absent = (0..self.markers.len())
            .filter(|index| !present.contains(index))
            .filter_map(|index| self.find_assertion(index));
        if let Some(assertion) = absent.find(|assertion| assertion.is_required) {
            return Err(SourceError::new(
                assertion.location,
                format!("Yosys has dropped the module with `{}`", assertion.text),
            ));
        }
        let get_location =
            |instance: &Instance| instance.cell.filter(|_| instance.assertion.is_none()).map(|cell| cell.location);
        instances.sort_by_cached_key(|instance| {
            (instance.marker_index, get_location(instance), to_natural_sort_key(instance.scope))
        });
        Ok(instances)
    }

    /// The marker that is a probe's first argument. `read_verilog` passes the arguments through the multiplexers of its conditions.
    fn find_marker_wire(&self, cell: &Cell) -> Option<&'n Wire<'n>> {
        let mut worklist = vec![*cell.get_port("ARGS").first()?];
        while let Some(bit) = worklist.pop() {
            match (bit, self.netlist.find_driving_cell(bit)) {
                (_, Some((index, offset))) => {
                    let cell = &self.netlist.cells[index];
                    worklist.extend(
                        ["A", "B"]
                            .iter()
                            .flat_map(|port| cell.get_port(port).iter().skip(offset).step_by(cell.output.len())),
                    );
                }
                (Bit::Net(net), None) if self.netlist.find_owner(net)?.0.name.contains(GENERATED_PREFIX) => {
                    return Some(self.netlist.find_owner(net)?.0);
                }
                _ => {}
            }
        }
        None
    }

    /// The bit that is true in the first `step_count` steps.
    fn build_reset_phase(&mut self, step_count: u32, counter_name: &str) -> NodeId {
        if step_count <= 1 {
            return self.first_step;
        }
        let width = step_count.ilog2() + 1;
        let counter = self.builder.add_state(btor::Sort::bit_vector(width), Some(counter_name.into()));
        let initial_value = self.builder.constant(width, step_count);
        let (is_in_reset, decremented) = (self.is_nonzero(counter), self.builder.apply(Op::Dec, &[counter]));
        let next = self.builder.ite(is_in_reset, decremented, counter);
        self.builder.set_init(counter, initial_value);
        self.builder.set_next(counter, next);
        is_in_reset
    }

    /// The tick of `cell`, and its enable and operands as they are at that tick. `guard` restricts the enable.
    fn sample_probe(&mut self, cell: &Cell, operand_bits: &[&[Bit]], guard: NodeId) -> Result<MonitorInputs> {
        if cell.get_port("TRG").len() > 1 {
            let message =
                "a statement that is triggered by several edges cannot be modelled; move it to a block with one clock";
            return Err(SourceError::new(cell.location, message));
        }
        let trigger = self.netlist.find_trigger(cell).unwrap_or(Trigger::GlobalClock);
        let [_, enable] = ["TRG", "EN"].map(|port| self.evaluate_bits(cell.get_port(port)));
        let mut enable = self.builder.and(enable, guard);
        if cell.parameters.is_set("TRG_ENABLE") && cell.get_port("TRG").is_empty() {
            enable = self.builder.and(enable, self.first_step);
        }
        let unsampled_operands: Vec<NodeId> = operand_bits.iter().map(|bits| self.evaluate_bits(bits)).collect();
        let (tick, is_sampled) = (self.get_tick(trigger), self.is_sampled(trigger));
        let mut sample = |value: NodeId| match is_sampled && self.builder.model().get_constant(value).is_none() {
            true => self.get_previous_value(value),
            false => value,
        };
        let (enable, operands) = (sample(enable), unsampled_operands.iter().copied().map(sample).collect());
        Ok(MonitorInputs { tick, enable, operands, unsampled_operands })
    }

    /// The description of a statement that a script has left as one of Yosys's own cells.
    fn describe_native_cell(cell: &Cell) -> (StatementKind, bool) {
        let flavor = cell.parameters.get_text("FLAVOR").map_or(&cell.kind[1..], |flavor| flavor.trim_matches('"'));
        let kind = match flavor {
            "assert" | "live" => StatementKind::Assert,
            "cover" => StatementKind::Cover,
            _ => StatementKind::Assume,
        };
        (kind, matches!(flavor, "live" | "fair"))
    }

    fn build_monitor(
        &mut self,
        instance: &Instance,
        kind: StatementKind,
        name: &str,
        reset_phase: NodeId,
    ) -> Result<Monitor> {
        let body = instance.assertion.map(|assertion| &assertion.body);
        // An `initial` assertion on parameters would otherwise never be checked under `--reset`.
        let is_constant = |cell: &Cell| cell.get_port("ARGS").iter().skip(1).all(|bit| bit.as_constant().is_some());
        let is_static =
            instance.assertion.is_some_and(|assertion| assertion.is_initial) && instance.cell.is_some_and(is_constant);
        let mut guard = match (body, kind) {
            _ if is_static => self.builder.ones(1),
            (Some(AssertionBody::Reset), _) => reset_phase,
            (_, StatementKind::Assume) => self.builder.ones(1),
            _ => self.builder.not(reset_phase),
        };
        if instance.assertion.is_some_and(|assertion| assertion.is_initial) {
            guard = self.builder.and(guard, self.first_step);
        }
        let Some(cell) = instance.cell else {
            let zero = self.builder.zero(1);
            return Ok(concurrent::build_boolean_monitor(&mut self.builder, kind, zero, zero));
        };
        let operand_bits = if body.is_some() { split_arguments(cell).split_off(1) } else { vec![cell.get_port("A")] };
        let inputs = self.sample_probe(cell, &operand_bits, guard)?;
        if let Some(AssertionBody::Concurrent(template)) = body {
            let location = instance.assertion.map(|assertion| assertion.location);
            return template
                .build_monitor(&mut self.builder, &inputs, name)
                .map_err(|message| SourceError::new(location, message));
        }
        let (trigger, condition) = (self.builder.and(inputs.tick, inputs.enable), self.is_nonzero(inputs.operands[0]));
        Ok(if body.is_none() && Self::describe_native_cell(cell).1 {
            let condition = self.builder.and(inputs.tick, condition);
            concurrent::build_eventually_monitor(&mut self.builder, kind, trigger, condition, name)
        } else {
            concurrent::build_boolean_monitor(&mut self.builder, kind, trigger, condition)
        })
    }

    /// Adds every statement to the model.
    pub(super) fn translate_statements(&mut self, options: &LoadOptions) -> Result<Vec<Statement>> {
        let instances = self.collect_instances()?;
        let has_reset = instances
            .iter()
            .any(|instance| instance.assertion.is_some_and(|of| matches!(of.body, AssertionBody::Reset)));
        let reset_phase = if has_reset {
            self.build_reset_phase(options.reset_step_count, "$reset_steps")
        } else {
            self.builder.zero(1)
        };
        let setup = &options.project_setup;
        let skipped_phase = match setup.skipped_step_count {
            0 => self.builder.zero(1),
            step_count => self.build_reset_phase(step_count, "$skipped_steps"),
        };
        let mut name_counts = FxHashMap::<&str, usize>::default();
        for assertion in instances.iter().filter_map(|instance| instance.assertion) {
            *name_counts.entry(&assertion.name).or_default() += 1;
        }
        let mut statements = Vec::new();
        for instance in &instances {
            let (kind, name, location, text): (_, Option<String>, Option<Location>, _) =
                match (instance.assertion, instance.cell) {
                    (Some(Assertion { kind, name, has_label, location, text, is_bound, .. }), _) => {
                        // A bound checker is no part of the design's hierarchy, so its path only tells copies apart.
                        let needs_path = !(*is_bound && *has_label && name_counts[name.as_str()] == 1);
                        let path = remove_unnamed_scopes(if needs_path { instance.scope } else { "" });
                        let is_named = *has_label || !path.is_empty();
                        (*kind, is_named.then(|| format!("{path}{name}")), Some(*location), text.clone())
                    }
                    (None, Some(cell)) => {
                        // A name that Yosys has generated would change with every edit.
                        let name = Some(cell.name.clone()).filter(|name| !name.contains('$'));
                        (Self::describe_native_cell(cell).0, name, cell.location, String::new())
                    }
                    (None, None) => continue,
                };
            let path = self.files.get_path(location.unwrap_or_default());
            let Some(mut kind) = setup.convert_directive(kind, &text, path) else { continue };
            let monitor_name = name.clone().unwrap_or_else(|| format!("statement_{}", statements.len()));
            let phase =
                if kind == StatementKind::Assume { reset_phase } else { self.builder.or(reset_phase, skipped_phase) };
            let Monitor { trigger, mut obligations, attempts, warning } =
                self.build_monitor(instance, kind, &monitor_name, phase)?;
            match (setup.assertion_selection, &obligations[..]) {
                // SymbiYosys does not see a statement that a constant condition disables.
                (Some(_), _) if instance.cell.is_none() => continue,
                (Some(AssertionSelection::Safety), all)
                    if all.iter().any(|one| matches!(one, Obligation::Justice(_))) =>
                {
                    self.warnings
                        .push(SourceError::new(location, "this liveness assertion is checked only in mode live"));
                    continue;
                }
                (Some(AssertionSelection::Liveness), &[Obligation::Bad(node)]) => {
                    (kind, obligations) = (StatementKind::Assume, vec![Obligation::Constraint(self.builder.not(node))]);
                }
                _ => {}
            }
            let source = location.map(|location| self.files.format_location(location));
            let mut statement = Statement {
                kind,
                name,
                source,
                text,
                property: None,
                constraint_indices: Vec::new(),
                fairness_indices: Vec::new(),
                trigger: Signal::FALSE,
                is_disabled_by_constant: instance.cell.is_none(),
                cut_signals: Vec::new(),
                attempts: None,
            };
            if let Some((tracker, node)) = attempts {
                statement.attempts = Some(tracker);
                let name = format!("{ATTEMPT_PREFIX}{}", statements.len());
                self.builder.model_mut().wires.push(btor::Wire { name, node });
            }
            self.warnings.extend(warning.map(|warning| SourceError::new(location, warning)));
            obligations.into_iter().for_each(|obligation| self.add_obligation(obligation, &mut statement));
            let name = format!("{TRIGGER_PREFIX}{}", statements.len());
            self.builder.model_mut().wires.push(btor::Wire { name, node: trigger });
            statements.push(statement);
        }
        Ok(statements)
    }

    fn add_obligation(&mut self, obligation: Obligation, statement: &mut Statement) {
        let (model, name, comment) = (self.builder.model_mut(), statement.name.clone(), statement.source.clone());
        match obligation {
            Obligation::Bad(node) => {
                statement.property = Some(PropertyId::Bad(model.bad.len()));
                model.bad.push(btor::Statement { node, name, comment });
            }
            Obligation::Justice(nodes) => {
                statement.property = Some(PropertyId::Justice(model.justice.len()));
                model.justice.push(Justice { nodes, name, comment });
            }
            Obligation::Constraint(node) => {
                statement.constraint_indices.push(model.constraints.len());
                model.constraints.push(btor::Statement { node, name, comment });
            }
            Obligation::Fairness(node) => {
                statement.fairness_indices.push(model.fairness.len());
                model.fairness.push(btor::Statement { node, name, comment });
            }
        }
    }

    /// Lists for each property the cut signals in its cone of influence.
    pub(super) fn record_cut_dependencies(&self, statements: &mut [Statement]) {
        let model = self.builder.model();
        for statement in statements.iter_mut().filter(|_| !self.netlist.cut_nets.is_empty()) {
            let is_relevant = match statement.property {
                Some(PropertyId::Bad(index)) => model.mark_cone_of_influence([model.bad[index].node]),
                Some(PropertyId::Justice(index)) => model.mark_cone_of_influence(model.justice[index].nodes.clone()),
                None => continue,
            };
            let is_read = |net| self.free_nets.get(net).is_some_and(|(node, _)| is_relevant[node.index()]);
            let relevant_cuts = self.netlist.cut_nets.iter().filter(|(_, nets)| nets.iter().any(is_read));
            statement.cut_signals = relevant_cuts.map(|(name, _)| name.clone()).collect();
        }
    }
}
