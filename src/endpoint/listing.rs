//! What an endpoint offers.

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::fault::{Fault, FaultKind};
use super::{Client, Reach, Stop};

const MOST_PAGES: usize = 50;

#[derive(Debug, Serialize)]
pub struct ListedModel {
    pub id: String,
    /// In tokens.
    pub context: Option<u64>,
    /// None if the endpoint does not say.
    pub free: Option<bool>,
    /// US dollars for a million tokens.
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    pub quantization: Option<String>,
    pub digest: Option<String>,
    /// A local Ollama passes its requests on to another host.
    pub remote: bool,
}

impl ListedModel {
    fn of(listed: &Value, is_local: bool) -> Option<Self> {
        let id = [&listed["id"], &listed["name"]].into_iter().find_map(Value::as_str)?.to_owned();
        let provider = &listed["providers"][0];
        let names = ["context_length", "context_window", "max_context_length", "max_model_len", "max_input_tokens"];
        let context = (names.iter().map(|name| &listed[name]))
            .chain([&listed["meta"]["n_ctx"], &provider["context_length"]])
            .find_map(Value::as_u64);
        let price = |per_token: &str, per_million: &str| {
            let own = &listed["pricing"][per_token];
            let own =
                own.as_f64().or_else(|| own.as_str()?.parse().ok()).map(|price: f64| (price * 1e12).round() / 1e6);
            // OpenRouter's routers have a price of -1.
            own.or(provider["pricing"][per_million].as_f64()).filter(|price| *price >= 0.0)
        };
        let (input_price, output_price) = (price("prompt", "input"), price("completion", "output"));
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let remote = text(&listed["remote_host"]).is_some();
        let free = input_price.zip(output_price).map(|(input, output)| input + output == 0.0);
        Some(Self {
            free: free.or((id.ends_with(":free") || is_local && !remote).then_some(true)),
            quantization: text(&listed["details"]["quantization_level"]),
            digest: text(&listed["digest"]),
            id,
            context,
            input_price,
            output_price,
            remote,
        })
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        [self.id.as_str(), self.id.trim_end_matches(":latest")].iter().any(|id| id.eq_ignore_ascii_case(name))
    }
}

impl Client<'_> {
    pub(super) async fn listing(&self) -> Result<Vec<ListedModel>, Fault> {
        let address = &self.model.address;
        let url = if address.is_ollama() { address.ollama_url("tags") } else { address.url("models") };
        let is_local = address.preset.is_some() && address.reach() != Reach::Public;
        let (mut offers, mut page) = (Vec::new(), url.clone());
        for _ in 0..MOST_PAGES {
            let listing = self.connection.fetch(page.clone(), None).await?;
            let all = [&listing["data"], &listing["models"], &listing].into_iter().find_map(Value::as_array);
            let all = all.ok_or_else(|| Fault::new(FaultKind::BadPath, "the reply is no list of models".into()))?;
            offers.extend(all.iter().filter_map(|listed| ListedModel::of(listed, is_local)));
            let Some(last) = listing["last_id"].as_str().filter(|_| listing["has_more"] == true) else { break };
            page = url.clone();
            page.query_pairs_mut().append_pair("after_id", last);
        }
        Ok(offers)
    }

    /// In tokens, if the endpoint says.
    pub async fn context_size(&self) -> Option<u64> {
        if self.model.address.is_ollama() {
            return Some(self.context.get());
        }
        self.listing().await.ok()?.iter().find(|offer| offer.is_named(&self.model.name))?.context
    }

    /// By name.
    pub async fn offers(&self) -> Result<Vec<ListedModel>, Stop> {
        let mut offers = match self.listing().await {
            Ok(offers) => offers,
            Err(fault) => return Err(self.stop_for(&fault).await.unwrap_or_else(|| self.outage(&fault))),
        };
        if self.model.address.is_ollama() {
            let contexts = join_all(offers.iter().map(|offer| self.trained_context(&offer.id))).await;
            offers.iter_mut().zip(contexts).for_each(|(offer, context)| offer.context = context);
        }
        offers.iter_mut().for_each(|offer| offer.id = self.secrets.in_answer(&offer.id));
        offers.sort_by(|a, b| a.id.cmp(&b.id));
        offers.dedup_by(|a, b| a.id == b.id);
        Ok(offers)
    }

    /// The most that an Ollama model can be given; a higher `num_ctx` is lowered silently.
    pub(super) async fn trained_context(&self, name: &str) -> Option<u64> {
        let url = self.model.address.ollama_url("show");
        let shown = self.connection.fetch(url, Some(&json!({ "model": name }))).await.ok()?;
        let facts = &shown["model_info"];
        let own = facts["general.architecture"].as_str().and_then(|kind| facts.get(format!("{kind}.context_length")));
        own.or_else(|| Some(facts.as_object()?.iter().find(|(name, _)| name.ends_with(".context_length"))?.1))?.as_u64()
    }
}
