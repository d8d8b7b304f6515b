//! One tiny request, to see how an endpoint really behaves with a model's settings.

use std::cell::RefCell;

use super::{Client, Dispatcher, Exchange, Notice, RateLimiter, Status, Stop, tokens_in};

pub const PROBE_TOKENS: u32 = 16;
/// Some services refuse to reason within a smaller limit.
pub const PROBE_TOKENS_FOR_THINKING: u32 = 1100;
/// Its answer is longer than [`PROBE_TOKENS`], which shows whether the limit is kept.
const PROMPT: &str = "Count from 1 to 30.";

impl Client<'_> {
    /// The seconds that the answer took, and a sentence for each thing that was refused, adapted or miscounted.
    pub async fn probe(&self) -> Result<(f64, Vec<String>), Stop> {
        let findings = RefCell::new(Vec::new());
        let on_status = |status: Status| match status {
            Status::Notice(Notice::Adapted(part)) => findings.borrow_mut().push(format!("It refused `{part}`.")),
            Status::Notice(Notice::ReasonsAnyway) => {
                findings.borrow_mut().push("It reasoned although thinking is off.".into())
            }
            Status::Notice(Notice::HiddenTokens(count)) => findings.borrow_mut().push(format!(
                "It counted {count} tokens only in `total_tokens`. A run pays for such tokens as output."
            )),
            _ => {}
        };
        let exchange = self.ask(PROMPT, &RateLimiter::default(), &Dispatcher::new(None, &[]), &on_status).await;
        if let Some(error) = &exchange.reply.error {
            let at = self.model.address.shown();
            return Err(exchange.stop.unwrap_or_else(|| Stop::new(format!("{at} gave no answer ({error})."))));
        }
        let findings = [findings.into_inner(), self.changed_settings(&exchange), self.accounting(&exchange)].concat();
        Ok((exchange.reply.latency_s.unwrap_or(0.0), findings))
    }

    fn changed_settings(&self, Exchange { settings: sent, reply, .. }: &Exchange) -> Vec<String> {
        let (wanted, name) = (&self.model.settings, &self.model.name);
        let left_out = wanted.keys().filter(|it| !sent.contains_key(*it)).map(|it| format!("A run leaves out `{it}`."));
        let others = sent
            .iter()
            .filter(|(it, value)| wanted.get(*it) != Some(value) && !["num_ctx", "thinking"].contains(&it.as_str()));
        let others = others.map(|(it, value)| match value.as_str() {
            Some(form) => format!("A run sends `{it}` as \"{form}\"."),
            None => format!("A run sends `{it}` instead."),
        });
        let served = reply.served_model.as_ref().filter(|served| !served.contains(name) && !name.contains(*served));
        left_out.chain(others).chain(served.map(|served| format!("The answer came from `{served}`."))).collect()
    }

    fn accounting(&self, Exchange { reply, .. }: &Exchange) -> Vec<String> {
        let limit = self.model.count("max_tokens").unwrap_or(u64::MAX);
        let text_tokens =
            tokens_in([&reply.answer, &reply.reasoning].into_iter().flatten().map(String::len).sum()) as u64;
        let counts = match (reply.prompt_tokens, reply.completion_tokens) {
            (Some(1..), Some(written)) if written > limit.saturating_mul(2) => Some(format!(
                "It wrote {written} tokens under a limit of {limit}, so `max_tokens` does not bound the cost."
            )),
            (Some(1..), Some(written)) if written * 4 < text_tokens => Some(format!(
                "It counted {written} tokens for a text of about {text_tokens}, so costs will be too low."
            )),
            (Some(1..), Some(_)) => None,
            _ => Some("It did not count the tokens, so speed and cost are unknown.".into()),
        };
        let cost =
            reply.cost.is_none().then(|| "It gave no cost. `max_cost` needs `input_price` and `output_price`.".into());
        let finish =
            reply.finish_reason.is_none().then(|| "It gave no finish reason, so a cut answer cannot be told.".into());
        let rate = self.connection.tokens_per_minute.get().map(|limit| format!("It allows {limit} tokens a minute."));
        [counts, cost, finish, rate].into_iter().flatten().collect()
    }
}
