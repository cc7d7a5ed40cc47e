//! A web server on loopback that records what it is sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

pub struct Site {
    pub origin: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

#[derive(Debug)]
pub struct Seen {
    /// Counts connections from 0.
    pub connection: usize,
    /// The request line and headers, then the body.
    pub text: String,
}

impl Site {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let site = Self { origin, seen: Arc::default() };
        let seen = site.seen.clone();
        std::thread::spawn(move || {
            for (connection, stream) in listener.incoming().flatten().enumerate() {
                let seen = seen.clone();
                std::thread::spawn(move || serve(&stream, connection, &seen));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// The requests since this was last asked.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn serve(mut stream: &TcpStream, connection: usize, seen: &Mutex<Vec<Seen>>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let mut text = read_until(&mut reader, "\r\n\r\n")?;
        if text.contains("transfer-encoding: chunked") {
            text += &read_until(&mut reader, "0\r\n\r\n")?;
        } else if let Some((_, rest)) = text.split_once("content-length: ") {
            let length = rest.lines().next().unwrap().parse().unwrap();
            reader.by_ref().take(length).read_to_string(&mut text)?;
        }
        let path = text.split(' ').nth(1).unwrap().to_owned();
        seen.lock().unwrap().push(Seen { connection, text });
        let mut answer = |head: &str, rest: &str| {
            stream.write_all(format!("HTTP/1.1 {head}\r\n{rest}").as_bytes())
        };
        let redirect = |to: &str| format!("location: {to}\r\ncontent-length: 0\r\n\r\n");
        match path.split_once('?').unwrap_or((&path, "")) {
            ("/to", target) => answer("302 Found", &redirect(target))?,
            ("/loop", _) => answer("307 Again", &redirect("loop"))?,
            ("/silent", _) => {}
            ("/stall", _) => answer("200 OK", "content-length: 9\r\n\r\nhalf")?,
            ("/cut", _) => return answer("200 OK", "content-length: 9\r\n\r\nhalf"),
            ("/bytes", count) => {
                answer("200 OK", "connection: close\r\n\r\n")?;
                return stream.write_all(&vec![b'x'; count.parse().unwrap()]);
            }
            _ => answer("200 OK", "content-length: 5\r\n\r\nhello")?,
        }
    }
}

fn read_until(reader: &mut impl BufRead, end: &str) -> io::Result<String> {
    let mut text = String::new();
    while !text.ends_with(end) {
        if reader.read_line(&mut text)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(text)
}
