//! Explicit-state search of a monitor on a lasso, over all values of its free inputs.

use std::collections::HashMap;

use latchproof_aig::{Simulator, broadcast};
use latchproof_sva::{Monitor, MonitorInput, Sample};

const MAX_FREE_INPUTS: usize = 10;
const MAX_NODES: usize = 1_000;

struct Edge {
    target: usize,
    is_bad: bool,
    is_accepting: bool,
}

/// The reachable pairs of a step of the lasso and a state of the latches, in breadth-first order.
pub struct Product {
    /// The edges that satisfy the monitor's constraint.
    edges: Vec<Vec<Edge>>,
    /// The length of the shortest path to each node.
    depths: Vec<usize>,
}

impl Product {
    /// `None` if the monitor is too large to enumerate.
    pub fn explore(monitor: &Monitor, trace: &[Sample], loop_start: usize) -> Option<Product> {
        let circuit = &monitor.circuit;
        let free_count = monitor.inputs.iter().filter(|&&input| input == MonitorInput::Free).count();
        let acceptance: Vec<_> = circuit.justice.iter().flatten().chain(&circuit.fairness).copied().collect();
        let mut simulator = Simulator::new(&circuit.graph);
        let mut nodes = vec![(0, vec![false; circuit.latches.len()])];
        let mut indices = HashMap::from([(nodes[0].clone(), 0)]);
        let mut product = Product { edges: Vec::new(), depths: vec![0] };
        while let Some((step, latches)) = nodes.get(product.edges.len()).cloned() {
            if nodes.len() > MAX_NODES || free_count > MAX_FREE_INPUTS {
                return None;
            }
            let (sample, mut edges) = (trace[step], Vec::new());
            simulator.set_all(circuit.graph.latches(), &latches);
            for first_choice in (0..1_u64 << free_count).step_by(64) {
                let mut free_words =
                    (0..free_count).map(|bit| (0..64).map(|run| ((first_choice + run) >> bit & 1) << run).sum());
                for (node, input) in circuit.graph.inputs().zip(&monitor.inputs) {
                    let word = match *input {
                        MonitorInput::Tick => broadcast(sample.tick),
                        MonitorInput::Enable => broadcast(sample.enable),
                        MonitorInput::Disable => broadcast(sample.disable),
                        MonitorInput::Operand(index) => broadcast(sample.operands >> index & 1 == 1),
                        MonitorInput::Free => free_words.next().unwrap(),
                    };
                    simulator.set(node, word);
                }
                simulator.evaluate(&circuit.graph);
                let (allowed, accepting) = (simulator.all(&circuit.constraints), simulator.all(&acceptance));
                let mut remaining = allowed;
                while remaining != 0 {
                    // Runs with the same outcome give one edge.
                    let (run, mut same_runs) = (remaining.trailing_zeros(), !0);
                    let mut get_bit = |word: u64| {
                        let bit = word >> run & 1 == 1;
                        same_runs &= !(word ^ broadcast(bit));
                        bit
                    };
                    let next_latches = circuit.latches.iter().map(|it| get_bit(simulator.word(it.next))).collect();
                    let is_bad = circuit.bad.iter().any(|&bad| get_bit(simulator.word(bad)));
                    let is_accepting = get_bit(accepting);
                    remaining &= !same_runs;
                    let next = (if step + 1 == trace.len() { loop_start } else { step + 1 }, next_latches);
                    let target = *indices.entry(next).or_insert_with_key(|next| {
                        nodes.push(next.clone());
                        product.depths.push(product.depths[product.edges.len()] + 1);
                        nodes.len() - 1
                    });
                    edges.push(Edge { target, is_bad, is_accepting });
                }
            }
            product.edges.push(edges);
        }
        Some(product)
    }

    /// The earliest step in which the bad signal can be true.
    pub fn find_bad_step(&self) -> Option<usize> {
        self.edges.iter().position(|edges| edges.iter().any(|edge| edge.is_bad)).map(|node| self.depths[node])
    }

    /// The first step below `step_count` in which no choice satisfies the constraint.
    pub fn find_dead_end_step(&self, step_count: usize) -> Option<usize> {
        let has_edge = |step| self.edges.iter().zip(&self.depths).any(|(edges, &it)| it == step && !edges.is_empty());
        (0..step_count).find(|&step| !has_edge(step))
    }

    /// Whether an infinite path has infinitely many accepting edges: the Emerson-Lei fixpoint.
    pub fn has_accepting_cycle(&self) -> bool {
        let mut is_candidate = vec![true; self.edges.len()];
        loop {
            let (mut reaches_accepting, mut has_changed) = (vec![false; self.edges.len()], true);
            while std::mem::take(&mut has_changed) {
                for (node, edges) in self.edges.iter().enumerate().rev() {
                    let is_useful =
                        |it: &Edge| it.is_accepting && is_candidate[it.target] || reaches_accepting[it.target];
                    if !reaches_accepting[node] && edges.iter().any(is_useful) {
                        (reaches_accepting[node], has_changed) = (true, true);
                    }
                }
            }
            if reaches_accepting == is_candidate {
                return is_candidate[0];
            }
            is_candidate = reaches_accepting;
        }
    }
}
