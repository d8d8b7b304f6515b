//! `bugreplay completions`, `man` and `schema`: what a shell, a manual and an editor need.

use anyhow::Result;
use clap::{Args, Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::output::terminal::{note, say};
use crate::cli::{Context, Exit};
use crate::suite::schema;

#[derive(Clone, Copy, ValueEnum)]
enum SchemaKind {
    Case,
    Settings,
    Results,
}

#[derive(Args)]
pub struct SchemaFlags {
    /// Print the schema of this kind of file
    #[arg(required_unless_present = "install", conflicts_with = "install")]
    file: Option<SchemaKind>,
    /// Write all three schemas to schemas/ in the suite, and configure editors to use them
    #[arg(long)]
    install: bool,
}

pub fn completions(mut program: Command, shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "bugreplay", &mut script);
    say(String::from_utf8(script)?.trim_end());
    Ok(Exit::Done)
}

/// One page with every command.
pub fn man(program: Command) -> Result<Exit> {
    let (program, mut page) = (program.disable_help_subcommand(true), Vec::new());
    let top = Man::new(program.clone());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    for command in program.get_subcommands().filter(|command| !command.is_hide_set()) {
        let name = format!("bugreplay {}", command.get_name());
        let (own, mut part) = (Man::new(command.clone().bin_name(&name).disable_help_flag(true)), Vec::new());
        own.render_synopsis_section(&mut part)?;
        own.render_description_section(&mut part)?;
        if command.get_arguments().next().is_some() {
            own.render_options_section(&mut part)?;
        }
        own.render_extra_section(&mut part)?;
        let part = String::from_utf8(part)?.replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
        page.extend(format!(".SH \"{}\"\n{part}", name.to_uppercase()).bytes());
    }
    say(String::from_utf8(page)?.trim_end());
    Ok(Exit::Done)
}

pub fn schema(context: &Context, flags: SchemaFlags) -> Result<Exit> {
    match flags.file {
        Some(SchemaKind::Case) => say(schema::CASE.text().trim_end()),
        Some(SchemaKind::Settings) => say(schema::SETTINGS.text().trim_end()),
        Some(SchemaKind::Results) => say(schema::RESULTS.text().trim_end()),
        None => {
            let others = schema::install(&context.suite)?;
            note(format!(
                "Wrote {}/, where editors find it through .taplo.toml and .vscode/settings.json.",
                context.suite.path("schemas").display()
            ));
            others.iter().for_each(|name| {
                note(format!("{name} was there already and is left as it is. Name the schemas in it."))
            });
        }
    }
    Ok(Exit::Done)
}
