//! Turns datagrams, or the lines of connections, into FlowFiles.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;

use leat_expr::codec::escape_invalid_utf8;
use leat_listener::{Inbox, Peer, Port, Stream};
use leat_sdk::{DataSize, FlowFile, Next, Result, Source, Transaction, async_trait};
use leat_tls::Identity;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::syslog;

const MESSAGES_PER_COMMIT: u64 = 5000;

pub struct Message {
    bytes: Vec<u8>,
    sender: SocketAddr,
    identity: Option<Arc<Identity>>,
}

#[derive(Clone, Copy)]
pub struct Framing {
    pub max_size: DataSize,
    /// Whether a message may begin with its length, as RFC 6587 allows for syslog.
    pub counts_octets: bool,
}

pub struct Receiver {
    pub port: Arc<Port>,
    pub inbox: Arc<Inbox<Message>>,
    /// `None` for UDP.
    pub framing: Option<Framing>,
    /// What the names of its attributes begin with.
    pub prefix: &'static str,
    pub batch_size: usize,
    pub delimiter: String,
    pub parses_syslog: bool,
    /// Taken from the inbox and not yet durable. After a rollback they are sent again.
    pub in_hand: Arc<Mutex<Vec<Message>>>,
}

#[async_trait]
impl Source for Receiver {
    async fn produce(&self, tx: &mut Transaction) -> Result<Next> {
        self.open().await?;
        let mut messages = self.in_hand.lock();
        if messages.is_empty() {
            *messages = self.inbox.take(tx.room().saturating_mul(self.batch_size as u64).min(MESSAGES_PER_COMMIT), tx);
        }
        for batch in messages
            .chunk_by(|a, b| a.sender.ip() == b.sender.ip() && a.identity == b.identity)
            .flat_map(|run| run.chunks(self.batch_size))
        {
            self.send(batch, tx)?;
        }
        if !messages.is_empty() {
            let in_hand = self.in_hand.clone();
            tx.after_sync(async move {
                in_hand.lock().clear();
                Ok(())
            });
        }
        Ok(if self.inbox.is_empty() { Next::Idle } else { Next::Now })
    }

    async fn stopped(&self) {
        self.port.close().await;
    }
}

impl Receiver {
    async fn open(&self) -> Result<()> {
        let inbox = self.inbox.clone();
        let Some(framing) = self.framing else {
            let receive = async move |socket: tokio::net::UdpSocket| {
                let mut buffer = vec![0; 1 << 16];
                loop {
                    if let Ok((size, sender)) = socket.recv_from(&mut buffer).await {
                        inbox.put(Message { bytes: buffer[..size].into(), sender, identity: None }, size).await;
                    }
                }
            };
            return self.port.open_udp(receive).await;
        };
        let serve = move |stream: Result<Box<dyn Stream>, String>, peer: Peer| {
            let inbox = inbox.clone();
            async move {
                match stream {
                    Ok(stream) => read_messages(stream, peer, framing, &inbox).await,
                    Err(warning) => inbox.warn(warning),
                }
            }
        };
        self.port.open_tcp(serve).await
    }

    fn send(&self, batch: &[Message], tx: &mut Transaction) -> Result<()> {
        let uri = if self.framing.is_some() { self.port.uri("tcp", "tls") } else { self.port.uri("udp", "udp") };
        let mut flowfile = tx.receive(uri);
        let mut writer = tx.writer();
        for (index, message) in batch.iter().enumerate() {
            writer.write_all(if index > 0 { self.delimiter.as_bytes() } else { b"" })?;
            writer.write_all(&message.bytes)?;
        }
        flowfile.set_content(writer.finish()?);
        self.describe(batch, &mut flowfile);
        if self.parses_syslog {
            let fields = syslog::parse(&escape_invalid_utf8(&batch[0].bytes));
            flowfile.set("syslog.valid", fields.is_some().to_string());
            let Some(fields) = fields else {
                return tx.fail_to(flowfile, "invalid", "The message follows neither RFC 5424 nor RFC 3164.");
            };
            for (name, value) in fields {
                flowfile.set(name, value);
            }
        }
        tx.send(flowfile, "success")
    }

    fn describe(&self, batch: &[Message], flowfile: &mut FlowFile) {
        let prefix = self.prefix;
        let first = &batch[0];
        flowfile.set(&format!("{prefix}.sender"), first.sender.ip().to_string());
        flowfile.set(&format!("{prefix}.port"), self.port.address.port().to_string());
        if let Some(identity) = &first.identity {
            flowfile.set("client.certificate.subject.dn", &identity.subject);
            flowfile.set("client.certificate.issuer.dn", &identity.issuer);
        }
        if prefix == "udp" && batch.iter().all(|message| message.sender == first.sender) {
            flowfile.set("udp.sender.port", first.sender.port().to_string());
        }
        if prefix == "syslog" {
            flowfile.set("syslog.protocol", if self.framing.is_some() { "TCP" } else { "UDP" });
            flowfile.set("mime.type", "text/plain");
        }
    }
}

async fn read_messages(stream: Box<dyn Stream>, peer: Peer, framing: Framing, inbox: &Inbox<Message>) {
    let mut stream = BufReader::with_capacity(32 << 10, stream);
    loop {
        match next_message(&mut stream, framing).await {
            Ok(Some(bytes)) if bytes.is_empty() => {}
            Ok(Some(bytes)) => {
                let size = bytes.len();
                inbox.put(Message { bytes, sender: peer.address, identity: peer.identity.clone() }, size).await;
            }
            Ok(None) => return,
            Err(error) => return inbox.warn(format!("The connection from {} was closed: {error}.", peer.address.ip())),
        }
    }
}

async fn next_message(stream: &mut BufReader<Box<dyn Stream>>, framing: Framing) -> io::Result<Option<Vec<u8>>> {
    let limit = framing.max_size.0;
    let mut bytes = Vec::new();
    let too_long = || io::Error::other(format!("a message is longer than the limit of {}", framing.max_size));
    let first = match stream.fill_buf().await {
        Ok([first, ..]) => *first,
        // Many senders end TLS without a word.
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
        _ => return Ok(None),
    };
    if framing.counts_octets && first.is_ascii_digit() {
        while bytes.len() < 10 && stream.fill_buf().await?.first().is_some_and(u8::is_ascii_digit) {
            bytes.push(stream.read_u8().await?);
        }
        if stream.fill_buf().await?.starts_with(b" <") || stream.buffer() == b" " {
            let length =
                String::from_utf8_lossy(&bytes).parse().ok().filter(|length| *length <= limit).ok_or_else(too_long)?;
            stream.consume(1);
            bytes.clear();
            return stream.take(length).read_to_end(&mut bytes).await.map(|_| Some(bytes));
        }
    }
    match stream.take(limit + 2).read_until(b'\n', &mut bytes).await {
        Err(error) if bytes.is_empty() => return Err(error),
        _ => {}
    }
    bytes.pop_if(|last| *last == b'\n').and_then(|_| bytes.pop_if(|last| *last == b'\r'));
    if bytes.len() as u64 > limit { Err(too_long()) } else { Ok(Some(bytes)) }
}
