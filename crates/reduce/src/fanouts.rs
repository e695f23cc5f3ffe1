//! The fan-outs of each node.

use latchproof_aig::{Circuit, Node, PerNode};

/// For each node, the gates and latches that read it, as linked lists in one table.
pub(crate) struct Fanouts {
    first_links: PerNode<Option<u32>>,
    links: Vec<(Node, Option<u32>)>,
}

impl Fanouts {
    pub fn new(circuit: &Circuit) -> Fanouts {
        let graph = &circuit.graph;
        let mut fanouts = Fanouts { first_links: graph.table(None), links: Vec::with_capacity(2 * graph.node_count()) };
        let gate_edges = graph.gates().flat_map(|(gate, operands)| operands.map(|operand| (gate, operand)));
        let latch_edges = graph.latches().zip(circuit.latches.iter().map(|latch| latch.next));
        for (reader, operand) in gate_edges.chain(latch_edges) {
            let next = fanouts.first_links[operand.node()].replace(fanouts.links.len() as u32);
            fanouts.links.push((reader, next));
        }
        fanouts
    }

    pub fn get(&self, node: Node) -> impl Iterator<Item = Node> {
        let follow = |link: Option<u32>| link.map(|link| self.links[link as usize]);
        std::iter::successors(follow(self.first_links[node]), move |&(_, next)| follow(next)).map(|(reader, _)| reader)
    }
}
