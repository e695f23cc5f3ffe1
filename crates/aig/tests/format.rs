//! Reading and writing AIGER, and building graphs.

use std::io::Write;
use std::path::PathBuf;

use latchproof_aig::{Builder, Circuit, Format, Node, PropertyId, Reset, Signal, Simulator, SymbolKind, read, write};

fn read_corner_cases() -> Vec<(PathBuf, Vec<u8>)> {
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/corners")).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "aag"));
    paths.sort();
    assert!(paths.len() > 40);
    paths.into_iter().map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

fn write_to_bytes(circuit: &Circuit, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    write(circuit, format, &mut bytes).unwrap();
    bytes
}

fn error(bytes: &[u8]) -> String {
    read(bytes).unwrap_err().to_string()
}

#[test]
fn every_section_is_read() {
    let circuit = read(
        b"aag 5 1 3 1 1 1 1 1 1\n2\n4 10\n6 3 6\n8 8 3\n5\n10\n7\n2\n4\n9\n6\n10 4 2\nl1 a b\nj0 live\nc\nhello\n",
    )
    .unwrap();
    let signal = Signal::from_code;
    let resets: Vec<Reset> = circuit.latches.iter().map(|latch| latch.reset).collect();
    assert_eq!(resets, [Reset::To(Signal::FALSE), Reset::Free, Reset::To(signal(3))]);
    assert_eq!((&circuit.outputs[..], circuit.bad_signals()), (&[signal(5)][..], &[signal(10)][..]));
    assert_eq!((&circuit.constraints[..], &circuit.fairness[..]), (&[signal(7)][..], &[signal(6)][..]));
    assert_eq!(circuit.justice, [[signal(4), signal(9)]]);
    assert_eq!(circuit.symbol(SymbolKind::Latch, 1), Some("a b"));
    assert_eq!(circuit.property_name(PropertyId::Justice(0)), Some("live"));
    assert_eq!(circuit.comment, b"hello\n");
}

#[test]
fn both_forms_read_back() {
    for (path, bytes) in read_corner_cases() {
        let circuit = Circuit { file_literals: Vec::new(), ..read(&bytes).unwrap() };
        for format in [Format::Ascii, Format::Binary] {
            assert_eq!(read(&write_to_bytes(&circuit, format)).unwrap(), circuit, "{path:?} as {format:?}");
        }
    }
}

#[test]
fn bom_crlf_and_extra_whitespace_are_accepted() {
    let without_comment = |bytes: &[u8]| Circuit { comment: Vec::new(), ..read(bytes).unwrap() };
    for (path, bytes) in read_corner_cases() {
        let text = String::from_utf8(bytes.clone()).unwrap();
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(format!("\u{feff}{text}").as_bytes()).unwrap();
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', " \t\n"),
            format!("\u{feff}{text}"),
            text.trim_end().into(),
            format!("{text}\n\n"),
        ];
        for variant in variants.map(String::into_bytes).into_iter().chain([packer.finish().unwrap()]) {
            assert_eq!(without_comment(&variant), without_comment(&bytes), "{path:?}");
        }
    }
}

#[test]
fn names_need_not_be_utf8_and_comments_may_be_binary() {
    let circuit = read(b"aig 1 1 0 1 0\n2\ni0 gr\xf6\xdfe\ncn\x00\x00\xff\nrest").unwrap();
    assert_eq!(circuit.symbol(SymbolKind::Input, 0), Some("gr\u{fffd}\u{fffd}e"));
}

#[test]
fn errors_have_a_location_and_a_cause() {
    assert_eq!(error(b"aag 3 1 0 1 1\n2\n6\n6 4 2\n"), "line 4: nothing defines literal 4");
    assert_eq!(error(b"aig 3 2 0 1 1\n6\n\x09\x01"), "byte 17: the deltas 9 and 1 of gate 6 give a negative literal");
    assert_eq!(error(b"aag 4 0 2 0 1 1\n2 2 0\n4 4 6\n2\n6 4 2\n"), "line 3: the reset of latch l1 is cyclic");
    assert!(error(b"aig 2000000000 2000000000 0 1 0\n2\n").ends_with("the limit is 50000000"));
    assert!(error(b"aig 1 1 0 1 0\r\n2\r\n").contains("CRLF"));
    assert!(error(&[0x1f, 0x8b, 8, 0]).contains("gzip"));
}

#[test]
fn mutated_files_are_rejected_or_parse_to_valid_circuits() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut refused, mut accepted) = (0, 0);
    for (_, bytes) in read_corner_cases() {
        let circuit = Circuit { comment: Vec::new(), ..read(&bytes).unwrap() };
        for format in [Format::Ascii, Format::Binary].repeat(300) {
            let mut bytes = write_to_bytes(&circuit, format);
            for _ in 0..random.usize(1..3) {
                let index = random.usize(..bytes.len());
                match random.u8(..4) {
                    0 => drop(bytes.remove(index)),
                    1 => bytes.insert(index, random.u8(..)),
                    _ => bytes[index] = random.choice(*b"0123456789 \n").unwrap(),
                }
            }
            let Ok(circuit) = read(&bytes) else {
                refused += 1;
                continue;
            };
            accepted += 1;
            Simulator::new(&circuit.graph).reset(&circuit);
            assert_eq!(read(&write_to_bytes(&circuit, Format::Binary)).unwrap().latches, circuit.latches);
        }
    }
    assert!(refused > 1000 && accepted > 1000, "{refused} refused and {accepted} accepted");
}

#[test]
fn a_million_gates_in_reverse_order_need_no_stack() {
    const GATES: u32 = 1_000_000;
    let gates: String = (2..GATES + 2).rev().map(|gate| format!("{} {} 2\n", 2 * gate, 2 * gate - 1)).collect();
    let circuit = read(format!("aag {} 1 0 1 {GATES}\n2\n{}\n{gates}", GATES + 1, 2 * GATES + 2).as_bytes()).unwrap();
    assert_eq!(circuit.graph.gate_count(), GATES as usize);
}

#[test]
fn simplified_gates_and_multiplexers_keep_their_function() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut rewritten, mut multiplexers) = (0, 0);
    for _ in 0..2000 {
        let mut builder = Builder::new(3, 0);
        let mut tables: Vec<(Signal, u64)> =
            builder.graph().inputs().map(Node::signal).zip([0xaa, 0xcc, 0xf0]).collect();
        for _ in 0..12 {
            let [(left, of_left), (right, of_right)] = [(); 2].map(|()| {
                let ((signal, table), invert) = (random.choice(&tables).copied().unwrap(), random.bool());
                (signal ^ invert, if invert { !table } else { table })
            });
            let gate = if random.bool() { builder.and_simplified(left, right) } else { builder.and(left, right) };
            rewritten += usize::from(builder.find_and(left, right) != Some(gate));
            tables.push((gate, of_left & of_right));
        }
        let graph = builder.finish();
        let mut simulator = Simulator::new(&graph);
        tables[..3].iter().for_each(|&(input, table)| simulator.set(input.node(), table));
        simulator.evaluate(&graph);
        assert!(tables.iter().all(|&(signal, table)| simulator.word(signal) == table));
        for (node, operands) in graph.nodes().filter_map(|node| Some((node, graph.as_multiplexer(node)?))) {
            let [select, then, otherwise] = operands.map(|operand| simulator.word(operand));
            assert_eq!(simulator.word(node.signal()), (select & then) | (!select & otherwise));
            multiplexers += 1;
        }
    }
    assert!(rewritten > 100 && multiplexers > 10, "{rewritten} rewritten and {multiplexers} multiplexers");
}
