//! What only Ollama can be asked: which release a name stands for, to load it afresh, and whether it cut a prompt.

use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::fault::{Fault, FaultKind};
use super::listing::ListedModel;
use super::{Client, Reach};
use crate::suite::settings;

const LONGEST_UNLOAD: Duration = Duration::from_secs(30);
const ROOM_FOR_A_REPLY: u64 = 4096;

/// A context with room for the longest prompt and its reply. Few sizes, since a new one reloads the model.
pub fn context_for(longest_prompt_bytes: usize, max_tokens: Option<u64>) -> u64 {
    let prompt_tokens = longest_prompt_bytes as u64 * 2 / 5;
    (prompt_tokens + max_tokens.unwrap_or(ROOM_FOR_A_REPLY)).next_power_of_two().max(4096)
}

impl Client<'_> {
    /// Ollama's entry for the model, if this is Ollama and has it. It also settles the size of the context.
    pub async fn identify(&self) -> Result<Option<ListedModel>> {
        let model = self.model;
        // Behind a URL there may be an Ollama too, with a cloud model under a name of the user's.
        let may_be_cloud = model.local_only && model.address.preset.is_none() && model.address.reach() != Reach::Public;
        let offer = if model.address.is_ollama() {
            self.listing().await.unwrap_or_default().into_iter().find(|offer| offer.is_named(&model.name))
        } else {
            None
        };
        let is_remote = match &offer {
            Some(offer) => offer.remote,
            None => may_be_cloud && self.entry_in("tags").await.is_some_and(|entry| entry["remote_host"].is_string()),
        };
        if model.local_only && is_remote {
            bail!(
                "`{}` runs in Ollama's cloud, and {} has `local_only = true`. Choose a local model, or change that setting.",
                model.name,
                settings::FILE
            );
        }
        if offer.is_some()
            && let Some(trained) = self.trained_context(&model.name).await
        {
            self.context.set(self.context.get().min(trained));
            self.largest_context.set(model.count("num_ctx").unwrap_or(trained).min(trained));
        }
        Ok(offer)
    }

    /// The model in one of Ollama's lists: `tags` for the installed ones, `ps` for the loaded.
    async fn entry_in(&self, list: &str) -> Option<Value> {
        let listed = self.connection.fetch(self.model.address.ollama_url(list), None).await.ok()?;
        let names = [self.model.name.to_lowercase(), format!("{}:latest", self.model.name.to_lowercase())];
        let is_ours = |entry: &&Value| entry["name"].as_str().is_some_and(|name| names.contains(&name.to_lowercase()));
        listed["models"].as_array()?.iter().find(is_ours).cloned()
    }

    /// Unloads the model and loads it again. Returns the seconds that loading took.
    pub async fn start_cold(&self) -> Option<f64> {
        let url = || self.model.address.ollama_url("chat");
        let unload = json!({ "model": self.model.name, "messages": [], "keep_alive": 0, "stream": false });
        self.connection.fetch(url(), Some(&unload)).await.ok()?;
        // Ollama replies before the model is gone.
        let deadline = Instant::now() + LONGEST_UNLOAD;
        while self.entry_in("ps").await.is_some() {
            if Instant::now() > deadline {
                return None;
            }
            sleep(Duration::from_millis(100)).await;
        }
        // With the options and the `shift` of the real requests, which would otherwise load it once more.
        let mut load = super::Request::new(self.model, "", &Default::default(), self.context.get()).body;
        load.as_object_mut()?.retain(|field, _| ["model", "options", "shift", "truncate"].contains(&field.as_str()));
        (load["messages"], load["stream"]) = (json!([]), false.into());
        let start = Instant::now();
        self.connection.fetch_within(url(), Some(&load), self.model.timeout).await.ok()?;
        Some(super::seconds(start.elapsed()))
    }

    /// Ollama's OpenAI API cuts a long prompt and says nothing. If it did, this is the fault that it should have given.
    pub(super) async fn cut_by_ollama(&self, messages: &Value, prompt_tokens: u64) -> Option<Fault> {
        let context = self.context_that_cut(messages, prompt_tokens).await?;
        let cause = format!("Ollama's OpenAI API cut it to a context size of {context}; raise OLLAMA_CONTEXT_LENGTH");
        Some(Fault { body: cause.clone(), ..Fault::new(FaultKind::TooLong, cause) })
    }

    async fn context_that_cut(&self, messages: &Value, prompt_tokens: u64) -> Option<u64> {
        let context = self.entry_in("ps").await?["context_length"].as_u64()?;
        if prompt_tokens >= context {
            return Some(context);
        }
        // Later versions keep about half of the context, so only the native API can tell.
        if prompt_tokens * 5 / 2 < context {
            return None;
        }
        let options = json!({ "num_predict": 1, "num_ctx": context });
        let probe = json!({
            "model": self.model.name, "messages": messages, "options": options,
            "truncate": false, "shift": false, "stream": false,
        });
        let url = self.model.address.ollama_url("chat");
        let fault = self.connection.fetch_within(url, Some(&probe), self.model.timeout).await.err()?;
        (fault.kind == FaultKind::TooLong).then_some(context)
    }
}
