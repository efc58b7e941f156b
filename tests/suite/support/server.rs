//! A web server on the loopback address, which keeps the requests that it was sent.

use std::sync::{Arc, Mutex};

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, &'static str)>,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }
}

pub struct Server {
    server: Arc<tiny_http::Server>,
    /// Each as its path, then its headers a line each, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` is given the path.
    pub fn start(answer: impl Fn(&str) -> Reply + Send + 'static) -> Self {
        Self::serve(answer, false)
    }

    /// Like a file store, it sends only the part of a reply that a `Range` header names.
    pub fn with_ranges(answer: impl Fn(&str) -> Reply + Send + 'static) -> Self {
        Self::serve(answer, true)
    }

    fn serve(answer: impl Fn(&str) -> Reply + Send + 'static, sends_ranges: bool) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::<Mutex<Vec<_>>>::default();
        let started = Self { server: Arc::clone(&server), requests: Arc::clone(&requests) };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let headers: String = request.headers().iter().map(|header| format!("\n{header}")).collect();
                requests.lock().unwrap().push(format!("{}{headers}", request.url()).to_lowercase());
                let range = range_in(&headers.to_lowercase());
                let Reply { status, headers, body } = answer(request.url());
                let mut response = match range.filter(|_| sends_ranges && status == 200) {
                    Some((first, last)) => {
                        let last = last.min(body.len() - 1);
                        let sent = format!("bytes {first}-{last}/{}", body.len());
                        tiny_http::Response::from_data(&body[first..=last])
                            .with_status_code(206)
                            .with_header(tiny_http::Header::from_bytes("Content-Range", sent).unwrap())
                    }
                    None => tiny_http::Response::from_data(body).with_status_code(status),
                };
                for (name, value) in headers {
                    response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        started
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.server.server_addr())
    }

    pub fn tile_url(&self) -> String {
        self.url("/{z}/{x}/{y}.png")
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// The first and the last byte that is asked for.
fn range_in(headers: &str) -> Option<(usize, usize)> {
    let (first, last) = headers.lines().find_map(|line| line.strip_prefix("range: bytes="))?.split_once('-')?;
    first.parse().ok().zip(last.parse().ok())
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
