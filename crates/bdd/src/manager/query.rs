//! Reading a function without creating nodes.

use rustc_hash::FxHashSet;

use super::{Bdd, Manager, Variable};

const WORK_PER_VISITED_NODE: usize = 8;

impl Manager {
    /// The regular edge to each inner node of `function`, in no particular order.
    pub fn list_nodes(&mut self, function: Bdd) -> Vec<Bdd> {
        let mut seen = FxHashSet::from_iter([Bdd::FALSE]);
        let (mut nodes, mut pending) = (Vec::new(), vec![function.regular()]);
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                nodes.push(node);
                pending.extend(self.expand(node).1.map(Bdd::regular));
            }
        }
        self.add_work(WORK_PER_VISITED_NODE * nodes.len());
        nodes
    }

    pub fn count_nodes(&mut self, function: Bdd) -> usize {
        self.list_nodes(function).len()
    }

    /// The variables that `function` depends on, by index.
    pub fn find_support(&mut self, function: Bdd) -> Vec<Variable> {
        let mut support = Vec::from_iter(self.list_nodes(function).into_iter().map(|node| self.expand(node).0));
        support.sort_unstable();
        support.dedup();
        support
    }

    /// Literals that imply the satisfiable `function`. It prefers the value 0.
    pub fn pick_path(&self, mut function: Bdd) -> Vec<(Variable, bool)> {
        assert_ne!(function, Bdd::FALSE, "the function must be satisfiable");
        let mut literals = Vec::new();
        while !function.is_constant() {
            let (variable, [low, high]) = self.expand(function);
            literals.push((variable, low == Bdd::FALSE));
            function = if low == Bdd::FALSE { high } else { low };
        }
        literals
    }
}
