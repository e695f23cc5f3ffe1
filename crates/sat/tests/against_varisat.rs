//! Compares each solver's results, models and cores with varisat's, on random circuits and queries.

use fastrand::Rng;
use latchproof_engine::{Stop, Work};
use latchproof_sat::{
    CircuitSolver, CircuitSolverOptions, ClauseGroup, ClauseId, CnfSolverAdapter, GateDefinitions, Literal, Query,
    SolveResult, Solver, Variable, VariableOrigin,
};

/// Small problems reach restarts, garbage collection, reduction and cone cache eviction.
const SHORT_INTERVALS: CircuitSolverOptions =
    CircuitSolverOptions { restart_interval: 1, min_learnt_limit: 2, gc_interval: 0, cone_cache_words: 2 };

fn generate_literals(random: &mut Rng, definitions: &GateDefinitions, count: usize) -> Vec<Literal> {
    (0..count).map(|_| Variable::new(random.usize(..definitions.variable_count())).is(random.bool())).collect()
}

fn add_xor(definitions: &mut GateDefinitions, left: Literal, right: Literal) -> Literal {
    let when_true: [&[Literal]; 2] = [&[left, right], &[!left, !right]];
    definitions.add_gate(when_true, [&[left, !right], &[!left, right]], VariableOrigin::default())
}

fn add_random_variables(random: &mut Rng, definitions: &mut GateDefinitions, free: usize, gates: usize) {
    for _ in 0..free {
        definitions.add_free(random.bool(), VariableOrigin::default());
    }
    for _ in 0..gates {
        let count = random.usize(2..5);
        match generate_literals(random, definitions, count)[..] {
            [left, right] if left.variable() != right.variable() => add_xor(definitions, left, right),
            ref operands => definitions.add_and(operands.iter().copied()),
        };
    }
}

/// The value of every literal once the model's free variables are completed with their defaults.
fn complete_model(definitions: &GateDefinitions, solver: &impl Solver) -> impl Fn(&Literal) -> bool {
    let mut values = Vec::new();
    let holds = |values: &[bool], literal: &Literal| values[literal.variable().index()] != literal.is_negated();
    for variable in definitions.variables() {
        values.push(match definitions.default_literal(variable) {
            Some(default) => solver.value(variable.is(true)).unwrap_or(!default.is_negated()),
            None => definitions
                .definition_clauses(variable.is(true))
                .all(|clause| clause.iter().any(|literal| holds(&values, literal))),
        });
    }
    move |literal| holds(&values, literal)
}

/// Lifting requires that each definition clause reached from the assumptions has a true literal.
fn assert_justified(
    definitions: &GateDefinitions,
    solver: &impl Solver,
    assumptions: &[Literal],
    holds: impl Fn(&Literal) -> bool,
) {
    let (mut pending, mut seen) = (assumptions.to_vec(), std::collections::HashSet::new());
    while let Some(literal) = pending.pop() {
        assert!(solver.value(literal) == Some(true) && holds(&literal));
        for clause in
            definitions.definition_clauses(literal).filter(|_| seen.contains(&literal) || seen.insert(literal))
        {
            let options: Vec<Literal> =
                clause.iter().copied().filter(|&option| solver.value(option) == Some(true)).collect();
            assert!(!options.is_empty());
            pending.extend(
                options
                    .into_iter()
                    .filter(|option| !assumptions.contains(option) && option.variable() < literal.variable()),
            );
        }
        pending.retain(|literal| !seen.contains(literal));
    }
}

