//! A response body that shares the cache's bytes instead of copying them.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};

/// hyper queues the pieces as they are, and sends several in one vectored write.
pub struct Pieces(VecDeque<Bytes>);

impl Pieces {
    pub fn new(pieces: &[Bytes]) -> Self {
        Self(pieces.iter().cloned().collect())
    }

    pub fn length(&self) -> u64 {
        self.0.iter().map(|piece| piece.len() as u64).sum()
    }
}

impl Body for Pieces {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(self.0.pop_front().map(Frame::data).map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.length())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn pieces_are_sent_from_where_they_lie() {
        let cached = [Bytes::from(vec![1; 300]), Bytes::from(vec![2; 20])];
        let mut body = Pieces::new(&cached);
        assert_eq!(body.size_hint().exact(), Some(320));
        for piece in &cached {
            let frame = std::future::poll_fn(|context| Pin::new(&mut body).poll_frame(context));
            let sent = frame.await.unwrap().unwrap().into_data().unwrap();
            assert_eq!(sent.as_ptr_range(), piece.as_ptr_range());
        }
        assert!(body.is_end_stream());
    }
}
