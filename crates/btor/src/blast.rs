//! Bit-blasting: a model as an and-inverter circuit, with every array expanded to its words.

use std::sync::Arc;

use latchproof_aig::{self as aig, Circuit, Latch, Reset, Signal, Symbol, SymbolKind};

use crate::bits;
use crate::model::{Model, Node, NodeId, State, Statement};
use crate::op::Op;
use crate::sort::Sort;

/// The maximum number of nodes in a bit-blasted circuit.
pub const MAX_BLASTED_NODES: usize = aig::MAX_NODES;

/// The maximum sum of the bit counts of a model's nodes.
const MAX_TOTAL_BITS: u64 = 1 << 28;

/// Why a model cannot be bit-blasted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BlastError {
    /// The circuit would be too large.
    #[error("the model is too large: bit-blasting is limited to {MAX_BLASTED_NODES} gates and {MAX_TOTAL_BITS} bits")]
    TooLarge,
    /// The initial values have a cycle.
    #[error("the initial value of state `{0}` depends on itself")]
    CyclicInit(String),
}

/// A circuit, and the signals of the model's nodes in it.
#[derive(Clone, Debug)]
pub struct Blasted {
    /// The circuit. Inputs and states are consecutive leaves in the model's order, least significant bit first,
    /// with symbols `name[bit]` or `name[index][bit]`. Outputs and wires are its outputs, if it has a property.
    pub circuit: Arc<Circuit>,
    bits: Vec<Vec<Signal>>,
}

impl Blasted {
    /// The bits of a node, least significant first; for an array, its words by address. Dead logic has none.
    pub fn get_bits(&self, node: NodeId) -> &[Signal] {
        &self.bits[node.index()]
    }
}

/// Translates `model` to gates.
pub fn bit_blast(model: &Model) -> Result<Blasted, BlastError> {
    bit_blast_keeping(model, [])
}

