//! `bugreplay run --dry-run`: what would be sent where.

use std::collections::BTreeMap;

use serde_json::json;

use super::terminal::{counted, say, say_json};
use crate::cli::Context;
use crate::endpoint::tokens_in;
use crate::run::Job;

pub fn describe(context: &Context, jobs: &[Job]) {
    let mut by_quota = BTreeMap::new();
    for job in jobs {
        describe_one(context, job);
        if let Some((model, quota)) = job.who.model().and_then(|model| Some((model, model.quota()?))) {
            by_quota.entry(model.lane()).or_insert((model, quota, 0)).2 += job.plan.questions.len();
        }
    }
    for (model, quota, requests) in by_quota.into_values().filter(|_| !context.json) {
        say(format!(
            "That is {} against the {} a day that free models share at {} ({}): {}.",
            counted(requests, "request"),
            quota.per_day,
            model.address.host(),
            quota.note,
            counted(requests.div_ceil(quota.per_day), "day")
        ));
    }
}

fn describe_one(context: &Context, job: &Job) {
    let (label, questions, model) = (job.who.label.as_str(), &job.plan.questions, job.who.model());
    let tokens = tokens_in(questions.iter().map(|question| question.case.prompt.len()).sum());
    if context.json {
        let origin = job.who.origin();
        let cases: Vec<&str> = questions.iter().map(|question| question.case.id.as_str()).collect();
        return say_json(&json!({
            "label": label, "model": origin.model, "endpoint": origin.endpoint, "new_run": job.plan.is_new_run,
            "requests": model.map_or(0, |_| questions.len()), "prompt_tokens": tokens, "cases": cases,
            "daily_quota": model.and_then(|model| model.quota()).map(|quota| quota.per_day),
        }));
    }
    if let Some(agent) = job.who.agent() {
        let relay = model.map_or("with no endpoint".into(), |model| {
            format!("which may send any file of its folder to {}", model.address.shown())
        });
        let network = if agent.has_network { ", and with an open network" } else { "" };
        return say(format!(
            "{label}: would give {} to {}, {relay}{network}.",
            counted(questions.len(), "task"),
            agent.launch.name()
        ));
    }
    let Some(model) = model else { return say(format!("{label}: a control, so nothing would be sent.")) };
    let mut line = format!(
        "{label}: would send {} (about {tokens} tokens) for `{}` to {}",
        counted(questions.len(), "request"),
        model.name,
        model.address.shown()
    );
    line.extend(model.address.proxy().map(|proxy| format!(" through the proxy {}", proxy.host())));
    line.extend(model.is_ollama_cloud().then_some(" and on to Ollama's cloud"));
    line.extend(model.key.as_ref().and(model.key_env.as_ref()).map(|name| format!(", with the key in {name}")));
    line.extend(job.plan.follows_answers.then_some(", as a new run"));
    let minutes = model.spacing().as_secs_f64() * questions.len() as f64 / 60.0;
    line.extend((minutes >= 1.0).then(|| format!(", over at least {minutes:.0} min")));
    say(format!("{line}."));
    for case in questions.iter().filter(|question| question.attempt == 1).map(|question| question.case) {
        let paths = case.shown_paths().collect::<Vec<_>>().join(", ");
        say(format!("  {}  {paths}", case.id).trim_end());
    }
}
