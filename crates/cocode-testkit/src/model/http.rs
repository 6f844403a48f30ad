//! As much HTTP/1.1 as model clients use: one request a connection.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

pub struct Message {
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

pub fn read(socket: &TcpStream) -> io::Result<Message> {
    let mut input = BufReader::new(socket);
    let path = line(&mut input)?.split(' ').nth(1).unwrap_or_default().to_owned();
    let mut headers = BTreeMap::new();
    while let Some((name, value)) = line(&mut input)?.split_once(':') {
        headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
    }
    let mut body = Vec::new();
    if let Some(length) = headers.get("content-length") {
        input.take(length.parse().map_err(io::Error::other)?).read_to_end(&mut body)?;
    } else if headers.contains_key("transfer-encoding") {
        while let Ok(length) = u64::from_str_radix(&line(&mut input)?, 16) {
            input.by_ref().take(length).read_to_end(&mut body)?;
            line(&mut input)?;
            if length == 0 {
                break;
            }
        }
    }
    Ok(Message { path, headers, body })
}

fn line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    Ok(line.trim_end().to_owned())
}

pub fn respond(
    mut socket: &TcpStream,
    status: u16,
    headers: &[(String, String)],
    json: &str,
) -> io::Result<()> {
    let mut text = format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\n");
    for (name, value) in headers {
        text += &format!("{name}: {value}\r\n");
    }
    text += &format!("content-type: application/json\r\ncontent-length: {}\r\n\r\n", json.len());
    socket.write_all((text + json).as_bytes())
}

pub fn begin_stream(mut socket: &TcpStream) -> io::Result<()> {
    socket.write_all(
        b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\
          transfer-encoding: chunked\r\n\r\n",
    )
}

/// An empty chunk ends the stream.
pub fn chunk(mut socket: &TcpStream, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat())
}

pub fn await_hang_up(mut socket: &TcpStream) -> io::Result<()> {
    io::copy(&mut socket, &mut io::sink()).map(drop)
}