/// Returns the numbers of satisfiable and unsatisfiable queries.
fn check_random_queries(seed: u64, mut solver: impl Solver) -> [usize; 2] {
    let (random, mut definitions) = (&mut Rng::with_seed(seed), GateDefinitions::default());
    let mut oracle = CnfSolverAdapter::varisat(Stop::default(), false);
    let size = random.usize(3..40);
    add_random_variables(random, &mut definitions, size, 2 * size);
    let mut clauses: Vec<(Vec<Literal>, ClauseGroup, ClauseId)> = Vec::new();
    let group =
        |random: &mut Rng| if random.u8(..5) == 0 { ClauseGroup::PERMANENT } else { ClauseGroup(random.u32(..4)) };
    let mut counts = [0; 2];
    for _ in 0..40 {
        let more = random.usize(..2);
        add_random_variables(random, &mut definitions, more, 2 * more);
        for _ in 0..random.usize(..=size / 5 + 1) {
            let length = if random.u8(..12) == 0 { random.usize(1..3) } else { random.usize(3..6) };
            let (clause, group) = (generate_literals(random, &definitions, length), group(random));
            oracle.add_clause(&definitions, &clause, group);
            clauses.push((clause.clone(), group, solver.add_clause(&definitions, &clause, group)));
        }
        if let Some((clause, old, id)) =
            random.choice(&mut clauses).filter(|(_, group, _)| *group != ClauseGroup::PERMANENT)
        {
            *old = group(random).max(ClauseGroup(old.0 + 1));
            oracle.add_clause(&definitions, clause, *old);
            if random.bool() {
                solver.promote_clause(*id, *old);
            } else {
                let stronger = solver.add_clause(&definitions, clause, *old);
                solver.release_clause(std::mem::replace(id, stronger));
            }
        }

        let lengths = [random.usize(..5), random.usize(..5)];
        let [assumptions, temporary] = lengths.map(|length| generate_literals(random, &definitions, length));
        let temporary = Some(temporary.as_slice()).filter(|_| random.bool());
        let query = Query { group: group(random), temporary, ..Query::new("test", &assumptions) };
        if random.u8(..4) == 0 {
            solver.solve(&definitions, &Query { budget: 0, ..query });
        }
        let result = solver.solve(&definitions, &query);
        assert_eq!(result, oracle.solve(&definitions, &query), "seed {seed}");
        counts[result as usize] += 1;
        if result == SolveResult::Satisfiable {
            let holds = complete_model(&definitions, &solver);
            let applicable =
                clauses.iter().filter(|(_, group, _)| *group >= query.group).map(|(clause, ..)| clause.as_slice());
            assert!(applicable.chain(temporary).all(|clause| clause.iter().any(&holds)), "seed {seed}");
            assert!(
                temporary.is_none_or(|clause| clause.iter().any(|&literal| solver.value(literal) == Some(true))),
                "seed {seed}"
            );
            assert_justified(&definitions, &solver, &assumptions, holds);
        } else {
            let core: Vec<Literal> = assumptions.iter().copied().filter(|&literal| solver.in_core(literal)).collect();
            let again = Query { group: solver.core_group(), assumptions: &core, ..query };
            assert!(again.group >= query.group);
            assert_eq!(oracle.solve(&definitions, &again), SolveResult::Unsatisfiable, "seed {seed}");
        }
    }
    counts
}

fn check_seeds<S: Solver>(seeds: std::ops::Range<u64>, new_solver: impl Fn() -> S) {
    let counts: Vec<[usize; 2]> = seeds.map(|seed| check_random_queries(seed, new_solver())).collect();
    assert!((0..2).all(|result| counts.iter().map(|count| count[result]).sum::<usize>() > 5 * counts.len()));
}

#[test]
fn circuit_solver_matches_oracle() {
    check_seeds(0..600, || CircuitSolver::new(CircuitSolverOptions::default(), Stop::default()));
}

#[test]
fn circuit_solver_matches_oracle_with_short_intervals() {
    check_seeds(600..4000, || CircuitSolver::new(SHORT_INTERVALS, Stop::default()));
}

#[test]
fn varisat_cores_are_unsatisfiable() {
    check_seeds(0..600, || CnfSolverAdapter::varisat(Stop::default(), false));
}

#[test]
fn cdcl_solver_matches_oracle() {
    check_seeds(0..1500, || CnfSolverAdapter::cdcl(Stop::default()));
}

