//! Naming the model's nodes: every declared signal, and the states that the translation adds.

use std::collections::BTreeMap;

use latchproof_btor::{self as btor, NodeId, Op};
use latchproof_notation::{Declaration, SignalKind};
use rustc_hash::FxHashMap;

use super::Translator;
use super::registers::StateRole;
use crate::verilog::location::Location;
use crate::verilog::netlist::{
    Bit, CONFLICT_CELL, Direction, FLIP_FLOP_CELLS, LATCH_CELLS, MEMORY_CELL, Wire, to_number,
};
use crate::verilog::source::instrument::{
    DIMENSIONS_ATTRIBUTE, GENERATED_PREFIX, MARKER_ATTRIBUTE, Marker, NAME_ATTRIBUTE,
};

/// The maximum depth of operators in the expression that names a `$past` register.
const MAX_EXPRESSION_DEPTH: usize = 5;
/// A longer expression is replaced by its line number.
const MAX_EXPRESSION_LENGTH: usize = 120;

/// The left and right bound of each unpacked dimension, by the array's hierarchical name.
type Dimensions = FxHashMap<String, Vec<[i64; 2]>>;

struct NamedNode {
    name: String,
    node: NodeId,
    declaration: Declaration,
}

fn get_default_range(width: u32) -> [i64; 2] {
    [i64::from(width) - 1, 0]
}

/// The hierarchical name of a generated register that has a [`NAME_ATTRIBUTE`].
fn find_generated_name(wire: &Wire) -> Option<String> {
    let name = wire.attributes.get_text(NAME_ATTRIBUTE)?.trim_matches('"');
    Some(format!("{}{name}", wire.name.rsplit_once(GENERATED_PREFIX)?.0))
}

impl<'n> Translator<'n> {
    /// Evaluates each memory, and each declared wire that has no conflicting drivers.
    pub(super) fn evaluate_declared_wires(&mut self) -> Vec<(&'n Wire<'n>, NodeId)> {
        let netlist = self.netlist;
        (0..netlist.cells.len())
            .filter(|&index| netlist.cells[index].kind == MEMORY_CELL)
            .for_each(|index| self.evaluate_cell(index));
        let is_conflict = |&bit: &Bit| {
            netlist.find_driving_cell(bit).is_some_and(|(index, _)| netlist.cells[index].kind == CONFLICT_CELL)
        };
        let wires = netlist.wires.iter().filter(|wire| {
            (wire.is_declared || find_generated_name(wire).is_some())
                && !wire.bits.is_empty()
                && !wire.bits.iter().any(is_conflict)
        });
        wires.map(|wire| (wire, self.evaluate_bits(&wire.bits))).collect()
    }

    fn collect_dimensions(&self) -> Dimensions {
        let describe_array = |wire: &Wire| {
            let bounds = Some(wire.attributes.get_bits(DIMENSIONS_ATTRIBUTE)).filter(|bits| !bits.is_empty())?;
            let Marker::Array(name) = self.markers.get(wire.attributes.get_number(MARKER_ATTRIBUTE))? else {
                return None;
            };
            let to_bound = |bits: &[Bit]| i64::from(to_number(bits) as i32);
            let dimensions = bounds.chunks_exact(64).rev().map(|pair| [to_bound(&pair[32..]), to_bound(&pair[..32])]);
            Some((format!("{}{name}", wire.name.rsplit_once(GENERATED_PREFIX)?.0), dimensions.collect()))
        };
        self.netlist.wires.iter().filter_map(describe_array).collect()
    }

    fn declare(&self, range: [i64; 2], kind: SignalKind, location: Option<Location>) -> Declaration {
        Declaration { range, kind, source: location.map(|location| self.files.format_location(location)) }
    }

    /// Appends `signal` to `named`, or its elements if it is a flattened array with `dimensions`.
    fn add_elements(&mut self, signal: NamedNode, dimensions: &[[i64; 2]], named: &mut Vec<NamedNode>) {
        let [[left, right], inner_dimensions @ ..] = dimensions else { return named.push(signal) };
        let element_count = left.abs_diff(*right) as u32 + 1;
        let width = self.get_width(signal.node) / element_count;
        for offset in (0..element_count).rev().filter(|_| width > 0) {
            let element = NamedNode {
                name: format!("{}[{}]", signal.name, right + i64::from(offset) * (left - right).signum()),
                node: self.builder.slice(signal.node, (offset + 1) * width - 1, offset * width),
                declaration: Declaration { range: get_default_range(width), ..signal.declaration.clone() },
            };
            self.add_elements(element, inner_dimensions, named);
        }
    }

