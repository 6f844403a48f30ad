//! Where requests go, with which key, and one streamed exchange.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use cocode_core::ports::Turn;
use cocode_core::settings::{AgentKind, AgentSettings, Environment};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, NoProxy, Proxy, Response, Url, redirect};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::failure::Failure;
use super::{Dialect, Question, Reader, Reply, anthropic, openai};
use crate::secrets::Secrets;
use crate::text;

const STREAM_LIMIT: usize = 128 << 20;
const ERROR_LIMIT: usize = 64 << 10;

/// An API, and what its vendor's SDK assumes where the user says nothing.
pub struct Vendor {
    pub name: &'static str,
    pub kind: AgentKind,
    pub key_variable: &'static str,
    url_variable: &'static str,
    pub(super) model_variable: &'static str,
    base_url: &'static str,
    path: &'static str,
    pub(super) model: &'static str,
    pub(super) context_window: u32,
    /// From the model, the limit of output tokens and the context window.
    pub(super) dialect: fn(String, Option<u32>, u32) -> Box<dyn Dialect>,
}

pub static VENDORS: [Vendor; 2] = [
    Vendor {
        name: "anthropic",
        kind: AgentKind::Anthropic,
        key_variable: "ANTHROPIC_API_KEY",
        url_variable: "ANTHROPIC_BASE_URL",
        model_variable: "ANTHROPIC_MODEL",
        base_url: "https://api.anthropic.com",
        path: "/v1/messages",
        model: "claude-opus-5-6",
        context_window: 200_000,
        dialect: anthropic::dialect,
    },
    Vendor {
        name: "openai",
        kind: AgentKind::Openai,
        key_variable: "OPENAI_API_KEY",
        url_variable: "OPENAI_BASE_URL",
        model_variable: "OPENAI_MODEL",
        base_url: "https://api.openai.com/v1",
        path: "/chat/completions",
        model: "gpt-5.5",
        context_window: 128_000,
        dialect: openai::dialect,
    },
];

impl Vendor {
    pub fn of(kind: AgentKind) -> Option<&'static Self> {
        VENDORS.iter().find(|vendor| vendor.kind == kind)
    }

    /// The vendor's key goes only to the address that its SDK would use, and a key that the
    /// settings name goes only to the address that they name, or else to the vendor.
    fn address_and_key<'a>(
        &self,
        settings: &'a AgentSettings,
        env: &Environment,
    ) -> Result<(Url, Option<&'a str>), String> {
        let named_key = settings.api_key_env.as_deref();
        let usual = parse_url(env.get(self.url_variable).unwrap_or(self.base_url))
            .map_err(|why| format!("{} {why}", self.url_variable));
        let url = match (&settings.base_url, named_key) {
            (Some(url), _) => parse_url(url)?,
            (None, Some(name)) if name != self.key_variable => parse_url(self.base_url)?,
            (None, _) => usual.clone()?,
        };
        let is_usual = usual.is_ok_and(|usual| usual.origin() == url.origin());
        Ok((url, named_key.or(is_usual.then_some(self.key_variable))))
    }
}

/// The error does not repeat the text, which may hold a password.
pub fn parse_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "must be a URL that starts with http:// or https://".to_owned())
}

pub struct Endpoint {
    client: Client,
    url: Url,
    /// Servers repeat a key that they refuse.
    secrets: Secrets,
    /// What to check when the key is refused.
    key_advice: String,
}

impl Endpoint {
    pub fn new(
        vendor: &Vendor,
        settings: &AgentSettings,
        env: &Environment,
    ) -> Result<Self, String> {
        let (mut url, variable) = vendor.address_and_key(settings, env)?;
        let unset = |name| format!("{name} is not set; put the provider's key in it");
        let key = variable.map(|name| env.get(name).ok_or_else(|| unset(name))).transpose()?;
        let key = key.map(|key| key.trim().to_owned());
        let key_advice = match variable {
            Some(name) => format!("check the key in {name}"),
            None => "set `api_key_env` to the variable that holds its key".to_owned(),
        };

        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let secret = |text: &str| {
            let mut value = HeaderValue::from_str(text)
                .map_err(|_| format!("the key holds a control character; {key_advice}"))?;
            value.set_sensitive(true);
            Ok::<_, String>(value)
        };
        if let Some(key) = &key {
            headers.insert("authorization", secret(&format!("Bearer {key}"))?);
        }
        if vendor.kind == AgentKind::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
            // Many gateways know only the header that Anthropic's SDK sent before.
            if let Some(key) = key.as_ref().filter(|_| url != parse_url(vendor.base_url).unwrap()) {
                headers.insert("x-api-key", secret(key)?);
            }
        }

        url.set_path(&join(url.path(), vendor.path));
        let client = client(&url, headers, env).map_err(|error| causes(&error.without_url()))?;
        let in_query = url.query_pairs().map(|(_, value)| value.into_owned());
        let secrets = Secrets::new(in_query.chain(key).chain(url.password().map(str::to_owned)));
        Ok(Self { client, url, secrets, key_advice })
    }

    /// A network may come back within half a minute; a local server that is down stays down.
    pub fn reconnections(&self) -> u32 {
        if is_loopback(&self.url) { 2 } else { 6 }
    }

    pub(super) async fn post(
        &self,
        body: String,
        reader: Box<dyn Reader>,
        question: &Question<'_>,
        turn: &dyn Turn,
    ) -> Result<Reply, Failure> {
        let exchange = async {
            let sent = self.client.post(self.url.clone()).body(body).send().await;
            let response = sent.map_err(|error| {
                Failure::Lost(format!("cannot be reached: {}", causes(&error.without_url())))
            })?;
            turn.alive();
            if response.status().is_success() {
                read_stream(response, reader, question.aloud, turn).await
            } else {
                Err(read_error(response, &self.key_advice).await)
            }
        };
        let server = self.url.origin().ascii_serialization();
        let logged =
            |why: String| format!("{server} {}", text::head(&self.secrets.hide(&why), 1000));
        exchange.await.map_err(|failure| failure.reworded(logged))
    }
}

