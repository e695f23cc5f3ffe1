//! Differential testing of the whole pipeline against the explicit-state engine.

use std::collections::BTreeSet;

use fastrand::Rng;
use latchproof::aig::{self, Builder, Circuit, Format, PropertyId, Translation};
use latchproof::engine::{Candidates, Engine, Outcome, Stop, Work};
use latchproof::notation::{Design, Maps, read_candidates, write_invariant};
use latchproof::verify::{self, Resources};
use latchproof::{EngineKind, HelperFate, InterpolantKind, Options, Report, SatKind, Techniques, Verdict};
use latchproof_reference::{ExplicitEngine, Model, find_lasso};

/// The depth limit of the incomplete engines.
const DEPTH_LIMIT: usize = 12;

/// The first step in which a bad-state property can fail.
pub fn find_shortest_failure(model: &Model, property: usize) -> Option<usize> {
    let mut search = ExplicitEngine::new(model.clone(), usize::MAX);
    (0..model.bad_count()).filter(|&other| other != property).for_each(|other| search.retire(other));
    match search.run(Work::MAX, &mut |_| {}) {
        Outcome::Failed(trace) => Some(trace.inputs.len() - 1),
        Outcome::Proved { .. } => None,
        other => panic!("the reference engine did not decide: {other:?}"),
    }
}

/// Any settings that can work together. Slices are short, so that engines switch and reductions finish.
pub fn random_options(random: &mut Rng) -> Options {
    use EngineKind::{Auto, Bmc, Explicit, Induction, Interpolation, Pdr};
    use InterpolantKind::{Dual, McMillan, Pudlak, Weakest};
    fn one_of<T: Copy>(random: &mut Rng, options: &[T]) -> T {
        options[random.usize(..options.len())]
    }
    let engine = one_of(random, &[Auto, Auto, Auto, Pdr, Pdr, Interpolation, Interpolation, Bmc, Induction, Explicit]);
    let sat = [SatKind::Kernel, SatKind::Marathon, SatKind::Varisat, SatKind::Cadical].get(random.usize(..8)).copied();
    let mut techniques = Techniques::default();
    for (name, _) in Techniques::ALL {
        *techniques.by_name(name).expect("the name is listed") = random.u8(..4) > 0;
    }
    let mut options = Options {
        engine,
        sat: sat.filter(|&sat| engine != Explicit && (engine != Interpolation || sat.keeps_refutations())),
        interpolant: one_of(random, &[McMillan, Pudlak, Dual, Weakest]),
        prefix: one_of(random, &[1, 1, 2, 3]),
        threads: one_of(random, &[1, 1, 1, 1, 1, 2, 3, 16, 64]),
        max_depth: matches!(engine, Bmc | Induction).then_some(DEPTH_LIMIT),
        seed: random.u64(..),
        slice: 1 << random.u8(2..14),
        techniques,
        ..Options::default()
    };
    // Values that let tiny circuits reach the code for large ones.
    for (name, value) in [
        ("partition.min_nodes", "1"),
        ("reduce.min_delay_chain", "1"),
        ("liveness.max_lasso_extension", "0"),
        ("scheduler.admitted_problems", "1"),
        ("pdr.per_property.budget", "50"),
    ] {
        if random.u8(..3) == 0 {
            options.set(name, value).expect("the parameter exists");
        }
    }
    options
}