    fn classify_wire(&self, wire: &Wire) -> SignalKind {
        let is_register_output = |(&net, &bit): (_, &Bit)| {
            let kind = self.netlist.find_driving_cell(bit).map_or("", |(index, _)| self.netlist.cells[index].kind);
            bit == Bit::Net(net) && (FLIP_FLOP_CELLS.contains(&kind) || LATCH_CELLS.contains(&kind))
        };
        match self.single_clock {
            _ if !wire.is_declared => SignalKind::Internal,
            Some(edge) if wire.bits == [Bit::Net(edge.net)] => SignalKind::Clock,
            _ if wire.direction == Some(Direction::Input) => SignalKind::Input,
            _ if wire.nets.iter().zip(&wire.bits).any(is_register_output) => SignalKind::Register,
            _ => SignalKind::Wire,
        }
    }

    fn name_memories(&mut self, dimensions: &Dimensions, named: &mut Vec<NamedNode>) {
        let mut memories: Vec<_> = self.memories.values().cloned().collect();
        memories.sort_by_key(|state| state.memory_index);
        for state in memories {
            let memory = &self.netlist.memories[state.memory_index];
            let inner_dimensions = dimensions.get(&memory.name).map_or(&[][..], |dimensions| &dimensions[1..]);
            let range = get_default_range(memory.width as u32);
            for (index, &node) in
                state.contents.iter().enumerate().filter(|_| state.contents.len() == memory.word_count)
            {
                let name = format!("{}[{}]", memory.name, memory.first_address + index as i64);
                if let Some(&stored) = state.states.get(index).filter(|&&stored| stored != node) {
                    let declaration = self.declare(range, SignalKind::Internal, memory.location);
                    named.push(NamedNode { name: format!("{name}$stored"), node: stored, declaration });
                }
                let declaration = self.declare(range, SignalKind::Register, memory.location);
                self.add_elements(NamedNode { name, node, declaration }, inner_dimensions, named);
            }
        }
    }

    /// `node` as a Verilog expression over `named`, without spaces and with `depth` levels of operators at most.
    fn format_expression(
        &self,
        node: NodeId,
        named: &[NamedNode],
        indices: &FxHashMap<NodeId, usize>,
        depth: usize,
    ) -> Option<String> {
        let model = self.builder.model();
        let (width, operands) = (self.get_width(node), model.node(node).operands());
        if let Some(value) = model.get_constant(node) {
            return Some(format!("{width}'d{value}"));
        } else if let Some(&index) = indices.get(&node) {
            return Some(named[index].name.clone());
        }
        let format_operand =
            |index: usize| self.format_expression(operands[index], named, indices, depth.checked_sub(1)?);
        // Braces keep a result from being extended to the width of its context.
        let [open, close] = if width == 1 { ['(', ')'] } else { ['{', '}'] };
        let operator = match model.node(node).op {
            Op::Slice { high, low } => {
                let NamedNode { name, declaration, .. } =
                    named.get(*indices.get(&operands[0])?).filter(|of| !of.name.starts_with('$'))?;
                let [left, right] = [high, low].map(|offset| declaration.to_declared_index(offset as usize));
                return Some(if high == low { format!("{name}[{left}]") } else { format!("{name}[{left}:{right}]") });
            }
            Op::Not if width == 1 => return Some(format!("!{}", format_operand(0)?)),
            Op::Not => return Some(format!("{{~{}}}", format_operand(0)?)),
            Op::Redor => return Some(format!("(|{})", format_operand(0)?)),
            Op::Redand => return Some(format!("(&{})", format_operand(0)?)),
            Op::Uext(count) => return Some(format!("{{{count}'d0,{}}}", format_operand(0)?)),
            Op::Concat => return Some(format!("{{{},{}}}", format_operand(0)?, format_operand(1)?)),
            Op::Ite => {
                return Some(format!("({}?({}):{})", format_operand(0)?, format_operand(1)?, format_operand(2)?));
            }
            Op::Add => return Some(format!("{{{}+{}}}", format_operand(0)?, format_operand(1)?)),
            Op::Sub => return Some(format!("{{{}-{}}}", format_operand(0)?, format_operand(1)?)),
            Op::And => {
                if width == 1 {
                    "&&"
                } else {
                    "&"
                }
            }
            Op::Or => {
                if width == 1 {
                    "||"
                } else {
                    "|"
                }
            }
            Op::Xor => "^",
            Op::Eq => "==",
            Op::Neq => "!=",
            Op::Ult => "<",
            Op::Ulte => "<=",
            Op::Ugt => ">",
            Op::Ugte => ">=",
            _ => return None,
        };
        Some(format!("{open}{}{operator}{}{close}", format_operand(0)?, format_operand(1)?))
    }

