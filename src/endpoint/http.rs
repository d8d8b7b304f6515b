//! One exchange with a server. Nothing outside this folder knows reqwest.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;

use super::fault::{self, Fault, FaultKind};
use super::framing::Framer;
use super::reply_builder::ReplyBuilder;
use super::services::KeyHeaders;
use super::{Model, Reach, Status, backoff, quota};

pub const LONGEST_FRAME: usize = 16 << 20;
const LONGEST_COMPLAINT: usize = 64 << 10;
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// After its finish reason, a stream owes us only the token counts.
const USAGE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Connection<'a> {
    model: &'a Model,
    client: reqwest::Client,
    headers: HeaderMap,
    listing_headers: HeaderMap,
    /// As the server last stated it.
    pub tokens_per_minute: Cell<Option<u64>>,
}

fn header_map(headers: impl Iterator<Item = (String, String)>) -> Result<HeaderMap> {
    let mut map = HeaderMap::new();
    for (name, value) in headers {
        let parsed = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
        let (name, mut value) =
            parsed.with_context(|| format!("the header `{name}` holds a character that HTTP forbids. Correct it."))?;
        value.set_sensitive(true);
        map.insert(name, value);
    }
    Ok(map)
}

impl<'a> Connection<'a> {
    pub fn new(model: &'a Model) -> Result<Self> {
        #[expect(deprecated, reason = "the other provider takes minutes longer to build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("bugreplay/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(20));
        if model.address.reach() == Reach::Loopback {
            builder = builder.no_proxy();
            if model.address.server().starts_with("http:") {
                // A machine without certificates can still use a local server.
                builder = builder.tls_certs_only([]);
            }
        }
        let headers_with = |for_key: Option<KeyHeaders>| {
            let for_key = for_key.unwrap_or(|key| vec![("authorization", format!("Bearer {key}"))]);
            let own = model.key.iter().flat_map(|key| for_key(key)).map(|(name, value)| (name.to_owned(), value));
            header_map(own.chain(model.headers.iter().cloned()))
        };
        Ok(Self {
            model,
            headers: headers_with(None)?,
            listing_headers: headers_with(model.address.service().and_then(|service| service.listing_headers))?,
            tokens_per_minute: Cell::new(None),
            client: builder.build().context("cannot set up HTTPS. Are the system's certificates installed?")?,
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let response = request.send().await.map_err(fault::of_transport)?;
        let note_limit = |headers: &HeaderMap, body: &str| {
            self.tokens_per_minute.update(|known| quota::tokens_per_minute(headers, body).or(known))
        };
        if response.status().is_success() {
            note_limit(response.headers(), "");
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let body = String::from_utf8_lossy(&read_up_to(response, LONGEST_COMPLAINT).await).into_owned();
        note_limit(&headers, &body);
        Err(fault::of_status(status, &headers, &body))
    }

    fn post(&self, url: Url, body: &Value) -> RequestBuilder {
        self.client.post(url).json(body).headers(self.headers.clone())
    }

    /// `assembly` gets whatever arrives, even if the reply fails.
    pub async fn chat(
        &self,
        body: &Value,
        builder: &mut ReplyBuilder,
        on_status: &dyn Fn(Status),
    ) -> Result<(), Fault> {
        let (patience, address) = (self.model.timeout, &self.model.address);
        let silence = || silence(patience);
        let url = if address.is_ollama() { address.ollama_url("chat") } else { address.url("chat/completions") };
        let start = Instant::now();
        let (mut deadline, mut first_text, mut last_bytes) = (start + patience, None, Duration::ZERO);
        let request = self.post(url, body);
        let mut response = timeout_at(deadline, self.send(request)).await.map_err(|_| silence())??;
        // An error under status 200 may still come with a wait.
        let wait = response
            .headers()
            .contains_key("retry-after")
            .then(|| backoff::asked_for(response.headers(), ""))
            .flatten();
        let with_wait = |fault: Fault| Fault { wait: fault.wait.or(wait), ..fault };
        let mut framer = Framer::default();
        while !builder.is_over {
            let bytes = match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(bytes))) => bytes,
                Ok(Ok(None)) => break,
                _ if builder.has_finished() => break,
                Ok(Err(error)) => return Err(fault::of_transport(error)),
                Err(_) => return Err(silence()),
            };
            let size = builder.size();
            let frames = framer.push(&bytes);
            let is_part_of_a_document = frames.is_empty() && !framer.is_events() && !bytes.trim_ascii().is_empty();
            frames.into_iter().for_each(|frame| builder.take(frame));
            last_bytes = start.elapsed();
            if builder.size() > size {
                first_text = first_text.or((framer.is_events() || address.is_ollama()).then_some(last_bytes));
                on_status(builder.status());
            }
            if builder.has_finished() {
                deadline = deadline.min(Instant::now() + USAGE_TIMEOUT);
            } else if builder.size() > size || is_part_of_a_document {
                deadline = Instant::now() + patience;
            }
            if framer.held_bytes() > LONGEST_FRAME {
                return Err(Fault::new(
                    FaultKind::Rejected,
                    format!("the reply went on past {} MiB", LONGEST_FRAME >> 20),
                ));
            }
        }
        framer.finish().into_iter().for_each(|frame| builder.take(frame));
        builder.set_times(first_text, last_bytes);
        builder.check_whole().map_err(with_wait)
    }

    /// An agent's request, in OpenAI's shape even for Ollama. The agent's own time limit bounds the wait.
    pub async fn relay(&self, body: &Value) -> Result<Response, Fault> {
        let address = &self.model.address;
        let url = address.url(if address.is_ollama() { "v1/chat/completions" } else { "chat/completions" });
        self.send(self.post(url, body)).await
    }

    /// One JSON document that should be there at once: got, or posted for if there is a body.
    pub async fn fetch(&self, url: Url, body: Option<&Value>) -> Result<Value, Fault> {
        self.fetch_within(url, body, LISTING_TIMEOUT).await
    }

    pub async fn fetch_within(&self, url: Url, body: Option<&Value>, patience: Duration) -> Result<Value, Fault> {
        let request = match body {
            Some(body) => self.post(url, body),
            None => self.client.get(url).headers(self.listing_headers.clone()),
        };
        let document = async {
            let bytes = read_up_to(self.send(request).await?, LONGEST_FRAME).await;
            serde_json::from_slice(&bytes).map_err(|_| fault::of_garbled(&String::from_utf8_lossy(&bytes)))
        };
        timeout(patience, document).await.map_err(|_| silence(patience))?
    }
}

fn silence(patience: Duration) -> Fault {
    Fault::transient(format!("nothing arrived for {} s (--timeout)", patience.as_secs_f64()))
}

async fn read_up_to(mut response: Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(bytes)) = response.chunk().await
    {
        body.extend_from_slice(&bytes);
    }
    body
}