/// As [`bit_blast`], and also translates the nodes in `kept` if they are dead.
pub(crate) fn bit_blast_keeping(model: &Model, kept: impl IntoIterator<Item = NodeId>) -> Result<Blasted, BlastError> {
    if let Err(state) = model.order_initial_step() {
        return Err(BlastError::CyclicInit(get_leaf_name(model, state)));
    }
    let is_live = model.mark_cone(model.list_live_roots().chain(kept));
    let is_needed = |id: NodeId, node: &Node| is_live[id.index()] || matches!(node.op, Op::Input(_) | Op::State(_));
    let needed = model.nodes().filter(|&(id, node)| is_needed(id, node));
    if needed.fold(0u64, |sum, (_, node)| sum.saturating_add(node.sort.bit_count())) > MAX_TOTAL_BITS {
        return Err(BlastError::TooLarge);
    }

    // A state without `init` and `next` is an input, unless only initial values read it.
    let is_read_later = model.mark_cone(model.list_roots().chain(model.states.iter().filter_map(|state| state.next)));
    let is_read_by_init = model.mark_cone(model.states.iter().filter_map(|state| state.init));
    let is_initial_only = |index: usize| is_read_by_init[index] && !is_read_later[index];
    let (registers, free_states): (Vec<&State>, Vec<&State>) = (model.states.iter())
        .partition(|state| state.init.is_some() || state.next.is_some() || is_initial_only(state.node.index()));
    let has_free_next = |state: &State| state.next.is_none() && state.init.is_some();
    let input_nodes: Vec<NodeId> =
        model.inputs.iter().map(|input| input.node).chain(free_states.iter().map(|state| state.node)).collect();

    let count_bits = |id: NodeId| model.get_sort(id).bit_count() as usize;
    let next_inputs = registers.iter().filter(|state| has_free_next(state)).map(|state| state.node);
    let input_count: usize = input_nodes.iter().copied().chain(next_inputs).map(count_bits).sum();
    let latch_count: usize = registers.iter().map(|state| count_bits(state.node)).sum();
    if input_count + latch_count >= MAX_BLASTED_NODES {
        return Err(BlastError::TooLarge);
    }
    let mut builder = aig::Builder::new(input_count, latch_count);
    let mut inputs = builder.graph().inputs().map(aig::Node::signal);
    let mut latches = builder.graph().latches().map(aig::Node::signal);
    let mut bits = vec![Vec::new(); model.node_count()];
    let mut circuit = Circuit::default();
    let (mut input_names, mut latch_names) = (Vec::new(), Vec::new());
    for &id in &input_nodes {
        bits[id.index()] = inputs.by_ref().take(count_bits(id)).collect();
        input_names.extend(name_bits(&get_leaf_name(model, id), model.get_sort(id)));
    }
    for id in registers.iter().map(|state| state.node) {
        bits[id.index()] = latches.by_ref().take(count_bits(id)).collect();
        latch_names.extend(name_bits(&get_leaf_name(model, id), model.get_sort(id)));
    }

    for (id, node) in model.nodes().filter(|(id, _)| is_live[id.index()]) {
        if let Some(value) = model.get_constant(id) {
            bits[id.index()] = bits::constant(value, count_bits(id));
        } else if !node.operands().is_empty() {
            let operands = node.operands.map(|operand| &bits[operand.index()][..]);
            if builder.graph().node_count() as u64 + estimate_gates(node.op, operands) > MAX_BLASTED_NODES as u64 {
                return Err(BlastError::TooLarge);
            }
            bits[id.index()] = blast_guarded_write(&mut builder, model, node, &bits)
                .unwrap_or_else(|| blast_operator(&mut builder, node.op, operands));
        }
    }

    for state in registers {
        if has_free_next(state) {
            let name = format!("$next.{}", get_leaf_name(model, state.node));
            input_names.extend(name_bits(&name, model.get_sort(state.node)));
        }
        for (index, &latch) in bits[state.node.index()].iter().enumerate() {
            let next = match state.next {
                Some(next) => bits[next.index()][index],
                None if has_free_next(state) => inputs.next().expect("the inputs have been counted"),
                None => latch,
            };
            let reset = state.init.map_or(Reset::Free, |init| Reset::To(bits[init.index()][index]));
            circuit.latches.push(Latch { next, reset });
        }
    }
    circuit.graph = builder.finish();
    add_symbols(&mut circuit, SymbolKind::Input, input_names.into_iter().map(Some));
    add_symbols(&mut circuit, SymbolKind::Latch, latch_names.into_iter().map(Some));
    add_statements(&mut circuit, model, &bits);
    Ok(Blasted { circuit: Arc::new(circuit), bits })
}

/// The symbol of an input or state; `$i3` or `$s3` if it has none.
pub(crate) fn get_leaf_name(model: &Model, leaf: NodeId) -> String {
    match model.node(leaf).op {
        Op::Input(index) => model.inputs[index as usize].name.clone().unwrap_or_else(|| format!("$i{index}")),
        Op::State(index) => model.states[index as usize].name.clone().unwrap_or_else(|| format!("$s{index}")),
        op => unreachable!("{op:?} is not an input or a state"),
    }
}

fn name_bits(name: &str, sort: Sort) -> Vec<String> {
    let counts = sort.index_widths().map(|width| 1 << width).chain([sort.width()]);
    // A one-bit word has no bit index, unless its name ends in something that would be taken for one.
    let is_scalar = sort == Sort::BOOLEAN && !name.ends_with(']');
    counts.filter(|_| !is_scalar).fold(vec![name.to_owned()], |names, count| {
        names.iter().flat_map(|name| (0..count).map(move |index| format!("{name}[{index}]"))).collect()
    })
}

fn add_symbols(circuit: &mut Circuit, kind: SymbolKind, names: impl Iterator<Item = Option<String>>) {
    circuit
        .symbols
        .extend(names.enumerate().filter_map(|(position, name)| Some(Symbol { kind, position, name: name? })));
}

