//! Instances of the array axioms, at the addresses for which they have been violated.

use std::rc::Rc;

use latchproof_btor::{BigUint, NodeId, Op, Sort};
use latchproof_sat::Literal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::formula::{Formula, Word};
use crate::concretise::{Conflict, IndexTerm, KnownWord};
use crate::run::{TimedNode, collect_word};

/// Symbolic indices, from the outermost. An empty address selects a bit-vector itself.
type Address = Rc<[Word]>;

/// A word of an array node.
type Cell = (TimedNode, Address);

#[derive(Default)]
pub struct Axioms {
    cells: FxHashMap<Cell, Rc<Word>>,
    cell_bytes: usize,
    /// The cells of unconstrained arrays. They are free variables, related by congruence only.
    free_cells: Vec<Cell>,
    /// The equalities of abstracted arrays.
    equalities: Vec<NodeId>,
    /// The addresses of cells, each with the number of steps for which the equalities are instantiated at it.
    addresses: Vec<(Sort, Address, usize)>,
    known_addresses: FxHashSet<(Sort, Address)>,
    /// The reads that equal their cells, and the equalities that have a Skolem address.
    defined_accesses: FxHashSet<TimedNode>,
    /// The cells at which the arrays of false equalities differ.
    skolem_cells: Vec<Cell>,
}

impl Axioms {
    pub fn new(formula: &Formula) -> Axioms {
        let model = formula.lowered.simplified();
        let is_abstracted = formula.lowered.abstraction().mark_abstracted_nodes(model);
        let equalities = model.nodes().filter(|(_, node)| node.op == Op::Eq && is_abstracted[node.operands[0].index()]);
        Axioms { equalities: equalities.map(|(id, _)| id).collect(), ..Axioms::default() }
    }

    pub fn memory(&self) -> usize {
        self.cell_bytes
    }

    /// The cells that `cell` is made from: one, or two with the condition that selects the first.
    fn expand_cell(formula: &mut Formula, (array, address): &Cell) -> Option<(Literal, [Cell; 2])> {
        let node = *formula.lowered.simplified().node(array.node);
        let [a, b, c] = node.operands.map(|operand| array.with_node(operand));
        let alias = |cell: Cell| (Literal::TRUE, [cell.clone(), cell]);
        let (condition, [then, otherwise]) = match node.op {
            Op::Ite => (formula.encode_word(a)[0], [(b, address.clone()), (c, address.clone())]),
            Op::Write => {
                let index = formula.encode_word(b);
                (formula.add_comparator(&index, &address[0]), [(c, address[1..].into()), (a, address.clone())])
            }
            Op::Fill(_) => alias((a, address[1..].into())),
            Op::Read => alias((a, [&[formula.encode_word(b)], &address[..]].concat().into())),
            _ => alias((array.get_definition(formula.lowered.simplified())?, address.clone())),
        };
        Some(match condition {
            Literal::TRUE => alias(then),
            Literal::FALSE => alias(otherwise),
            _ => (condition, [then, otherwise]),
        })
    }

    /// The value of a cell, by read-over-write back to step 0.
    fn encode_cell(&mut self, formula: &mut Formula, root: Cell) -> Rc<Word> {
        let mut stack = vec![root.clone()];
        while let Some(cell) = stack.pop() {
            if self.cells.contains_key(&cell) {
                continue;
            }
            let sort = formula.lowered.simplified().get_sort(cell.0.node);
            let word = if !sort.is_array() {
                Rc::new(formula.encode_word(cell.0))
            } else if let Some((condition, branches)) = Axioms::expand_cell(formula, &cell) {
                let [Some(then), Some(otherwise)] = branches.each_ref().map(|branch| self.cells.get(branch)) else {
                    stack.extend([cell].into_iter().chain(branches));
                    continue;
                };
                let pairs = then.iter().zip(otherwise.iter());
                match then == otherwise {
                    true => then.clone(),
                    false => Rc::new(
                        pairs.map(|(&then, &otherwise)| formula.add_multiplexer(condition, then, otherwise)).collect(),
                    ),
                }
            } else {
                self.free_cells.push(cell.clone());
                Rc::new(formula.add_free_word(sort.width()))
            };
            self.add_address(sort, cell.1.clone());
            self.cell_bytes += 100 + if Rc::strong_count(&word) == 1 { 4 * word.len() } else { 0 };
            self.cells.insert(cell, word);
        }
        self.cells[&root].clone()
    }

    fn add_address(&mut self, sort: Sort, address: Address) {
        if sort.is_array() && !self.equalities.is_empty() && self.known_addresses.insert((sort, address.clone())) {
            self.addresses.push((sort, address, 0));
        }
    }