/// Checks `circuit`, and returns the first discrepancy. A property may be unknown only if a limit of `options` explains
/// it. Returns no error for such a property, and still checks all others.
pub fn compare_with_reference(circuit: &Circuit, options: &Options) -> Result<(), String> {
    let model = Model::new(circuit).map_err(|error| error.to_string())?;
    let report = latchproof::check(circuit.clone(), options.clone()).map_err(|error| error.to_string())?;
    if let Some(fault) = report.faults.first() {
        return Err(fault.to_string());
    }
    let is_bounded = options.max_depth.is_some();
    let finds_shortest = is_bounded || options.engine == EngineKind::Explicit;
    for result in &report.properties {
        if options.max_work.is_some() && is_work_limit(&result.verdict) {
            continue;
        }
        let is_right = match result.id {
            PropertyId::Bad(position) => match (&result.verdict, find_shortest_failure(&model, position)) {
                (Verdict::Proved(_), None) => true,
                (Verdict::Failed(_), shortest @ Some(_)) => {
                    result.depth == shortest || (result.depth > shortest && !finds_shortest)
                }
                (Verdict::Unknown(_), shortest) => {
                    is_bounded && shortest.is_none_or(|step| step > DEPTH_LIMIT && Some(step) > result.depth)
                }
                _ => false,
            },
            PropertyId::Justice(position) => {
                match (&result.verdict, find_lasso(&model, position, &Stop::default()).flatten()) {
                    (Verdict::Unknown(_), _) => is_bounded || options.engine == EngineKind::Explicit,
                    (verdict, lasso) => matches!(verdict, Verdict::Failed(_)) == lasso.is_some(),
                }
            }
        };
        if !is_right {
            return Err(format!("{} is wrong: {result:?}", result.id));
        }
    }
    if let Some(helpers) = &options.helpers {
        check_helper_results(circuit, helpers, &report.helpers)?;
    }
    let mut runs = model.initial_pairs();
    let steps = (0..16).position(|_| {
        runs.retain(|&pair| model.satisfies_constraints(pair));
        runs = runs
            .iter()
            .map(|&pair| model.next_state(pair))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(|state| model.pairs(state))
            .collect();
        runs.is_empty()
    });
    if report.longest_run
        != steps.filter(|_| report.properties.iter().any(|result| matches!(result.verdict, Verdict::Proved(_))))
    {
        return Err(format!("the longest run has {steps:?} steps, not {:?}", report.longest_run));
    }
    check_written_evidence(circuit, &report).map_err(|reason| format!("written evidence: {reason}"))
}

fn is_work_limit(verdict: &Verdict) -> bool {
    matches!(verdict, Verdict::Unknown(reason) if reason.contains("the work limit was reached"))
}

/// A helper that is used must be true, and one that is called false must be.
fn check_helper_results(circuit: &Circuit, helpers: &Candidates, fates: &[HelperFate]) -> Result<(), String> {
    let mut builder = Builder::extending(circuit.graph.clone());
    let is_broken = |claim| {
        let alone = helpers.invariant(|position| position == claim);
        !alone.copy_as_signal(&mut Translation::by_position(&alone.graph, &alone.graph), &mut builder)
    };
    let bad = (0..fates.len()).map(is_broken).collect();
    let model =
        Model::new(&Circuit { graph: builder.finish(), bad, ..circuit.clone() }).map_err(|error| error.to_string())?;
    fates.iter().enumerate().try_for_each(|(claim, &fate)| match (fate, find_shortest_failure(&model, claim)) {
        (HelperFate::Unproved, _) | (HelperFate::Used, None) => Ok(()),
        (HelperFate::False(step), Some(first)) if step >= first => Ok(()),
        (_, first) => Err(format!("helper {claim} is {fate:?}, and its first failure is {first:?}")),
    })
}

/// What would go into `--trace`, `--certificate` and `--invariant` must read back and be accepted.
fn check_written_evidence(circuit: &Circuit, report: &Report) -> Result<(), Box<dyn std::error::Error>> {
    let mut traces = Vec::new();
    latchproof_report::write_traces(report, &mut traces)?;
    for claim in verify::read_traces(str::from_utf8(&traces)?, circuit)? {
        match claim.properties[0] {
            PropertyId::Bad(position) => drop(verify::check_trace(circuit, &claim.trace, &[position])?),
            PropertyId::Justice(position) => drop(verify::check_lasso(circuit, &claim.trace, position)?),
        }
    }
    let certificate = latchproof_report::Certificate::new(circuit, report);
    let Some(witness) = &certificate.witness else { return Ok(()) };
    let mut file = Vec::new();
    aig::write(witness, Format::Binary, &mut file)?;
    let (bad, justice) = (&certificate.build_submodel(circuit).bad, &certificate.justice_indices);
    verify::check_witness_with_justice(circuit, &aig::read(&file)?, bad, justice, &Resources::default())?;
    let Some((proved, invariant)) = latchproof_report::merge_safety_proofs(circuit, &report.properties) else {
        return Ok(());
    };

    let design = Design::new(circuit.clone(), Maps::default());
    for invariant in [latchproof::simplify(circuit, &invariant, &proved, 1_000_000, None), invariant] {
        let text = write_invariant(&invariant, &design).join("\n");
        let read = read_candidates(&text, &design).map_err(|error| format!("{error} in\n{text}"))?;
        read.unresolved.first().map_or(Ok(()), |error| Err(format!("{error} in\n{text}")))?;
        verify::check_invariant(circuit, &read.candidates.invariant(|_| true), &proved, &Resources::default())
            .map_err(|error| format!("{error}:\n{text}"))?;
    }
    Ok(())
}
