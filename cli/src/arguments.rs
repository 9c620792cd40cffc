//! What the user asks for.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wgpu_barrier_shader::report::Rule;

/// Finds races in WGSL compute shaders.
#[derive(clap::Parser)]
#[command(name = "wgpu-barrier", version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) task: Task,
}

#[derive(clap::Subcommand)]
pub(crate) enum Task {
    /// Checks each compute entry point for races
    #[command(after_help = "\
Only races that were seen are reported, so a shader that passes may still have one.
Exits with 0 if there is no error, 1 if there is one, and 2 if the command is misused.")]
    Check(CheckArguments),
}

#[derive(clap::Args)]
pub(crate) struct CheckArguments {
    /// Shaders, or folders to search for *.wgsl
    #[arg(required = true, value_name = "FILE")]
    pub(crate) paths: Vec<PathBuf>,
    /// Prints a line of JSON for each entry point
    #[arg(long)]
    pub(crate) json: bool,
    /// Checks only the entry points of this name; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    pub(crate) entries: Vec<String>,
    /// Takes it that every dispatch has exactly one workgroup
    #[arg(long)]
    pub(crate) one_workgroup: bool,
    /// Accepts the findings of this rule; may be repeated
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', value_parser = rule_parser())]
    pub(crate) allowed: Vec<Rule>,
}

impl CheckArguments {
    pub(crate) fn selects(&self, entry: &str) -> bool {
        self.entries.is_empty() || self.entries.iter().any(|name| name == entry)
    }
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALLOWABLE.map(Rule::name)).try_map(|name| {
        Rule::ALLOWABLE.into_iter().find(|rule| rule.name() == name).ok_or("no such rule")
    })
}
