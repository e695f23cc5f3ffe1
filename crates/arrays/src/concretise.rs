//! From a counterexample of an abstraction to a witness, or to the accesses that no array contents explain.
//!
//! With all indices known, each word of an array node is either a written value or a word of an unconstrained
//! array. True equalities merge such words in a union-find structure, and reads assign them.

use std::collections::BTreeMap;

use latchproof::aig::PropertyId;
use latchproof_btor::{ArrayAssignment, Assignment, BigUint, Op, Sort, TrackedAddress, Witness};
use rustc_hash::FxHashMap;

use crate::evidence::extract_witness;
use crate::run::{AbstractRun, TimedNode};

/// The maximum number of addresses at which one equality is applied. Only nested arrays reach it.
const MAX_EQUALITY_ADDRESSES: usize = 1 << 14;

/// The maximum number of words of one failure that its waveform shows.
const MAX_DISPLAYED_WORDS: usize = 8;

/// The indices of a word, from the outermost.
type Address = Vec<BigUint>;

/// Where an index comes from.
#[derive(Clone, Debug)]
pub enum IndexTerm {
    Node(TimedNode),
    Constant(BigUint),
}

/// A violated array axiom.
#[derive(Clone, Debug)]
pub enum Conflict {
    /// The value of this read contradicts a write, an initial value or another read.
    Read(TimedNode),
    /// Arrays of this sort that are said to be equal differ at this address.
    Equality(Sort, Vec<IndexTerm>),
    /// This equality is false, and the arrays are not known to differ.
    Disequality(TimedNode),
}

/// A word of an array that is known without a read.
pub struct KnownWord {
    pub array: TimedNode,
    pub address: Address,
    pub word: BigUint,
}

/// A witness that has been replayed on the model as it was read.
pub struct Counterexample {
    pub witness: Witness,
    pub loop_start: Option<usize>,
    /// The addresses of the last relevant reads of abstracted arrays.
    pub read_addresses: Vec<TrackedAddress>,
}

/// A word of an array input, or of an array state in a step in which nothing defines it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FreeWord {
    array: TimedNode,
    address: Address,
}

struct WordClass {
    parent: usize,
    value: Option<BigUint>,
    /// The read that assigned the value, if one did.
    read: Option<TimedNode>,
}

struct Concretiser<'a> {
    run: &'a AbstractRun<'a>,
    classes: Vec<WordClass>,
    free_words: FxHashMap<FreeWord, usize>,
    /// For each array sort, the values of the outermost index that occur.
    indices: FxHashMap<Sort, BTreeMap<BigUint, IndexTerm>>,
    /// For each array sort, an index that stands for all that do not occur.
    default_indices: FxHashMap<Sort, BigUint>,
    conflicts: Vec<Conflict>,
}

