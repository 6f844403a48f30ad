//! A loopback web server that answers each request with its first line.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(Debug)]
pub struct EchoServer {
    pub address: SocketAddr,
    connections: Arc<AtomicUsize>,
}

impl EchoServer {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let address = listener.local_addr().expect("it is bound");
        let connections = Arc::new(AtomicUsize::new(0));
        let counter = connections.clone();
        std::thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                counter.fetch_add(1, Ordering::SeqCst);
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let first = head.first().map_or("", String::as_str);
                let _ = write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{first}\n");
            }
        });
        Self { address, connections }
    }

    pub fn requests(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}
