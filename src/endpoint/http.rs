//! One exchange with a server. Nothing outside this folder knows reqwest.

use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use super::assembly::Assembly;
use super::fault::{self, Fault};
use super::framing::Framer;
use super::{Model, Reach};
use crate::suite::answers::Reply;

const LONGEST_FRAME: usize = 16 << 20;
const LONGEST_COMPLAINT: usize = 64 << 10;
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);
/// After its finish reason, a stream owes us only the token counts.
const USAGE_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Connection<'a> {
    model: &'a Model,
    client: reqwest::Client,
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
        Ok(Self {
            model,
            client: builder.build().context("cannot set up HTTPS. Are the system's certificates installed?")?,
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Fault> {
        let request = match &self.model.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        };
        let response = request.send().await.map_err(fault::of_transport)?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Err(fault::of_status(
            status,
            &headers,
            &String::from_utf8_lossy(&read_up_to(response, LONGEST_COMPLAINT).await),
        ))
    }

    pub async fn chat(&self, body: &Value) -> Result<Reply, Fault> {
        let patience = self.model.timeout;
        let silence = || Fault::passing(format!("nothing arrived for {} s (--timeout)", patience.as_secs_f64()));
        let path = if self.model.address.is_ollama() { "api/chat" } else { "chat/completions" };
        let mut deadline = Instant::now() + patience;
        let request = self.client.post(self.model.address.url(path)).json(body);
        let mut response = timeout_at(deadline, self.send(request)).await.map_err(|_| silence())??;
        let (mut framer, mut assembly) = (Framer::default(), Assembly::default());
        while !assembly.is_over {
            let bytes = match timeout_at(deadline, response.chunk()).await {
                Ok(Ok(Some(bytes))) => bytes,
                Ok(Ok(None)) => break,
                _ if assembly.has_finished() => break,
                Ok(Err(error)) => return Err(fault::of_transport(error)),
                Err(_) => return Err(silence()),
            };
            let size = assembly.size();
            let frames = framer.push(&bytes);
            let is_part_of_a_document = frames.is_empty() && !framer.is_events() && !bytes.trim_ascii().is_empty();
            frames.into_iter().try_for_each(|frame| assembly.take(frame))?;
            if assembly.has_finished() {
                deadline = deadline.min(Instant::now() + USAGE_TIMEOUT);
            } else if assembly.size() > size || is_part_of_a_document {
                deadline = Instant::now() + patience;
            }
            if framer.held_bytes() > LONGEST_FRAME {
                return Err(Fault::new(
                    fault::Kind::Rejected,
                    format!("the reply went on past {} MiB", LONGEST_FRAME >> 20),
                ));
            }
        }
        framer.finish().into_iter().try_for_each(|frame| assembly.take(frame))?;
        assembly.into_reply()
    }

    /// The server's own description of each of its models; none if it gives no list.
    pub async fn models(&self) -> Vec<Value> {
        let (path, field) = if self.model.address.is_ollama() { ("api/tags", "models") } else { ("models", "data") };
        let listing = async {
            let response = self.send(self.client.get(self.model.address.url(path))).await.ok()?;
            let listing: Value = serde_json::from_slice(&read_up_to(response, LONGEST_FRAME).await).ok()?;
            listing[field].as_array().cloned()
        };
        timeout(LISTING_TIMEOUT, listing).await.ok().flatten().unwrap_or_default()
    }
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
