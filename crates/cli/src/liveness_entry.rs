//! Liveness proofs in the proof cache: one JSON object on each line. Signals are AIGER literals.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use latchproof::aig::{Builder, MAX_NODES, PropertyId, Signal};
use latchproof::engine::{Invariant, LivenessEncoding, LivenessMethod, LivenessProof, Stabiliser};
use latchproof::{Proof, Report, Verdict};
use serde::{Deserialize, Serialize};

const HEADER: &str = "version 1";

#[derive(Serialize, Deserialize)]
struct StoredProof {
    justice: usize,
    method: StoredMethod,
    /// Each is a literal and, if it is implied by an acceptance signal, the index of that.
    stabilisers: Vec<(u32, Option<usize>)>,
    shoals: Vec<StoredInvariant>,
    invariant: StoredInvariant,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredMethod {
    LivenessToSafety,
    KLiveness(usize),
    Rlive,
}

#[derive(Serialize, Deserialize)]
struct StoredInvariant {
    inputs: u32,
    latches: u32,
    gates: Vec<[u32; 2]>,
    clauses: Vec<Vec<u32>>,
    induction: usize,
}

impl StoredInvariant {
    fn new(Invariant { graph, clauses, induction }: &Invariant) -> StoredInvariant {
        StoredInvariant {
            inputs: graph.input_count() as u32,
            latches: graph.latch_count() as u32,
            gates: graph.gates().map(|(_, operands)| operands.map(Signal::code)).collect(),
            clauses: clauses.iter().map(|clause| clause.iter().map(|signal| signal.code()).collect()).collect(),
            induction: *induction,
        }
    }

    fn to_invariant(&self) -> Result<Invariant> {
        let first_gate_index = 1 + self.inputs as usize + self.latches as usize;
        ensure!(first_gate_index + self.gates.len() <= 3 * MAX_NODES, "the invariant exceeds the limit of nodes");
        let (mut builder, mut gate_images) = (Builder::new(self.inputs as usize, self.latches as usize), Vec::new());
        let find_signal =
            |gate_images: &[Signal], literal: u32| match (literal as usize / 2).checked_sub(first_gate_index) {
                None => Ok(Signal::from_code(literal)),
                Some(offset) => {
                    gate_images.get(offset).map(|&gate| gate ^ (literal & 1 == 1)).context("a literal is undefined")
                }
            };
        for &[left, right] in &self.gates {
            gate_images.push(builder.and_unshared(find_signal(&gate_images, left)?, find_signal(&gate_images, right)?));
        }
        let clauses = self
            .clauses
            .iter()
            .map(|clause| clause.iter().map(|&literal| find_signal(&gate_images, literal)).collect());
        Ok(Invariant { clauses: clauses.collect::<Result<_>>()?, graph: builder.finish(), induction: self.induction })
    }
}

/// The entry for the liveness proofs of `report`, with `comment` on its second line.
pub fn format_liveness_entry(report: &Report, comment: &str) -> String {
    let mut text = format!("{HEADER}\n// {comment}\n");
    for result in &report.properties {
        if let (PropertyId::Justice(index), Verdict::Proved(Proof::Liveness(proof))) = (result.id, &result.verdict) {
            text += &(format_proof(index, proof) + "\n");
        }
    }
    text
}

/// The unverified proofs of an entry, each with the index of its justice property.
pub fn parse_liveness_entry(text: &str) -> Result<Vec<(usize, Arc<LivenessProof>)>> {
    let mut lines =
        (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with("//"));
    ensure!(lines.next().is_some_and(|(_, line)| line == HEADER), "line 1: expected `{HEADER}`");
    lines.map(|(number, line)| parse_proof(line).with_context(|| format!("line {number}"))).collect()
}

fn format_proof(justice_index: usize, LivenessProof { encoding, invariant }: &LivenessProof) -> String {
    let to_pair = |stabiliser: &Stabiliser| match *stabiliser {
        Stabiliser::Settles(signal) => (signal.code(), None),
        Stabiliser::Holds(signal, acceptance_index) => (signal.code(), Some(acceptance_index)),
    };
    let stored = StoredProof {
        justice: justice_index,
        method: match encoding.method {
            LivenessMethod::Loop => StoredMethod::LivenessToSafety,
            LivenessMethod::Count(k) => StoredMethod::KLiveness(k),
            LivenessMethod::Walk => StoredMethod::Rlive,
        },
        stabilisers: encoding.stabilisers.iter().map(to_pair).collect(),
        shoals: encoding.shoals.iter().map(|shoal| StoredInvariant::new(shoal)).collect(),
        invariant: StoredInvariant::new(invariant),
    };
    serde_json::to_string(&stored).expect("it has only numbers and lists")
}

fn parse_proof(line: &str) -> Result<(usize, Arc<LivenessProof>)> {
    let stored: StoredProof = serde_json::from_str(line)?;
    let to_stabiliser = |&(literal, acceptance_index): &(u32, Option<usize>)| match acceptance_index {
        None => Stabiliser::Settles(Signal::from_code(literal)),
        Some(index) => Stabiliser::Holds(Signal::from_code(literal), index),
    };
    let encoding = LivenessEncoding {
        method: match stored.method {
            StoredMethod::LivenessToSafety => LivenessMethod::Loop,
            StoredMethod::KLiveness(k) => LivenessMethod::Count(k),
            StoredMethod::Rlive => LivenessMethod::Walk,
        },
        stabilisers: stored.stabilisers.iter().map(to_stabiliser).collect(),
        shoals: stored.shoals.iter().map(|shoal| shoal.to_invariant().map(Arc::new)).collect::<Result<_>>()?,
    };
    Ok((stored.justice, Arc::new(LivenessProof { encoding, invariant: stored.invariant.to_invariant()? })))
}