/// Random clauses near the satisfiability threshold take thousands of conflicts, and so reach restarts and reduction.
#[test]
fn cdcl_solver_matches_oracle_on_long_queries() {
    let (mut counts, mut conflicts) = ([0; 2], 0);
    for seed in 0..12 {
        let (random, mut definitions) = (&mut Rng::with_seed(seed), GateDefinitions::default());
        add_random_variables(random, &mut definitions, 130, 0);
        let (mut solver, mut oracle) =
            (CnfSolverAdapter::cdcl(Stop::default()), CnfSolverAdapter::varisat(Stop::default(), false));
        let mut clauses = Vec::new();
        for round in 0..12 {
            for _ in 0..if round == 0 { 580 } else { 12 } {
                let length = 3 + usize::from(random.u8(..3) == 0);
                let variables = std::iter::repeat_with(|| Variable::new(random.usize(1..=130)).is(random.bool()));
                let clause: Vec<Literal> = variables.take(length).collect();
                solver.add_clause(&definitions, &clause, ClauseGroup::PERMANENT);
                oracle.add_clause(&definitions, &clause, ClauseGroup::PERMANENT);
                clauses.push(clause);
            }
            let assumptions = generate_literals(random, &definitions, 2);
            let query = Query::new("test", &assumptions);
            let mut in_slices = std::iter::repeat_with(|| solver.solve(&definitions, &Query { budget: 9999, ..query }));
            let result = in_slices.find(|&result| result != SolveResult::Unknown).unwrap();
            assert_eq!(result, oracle.solve(&definitions, &query), "seed {seed}");
            let holds = |clause: &[Literal]| clause.iter().any(|&literal| solver.value(literal) == Some(true));
            assert!(
                result != SolveResult::Satisfiable
                    || clauses.iter().map(Vec::as_slice).chain(assumptions.chunks(1)).all(holds)
            );
            counts[result as usize] += 1;
        }
        conflicts += solver.conflict_count();
    }
    assert!(counts.iter().all(|&count| count > 20) && conflicts > 20_000, "{counts:?} {conflicts}");
}

#[test]
fn cadical_matches_oracle() {
    check_seeds(0..100, || CnfSolverAdapter::cadical(0, Stop::default(), false));
}

/// One more pigeon than holes: unsatisfiable, and only after many conflicts.
fn build_pigeonhole_formula(holes: usize) -> (GateDefinitions, Literal) {
    let mut definitions = GateDefinitions::default();
    let in_hole: Vec<Literal> =
        (0..holes * (holes + 1)).map(|_| definitions.add_free(false, VariableOrigin::default())).collect();
    let mut constraints: Vec<Literal> =
        in_hole.chunks(holes).map(|pigeon| definitions.add_or(pigeon.iter().copied())).collect();
    for first in 0..in_hole.len() {
        constraints.extend(
            in_hole[first..]
                .iter()
                .step_by(holes)
                .skip(1)
                .map(|&second| definitions.add_or([!in_hole[first], !second])),
        );
    }
    let all = definitions.add_and(constraints);
    (definitions, all)
}

#[test]
fn a_budget_pauses_a_query_and_it_can_be_resumed() {
    fn resume(mut solver: impl Solver) {
        const BUDGET: Work = 20_000;
        let (definitions, goal) = build_pigeonhole_formula(7);
        let mut solve = || solver.solve(&definitions, &Query { budget: BUDGET, ..Query::new("test", &[goal]) });
        assert_eq!(solve(), SolveResult::Unknown);
        assert_eq!(
            std::iter::repeat_with(solve).find(|&result| result != SolveResult::Unknown),
            Some(SolveResult::Unsatisfiable)
        );
    }
    resume(CircuitSolver::new(CircuitSolverOptions::default(), Stop::default()));
    resume(CnfSolverAdapter::cdcl(Stop::default()));
    resume(CnfSolverAdapter::cadical(0, Stop::default(), false));
}

#[test]
fn a_stop_reaches_inside_a_query() {
    fn interrupt<S: Solver>(new_solver: impl Fn(Stop) -> S) {
        let ((definitions, goal), stop) = (build_pigeonhole_formula(30), Stop::default());
        let mut solver = new_solver(stop.child());
        std::thread::spawn(move || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            stop.request();
        });
        // Without the stop, neither call would ever end.
        for _ in 0..2 {
            assert_eq!(solver.solve(&definitions, &Query::new("test", &[goal])), SolveResult::Unknown);
        }
    }
    interrupt(|stop| CircuitSolver::new(CircuitSolverOptions::default(), stop));
    interrupt(CnfSolverAdapter::cdcl);
    interrupt(|stop| CnfSolverAdapter::cadical(0, stop, false));
    interrupt(|stop| CnfSolverAdapter::varisat(stop, false));
}

#[test]
fn a_proof_can_follow_a_very_long_chain() {
    let mut definitions = GateDefinitions::default();
    let [first, other] = [(); 2].map(|()| definitions.add_free(false, VariableOrigin::default()));
    let last = (0..100_000).fold(first, |so_far, _| definitions.add_or([so_far, other]));
    let mut solver = CnfSolverAdapter::cadical(0, Stop::default(), true);
    assert_eq!(solver.solve(&definitions, &Query::new("test", &[first, !last])), SolveResult::Unsatisfiable);
    assert!(solver.in_core(first) && solver.in_core(!last));
}
