//! `bugreplay models`.

use anyhow::Result;
use clap::Args;

use crate::cli::output::terminal::{cell, counted, error, note, say_json, table};
use crate::cli::{Context, Exit};
use crate::endpoint::{Client, ListedModel};
use crate::run::model_choice::ModelChoice;

#[derive(Args)]
pub struct Flags {
    /// Only models whose id holds this text
    text: Option<String>,
    /// A base URL, or a preset such as ollama or openrouter [default: EVAL_ENDPOINT]
    #[arg(long, value_name = "URL|PRESET")]
    endpoint: Option<String>,
    /// Take the endpoint and key of this [models.NAME] entry
    #[arg(short, long, value_name = "NAME")]
    model: Option<String>,
    /// Only models that are known to be free
    #[arg(long)]
    free: bool,
}

pub fn run(context: &Context, flags: Flags) -> Result<Exit> {
    let name = flags.model.unwrap_or_default();
    let model = ModelChoice::of_endpoint(flags.endpoint).model_without_key_check(&name, &context.settings)?;
    let mut offers = match crate::cli::runtime()?.block_on(Client::new(&model, 0)?.offers()) {
        Ok(offers) => offers,
        Err(stop) => {
            error(stop.cause);
            return Ok(Exit::BadInput);
        }
    };
    let (all, text) = (offers.len(), flags.text.unwrap_or_default().to_lowercase());
    offers.retain(|offer| offer.id.to_lowercase().contains(&text) && (!flags.free || offer.free == Some(true)));
    if context.json {
        offers.iter().for_each(say_json);
        return Ok(Exit::Done);
    }
    if !offers.is_empty() {
        let row = |offer: &ListedModel| {
            let context = offer.context.map_or("-".into(), |tokens| tokens.to_string());
            let notes = offer.quantization.iter().map(String::as_str).chain(offer.remote.then_some("in the cloud"));
            vec![cell(&offer.id), cell(context), cell(price(offer)), cell(notes.collect::<Vec<_>>().join(", "))]
        };
        table(["model", "context", "price per million tokens", "notes"], offers.iter().map(row));
    }
    note(format!("{} of {} at {}.", offers.len(), counted(all, "model"), model.address.shown()));
    Ok(Exit::Done)
}

fn price(offer: &ListedModel) -> String {
    match (offer.free, offer.input_price.zip(offer.output_price)) {
        (Some(true), _) => "free".into(),
        (_, Some((input, output))) => format!("${input} in, ${output} out"),
        _ => "-".into(),
    }
}