fn add_statements(circuit: &mut Circuit, model: &Model, bits: &[Vec<Signal>]) {
    // In a circuit without properties, outputs would be taken for them.
    if !model.bad.is_empty() || !model.justice.is_empty() {
        let named = || model.list_named_nodes().filter(|&(_, node)| !model.get_sort(node).is_array());
        circuit.outputs = named().flat_map(|(_, node)| &bits[node.index()]).copied().collect();
        let names = named().flat_map(|(name, node)| name_bits(name, model.get_sort(node)));
        add_symbols(circuit, SymbolKind::Output, names.map(Some));
    }
    let get_bit = |node: &NodeId| bits[node.index()][0];
    let add_section = |circuit: &mut Circuit, kind, statements: &[Statement]| -> Vec<Signal> {
        add_symbols(circuit, kind, statements.iter().map(|statement| statement.name.clone()));
        statements.iter().map(|statement| get_bit(&statement.node)).collect()
    };
    circuit.bad = add_section(circuit, SymbolKind::Bad, &model.bad);
    circuit.constraints = add_section(circuit, SymbolKind::Constraint, &model.constraints);
    circuit.justice = model.justice.iter().map(|justice| justice.nodes.iter().map(get_bit).collect()).collect();
    add_symbols(circuit, SymbolKind::Justice, model.justice.iter().map(|justice| justice.name.clone()));
    circuit.fairness = add_section(circuit, SymbolKind::Fairness, &model.fairness);
}

/// An estimate of the gates of an operator, so that an oversized one is refused before it is built.
fn estimate_gates(op: Op, [a, b, _]: [&[Signal]; 3]) -> u64 {
    let rows = match op {
        Op::Mul => bits::count_rows(a).min(bits::count_rows(b)),
        Op::Umulo | Op::Smulo => 4 * a.len(),
        Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem | Op::Smod => a.len(),
        Op::Rol | Op::Ror if !a.len().is_power_of_two() => bits::count_rows(b),
        Op::Sll | Op::Srl | Op::Sra | Op::Rol | Op::Ror => a.len().ilog2() as usize,
        _ => 1,
    };
    4 * rows as u64 * a.len() as u64
}

/// `ite(enable, write(array, ..), array)` with `enable` in the address decoder: one multiplexer per bit, not two.
fn blast_guarded_write(
    builder: &mut aig::Builder,
    model: &Model,
    node: &Node,
    bits: &[Vec<Signal>],
) -> Option<Vec<Signal>> {
    let [condition, then, otherwise] = Some(node).filter(|node| node.op == Op::Ite)?.operands;
    let (write, _, is_inverted) = [(then, otherwise, false), (otherwise, then, true)]
        .map(|(branch, other, is_inverted)| (model.node(branch), other, is_inverted))
        .into_iter()
        .find(|(write, other, _)| write.op == Op::Write && write.operands[0] == *other)?;
    let [array, index, value] = write.operands.map(|operand| &bits[operand.index()][..]);
    Some(bits::write_element(builder, array, index, value, bits[condition.index()][0] ^ is_inverted))
}