    /// Adds the axiom that `conflict` violates. Returns whether it is new.
    pub fn resolve_conflict(&mut self, formula: &mut Formula, conflict: &Conflict) -> bool {
        let access = match conflict {
            Conflict::Read(access) | Conflict::Disequality(access) => *access,
            Conflict::Equality(sort, terms) => {
                let encode_term = |(term, width): (&IndexTerm, u32)| match term {
                    IndexTerm::Node(index) => formula.encode_word(*index),
                    IndexTerm::Constant(index) => (0..width.into()).map(|bit| index.bit(bit).into()).collect(),
                };
                // The instances are added by `instantiate_equality`.
                self.add_address(*sort, terms.iter().zip(sort.index_widths()).map(encode_term).collect());
                return false;
            }
        };
        if !self.defined_accesses.insert(access) {
            return false;
        }
        let node = *formula.lowered.simplified().node(access.node);
        let ([array, other, _], value) = (node.operands.map(|id| access.with_node(id)), formula.encode_word(access));
        if node.op == Op::Read {
            let address = [formula.encode_word(other)].into();
            let word = self.encode_cell(formula, (array, address));
            formula.require_equal(Literal::TRUE, &value, &word);
        } else {
            // Extensionality: unequal arrays differ at a Skolem address.
            let sort = formula.lowered.simplified().get_sort(array.node);
            let address: Address = sort.index_widths().map(|width| formula.add_free_word(width)).collect();
            let cells = [(array, address.clone()), (other, address)];
            let [left, right] = cells.clone().map(|cell| self.encode_cell(formula, cell));
            let are_equal = formula.add_comparator(&left, &right);
            formula.add_clause(&[value[0], !are_equal]);
            self.skolem_cells.extend(cells);
        }
        true
    }

    /// Instantiates the equalities of one more step at one address. Returns false once all of the first
    /// `step_count` steps have been instantiated at all addresses.
    pub fn instantiate_equality(&mut self, formula: &mut Formula, step_count: usize) -> bool {
        let Some((sort, address, instantiated_steps)) = self.addresses.iter_mut().rfind(|entry| entry.2 < step_count)
        else {
            return false;
        };
        let (sort, address, step) = (*sort, address.clone(), *instantiated_steps);
        *instantiated_steps += 1;
        for node in self.equalities.clone() {
            let (equality, model) = (TimedNode { step, node }, formula.lowered.simplified());
            let [left, right, _] = model.node(node).operands;
            if model.get_sort(left) == sort {
                let [left, right] =
                    [left, right].map(|id| self.encode_cell(formula, (equality.with_node(id), address.clone())));
                let condition = formula.encode_word(equality)[0];
                formula.require_equal(condition, &left, &right);
            }
        }
        true
    }

    /// Adds congruence for the free cells that have equal addresses and different values in the last assignment.
    /// Returns whether there were any.
    pub fn repair_congruence(&mut self, formula: &mut Formula) -> bool {
        let mut representatives: FxHashMap<(TimedNode, Vec<BigUint>), &Cell> = FxHashMap::default();
        let mut violations = Vec::new();
        for cell in &self.free_cells {
            let first = *representatives.entry((cell.0, evaluate_address(formula, &cell.1))).or_insert(cell);
            if evaluate_word(formula, &self.cells[first]) != evaluate_word(formula, &self.cells[cell]) {
                violations.push((first, cell));
            }
        }
        for &(first, second) in &violations {
            let indices = first.1.iter().zip(second.1.iter());
            let comparators: Word = indices.map(|(left, right)| formula.add_comparator(left, right)).collect();
            let is_same_address = formula.add_conjunction(comparators);
            formula.require_equal(is_same_address, &self.cells[first], &self.cells[second]);
        }
        !violations.is_empty()
    }

    /// The Skolem cells of the first `step_count` steps, in the last assignment.
    pub fn list_known_words(&self, formula: &Formula, step_count: usize) -> Vec<KnownWord> {
        let to_known_word = |cell: &Cell| KnownWord {
            array: cell.0,
            address: evaluate_address(formula, &cell.1),
            word: evaluate_word(formula, &self.cells[cell]),
        };
        self.skolem_cells.iter().filter(|cell| cell.0.step < step_count).map(to_known_word).collect()
    }
}

fn evaluate_word(formula: &Formula, word: &Word) -> BigUint {
    collect_word(word.iter().map(|&literal| formula.is_true(literal)))
}

fn evaluate_address(formula: &Formula, address: &Address) -> Vec<BigUint> {
    address.iter().map(|index| evaluate_word(formula, index)).collect()
}
