//! The options that say how properties are decided.

use std::time::Duration;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use latchproof::{EngineKind, InterpolantKind, Options, SatKind, Techniques, list_parameters};

const INTERPOLANT_NAMES: &[(&str, InterpolantKind)] = &[
    ("mcmillan", InterpolantKind::McMillan),
    ("pudlak", InterpolantKind::Pudlak),
    ("dual", InterpolantKind::Dual),
    ("weakest", InterpolantKind::Weakest),
];

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchArguments {
    /// What decides the properties
    #[arg(long, value_parser = create_name_parser(EngineKind::NAMES), default_value = "auto")]
    engine: EngineKind,
    /// The SAT solver [default: the fastest for each engine]
    #[arg(long, value_parser = create_name_parser(SatKind::NAMES))]
    sat: Option<SatKind>,
    /// Which interpolants to take; weakest is for teaching and small circuits
    #[arg(long, value_parser = create_name_parser(INTERPOLANT_NAMES), default_value = "mcmillan")]
    interpolant: InterpolantKind,
    /// The most steps before interpolation's split
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    prefix: u16,
    /// The threads to use; a run on one repeats exactly [default: one for each core; in a suite, 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// Report the properties that are unsolved after this time as unknown
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// The memory limit; near it, the engine that uses the most is dropped
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: Option<u32>,
    /// The last step, frame or bound to go to
    #[arg(long, value_name = "K")]
    max_depth: Option<u32>,
    /// The millions of units of work after which to stop; unlike --timeout it repeats exactly
    #[arg(long, value_name = "MILLIONS")]
    max_work: Option<u32>,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Skip the check of the evidence, for timing against tools that do not check
    #[arg(long)]
    no_verify: bool,
    /// Set a technique or parameter, as in pdr.ctg=off; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting, long_help = describe_settings())]
    set: Vec<(String, String)>,
}

fn create_name_parser<T: Copy + Send + Sync>(names: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    let find_value = |text: String| names.iter().find(|(name, _)| *name == text).expect("clap has checked the name").1;
    PossibleValuesParser::new(names.iter().map(|&(name, _)| name)).map(find_value)
}

fn find_name<T: PartialEq>(names: &[(&str, T)], value: T) -> String {
    names.iter().find(|(_, other)| *other == value).expect("the value was parsed from a name").0.into()
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

fn parse_setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE; --help lists the names")?;
    match Options::default().set(name, value) {
        Ok(()) => Ok((name.into(), value.into())),
        Err(error) => Err(format!("{error}; --help lists the settings")),
    }
}

fn describe_settings() -> String {
    let mut text = String::from(
        "Set a technique or parameter, as in pdr.ctg=off; may be repeated\n\nTechniques, on or off. All are on by default:",
    );
    text.extend(Techniques::ALL.iter().map(|(name, description)| format!("\n  {name:<24} {description}")));
    text.push_str("\n\nParameters, with their defaults:");
    for parameter in list_parameters() {
        text.push_str(&format!(
            "\n  {:<44} {}",
            format!("{}={}", parameter.name, parameter.default),
            parameter.description
        ));
    }
    text
}

pub fn count_available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl SearchArguments {
    /// The options as `check` takes them, without the limits and what is the default. A suite's
    /// results are to repeat, so it uses one thread unless it is told otherwise.
    pub fn to_check_arguments(&self) -> Vec<String> {
        let number = |number: u32| number.to_string();
        let values = [
            ("engine", Some(find_name(EngineKind::NAMES, self.engine)).filter(|engine| engine != "auto")),
            ("sat", self.sat.map(|sat| find_name(SatKind::NAMES, sat))),
            ("interpolant", Some(find_name(INTERPOLANT_NAMES, self.interpolant)).filter(|system| system != "mcmillan")),
            ("prefix", (self.prefix != 1).then(|| self.prefix.to_string())),
            ("threads", Some(self.threads.unwrap_or(1).to_string())),
            ("max-depth", self.max_depth.map(number)),
            ("max-work", self.max_work.map(number)),
            ("seed", (self.seed != 0).then(|| self.seed.to_string())),
        ];
        let values = values.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        let settings = self.set.iter().map(|(name, value)| format!("--set={name}={value}"));
        values.chain(settings).chain(self.no_verify.then(|| "--no-verify".into())).collect()
    }

    /// The options for all properties. The time limit is left out: it counts from the start of the process.
    pub fn options(&self) -> Options {
        let mut options = Options {
            engine: self.engine,
            sat: self.sat,
            interpolant: self.interpolant,
            prefix: self.prefix.into(),
            threads: self.threads.map_or_else(count_available_threads, usize::from),
            memory: self.memory.map(|mebibytes| (mebibytes as usize).saturating_mul(1 << 20)),
            max_depth: self.max_depth.map(|depth| depth as usize),
            max_work: self.max_work.map(|millions| u64::from(millions) * 1_000_000),
            seed: self.seed,
            verify: !self.no_verify,
            ..Options::default()
        };
        for (name, value) in &self.set {
            options.set(name, value).expect("parse_setting has validated the setting");
        }
        options
    }
}
