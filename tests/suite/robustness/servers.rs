//! Loopback servers that stall, lie or drop.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use ridgehop::error::Error;
use ridgehop::geo::{LatLon, TileId};
use ridgehop::http::{Client, FetchError, HttpLimits};
use ridgehop::progress::Progress;
use ridgehop::terrain::Library;
use serde_json::json;

use crate::support::air::{key, node};
use crate::support::{Folder, Reply, Server};

/// The outcome of asking a server that writes its own bytes.
fn ask(answer: impl Fn(&mut TcpStream) -> std::io::Result<()> + Send + 'static) -> Result<Vec<u8>, FetchError> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = answer(&mut stream);
        }
    });
    let silence = Duration::from_secs(2);
    let reply_timeout = Duration::from_secs(2);
    Client::new(None, false)
        .with_limits(HttpLimits { silence, reply_timeout, reply_bytes: 1 << 20, ..HttpLimits::TILES })
        .get_fresh(&url)
}

fn head(stream: &mut TcpStream, headers: &str) -> std::io::Result<()> {
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}\r\n\r\n")
}

#[test]
fn a_reply_that_is_dropped_or_not_what_it_says_is_an_error() {
    let is_bad = |outcome| matches!(outcome, Err(FetchError::BadReply(_)));
    assert_eq!(ask(|_| Ok(())), Err(FetchError::Unreachable));
    assert!(is_bad(ask(|stream| head(stream, "Content-Length: 999999999999").and(stream.write_all(b"{}")))));
    assert!(is_bad(ask(|stream| head(stream, "Transfer-Encoding: chunked").and(stream.write_all(b"2\r\n{}\r\n")))));
    assert!(is_bad(ask(|stream| head(stream, "Content-Encoding: gzip").and(stream.write_all(b"not packed at all")))));
}

#[test]
fn a_reply_that_never_ends_or_unpacks_too_far_is_cut_off() {
    let endless =
        ask(|stream| head(stream, "X: y").and_then(|()| (0..).try_for_each(|_| stream.write_all(&[0; 65_536]))));
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(&vec![0; 2 << 20]).unwrap();
    let bomb = bomb.finish().unwrap();
    let packed = ask(move |stream| head(stream, "Content-Encoding: gzip").and(stream.write_all(&bomb)));
    assert_eq!([endless, packed], [const { Err(FetchError::TooLarge(1 << 20)) }; 2]);
}

#[test]
fn a_reply_that_stalls_or_trickles_times_out() {
    let dripping = |pause| {
        ask(move |stream| {
            head(stream, "X: y")?;
            (0..).try_for_each(|_| stream.write_all(b" ").map(|()| std::thread::sleep(pause)))
        })
    };
    let stalled = std::thread::spawn(move || dripping(Duration::from_secs(3600)));
    assert_eq!(
        [dripping(Duration::from_millis(20)), stalled.join().unwrap()],
        [const { Err(FetchError::TimedOut) }; 2]
    );
}

#[test]
fn a_redirect_is_followed_only_on_the_same_server_and_not_for_ever() {
    let other = Server::start(|_| Reply::new(200, "elsewhere"));
    let elsewhere: &str = other.url("/x").leak();
    let server = Server::start(move |url| {
        let to = |target| Reply { headers: vec![("Location", target)], ..Reply::new(302, "") };
        match url {
            "/moved" => to("/here"),
            "/away" => to(elsewhere),
            "/round" => to("/round"),
            _ => Reply::new(200, "here"),
        }
    });
    let outcomes = ["/moved", "/away", "/round"].map(|path| Client::new(None, false).get_fresh(&server.url(path)));
    assert_eq!(
        outcomes,
        [Ok(b"here".to_vec()), Err(FetchError::Redirected(other.url(""))), Err(FetchError::Status(302))]
    );
    assert!(other.requests().is_empty());
}

#[test]
fn a_list_that_never_ends_imports_nothing() {
    let same_cursor = Server::start(|url| match url.starts_with("/api/v1/nodes") {
        true => Reply::new(
            200,
            json!({ "items": [{ "publicKey": key("aa") }], "hasMore": true, "nextCursor": 5 }).to_string(),
        ),
        false => Reply::new(404, ""),
    });
    let folder = Folder::new();
    let ran = folder.run(&format!("import {} -o p.ron", same_cursor.url("")));
    assert!(ran.stderr.contains("never comes to an end") && !folder.path("p.ron").exists(), "{}", ran.stderr);
}

#[test]
fn counts_and_times_at_the_ends_of_their_types_do_no_harm() {
    let server = Server::start(|url| {
        let mut ancient = node("aa", "repeater", 0.0);
        ancient["last_seen"] = "-009999-01-02T02:00:00Z".into();
        match url {
            "/api/nodes?limit=1" => Reply::new(200, r#"{"nodes":[]}"#),
            _ if url.ends_with("offset=0") => {
                Reply::new(200, json!({ "nodes": [ancient], "counts": { "a": u64::MAX, "b": 9 } }).to_string())
            }
            _ => Reply::new(404, ""),
        }
    });
    assert!(Folder::new().run(&format!("import {} -o p.ron", server.url(""))).stderr.contains("broke off"));
    assert!(
        ridgehop::units::parse_time("-009999-01-02T02:00:00Z").is_err()
            && ridgehop::units::parse_time("9999-12-30").is_err()
    );
}

#[test]
fn a_download_from_a_silent_server_can_be_cancelled_at_once() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let progress = Progress::default();
    let client =
        Client::new(None, false).with_limits(HttpLimits { silence: Duration::from_secs(3600), ..HttpLimits::TILES });
    let mut library =
        Library::new(Arc::new(client), &format!("http://{}/{{z}}/{{x}}/{{y}}", silent.local_addr().unwrap()));
    std::thread::scope(|scope| {
        let fetching = scope.spawn(|| library.fetch(vec![TileId::at(LatLon { lat: 47.5, lon: 8.2 }, 11)], &progress));
        let _connection = silent.accept().inspect(|_| progress.cancel());
        assert_eq!(fetching.join().unwrap(), Err(Error::Cancelled));
    });
}