fn blast_operator(builder: &mut aig::Builder, op: Op, [a, b, c]: [&[Signal]; 3]) -> Vec<Signal> {
    let get_sign = |bits: &[Signal]| bits[bits.len() - 1];
    let extend_sign = |bits: &[Signal], width| bits::resize(bits, width, get_sign(bits));
    let width = a.len();
    match op {
        Op::Slice { high, low } => a[low as usize..=high as usize].to_vec(),
        Op::Uext(count) => bits::resize(a, width + count as usize, Signal::FALSE),
        Op::Sext(count) => extend_sign(a, width + count as usize),
        Op::Fill(index_width) => a.repeat(1 << index_width),
        Op::Concat => [b, a].concat(),
        Op::Not => bits::invert(a),
        Op::Neg => bits::negate(builder, a),
        Op::Inc => bits::add_with_carry(builder, a, &vec![Signal::FALSE; width], Signal::TRUE).0,
        Op::Dec => bits::add(builder, a, &vec![Signal::TRUE; width]),
        Op::Redand => vec![builder.all(a.iter().copied())],
        Op::Redor => vec![builder.any(a.iter().copied())],
        Op::Redxor => vec![bits::is_odd_parity(builder, a)],
        Op::And => bits::zip_bits(builder, a, b, aig::Builder::and),
        Op::Or => bits::zip_bits(builder, a, b, aig::Builder::or),
        Op::Xor => bits::zip_bits(builder, a, b, bits::xor),
        Op::Nand => bits::invert(&bits::zip_bits(builder, a, b, aig::Builder::and)),
        Op::Nor => bits::invert(&bits::zip_bits(builder, a, b, aig::Builder::or)),
        Op::Xnor | Op::Iff => bits::invert(&bits::zip_bits(builder, a, b, bits::xor)),
        Op::Implies => vec![builder.or(!a[0], b[0])],
        Op::Eq | Op::Neq => vec![bits::is_equal(builder, a, b) ^ (op == Op::Neq)],
        Op::Ult | Op::Usubo | Op::Ugte => vec![bits::is_less(builder, a, b) ^ (op == Op::Ugte)],
        Op::Ugt | Op::Ulte => vec![bits::is_less(builder, b, a) ^ (op == Op::Ulte)],
        Op::Slt | Op::Sgte => vec![bits::is_less_signed(builder, a, b) ^ (op == Op::Sgte)],
        Op::Sgt | Op::Slte => vec![bits::is_less_signed(builder, b, a) ^ (op == Op::Slte)],
        Op::Add => bits::add(builder, a, b),
        Op::Sub => bits::subtract(builder, a, b),
        Op::Mul => bits::multiply(builder, a, b),
        Op::Udiv => bits::divide(builder, a, b).0,
        Op::Urem => bits::divide(builder, a, b).1,
        Op::Sdiv => bits::divide_signed(builder, a, b).0,
        Op::Srem => bits::divide_signed(builder, a, b).1,
        Op::Smod => {
            let remainder = bits::divide_signed(builder, a, b).1;
            let is_nonzero = builder.any(remainder.iter().copied());
            let signs_differ = bits::xor(builder, get_sign(a), get_sign(b));
            let (needs_adjustment, adjusted) =
                (builder.and(is_nonzero, signs_differ), bits::add(builder, &remainder, b));
            bits::select(builder, needs_adjustment, &adjusted, &remainder)
        }
        Op::Sll => bits::shift_left(builder, a, b),
        Op::Srl => bits::shift_right(builder, a, b, Signal::FALSE),
        Op::Sra => bits::shift_right(builder, a, b, get_sign(a)),
        Op::Rol => bits::rotate_left(builder, a, b),
        Op::Ror => bits::rotate_right(builder, a, b),
        Op::Uaddo => vec![bits::add_with_carry(builder, a, b, Signal::FALSE).1],
        Op::Umulo => {
            let [a, b] = [a, b].map(|bits| bits::resize(bits, 2 * width, Signal::FALSE));
            let product = bits::multiply(builder, &a, &b);
            vec![builder.any(product[width..].iter().copied())]
        }
        Op::Saddo | Op::Ssubo | Op::Smulo => {
            let [a, b] = [a, b].map(|bits| extend_sign(bits, if op == Op::Smulo { 2 * width } else { width + 1 }));
            let exact = match op {
                Op::Saddo => bits::add(builder, &a, &b),
                Op::Ssubo => bits::subtract(builder, &a, &b),
                _ => bits::multiply(builder, &a, &b),
            };
            vec![!bits::is_equal(builder, &exact, &extend_sign(&exact[..width], exact.len()))]
        }
        Op::Sdivo => vec![builder.all([&bits::invert(&a[..width - 1]), &a[width - 1..], b].concat())],
        Op::Ite => bits::select(builder, a[0], b, c),
        Op::Read => bits::read_element(builder, a, b),
        Op::Write => bits::write_element(builder, a, b, c, Signal::TRUE),
        Op::Constant(_) | Op::Input(_) | Op::State(_) => unreachable!("{op:?} has no operands"),
    }
}
