//! Where requests go.

use std::net::IpAddr;

use anyhow::{Result, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::services::{self, Service};
use crate::suite::did_you_mean;

const OLLAMA_PORT: u16 = 11434;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Loopback,
    Private,
    Public,
}

#[derive(Clone, Debug)]
pub struct Address {
    /// Without a slash at its end. It may hold credentials.
    base: Url,
    pub preset: Option<&'static Service>,
}

impl Address {
    /// A preset's name, a base URL, or the whole URL of `/chat/completions`.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(preset) = services::named(text) {
            let host = std::env::var("OLLAMA_HOST").ok().filter(|host| preset.is_ollama() && !host.trim().is_empty());
            let base = host.map_or_else(|| Ok(Url::parse(preset.base)?), |host| ollama_base(&host))?;
            return Ok(Self { base, preset: Some(preset) });
        }
        if !text.contains([':', '/', '.']) {
            let names = services::ALL.iter().map(|preset| preset.name);
            let all = names.clone().collect::<Vec<_>>().join(", ");
            bail!("`{text}` is no URL and no preset.{} The presets are {all}.", did_you_mean(text, names));
        }
        // The text is not repeated, since it may hold a password.
        let mut base =
            Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                anyhow!(
                    "this is not a URL that starts with http:// or https://. Write it like http://localhost:8080/v1."
                )
            })?;
        let path = base.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        base.set_path(&path);
        base.set_fragment(None);
        Ok(Self { base, preset: None })
    }

    pub fn is_ollama(&self) -> bool {
        self.preset.is_some_and(Service::is_ollama)
    }

    /// Whose dialect is spoken here. Unlike `preset`, it has no say in which key is sent.
    pub fn service(&self) -> Option<&'static Service> {
        self.preset.or_else(|| services::at_host(self.host()))
    }

    /// The proxy that the environment puts on the way. Loopback is always reached directly.
    pub fn proxy(&self) -> Option<Self> {
        let target = self.server().parse().ok().filter(|_| self.reach() != Reach::Loopback)?;
        let proxy = Matcher::from_system().intercept(&target)?;
        Self::parse(&format!("http://{}", proxy.uri().host()?)).ok()
    }

    /// The same for every spelling of one server.
    pub(super) fn machine(&self) -> String {
        let host = if self.reach() == Reach::Loopback { "localhost" } else { self.host() };
        format!("{host}:{}", self.base.port_or_known_default().unwrap_or(0))
    }

    pub fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    /// The scheme, host and port.
    pub fn server(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// The base URL without credentials or query.
    pub fn shown(&self) -> String {
        format!("{}{}", self.server(), self.base.path().trim_end_matches('/'))
    }

    /// As shown, with the parts of its query that are known to be no secret.
    pub fn to_retype(&self) -> String {
        let plain = self.base.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| is_plain(pair));
        format!("{}?{}", self.shown(), plain.collect::<Vec<_>>().join("&")).trim_end_matches('?').to_owned()
    }

    pub fn reach(&self) -> Reach {
        match self.base.host() {
            Some(Host::Ipv4(address)) => reach_of(address.into()),
            Some(Host::Ipv6(address)) => reach_of(address.to_canonical()),
            Some(Host::Domain(name)) => reach_of_name(name.trim_end_matches('.')),
            None => Reach::Public,
        }
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", self.base.path().trim_end_matches('/')));
        url
    }

    /// A path of Ollama's native API, also where the address is that of its OpenAI one.
    pub(super) fn ollama_url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/api/{path}", self.base.path().trim_end_matches('/').trim_end_matches("/v1")));
        url
    }

    /// The parts of the URL that could be a key.
    pub(super) fn secrets(&self) -> Vec<String> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (self.base.username(), self.base.password());
        let basic = BASE64_STANDARD.encode(format!("{}:{}", decoded(user), decoded(password.unwrap_or_default())));
        let pairs = self.base.query().into_iter().flat_map(|query| query.split('&')).filter(|pair| !is_plain(pair));
        let written = pairs.filter_map(|pair| Some(pair.split_once('=')?.1)).chain([password.unwrap_or(user)]);
        let has_login = !user.is_empty() || password.is_some();
        written.flat_map(|text| [text.to_owned(), decoded(text)]).chain(has_login.then_some(basic)).collect()
    }
}

fn is_plain(parameter: &str) -> bool {
    parameter.split('=').next().is_some_and(|name| name.ends_with("version"))
}

/// As Ollama reads it: the scheme, the host and the port are each optional.
fn ollama_base(host: &str) -> Result<Url> {
    let host = host.trim();
    let has_scheme = host.contains("://");
    let text = match host {
        _ if has_scheme => host.to_owned(),
        _ if host.starts_with(':') => format!("http://127.0.0.1{host}"),
        _ => format!("http://{host}"),
    };
    let mut url = Url::parse(&text).map_err(|fault| anyhow!("OLLAMA_HOST: {fault}. Write it like 127.0.0.1:11434."))?;
    if !has_scheme && url.port().is_none() && !host.ends_with(":80") {
        let _ = url.set_port(Some(OLLAMA_PORT));
    }
    Ok(url)
}

fn reach_of(address: IpAddr) -> Reach {
    let is_private = match address {
        // 100.64.0.0/10 is what mesh VPNs hand out.
        IpAddr::V4(v4) => v4.is_private() || v4.is_link_local() || v4.octets()[0] == 100 && v4.octets()[1] & 0xc0 == 64,
        IpAddr::V6(v6) => v6.is_unique_local() || v6.is_unicast_link_local(),
    };
    match address {
        _ if address.is_loopback() || address.is_unspecified() => Reach::Loopback,
        _ if is_private => Reach::Private,
        _ => Reach::Public,
    }
}

/// By its spelling, since looking a name up would already tell someone of it.
fn reach_of_name(name: &str) -> Reach {
    if name == "localhost" || name.ends_with(".localhost") {
        Reach::Loopback
    } else if !name.contains('.') || [".local", ".internal", ".lan", ".home.arpa"].iter().any(|end| name.ends_with(end))
    {
        Reach::Private
    } else {
        Reach::Public
    }
}
