//! Relational products with early quantification (Ranjan and others, 1995).
//!
//! An image is `∃ quantified. states ∧ conjunct_1 ∧ … ∧ conjunct_n`. The conjuncts are ordered so that
//! variables can be quantified as early as possible, and neighbours are merged into clusters.

use crate::manager::{Bdd, Interrupted, Manager, Variable};

/// Conjuncts are merged while the cluster has at most this many nodes.
const MAX_CLUSTER_NODES: usize = 5_000;

pub(crate) struct Product {
    /// The conjuncts that are not yet in a cluster, with the first one last.
    unclustered: Vec<Bdd>,
    clusters: Vec<Bdd>,
    /// For each cluster, the cube of the variables that no later cluster reads.
    cubes: Vec<Bdd>,
    is_quantified: Vec<bool>,
    /// The number of clusters that an interrupted product has applied, and its result so far.
    partial: Option<(usize, Bdd)>,
}

impl Product {
    /// `is_quantified` has an entry for each variable.
    pub fn new(manager: &mut Manager, conjuncts: &[Bdd], is_quantified: Vec<bool>) -> Product {
        let conjuncts = Vec::from_iter(conjuncts.iter().copied().filter(|&conjunct| conjunct != Bdd::TRUE));
        let supports = Vec::from_iter(conjuncts.iter().map(|&conjunct| manager.find_support(conjunct)));
        let order = order_conjuncts(manager, &supports, &is_quantified);
        let unclustered = order.into_iter().rev().map(|index| conjuncts[index]).collect();
        Product { unclustered, clusters: vec![Bdd::TRUE], cubes: Vec::new(), is_quantified, partial: None }
    }

    pub fn roots(&self) -> impl Iterator<Item = Bdd> {
        let partial = self.partial.map(|(_, result)| result);
        self.unclustered.iter().chain(&self.clusters).chain(&self.cubes).copied().chain(partial)
    }

    /// The product with `states`. An interrupted call must be repeated with the same `states`.
    pub fn apply(&mut self, manager: &mut Manager, states: Bdd) -> Result<Bdd, Interrupted> {
        self.build_clusters(manager)?;
        let (applied_count, result) = self.partial.get_or_insert((0, states));
        while let Some(&cluster) = self.clusters.get(*applied_count) {
            *result = manager.and_exists(*result, cluster, self.cubes[*applied_count])?;
            *applied_count += 1;
        }
        let result = *result;
        self.partial = None;
        Ok(result)
    }

    /// Discards an interrupted product, so that the next one may have other `states`.
    pub fn cancel(&mut self) {
        self.partial = None;
    }

    /// A value for each variable, by index, under which `states` and all conjuncts are true. There must be one, and
    /// [`apply`](Self::apply) must have been completed before.
    pub fn find_assignment(&self, manager: &mut Manager, states: Bdd) -> Result<Vec<bool>, Interrupted> {
        let mut partial_products = vec![states];
        for (index, (&cluster, &cube)) in self.clusters.iter().zip(&self.cubes).enumerate() {
            partial_products.push(manager.and_exists(partial_products[index], cluster, cube)?);
        }
        // Going back through the clusters chooses the variables that each has quantified.
        let mut literals = manager.pick_path(partial_products[self.clusters.len()]);
        for (&cluster, &partial_product) in self.clusters.iter().zip(&partial_products).rev() {
            let chosen = manager.make_cube(literals);
            let restricted = manager.and(chosen, cluster)?;
            let choices = manager.and(restricted, partial_product)?;
            literals = manager.pick_path(choices);
        }
        let mut values = vec![false; manager.variable_count()];
        literals.into_iter().for_each(|(variable, value)| values[variable.index()] = value);
        Ok(values)
    }

    fn build_clusters(&mut self, manager: &mut Manager) -> Result<(), Interrupted> {
        while let (Some(&conjunct), Some(cluster)) = (self.unclustered.last(), self.clusters.last_mut()) {
            let merged = manager.and(*cluster, conjunct)?;
            if *cluster == Bdd::TRUE || manager.count_nodes(merged) <= MAX_CLUSTER_NODES {
                *cluster = merged;
            } else {
                self.clusters.push(conjunct);
            }
            self.unclustered.pop();
        }
        if self.cubes.is_empty() {
            let mut last_readers = vec![0; self.is_quantified.len()];
            for (index, &cluster) in self.clusters.iter().enumerate() {
                manager.find_support(cluster).into_iter().for_each(|variable| last_readers[variable.index()] = index);
            }
            for cluster_index in 0..self.clusters.len() {
                let variables = (0..last_readers.len())
                    .filter(|&variable| self.is_quantified[variable] && last_readers[variable] == cluster_index);
                self.cubes.push(manager.make_cube(variables.map(|variable| (Variable(variable as u32), true))));
            }
        }
        Ok(())
    }
}

/// The indices of the conjuncts in the order of a greedy variable elimination: it next takes all conjuncts
/// of the quantified variable that brings in the fewest new variables.
fn order_conjuncts(manager: &mut Manager, supports: &[Vec<Variable>], is_quantified: &[bool]) -> Vec<usize> {
    let mut readers = vec![Vec::new(); is_quantified.len()];
    for (index, support) in supports.iter().enumerate() {
        support.iter().for_each(|variable| readers[variable.index()].push(index));
    }
    let mut is_introduced = vec![false; is_quantified.len()];
    let mut is_ordered = vec![false; supports.len()];
    let mut order = Vec::new();
    let (mut stamps, mut stamp) = (vec![0; is_quantified.len()], 0);
    loop {
        let mut visit_count = 0;
        let count_new_variables = |&variable: &usize| {
            stamp += 1;
            let neighbours = readers[variable].iter().flat_map(|&index| &supports[index]);
            let new = neighbours.inspect(|_| visit_count += 1).filter(|neighbour| {
                !is_introduced[neighbour.index()] && std::mem::replace(&mut stamps[neighbour.index()], stamp) != stamp
            });
            (new.count(), manager.level(Variable(variable as u32)))
        };
        let candidates =
            (0..readers.len()).filter(|&variable| is_quantified[variable] && !readers[variable].is_empty());
        let Some(eliminated) = candidates.min_by_key(count_new_variables) else { break };
        manager.add_work(visit_count + supports.len());
        readers[eliminated]
            .iter()
            .flat_map(|&index| &supports[index])
            .for_each(|read| is_introduced[read.index()] = true);
        // A conjunct that brings in no variable only prunes the product, so it is taken at once.
        for (index, support) in supports.iter().enumerate() {
            if !is_ordered[index] && support.iter().all(|variable| is_introduced[variable.index()]) {
                is_ordered[index] = true;
                order.push(index);
            }
        }
        readers.iter_mut().for_each(|indices| indices.retain(|&index| !is_ordered[index]));
    }
    order.extend((0..supports.len()).filter(|&index| !is_ordered[index]));
    order
}
