//! Reduced ordered binary decision diagrams with complement edges (Brace, Rudell and Bryant, 1990).
//!
//! An engine must run for a budget of work and repeat exactly, so every operation here counts its
//! steps and can be [`Interrupted`]. The caller repeats an interrupted operation, and the computed
//! table preserves most of its progress. Nodes are freed only by [`Manager::collect_garbage`].

mod apply;
mod query;
mod reorder;

use std::ops::{BitXor, Not};

use latchproof_engine::Work;

pub(crate) use self::reorder::Sifting;

/// A Boolean function: a node index and a complement bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Bdd(u32);

impl Bdd {
    pub const FALSE: Bdd = Bdd(0);
    pub const TRUE: Bdd = Bdd(1);

    fn node_index(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub fn is_complemented(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    /// The edge to the same node without the complement bit.
    pub fn regular(self) -> Bdd {
        Bdd(self.0 & !1)
    }
}

impl Not for Bdd {
    type Output = Bdd;

    fn not(self) -> Bdd {
        self ^ true
    }
}

impl BitXor<bool> for Bdd {
    type Output = Bdd;

    fn bitxor(self, complement: bool) -> Bdd {
        Bdd(self.0 ^ u32::from(complement))
    }
}

/// A variable. Its index is fixed; its level in the order changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Variable(pub u32);

impl Variable {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation reached [`Manager::work_limit`] or [`Manager::node_limit`].
#[derive(Debug)]
pub(crate) struct Interrupted;

/// `variable ? high : low`. The edge `low` is never complemented, which makes the form canonical.
#[derive(Clone, Copy)]
struct Node {
    variable: Variable,
    low: Bdd,
    high: Bdd,
    /// The next node of the hash chain or the free list; 0 at the end.
    next: u32,
}

/// The nodes of one variable, in hash chains.
struct UniqueTable {
    buckets: Vec<u32>,
    node_count: usize,
}

impl UniqueTable {
    fn with_capacity(node_count: usize) -> UniqueTable {
        UniqueTable { buckets: vec![0; node_count.next_power_of_two().max(8)], node_count: 0 }
    }

    fn find_bucket(&self, low: Bdd, high: Bdd) -> usize {
        hash([low.0, high.0, 0]) & (self.buckets.len() - 1)
    }
}

fn hash([first, second, third]: [u32; 3]) -> usize {
    let mixed = (u64::from(first) << 32 | u64::from(second)).wrapping_add(u64::from(third) * 0x85EB_CA6B);
    ((mixed ^ mixed >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 36) as usize
}

/// An entry of the computed table. The all-zero key is never looked up, so it marks an empty entry.
#[derive(Clone, Copy, Default)]
struct Computed {
    key: [u32; 3],
    result: u32,
}

const MIN_COMPUTED_ENTRIES: usize = 1 << 13;
const MAX_COMPUTED_ENTRIES: usize = 1 << 20;

pub(crate) struct Manager {
    /// Node 0 is the constant, whose variable is one past the last and lies below all levels.
    nodes: Vec<Node>,
    free_list: u32,
    node_count: usize,
    unique: Vec<UniqueTable>,
    computed: Vec<Computed>,
    levels: Vec<u32>,
    order: Vec<Variable>,
    work: Work,
    /// Operations are interrupted once [`work`](Self::work) exceeds this.
    pub work_limit: Work,
    /// Operations are interrupted once [`node_count`](Self::node_count) exceeds this.
    pub node_limit: usize,
}

impl Manager {
    /// A manager whose variables are initially ordered by index.
    pub fn new(variable_count: usize) -> Manager {
        let constant = Node { variable: Variable(variable_count as u32), low: Bdd::FALSE, high: Bdd::FALSE, next: 0 };
        Manager {
            nodes: vec![constant],
            free_list: 0,
            node_count: 0,
            unique: (0..variable_count).map(|_| UniqueTable::with_capacity(0)).collect(),
            computed: vec![Computed::default(); MIN_COMPUTED_ENTRIES],
            levels: (0..=variable_count as u32).collect(),
            order: (0..variable_count as u32).map(Variable).collect(),
            work: 0,
            work_limit: Work::MAX,
            node_limit: usize::MAX,
        }
    }

    pub fn work(&self) -> Work {
        self.work
    }

    pub fn add_work(&mut self, work: usize) {
        self.work += work as Work;
    }

    /// The allocated nodes, including those that are garbage.
    pub fn node_count(&self) -> usize {
        self.node_count
    }

    pub fn variable_count(&self) -> usize {
        self.order.len()
    }

    pub fn memory(&self) -> usize {
        (size_of::<Node>() + 8) * self.nodes.len() + size_of::<Computed>() * self.computed.len()
    }

    pub fn level(&self, variable: Variable) -> u32 {
        self.levels[variable.index()]
    }

    /// The top variable of a function that is not constant, and its cofactors for 0 and 1.
    pub fn expand(&self, function: Bdd) -> (Variable, [Bdd; 2]) {
        let node = &self.nodes[function.node_index()];
        (node.variable, [node.low ^ function.is_complemented(), node.high ^ function.is_complemented()])
    }

    /// The function that is true where `variable` is.
    pub fn make_variable(&mut self, variable: Variable) -> Bdd {
        self.make_node(variable, Bdd::FALSE, Bdd::TRUE)
    }

    /// The conjunction of literals over distinct variables.
    pub fn make_cube(&mut self, literals: impl IntoIterator<Item = (Variable, bool)>) -> Bdd {
        let mut literals = Vec::from_iter(literals);
        literals.sort_unstable_by_key(|&(variable, _)| self.level(variable));
        literals.into_iter().rev().fold(Bdd::TRUE, |below, (variable, value)| match value {
            true => self.make_node(variable, Bdd::FALSE, below),
            false => self.make_node(variable, below, Bdd::FALSE),
        })
    }

    /// `variable ? high : low`, where `variable` lies above both.
    fn make_node(&mut self, variable: Variable, low: Bdd, high: Bdd) -> Bdd {
        if low == high {
            return low;
        }
        let complement = low.is_complemented();
        let (low, high) = (low ^ complement, high ^ complement);
        let table = &self.unique[variable.index()];
        let mut index = table.buckets[table.find_bucket(low, high)];
        while index != 0 {
            let node = &self.nodes[index as usize];
            if node.low == low && node.high == high {
                return Bdd(index << 1) ^ complement;
            }
            index = node.next;
        }

        let node = Node { variable, low, high, next: 0 };
        if self.free_list == 0 {
            index = self.nodes.len() as u32;
            self.nodes.push(node);
        } else {
            index = self.free_list;
            self.free_list = std::mem::replace(&mut self.nodes[index as usize], node).next;
        }
        self.node_count += 1;
        self.insert_node(index);
        Bdd(index << 1) ^ complement
    }

    /// Links a node into the unique table of its variable.
    fn insert_node(&mut self, index: u32) {
        let Node { variable, low, high, .. } = self.nodes[index as usize];
        let table = &self.unique[variable.index()];
        if table.node_count > table.buckets.len() {
            self.resize_table(variable);
        }
        let table = &mut self.unique[variable.index()];
        let bucket = table.find_bucket(low, high);
        self.nodes[index as usize].next = std::mem::replace(&mut table.buckets[bucket], index);
        table.node_count += 1;
    }

    /// Gives the unique table of `variable` about two buckets for each node.
    #[cold]
    fn resize_table(&mut self, variable: Variable) {
        let table = &mut self.unique[variable.index()];
        for mut index in std::mem::replace(table, UniqueTable::with_capacity(2 * table.node_count)).buckets {
            while index != 0 {
                let next = self.nodes[index as usize].next;
                self.insert_node(index);
                index = next;
            }
        }
    }

    /// Puts a node that is in no unique table on the free list.
    fn free_node(&mut self, index: u32) {
        let constant = self.nodes[0];
        self.nodes[index as usize] = Node { next: self.free_list, ..constant };
        self.free_list = index;
    }

    /// Frees every node that `roots` do not reach. All other [`Bdd`]s become invalid.
    pub fn collect_garbage(&mut self, roots: &[Bdd]) {
        let mut is_live = vec![false; self.nodes.len()];
        let mut live_counts = vec![0; self.levels.len()];
        let mut pending = Vec::from_iter(roots.iter().map(|root| root.node_index()));
        is_live[0] = true;
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_live[index], true) {
                let node = &self.nodes[index];
                live_counts[node.variable.index()] += 1;
                pending.extend([node.low.node_index(), node.high.node_index()]);
            }
        }
        for (table, &live_count) in self.unique.iter_mut().zip(&live_counts) {
            *table = UniqueTable::with_capacity(2 * live_count);
        }
        (self.free_list, self.node_count) = (0, live_counts.iter().sum());
        for index in (1..self.nodes.len() as u32).rev() {
            if is_live[index as usize] { self.insert_node(index) } else { self.free_node(index) }
        }

        let entry_count = self.nodes.len().next_power_of_two().clamp(MIN_COMPUTED_ENTRIES, MAX_COMPUTED_ENTRIES);
        let is_valid = |entry: &Computed| {
            entry.key.into_iter().chain([entry.result]).all(|edge| is_live.get(edge as usize >> 1) != Some(&false))
        };
        let old_entries = std::mem::replace(&mut self.computed, vec![Computed::default(); entry_count]);
        for entry in old_entries.into_iter().filter(is_valid) {
            self.computed[hash(entry.key) & (entry_count - 1)] = entry;
        }
        self.add_work(2 * self.nodes.len() + 10 * self.node_count + 3 * entry_count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VARIABLE_COUNT: u32 = 6;

    /// The truth table of a function, in which bit `i` of the row number is variable `i`.
    fn compute_truth_table(manager: &Manager, function: Bdd) -> u64 {
        let evaluate = |row: u32| {
            let mut rest = function;
            while !rest.is_constant() {
                let (variable, cofactors) = manager.expand(rest);
                rest = cofactors[(row >> variable.0 & 1) as usize];
            }
            u64::from(rest == Bdd::TRUE) << row
        };
        (0..1 << VARIABLE_COUNT).map(evaluate).sum()
    }

    fn quantify(table: u64, variable: Variable) -> u64 {
        (0..64).map(|row: u32| ((table >> row | table >> (row ^ 1 << variable.0)) & 1) << row).sum()
    }

    #[test]
    fn operations_agree_with_truth_tables_across_collection_and_sifting() {
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut manager = Manager::new(VARIABLE_COUNT as usize);
            let mut functions = Vec::from_iter((0..VARIABLE_COUNT).map(|index| manager.make_variable(Variable(index))));
            for step in 0..60 {
                let [left, right] = [(); 2].map(|()| functions[random.usize(..functions.len())] ^ random.bool());
                let quantified = Vec::from_iter((0..VARIABLE_COUNT).map(Variable).filter(|_| random.u8(..12) == 0));
                let cube = manager.make_cube(quantified.iter().map(|&variable| (variable, true)));
                let result = manager.and_exists(left, right, cube).unwrap();
                let conjunction = compute_truth_table(&manager, left) & compute_truth_table(&manager, right);
                assert_eq!(compute_truth_table(&manager, result), quantified.into_iter().fold(conjunction, quantify));
                functions.push(result);

                let restricted = manager.restrict(left, right).unwrap();
                let care = compute_truth_table(&manager, right);
                assert_eq!(compute_truth_table(&manager, restricted) & care, conjunction);

                if step % 20 == 19 {
                    let compute_tables = |manager: &Manager| {
                        Vec::from_iter(functions.iter().map(|&function| compute_truth_table(manager, function)))
                    };
                    let expected = compute_tables(&manager);
                    manager.collect_garbage(&functions);
                    let node_count = manager.node_count();
                    let mut sifting = Sifting::new(&mut manager, &functions, |variable| variable.0 == 2);
                    while sifting.sift_next_block(&mut manager) {}
                    assert_eq!(compute_tables(&manager), expected);
                    assert!(manager.node_count() <= node_count);
                    assert_eq!(manager.level(Variable(2)) + 1, manager.level(Variable(3)));
                }
            }
        }
    }

    #[test]
    fn sifting_interleaves_the_operands_of_an_equality() {
        let mut manager = Manager::new(16);
        let mut equality = Bdd::TRUE;
        for bit in 0..8 {
            let [left, right] = [bit, 8 + bit].map(|index| manager.make_variable(Variable(index)));
            let is_equal = manager.equal(left, right).unwrap();
            equality = manager.and(equality, is_equal).unwrap();
        }
        assert!(manager.count_nodes(equality) > 500);
        manager.collect_garbage(&[equality]);
        let mut sifting = Sifting::new(&mut manager, &[equality], |_| false);
        while sifting.sift_next_block(&mut manager) {}
        assert_eq!(manager.count_nodes(equality), 23);
    }
}