/// Finds contents for the abstracted arrays with which `run` violates `property`, which it does in the abstraction
/// by a loop from `loop_start` if that is given.
pub fn concretise(
    run: &AbstractRun,
    property: PropertyId,
    loop_start: Option<usize>,
    known_words: &[KnownWord],
) -> Result<Counterexample, Vec<Conflict>> {
    let (model, mut reads) = (run.model(), run.list_accesses(Op::Read));
    reads.retain(|read| !model.get_sort(read.node).is_array());
    let (equalities, disequalities): (Vec<_>, Vec<_>) =
        run.list_accesses(Op::Eq).into_iter().partition(|&equality| run.is_true(equality));
    let mut concretiser = Concretiser {
        run,
        classes: Vec::new(),
        free_words: FxHashMap::default(),
        indices: FxHashMap::default(),
        default_indices: FxHashMap::default(),
        conflicts: Vec::new(),
    };
    if !equalities.is_empty() {
        concretiser.collect_indices(known_words);
        equalities.into_iter().for_each(|equality| concretiser.apply_equality(equality));
    }
    for KnownWord { array, address, word } in known_words {
        concretiser.assign_word(*array, address.clone(), word.clone(), None);
    }
    let mut addresses = Vec::new();
    for read in reads {
        let [array, index, _] = model.node(read.node).operands;
        let value = run.get_word(read.with_node(index));
        concretiser.assign_word(read.with_node(array), vec![value.clone()], run.get_word(read), Some(read));
        addresses.push(TrackedAddress::Constant { width: model.get_sort(index).width(), value });
    }

    // Relevance is an over-approximation, so the witness may be valid in spite of conflicts.
    let mut witness = extract_witness(run.lowered, run.trace, property);
    concretiser.add_free_words(&mut witness);
    // Words that are written in the loop have their final values only after its first iteration.
    witness.frames.extend_from_within(loop_start.unwrap_or(witness.frames.len())..);
    if let Some(counterexample) = Counterexample::validate(witness, &run.lowered.model, property) {
        let mut read_addresses = Vec::new();
        for address in addresses.into_iter().rev() {
            if read_addresses.len() < MAX_DISPLAYED_WORDS && !read_addresses.contains(&address) {
                read_addresses.push(address);
            }
        }
        return Ok(Counterexample { read_addresses, ..counterexample });
    }
    if concretiser.conflicts.is_empty() {
        return Err(disequalities.into_iter().map(Conflict::Disequality).collect());
    }
    Err(concretiser.conflicts)
}

impl Counterexample {
    /// Replays `witness` on `model`, and cuts it after the failing step.
    pub fn validate(
        mut witness: Witness,
        model: &latchproof_btor::Model,
        property: PropertyId,
    ) -> Option<Counterexample> {
        let step = witness.replay(model, property).ok()?;
        let loop_start = matches!(property, PropertyId::Justice(_)).then_some(step);
        if loop_start.is_none() {
            witness.frames.truncate(step + 1);
        }
        Some(Counterexample { witness, loop_start, read_addresses: Vec::new() })
    }
}

