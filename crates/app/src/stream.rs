//! A body that blocking code writes, a piece at a time.

use std::io::{self, BufWriter, Write};

use axum::body::{Body, Bytes};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use crate::ApiError;

const PIECE_BYTES: usize = 64 << 10;

struct Pipe(mpsc::Sender<Result<Bytes, ApiError>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.0.blocking_send(Ok(Bytes::copy_from_slice(bytes)));
        sent.map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An error before the first piece is the result. A later one breaks the body off.
pub async fn streamed(
    write: impl FnOnce(&mut dyn Write) -> Result<(), ApiError> + Send + 'static,
) -> Result<Body, ApiError> {
    let (sender, mut pieces) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        let mut out = BufWriter::with_capacity(PIECE_BYTES, Pipe(sender));
        if let Err(error) = write(&mut out) {
            let _ = out.into_parts().0.0.blocking_send(Err(error));
        }
    });
    let first = pieces.recv().await.transpose()?;
    Ok(Body::from_stream(stream::iter(first.map(Ok)).chain(stream::poll_fn(move |context| pieces.poll_recv(context)))))
}