/// Also takes a base that already holds some of `path`, as people paste them.
fn join(base: &str, path: &str) -> String {
    let base = base.trim_end_matches('/');
    let mut starts = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
    let shared = starts.rfind(|at| base.ends_with(&path[..*at])).unwrap_or(0);
    format!("{base}{}", &path[shared..])
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

fn client(url: &Url, headers: HeaderMap, env: &Environment) -> reqwest::Result<Client> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but cross-builds simply")]
    let ring = rustls::crypto::ring::default_provider();
    // It fails only if a provider is installed already.
    ring.install_default().ok();
    let origin = url.origin();
    let mut builder = Client::builder()
        .user_agent(concat!("cocode/", env!("CARGO_PKG_VERSION")))
        .default_headers(headers)
        .connect_timeout(Duration::from_secs(20))
        .redirect(redirect::Policy::custom(move |next| {
            let stays = next.url().origin() == origin && next.previous().len() < 5;
            if stays { next.follow() } else { next.stop() }
        }));
    // The engine may have been started from another shell than the one that sent this task.
    let variable = |name: &str| env.get(name).or_else(|| env.get(&name.to_uppercase()));
    if is_loopback(url) {
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
    } else if let Some(proxy) =
        variable(&format!("{}_proxy", url.scheme())).or(variable("all_proxy"))
    {
        let exceptions = variable("no_proxy").and_then(NoProxy::from_string);
        builder = builder.proxy(Proxy::all(proxy)?.no_proxy(exceptions));
    }
    builder.build()
}

async fn read_error(mut response: Response, key_advice: &str) -> Failure {
    let mut body = Vec::new();
    while body.len() < ERROR_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    let body = String::from_utf8_lossy(&body);
    Failure::of_status(response.status().as_u16(), response.headers(), &body, key_advice)
}

async fn read_stream(
    response: Response,
    mut reader: Box<dyn Reader>,
    aloud: bool,
    turn: &dyn Turn,
) -> Result<Reply, Failure> {
    let content_type = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let mut is_stream = content_type.is_none_or(|kind| kind.contains("event-stream"));
    let mut received = 0;
    let bytes = response.bytes_stream().map_err(reqwest::Error::without_url).take_while(|chunk| {
        turn.alive();
        received += chunk.as_ref().map_or(0, |chunk| chunk.len());
        std::future::ready(received <= STREAM_LIMIT)
    });
    let mut events = SseByteStream::new(Box::pin(bytes));
    let mut saw_end = false;
    while !saw_end && let Some(Ok(event)) = events.next().await {
        let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else { continue };
        is_stream = true;
        if data.trim() == "[DONE]" {
            saw_end = true;
            break;
        }
        let event: Value = serde_json::from_str(&data)
            .map_err(|error| Failure::Lost(format!("sent an event that is not JSON: {error}")))?;
        if !event["error"].is_null() {
            return Err(Failure::of_event(&event));
        }
        saw_end = event["type"] == "message_stop";
        let text = reader.read(&event);
        if aloud && !text.is_empty() {
            turn.say(text);
        }
    }
    drop(events);
    if received > STREAM_LIMIT {
        return Err(Failure::Rejected("sent a reply of more than 128 MiB".into()));
    }
    if !is_stream {
        return Err(Failure::Rejected("did not answer with a stream; check `base_url`".into()));
    }
    let cut = || Failure::Lost("closed the connection in the middle of a reply".into());
    reader.finish(saw_end).ok_or_else(cut)
}

/// reqwest's own message only says that a request failed.
fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| (*error).source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_may_hold_part_of_the_path() {
        for base in ["/", "/v1", "/v1/", "/v1/messages"] {
            assert_eq!(join(base, "/v1/messages"), "/v1/messages");
        }
        assert_eq!(join("/v1beta/openai/", "/chat/completions"), "/v1beta/openai/chat/completions");
    }

    #[test]
    fn a_key_goes_only_to_the_address_that_it_was_set_for() {
        let target = |base_url: Option<&str>, key: Option<&str>, gateway: &str| {
            let settings = AgentSettings {
                base_url: base_url.map(Into::into),
                api_key_env: key.map(Into::into),
                ..AgentSettings::of_kind(AgentKind::Openai)
            };
            let env = Environment([("OPENAI_BASE_URL".into(), gateway.into())].into());
            let (url, key) = VENDORS[1].address_and_key(&settings, &env).unwrap();
            format!("{} {}", url.host_str().unwrap(), key.unwrap_or("-"))
        };
        let (gateway, other) = ("https://gateway.test", Some("https://other.test"));
        assert_eq!(target(None, None, ""), "api.openai.com OPENAI_API_KEY");
        assert_eq!(target(None, None, gateway), "gateway.test OPENAI_API_KEY");
        assert_eq!(target(other, None, ""), "other.test -");
        assert_eq!(target(other, Some("MINE"), gateway), "other.test MINE");
        assert_eq!(target(None, Some("MINE"), gateway), "api.openai.com MINE");
    }
}
