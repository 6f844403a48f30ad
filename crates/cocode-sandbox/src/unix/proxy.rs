//! A confined child's only way to the network: an HTTP proxy that holds the allow-list, and
//! plain forwards for the loopback ports on that list.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cocode_core::ports::{Denial, DenialSink, Grants};
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncWriteExt, BufReader, Interest};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::task::JoinSet;
use url::Url;

use super::request::{Request, read_head};
use super::{lifeline, supervisor};
use crate::policy::{Host, Hosts, Policy};

/// Where the child has a loopback of its own, listed ports need forwarding.
const OWN_LOOPBACK: bool = cfg!(target_os = "linux");
const CONNECTION_LIMIT: usize = 128;
const SETUP_TIME: Duration = Duration::from_secs(30);

pub struct Network {
    hosts: Hosts,
    /// The user's own proxy, and the names that go round it.
    upstream: Option<Url>,
    direct: Vec<String>,
    denied: DenialSink,
}

impl Network {
    pub fn new(policy: &Policy, grants: &Grants, denied: DenialSink) -> Self {
        let mut hosts = policy.hosts.clone();
        hosts.add(&grants.hosts);
        let first_of = |names: &[&str]| names.iter().find_map(|name| policy.env.get(name));
        let upstream = first_of(&["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"])
            .map(|url| if url.contains("://") { url.to_owned() } else { format!("http://{url}") })
            .and_then(|url| Url::parse(&url).ok());
        let direct = first_of(&["no_proxy", "NO_PROXY"]).unwrap_or_default().split_terminator(',');
        let direct = direct.map(|name| name.trim().trim_start_matches(['*', '.']).to_lowercase());
        Self { hosts, upstream, direct: direct.collect(), denied }
    }

    fn forwards(&self) -> impl Iterator<Item = (SocketAddr, &Host)> {
        let listed = self.hosts.entries().filter(|_| OWN_LOOPBACK);
        listed.filter_map(|host| Some((SocketAddr::new(host.loopback()?, host.port?), host)))
    }

    /// The proxy comes last, so that it cannot take the port of a forward.
    pub(super) fn listen_addresses(&self) -> String {
        self.forwards().map(|(address, _)| format!("{address},")).collect::<String>()
            + supervisor::PROXY
    }

    /// Serves each listener that the supervisor hands over, until this future is dropped.
    pub(super) async fn serve(self, lifeline: &UnixStream) {
        let network = Arc::new(self);
        let mut listeners = JoinSet::new();
        let receive = || lifeline.async_io(Interest::READABLE, || lifeline::receive(lifeline));
        while let Ok(Some(fd)) = receive().await {
            listeners.spawn(network.clone().accept(fd.into()));
        }
    }

    async fn accept(self: Arc<Self>, listener: std::net::TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        let forward = self.forwards().find(|(own, _)| *own == address).map(|(_, h)| h.name.clone());
        let listener = TcpListener::from_std(listener)?;
        let mut connections = JoinSet::new();
        loop {
            while connections.try_join_next().is_some() {}
            if connections.len() >= CONNECTION_LIMIT {
                connections.join_next().await;
            }
            let Ok((mut child, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let (network, forward) = (self.clone(), forward.clone());
            connections.spawn(async move {
                child.set_nodelay(true)?;
                let Some(name) = forward else { return network.proxy(child).await };
                let mut server = connect(&name, address.port(), |_| true).await?;
                tokio::io::copy_bidirectional(&mut child, &mut server).await.map(drop)
            });
        }
    }

    async fn proxy(&self, child: TcpStream) -> io::Result<()> {
        let mut child = BufReader::new(child);
        let mut server = match tokio::time::timeout(SETUP_TIME, self.open(&mut child)).await? {
            Ok(server) => server,
            Err(error) => {
                let status = match error.kind() {
                    io::ErrorKind::PermissionDenied => "403 Forbidden",
                    io::ErrorKind::InvalidData => "400 Bad Request",
                    _ => "502 Bad Gateway",
                };
                let body = format!("cocode: {error}\n");
                let head = format!("Content-Length: {}\r\nConnection: close", body.len());
                let response = format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}");
                return child.write_all(response.as_bytes()).await;
            }
        };
        tokio::io::copy_bidirectional(&mut child, &mut server).await.map(drop)
    }

    /// Reads the child's request, and passes it on or answers it, so that only bytes are left.
    async fn open(&self, child: &mut BufReader<TcpStream>) -> io::Result<TcpStream> {
        let request = Request::read(&mut *child).await?;
        let (host, port) = (&request.host, request.port);
        if !self.hosts.entries().any(|entry| entry.covers(&host.name, port)) {
            let port = Some(port).filter(|port| !matches!(port, 80 | 443));
            let host = Host { name: host.name.clone(), port }.to_string();
            let text =
                format!("{host} is not in allowed_hosts; the user can allow it from the task");
            (self.denied)(Denial::Host(host));
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, text));
        }
        // A listed name must not lead to this machine or its link, as a listed address may.
        let literal = host.loopback().is_some() || host.name.parse::<IpAddr>().is_ok();
        let mut server = match self.upstream_for(host) {
            Some(upstream) => tunnel(upstream, &host.name, port).await?,
            None => connect(&host.name, port, |ip| literal || !is_local(ip)).await?,
        };
        match &request.plain_head {
            Some(head) => server.write_all(head).await?,
            None => child.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?,
        }
        Ok(server)
    }

    fn upstream_for(&self, host: &Host) -> Option<&Url> {
        let names = |domain: &String| {
            domain.is_empty() || host.name == *domain || host.name.ends_with(&format!(".{domain}"))
        };
        let direct = host.loopback().is_some() || self.direct.iter().any(names);
        self.upstream.as_ref().filter(|url| !direct && url.scheme() == "http")
    }
}

async fn connect(name: &str, port: u16, usable: impl Fn(IpAddr) -> bool) -> io::Result<TcpStream> {
    let found = tokio::net::lookup_host(format!("{name}:{port}")).await?;
    let addresses: Vec<_> = found.filter(|address| usable(address.ip())).collect();
    let server = TcpStream::connect(&*addresses).await?;
    server.set_nodelay(true)?;
    Ok(server)
}

fn is_local(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_link_local() || ip.is_unspecified(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unicast_link_local() || ip.is_unspecified(),
    }
}

/// Always a tunnel, so that a child never gets to speak to the user's proxy itself.
async fn tunnel(upstream: &Url, name: &str, port: u16) -> io::Result<TcpStream> {
    let mut request = format!("CONNECT {name}:{port} HTTP/1.1\r\nHost: {name}:{port}\r\n");
    if let Some(password) = upstream.password() {
        let login = format!("{}:{password}", upstream.username());
        let login = BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>());
        request += &format!("Proxy-Authorization: Basic {login}\r\n");
    }
    let address = upstream.host_str().unwrap_or_default();
    let mut server = connect(address, upstream.port().unwrap_or(80), |_| true).await?;
    server.write_all((request + "\r\n").as_bytes()).await?;
    let answer = read_head(BufReader::with_capacity(1, &mut server)).await?;
    match answer.split(u8::is_ascii_whitespace).nth(1) {
        Some(b"200") => Ok(server),
        _ => Err(io::Error::other(format!("your proxy refused to connect to {name}"))),
    }
}
