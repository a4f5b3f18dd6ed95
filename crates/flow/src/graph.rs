//! Questions about the shape of a flow. Cycles and self-loops are allowed.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::Plan;

impl Plan {
    /// A node's index is its processor's place in `processors`.
    fn graph(&self) -> DiGraph<&str, ()> {
        let mut graph = DiGraph::with_capacity(self.processors.len(), self.connections.len());
        for id in self.processors.keys() {
            graph.add_node(id.as_str());
        }
        let node = |id: &String| self.processors.get_index_of(id).map(NodeIndex::new);
        for connection in self.connections.values() {
            if let (Some(from), Some(to)) = (node(&connection.from), node(&connection.to)) {
                graph.add_edge(from, to, ());
            }
        }
        graph
    }

    /// The ids of each set of processors that feed one another, in the order of the flow file.
    /// A processor that feeds itself is such a set.
    pub fn loops(&self) -> Vec<Vec<String>> {
        let graph = self.graph();
        // Unlike Tarjan's, this search does not recurse, so a long chain cannot exhaust the stack.
        let mut loops = kosaraju_scc(&graph);
        loops.retain(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
        for nodes in loops.iter_mut() {
            nodes.sort();
        }
        loops.sort();
        let ids = |nodes: Vec<NodeIndex>| nodes.iter().map(|n| graph[*n].to_owned()).collect();
        loops.into_iter().map(ids).collect()
    }

    /// Every processor's id, each before those that it feeds, as far as loops allow.
    pub fn upstream_first(&self) -> Vec<String> {
        let graph = self.graph();
        kosaraju_scc(&graph).into_iter().rev().flatten().map(|node| graph[node].to_owned()).collect()
    }
}
