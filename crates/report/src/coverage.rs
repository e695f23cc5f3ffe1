//! What the proofs cover: the registers and modules outside every assertion's cone of influence, and those inside
//! that no proof has needed.
//!
//! A register that an inductive invariant does not read is unconstrained in its induction step. The proof therefore
//! still holds if that register's logic is replaced by a free input.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use latchproof::aig::{NodeKind, PropertyId};
use latchproof::notation::{Design, Elaboration, SignalKind};
use latchproof::{Proof, PropertyResult, Report, Verdict};
use latchproof_btor::{Model, NodeId, Op};
use serde::Serialize;

use crate::certificate::merge_safety_proofs;
use crate::input::Simplifier;
use crate::messages::{pluralise, replace_control_characters, truncate_list};

/// The suffixes of the states that implement a register with an asynchronous reset or a sampled clock.
const REGISTER_STATE_SUFFIXES: [&str; 2] = ["$stored", "$sampled"];

/// A part of the design, by hierarchical names. A module instance or generate block is listed without those in it.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Part {
    pub modules: Vec<String>,
    pub registers: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Coverage {
    /// A memory counts as one register.
    pub register_count: usize,
    pub outside_cones: Part,
    /// In the cones of proved assertions only, and read by no invariant.
    pub not_needed: Part,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    OutsideCones,
    NotNeeded,
    /// Needed by a proof, or in the cone of an assertion whose needs are not known.
    Needed,
}

fn mark_property_cones(model: &Model, properties: impl Iterator<Item = PropertyId>) -> Vec<bool> {
    model.mark_cone_of_influence(properties.flat_map(|property| match property {
        PropertyId::Bad(index) => vec![model.bad[index].node],
        PropertyId::Justice(index) => model.justice[index].nodes.clone(),
    }))
}

/// The declared register or memory that the state with this name implements.
fn find_register_name<'a>(state_name: &'a str, elaboration: &Elaboration) -> Option<&'a str> {
    let mut name =
        REGISTER_STATE_SUFFIXES.iter().find_map(|suffix| state_name.strip_suffix(suffix)).unwrap_or(state_name);
    let is_register = elaboration.signals.get(name).is_none_or(|declaration| declaration.kind == SignalKind::Register);
    while let Some((array, _)) = name.rsplit_once('[').filter(|_| name.ends_with(']')) {
        name = array;
    }
    (is_register && !name.contains('$')).then_some(name)
}

/// The scopes that enclose the signal `name`, from the outermost.
fn list_scopes(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(index, _)| &name[..index]).filter(|scope| !scope.contains('$'))
}

/// The scopes that compute a node of `cone`. A port is also a signal of the parent, so a node with a name outside
/// the scope counts only if all the signals that it reads are named in the scope.
fn find_scopes_with_logic<'a>(model: &'a Model, cone: &[bool]) -> HashSet<&'a str> {
    // Rewriting may have bypassed a node of these kinds, as `!!a` becomes `a`.
    let mut cone = cone.to_vec();
    for (id, node) in model.nodes() {
        let is_read = |&operand: &NodeId| cone[operand.index()] || model.get_constant(operand).is_some();
        cone[id.index()] |= match node.op {
            Op::Concat => node.operands().iter().any(|operand| cone[operand.index()]),
            Op::Not | Op::Neg | Op::Slice { .. } | Op::Sext(_) | Op::Add | Op::Sub | Op::Mul | Op::Xor | Op::Ite => {
                node.operands().iter().all(is_read)
            }
            _ => false,
        };
    }
    let mut names: HashMap<NodeId, Vec<&str>> = HashMap::new();
    for wire in model.wires.iter().filter(|wire| cone[wire.node.index()] && !wire.name.starts_with('$')) {
        if model.get_constant(wire.node).is_none() {
            names.entry(wire.node).or_default().push(&wire.name);
        }
    }
    let mut scopes = HashSet::new();
    for (&node, node_names) in &names {
        let candidates = Vec::from_iter(
            node_names.iter().flat_map(|name| list_scopes(name)).filter(|scope| !scopes.contains(scope)),
        );
        let mut worklist = if candidates.is_empty() { Vec::new() } else { model.node(node).operands().to_vec() };
        let (mut visited, mut fanin) = (HashSet::new(), Vec::new());
        while let Some(operand) = worklist.pop() {
            match names.get(&operand) {
                _ if !visited.insert(operand) => {}
                Some(operand_names) => fanin.push(operand_names),
                None => worklist.extend(model.node(operand).operands()),
            }
        }
        scopes.extend(candidates.into_iter().filter(|&scope| {
            let is_in_scope = |name: &&str| list_scopes(name).any(|enclosing| enclosing == scope);
            node_names.iter().all(is_in_scope)
                || (!fanin.is_empty() && fanin.iter().all(|names| names.iter().any(is_in_scope)))
        }));
    }
    scopes
}

