//! The signals that matter in a trace, as a table.

use std::collections::{HashSet, VecDeque};

use latchproof::aig::{NodeKind, Signal};
use latchproof::engine::Trace;
use latchproof::notation::{Bit, Design};

/// A row for each signal and a column for each step.
#[derive(Clone, Debug)]
pub struct Waveform {
    /// The number of the first step that is shown. Of a long trace, only the end is.
    pub(crate) first_step: usize,
    pub(crate) steps: usize,
    pub(crate) loop_start: Option<usize>,
    pub(crate) rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub name: String,
    pub is_bit: bool,
    pub values: Vec<String>,
}

/// The words and unnamed leaves that `roots` depend on, the nearest first, each as its stretches of bits.
fn nearest_words(design: &Design, roots: &[Signal], most: usize) -> Vec<(String, Vec<Bit>)> {
    let (circuit, names) = (&design.circuit, &design.names);
    let (mut pending, mut is_seen) = (VecDeque::from(roots.to_vec()), circuit.graph.table(false));
    let (mut words, mut seen_words, mut unnamed) = (Vec::new(), HashSet::new(), Vec::new());
    while let Some(node) = pending.pop_front().map(Signal::node).filter(|_| words.len() < most) {
        match circuit.graph.kind(node) {
            _ if std::mem::replace(&mut is_seen[node], true) => continue,
            NodeKind::Constant => continue,
            // Distance is counted in steps, so logic goes before what is behind a latch.
            NodeKind::Gate(operands) => {
                operands.into_iter().for_each(|operand| pending.push_front(operand));
                continue;
            }
            NodeKind::Latch(position) => pending.push_back(circuit.latches[position].next),
            NodeKind::Input(_) => {}
        }
        match names.home(node).filter(|&(word, _)| !names.words()[word].is_generated()) {
            Some((word, _)) if seen_words.insert(word) => {
                let word = &names.words()[word];
                words.extend(word.runs().map(|bits| (format!("{}{}", word.name, word.selector(bits)), bits.to_vec())));
            }
            None if unnamed.len() < most => {
                unnamed.push((
                    names.register(&circuit.graph, node),
                    vec![Bit { index: 0, signal: node.signal(), initial: None }],
                ));
            }
            _ => {}
        }
    }
    // In a design with names, what has none is the synthesis tool's own.
    if words.is_empty() { unnamed } else { words }
}

/// Decimal up to 16 bits, and hexadecimal beyond.
fn as_number(bits: &[bool]) -> String {
    let value = |bits: &[bool]| bits.iter().rev().fold(0u32, |value, &bit| value << 1 | u32::from(bit));
    if bits.len() <= 16 {
        return value(bits).to_string();
    }
    let digits: String = bits.chunks(4).rev().map(|digit| format!("{:x}", value(digit))).collect();
    match digits.trim_start_matches('0') {
        "" => "0".into(),
        digits => format!("0x{digits}"),
    }
}

impl Waveform {
    /// Up to this many rows and steps, for what `roots` depend on. Signals that never change are the
    /// first to be left out.
    pub fn new(
        design: &Design,
        roots: &[Signal],
        trace: &Trace,
        loop_start: Option<usize>,
        [rows, steps]: [usize; 2],
    ) -> Waveform {
        let words = nearest_words(design, roots, 4 * rows);
        let steps = steps.min(trace.inputs.len());
        let first_step = trace.inputs.len() - steps;
        let row =
            |(name, bits): &(String, Vec<Bit>)| Row { name: name.clone(), is_bit: bits.len() == 1, values: Vec::new() };
        let mut all: Vec<Row> = words.iter().map(row).collect();
        trace.replay(&design.circuit, |step, values| {
            for (row, (_, bits)) in all.iter_mut().zip(&words).filter(|_| step >= first_step) {
                row.values.push(as_number(&Vec::from_iter(bits.iter().map(|bit| bit.value(values)))));
            }
        });
        let mut excess = all.len().saturating_sub(rows);
        for position in (rows / 3..all.len()).rev() {
            if excess > 0 && all[position].values.windows(2).all(|pair| pair[0] == pair[1]) {
                all.remove(position);
                excess -= 1;
            }
        }
        all.truncate(rows);
        Waveform { first_step, steps, loop_start, rows: all }
    }

    /// The waveform of a property's failure.
    pub(crate) fn of_failure(
        design: &Design,
        result: &latchproof::PropertyResult,
        size: [usize; 2],
    ) -> Option<Waveform> {
        let (latchproof::Verdict::Failed(failure), circuit) = (&result.verdict, &design.circuit) else { return None };
        let roots = match result.id {
            latchproof::aig::PropertyId::Bad(position) => vec![circuit.bad_signals()[position]],
            latchproof::aig::PropertyId::Justice(position) => {
                [circuit.justice[position].as_slice(), &circuit.fairness].concat()
            }
        };
        Some(Waveform::new(design, &roots, &failure.trace(), failure.loop_start, size))
    }

    /// The table as lines of text; none if no signal matters.
    pub fn lines(&self) -> Vec<String> {
        let steps = self.first_step..self.first_step + self.steps;
        let header = ("step".to_owned(), steps.clone().map(|step| step.to_string()).collect());
        let mark = |start: usize| {
            steps.clone().map(move |step| {
                if step == start {
                    "start"
                } else if step > start {
                    "-"
                } else {
                    ""
                }
                .into()
            })
        };
        let marks = self.loop_start.map(|start| ("loop".to_owned(), mark(start).collect()));
        let signals = self.rows.iter().map(|row| (row.name.clone(), row.values.clone()));
        let rows: Vec<(String, Vec<String>)> = [header].into_iter().chain(marks).chain(signals).collect();
        let name_width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
        let width = |column: usize| rows.iter().map(|(_, values)| values[column].len()).max().unwrap_or_default();
        let widths: Vec<usize> = (0..self.steps).map(width).collect();
        let line = |(name, values): &(String, Vec<String>)| {
            let cells: String =
                values.iter().zip(&widths).map(|(value, width)| " ".repeat(2 + width - value.len()) + value).collect();
            format!("{name}{}{cells}", " ".repeat(name_width - name.chars().count()))
        };
        rows.iter().filter(|_| rows.len() > 1).map(line).collect()
    }
}