impl Concretiser<'_> {
    fn add_class(&mut self, value: Option<BigUint>) -> usize {
        self.classes.push(WordClass { parent: self.classes.len(), value, read: None });
        self.classes.len() - 1
    }

    fn find_root(&mut self, mut class: usize) -> usize {
        while self.classes[class].parent != class {
            self.classes[class].parent = self.classes[self.classes[class].parent].parent;
            class = self.classes[class].parent;
        }
        class
    }

    /// The class of the word of `array` at `address`, by the read-over-write axioms.
    fn resolve_word(&mut self, mut array: TimedNode, mut address: Address) -> usize {
        let (run, model) = (self.run, self.run.model());
        while !address.is_empty() {
            let node = model.node(array.node);
            let [a, b, c] = node.operands.map(|operand| array.with_node(operand));
            array = match node.op {
                Op::Ite if run.is_true(a) => b,
                Op::Ite => c,
                Op::Write if run.get_word(b) != address[0] => a,
                Op::Write | Op::Fill(_) => {
                    address.remove(0);
                    if node.op == Op::Write { c } else { a }
                }
                Op::Read => {
                    address.insert(0, run.get_word(b));
                    a
                }
                _ => match array.get_definition(model) {
                    Some(definition) => definition,
                    None => return self.find_free_word(FreeWord { array, address }),
                },
            };
        }
        self.add_class(Some(run.get_word(array)))
    }

    fn find_free_word(&mut self, word: FreeWord) -> usize {
        if let Some(&class) = self.free_words.get(&word) {
            return self.find_root(class);
        }
        let class = self.add_class(None);
        self.free_words.insert(word, class);
        class
    }

    fn assign_word(&mut self, array: TimedNode, address: Address, word: BigUint, read: Option<TimedNode>) {
        let class = self.resolve_word(array, address);
        let class = &mut self.classes[class];
        match &class.value {
            None => (class.value, class.read) = (Some(word), read),
            Some(value) if *value == word => {}
            Some(_) => self.conflicts.extend(class.read.into_iter().chain(read).map(Conflict::Read)),
        }
    }

    fn collect_indices(&mut self, known_words: &[KnownWord]) {
        let (run, model) = (self.run, self.run.model());
        for access in [Op::Write, Op::Read].into_iter().flat_map(|op| run.list_accesses(op)) {
            let [array, index, _] = model.node(access.node).operands;
            let (index, indices) = (access.with_node(index), self.indices.entry(model.get_sort(array)).or_default());
            indices.insert(run.get_word(index), IndexTerm::Node(index));
        }
        for KnownWord { array, address, .. } in known_words {
            for (sort, index) in list_dimensions(model.get_sort(array.node)).zip(address) {
                self.indices
                    .entry(sort)
                    .or_default()
                    .entry(index.clone())
                    .or_insert(IndexTerm::Constant(index.clone()));
            }
        }
        for sort in model.nodes().map(|(_, node)| node.sort).filter(|sort| sort.is_array()) {
            let indices = self.indices.entry(sort).or_default();
            let unused = (0usize..).map(BigUint::from).find(|index| !indices.contains_key(index));
            if let Some(unused) = unused.filter(|index| index.bits() <= sort.index_width().into())
                && !self.default_indices.contains_key(&sort)
            {
                indices.insert(unused.clone(), IndexTerm::Constant(unused.clone()));
                self.default_indices.insert(sort, unused);
            }
        }
    }

    fn apply_equality(&mut self, equality: TimedNode) {
        let [left, right, _] = self.run.model().node(equality.node).operands.map(|array| equality.with_node(array));
        let sort = self.run.model().get_sort(left.node);
        let addresses = list_dimensions(sort).fold(vec![Address::new()], |prefixes, dimension| {
            let indices = &self.indices[&dimension];
            let extend =
                |prefix: Address| indices.keys().map(move |index| [&prefix[..], std::slice::from_ref(index)].concat());
            prefixes.into_iter().flat_map(extend).take(MAX_EQUALITY_ADDRESSES).collect()
        });
        for address in addresses {
            let (first, second) = (self.resolve_word(left, address.clone()), self.resolve_word(right, address.clone()));
            match (&self.classes[first].value, &self.classes[second].value) {
                (None, _) => self.classes[first].parent = second,
                (_, None) => self.classes[second].parent = first,
                (first, second) if first == second => {}
                _ => {
                    let terms =
                        list_dimensions(sort).zip(&address).map(|(sort, index)| self.indices[&sort][index].clone());
                    self.conflicts.push(Conflict::Equality(sort, terms.collect()));
                }
            }
        }
    }

    fn add_free_words(&mut self, witness: &mut Witness) {
        let model = self.run.model();
        for (FreeWord { array, address }, class) in std::mem::take(&mut self.free_words) {
            let root = self.find_root(class);
            let (node, word) = (model.node(array.node), self.classes[root].value.clone().unwrap_or_default());
            let frame = &mut witness.frames[array.step];
            let entry = match node.op {
                Op::Input(index) => frame.inputs.entry(index as usize),
                Op::State(index) => frame.states.entry(index as usize),
                op => unreachable!("{op:?} is not an input or a state"),
            };
            let Assignment::Array(assignment) = entry.or_insert(Assignment::Array(ArrayAssignment::default())) else {
                unreachable!("an array has an array assignment")
            };
            let dimensions = || list_dimensions(node.sort).zip(&address);
            if dimensions().all(|(sort, index)| self.default_indices.get(&sort) == Some(index)) && word.bits() > 0 {
                assignment.default = Some(word.clone());
            }
            let address = dimensions().fold(BigUint::ZERO, |high, (sort, index)| (high << sort.index_width()) | index);
            assignment.words.insert(address, word);
        }
    }
}

/// `sort`, its element sort and so on, as long as they are arrays.
fn list_dimensions(sort: Sort) -> impl Iterator<Item = Sort> {
    std::iter::successors(Some(sort), |sort| Some(sort.element())).take_while(|sort| sort.is_array())
}