impl Part {
    fn collect(usage: Usage, registers: &BTreeMap<&str, Usage>, scopes: &BTreeMap<&str, Usage>) -> Part {
        let is_outermost = |scope: &&str| list_scopes(scope).all(|enclosing| scopes.get(enclosing) != Some(&usage));
        let select = |names: &BTreeMap<&str, Usage>| {
            Vec::from_iter(names.keys().filter(|&name| names[name] == usage).map(ToString::to_string))
        };
        Part {
            modules: select(scopes).into_iter().filter(|scope| is_outermost(&scope.as_str())).collect(),
            registers: select(registers),
        }
    }

    fn format_lines(&self, title: &str) -> Vec<String> {
        let lists = [("modules", &self.modules), ("registers", &self.registers)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty());
        lists
            .map(|(kind, names)| replace_control_characters(&format!("  {kind} {title}: {}", truncate_list(names))))
            .collect()
    }
}

impl Coverage {
    /// `None` unless the design was read from Verilog and has an assertion.
    pub fn new(design: &Design, report: &Report, simplify: Simplifier) -> Option<Coverage> {
        let (lowered, elaboration, circuit) = (design.lowered.as_ref()?, design.elaboration.as_ref()?, &design.circuit);
        let (model, assertions) =
            (lowered.simplified(), || circuit.properties().filter(|id| !design.covers.contains(id)));
        assertions().next()?;
        let has_inductive_proof = |result: &&PropertyResult| {
            !design.covers.contains(&result.id)
                && matches!(&result.verdict, Verdict::Proved(Proof::Safety(invariant)) if invariant.induction == 1)
        };
        // The simplified invariant is no evidence, so it need not be verified.
        let to_unverified = |result: &PropertyResult| PropertyResult { verified: false, ..result.clone() };
        let proofs: Vec<PropertyResult> =
            report.properties.iter().filter(has_inductive_proof).map(to_unverified).collect();
        let proved_ids: BTreeSet<PropertyId> = proofs.iter().map(|result| result.id).collect();
        let invariant =
            merge_safety_proofs(circuit, &proofs).map(|(_, invariant)| simplify(&proofs).unwrap_or(invariant));
        let latch_usage = invariant.map_or_else(|| vec![0; circuit.latches.len()], |invariant| invariant.latch_usage());
        let cone = mark_property_cones(model, assertions());
        let other_cone = mark_property_cones(model, assertions().filter(|id| !proved_ids.contains(id)));

        let (mut registers, mut scopes) = (BTreeMap::new(), BTreeMap::new());
        for state in &model.states {
            let Some(name) = state.name.as_deref().and_then(|name| find_register_name(name, elaboration)) else {
                continue;
            };
            let bits = lowered.get_bits(state.node);
            let is_read = |bit: &latchproof::aig::Signal| matches!(circuit.graph.kind(bit.node()), NodeKind::Latch(index) if latch_usage[index] > 0);
            let usage = match cone[state.node.index()] {
                false => Usage::OutsideCones,
                true if other_cone[state.node.index()] || bits.is_empty() || bits.iter().any(is_read) => Usage::Needed,
                true => Usage::NotNeeded,
            };
            let raise_usage = |entry: &mut Usage| *entry = usage.max(*entry);
            raise_usage(registers.entry(name).or_insert(usage));
            list_scopes(name).for_each(|scope| raise_usage(scopes.entry(scope).or_insert(usage)));
        }
        // Whether a proof needs combinational logic is not known, so it counts only in a scope without a register in a cone.
        let mut active_scopes = find_scopes_with_logic(model, &cone);
        active_scopes.extend(
            elaboration
                .statements
                .iter()
                .flat_map(|statement| list_scopes(statement.name.as_deref().unwrap_or_default())),
        );
        for scope in elaboration.signals.keys().flat_map(|name| list_scopes(name)) {
            let usage = scopes.entry(scope).or_insert(Usage::OutsideCones);
            if *usage == Usage::OutsideCones && active_scopes.contains(scope) {
                *usage = Usage::Needed;
            }
        }
        let [outside_cones, not_needed] =
            [Usage::OutsideCones, Usage::NotNeeded].map(|usage| Part::collect(usage, &registers, &scopes));
        Some(Coverage { register_count: registers.len(), outside_cones, not_needed })
    }

    pub fn format_summary(&self) -> String {
        let in_cone_count = self.register_count - self.outside_cones.registers.len();
        format!(
            "{in_cone_count} of {} in an assertion's cone",
            pluralise(self.register_count, "register is", "registers are")
        )
    }

    /// Empty if nothing is outside the cones or not needed.
    pub fn format_lines(&self) -> Vec<String> {
        let lines = [
            self.outside_cones.format_lines("in no assertion's cone"),
            self.not_needed.format_lines("that no proof needed"),
        ]
        .concat();
        (!lines.is_empty()).then(|| format!("coverage: {}", self.format_summary())).into_iter().chain(lines).collect()
    }
}
