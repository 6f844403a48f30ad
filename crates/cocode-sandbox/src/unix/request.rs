//! The first request on a connection to the proxy.

use std::io::{self, Write};

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use url::{Position, Url};

use crate::policy::Host;

const HEAD_LIMIT: u64 = 64 * 1024;

pub struct Request {
    pub host: Host,
    pub port: u16,
    /// For plain HTTP, the head to send to the server. `None` asks for a tunnel.
    pub plain_head: Option<Vec<u8>>,
}

impl Request {
    pub async fn read(from: impl AsyncBufRead + Unpin) -> io::Result<Self> {
        Self::parse(&read_head(from).await?).ok_or_else(malformed)
    }

    fn parse(head: &[u8]) -> Option<Self> {
        let mut headers = [httparse::EMPTY_HEADER; 200];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok()?;
        let (method, target) = (request.method?, request.path?);
        let host = Host::parse(target).filter(|host| !host.name.contains('*'))?;
        if method == "CONNECT" {
            return Some(Self { port: host.port?, host, plain_head: None });
        }
        let url = Url::parse(target).ok().filter(|url| url.scheme() == "http")?;
        let path = &url[Position::BeforePath..Position::AfterQuery];
        // One request a connection, since the next might be meant for another host.
        let mut head = Vec::new();
        write!(head, "{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n").ok()?;
        for header in request.headers {
            let name = header.name.to_ascii_lowercase();
            if name != "host" && name != "connection" && !name.starts_with("proxy-") {
                head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        head.extend(b"\r\n");
        Some(Self { port: host.port.unwrap_or(80), host, plain_head: Some(head) })
    }
}

pub async fn read_head(from: impl AsyncBufRead + Unpin) -> io::Result<Vec<u8>> {
    let (mut from, mut head) = (from.take(HEAD_LIMIT), Vec::new());
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if from.read_until(b'\n', &mut head).await? == 0 {
            return Err(malformed());
        }
    }
    Ok(head)
}

fn malformed() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "that is not an HTTP proxy request of up to 64 KiB")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mangled_request_is_refused_or_passed_on_as_one_request_for_its_host() {
        let sample = "GET http://me@a.test:80/b?c HTTP/1.1\r\nHost: d.test\r\nE: f\r\n\r\n";
        for text in cocode_testkit::fuzz::texts(sample, 5000) {
            let Some(Request { host, plain_head: Some(head), .. }) =
                Request::parse(text.as_bytes())
            else {
                continue;
            };
            let head = String::from_utf8(head).unwrap();
            let hosts: Vec<_> = head.lines().filter(|line| line.starts_with("Host:")).collect();
            assert_eq!(hosts, [format!("Host: {host}")], "{text:?}");
            assert_eq!(head.find("\r\n\r\n"), Some(head.len() - 4), "{text:?}");
        }
    }
}