    /// The name of the register of the cell `cell_index`, with a selector if it is part of a wire.
    fn name_register(
        &self,
        cell_index: usize,
        named: &[NamedNode],
        indices: &FxHashMap<NodeId, usize>,
    ) -> Option<(String, [i64; 2])> {
        let cell = &self.netlist.cells[cell_index];
        let (wire, offset) = self.netlist.find_owner(cell.output[0]).filter(|(wire, _)| wire.is_declared)?;
        let is_element =
            |signal: &&NamedNode| signal.name.strip_prefix(&wire.name).is_some_and(|rest| rest.starts_with('['));
        let element = self.cell_values[cell_index]
            .and_then(|value| indices.get(&value))
            .map(|&index| &named[index])
            .filter(is_element);
        let whole = self.declare(wire.range, SignalKind::Wire, None);
        let [left, right] = [offset + cell.output.len() - 1, offset].map(|offset| whole.to_declared_index(offset));
        Some(match element {
            _ if wire.nets == cell.output && element.is_none() => (wire.name.clone(), wire.range),
            Some(element) => (element.name.clone(), element.declaration.range),
            None => (format!("{}[{left}:{right}]", wire.name), get_default_range(cell.output.len() as u32)),
        })
    }

    fn name_added_states(&self, named: &mut Vec<NamedNode>) {
        let mut indices: FxHashMap<NodeId, usize> = FxHashMap::default();
        named.iter().enumerate().for_each(|(index, signal)| _ = indices.entry(signal.node).or_insert(index));
        for (number, &(node, role)) in self.state_roles.iter().enumerate() {
            let format = |node: NodeId| {
                let text = self
                    .format_expression(node, named, &indices, MAX_EXPRESSION_DEPTH)
                    .filter(|text| text.len() <= MAX_EXPRESSION_LENGTH)?;
                Some(
                    text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).map_or(text.clone(), String::from),
                )
            };
            let default_range = get_default_range(self.get_width(node));
            let (name, range, kind, location) = match role {
                StateRole::Register { is_overridden: None, .. } => continue,
                StateRole::Register { cell_index, .. }
                | StateRole::Stored { cell_index }
                | StateRole::Sampled { cell_index } => {
                    let Some((register, range)) = self.name_register(cell_index, named, &indices) else { continue };
                    let suffix = if matches!(role, StateRole::Sampled { .. }) { "$sampled" } else { "$stored" };
                    let reset = if let StateRole::Register { is_overridden, .. } = role {
                        is_overridden.and_then(format)
                    } else {
                        None
                    };
                    let name = format!("{register}{suffix}");
                    let kind = reset.map_or(SignalKind::Internal, |reset| SignalKind::BehindReset { register, reset });
                    (name, range, kind, self.netlist.cells[cell_index].location)
                }
                StateRole::Past(operand, location) => match format(operand) {
                    Some(text) => (format!("$past({text})"), default_range, SignalKind::Past, location),
                    None => (
                        format!("$past(line{}_{number})", location.map_or(0, |at| at.line)),
                        default_range,
                        SignalKind::Internal,
                        location,
                    ),
                },
                StateRole::Previous(operand) => {
                    let text = format(operand).unwrap_or_else(|| format!("condition{number}"));
                    (format!("$previous({text})"), default_range, SignalKind::Internal, None)
                }
            };
            indices.entry(node).or_insert(named.len());
            named.push(NamedNode { name, node, declaration: self.declare(range, kind, location) });
        }
    }

    /// Adds a wire to the model for each signal, and returns their declarations.
    pub(super) fn name_signals(&mut self, wire_values: &[(&Wire, NodeId)]) -> BTreeMap<String, Declaration> {
        let (dimensions, mut named) = (self.collect_dimensions(), Vec::new());
        for &(wire, node) in wire_values {
            let location = self.netlist.find_assignment_location(wire.nets[0], wire.bits[0]).or(wire.location);
            let signal = NamedNode {
                name: find_generated_name(wire).unwrap_or_else(|| wire.name.clone()),
                node,
                declaration: self.declare(wire.range, self.classify_wire(wire), location),
            };
            self.add_elements(signal, dimensions.get(&wire.name).map_or(&[], Vec::as_slice), &mut named);
        }
        self.name_memories(&dimensions, &mut named);
        // The first name of a node is the one that invariants use.
        named.sort_by_key(|signal| signal.declaration.kind == SignalKind::Wire);
        self.name_added_states(&mut named);
        named.sort_by_key(|signal| signal.declaration.kind == SignalKind::Wire);

        let (model, mut declarations) = (self.builder.model_mut(), BTreeMap::new());
        for NamedNode { name, node, declaration } in named {
            if declarations.contains_key(&name) || model.get_sort(node).is_array() {
                continue;
            }
            if let Op::State(index) = model.node(node).op {
                model.states[index as usize].name.get_or_insert_with(|| name.clone());
            }
            model.wires.push(btor::Wire { name: name.clone(), node });
            declarations.insert(name, declaration);
        }
        declarations
    }
}
