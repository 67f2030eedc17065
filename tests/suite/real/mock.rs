//! A model on loopback that answers from a script and keeps the requests.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::protocols::{self, Reply};

/// What the model says once its script has run out.
pub const LAST_REPLY: &str = "That is all.";

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    script: VecDeque<Reply>,
    requests: Vec<Value>,
}

impl Mock {
    /// Serves until the tests end.
    pub fn start(script: impl IntoIterator<Item = Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state =
            Arc::new(Mutex::new(State { script: script.into_iter().collect(), requests: Vec::new() }));
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                // An agent may hang up on an answer that it no longer wants.
                std::thread::spawn(move || serve(&stream, &state).ok());
            }
        });
        mock
    }

    /// The requests of the conversation itself, without those for titles and summaries.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let (path, request) = read_request(stream)?;
    let (status, kind, body) = match protocols::for_path(&path) {
        Some(protocol) => {
            let reply = state.lock().unwrap().reply_to(&request);
            let answer = protocol(&reply, &request);
            match request["stream"] == true || path.contains(":stream") {
                true => ("200 OK", "text/event-stream", answer.events.iter().map(event).collect()),
                false => ("200 OK", "application/json", answer.whole.to_string()),
            }
        }
        None if path.ends_with("count_tokens") || path.ends_with("countTokens") => {
            ("200 OK", "application/json", json!({"input_tokens": 1, "totalTokens": 1}).to_string())
        }
        None => ("404 Not Found", "application/json", "{}".to_owned()),
    };
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n", body.len());
    stream.write_all(format!("{head}Connection: close\r\n\r\n{body}").as_bytes())
}

impl State {
    fn reply_to(&mut self, request: &Value) -> Reply {
        // Only the conversation offers tools.
        if request["tools"].as_array().is_none_or(Vec::is_empty) {
            let wants_json = request["generationConfig"]["responseMimeType"] == "application/json";
            return Reply::saying(if wants_json { "{}" } else { "A title" });
        }
        self.requests.push(request.clone());
        self.script.pop_front().unwrap_or_else(|| Reply::saying(LAST_REPLY))
    }
}

/// The path, without its query, and the body.
fn read_request(stream: &TcpStream) -> io::Result<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok((path.to_owned(), serde_json::from_slice(&body).unwrap_or_default()))
}

fn event(data: &Value) -> String {
    match (data.as_str(), data["type"].as_str()) {
        (Some(text), _) => format!("data: {text}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        (None, None) => format!("data: {data}\n\n"),
    }
}
