//! Accepts connections up to the cap, and lets them finish when the server stops.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::ready;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;

use super::body::STALL_TIME;
use super::endpoint::Endpoint;
use super::gauge::{Gauge, Share};
use super::refusal::{Refusal, Response};

/// Also how long an idle connection is kept. Proxies keep theirs for 60 s, and must close first.
const HEADER_TIME: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// After this long without showing the token, a connection gives way to a new one at the cap.
const TIME_TO_AUTHENTICATE: Duration = Duration::from_secs(1);
/// Beyond these, connections over the cap are closed without a word.
const MAX_BEING_REFUSED: usize = 128;
const REFUSAL_TIME: Duration = Duration::from_secs(1);
/// A request that was on its way when the server began to stop is still served.
const LAST_REQUEST_TIME: Duration = Duration::from_millis(250);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// When a connection came, and its task.
type Unauthenticated = (Instant, JoinHandle<()>);

struct Connections {
    endpoint: Arc<Endpoint>,
    open: Gauge,
    being_refused: Gauge,
    count: u64,
    /// The connections that haven't shown the token, oldest first.
    unauthenticated: Arc<Mutex<BTreeMap<u64, Unauthenticated>>>,
}

pub async fn accept_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    endpoint: &Arc<Endpoint>,
) {
    let mut connections = Connections {
        endpoint: endpoint.clone(),
        open: Gauge::default(),
        being_refused: Gauge::default(),
        count: 0,
        unauthenticated: Arc::default(),
    };
    let mut stop = pin!(stop);
    loop {
        tokio::select! {
            () = &mut stop => break,
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => connections.admit(stream).await,
                Err(error) => {
                    tracing::warn!("can't accept a connection: {error}");
                    sleep(ACCEPT_PAUSE).await;
                }
            },
        }
    }
    for stream in close(listener) {
        connections.admit(stream).await;
    }
}

/// The connections that the system had already accepted, which closing would reset.
fn close(listener: TcpListener) -> Vec<TcpStream> {
    let Ok(listener) = listener.into_std() else { return Vec::new() };
    let adopt = |stream: std::net::TcpStream| {
        stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)).ok()
    };
    listener.incoming().map_while(Result::ok).filter_map(adopt).collect()
}

impl Connections {
    async fn admit(&mut self, stream: TcpStream) {
        let limit = self.endpoint.policies.last_good().settings.max_connections.get();
        let mut place = self.open.take_one(limit);
        if place.is_none() && self.evict_unauthenticated().await {
            place = self.open.take_one(limit);
        }
        match place {
            Some(place) => self.start(stream, place),
            None => self.refuse(stream),
        }
    }

    async fn evict_unauthenticated(&self) -> bool {
        let oldest = (self.unauthenticated.lock().unwrap().first_entry())
            .filter(|oldest| oldest.get().0.elapsed() >= TIME_TO_AUTHENTICATE)
            .map(|oldest| oldest.remove());
        let Some((_, task)) = oldest else { return false };
        task.abort();
        let _ = task.await;
        true
    }

    fn start(&mut self, stream: TcpStream, place: Share) {
        self.count += 1;
        let (number, unauthenticated, endpoint) =
            (self.count, self.unauthenticated.clone(), self.endpoint.clone());
        let is_unauthenticated = AtomicBool::new(true);
        let recognize = move || {
            if is_unauthenticated.swap(false, Relaxed) {
                unauthenticated.lock().unwrap().remove(&number);
            }
        };
        // Held so that the task can't remove its entry before it is there.
        let mut unauthenticated = self.unauthenticated.lock().unwrap();
        let task = self.endpoint.work.spawn(async move {
            serve(stream, &endpoint, &recognize).await;
            recognize();
            drop(place);
        });
        unauthenticated.insert(number, (Instant::now(), task));
    }

    fn refuse(&self, stream: TcpStream) {
        let Some(place) = self.being_refused.take_one(MAX_BEING_REFUSED) else { return };
        let service = service_fn(|_| {
            let refusal = Refusal::too_many("connections", "max_connections");
            ready(Ok::<_, Infallible>(Response::from(refusal)))
        });
        let connection =
            builder().keep_alive(false).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            let _ = timeout(REFUSAL_TIME, connection).await;
            drop(place);
        });
    }
}

async fn serve(stream: TcpStream, endpoint: &Arc<Endpoint>, recognize: &(impl Fn() + Sync)) {
    // Otherwise each event of a stream waits for the last one's acknowledgement.
    let _ = stream.set_nodelay(true);
    let sender = stream.peer_addr().ok().map(|address| address.ip());
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(endpoint.answer(request, sender, recognize).await)
    });
    // A client that has stopped reading would otherwise keep its reply in memory for good.
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(STALL_TIME));
    let mut connection = pin!(builder().serve_connection(TokioIo::new(Box::pin(stream)), service));
    let last_call = async {
        endpoint.server.shutdown.begun().await;
        sleep(LAST_REQUEST_TIME).await;
    };
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = last_call => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

fn builder() -> http1::Builder {
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIME)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(MAX_HEADER_BYTES);
    builder
}
