//! Series as the bytes of a response, in each format, plain and compressed.
//!
//! Each collector's part is encoded and compressed by itself, so a small poll does not pay for a
//! large one, and a response is a list of those parts with nothing copied.

use std::io::Write;
use std::sync::{LazyLock, Mutex};

use anyhow::Result;
use bytes::Bytes;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use prometheus_client::encoding::{prometheus_text, text};
use prometheus_client::registry::Registry;

use crate::collectors::families::Shown;

/// The magic number, the deflate method, no flags, no time, and an unknown system.
const GZIP_HEADER: &[u8] = &[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty deflate block that is marked as the last.
const LAST_BLOCK: [u8; 2] = [3, 0];

/// Kept, because making one for each part fragments glibc's heap by tens of MiB.
static ENCODER: LazyLock<Mutex<DeflateEncoder<Vec<u8>>>> =
    LazyLock::new(|| Mutex::new(DeflateEncoder::new(Vec::new(), Compression::new(2))));

/// A text format that Prometheus reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// Version 0.0.4 of Prometheus' own.
    Classic,
    /// OpenMetrics 1.0.0.
    OpenMetrics,
}

impl Format {
    /// The value for `Content-Type`.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Classic => prometheus_text::CONTENT_TYPE,
            Self::OpenMetrics => "application/openmetrics-text; version=1.0.0; charset=utf-8",
        }
    }
}

#[derive(Default)]
struct Chunk {
    plain: Bytes,
    /// Deflate blocks that end on a byte and refer to nothing before them, so that they can be joined.
    deflated: Bytes,
    checksum: Crc,
}

impl Chunk {
    fn new(text: String) -> Result<Self> {
        let mut checksum = Crc::new();
        checksum.update(text.as_bytes());
        let mut encoder = crate::lock(&ENCODER);
        encoder.reset(Vec::new())?;
        encoder.write_all(text.as_bytes())?;
        encoder.flush()?;
        Ok(Self {
            deflated: std::mem::take(encoder.get_mut()).into_boxed_slice().into(),
            plain: text.into_bytes().into_boxed_slice().into(),
            checksum,
        })
    }
}

/// Some series, encoded.
#[derive(Default)]
pub(super) struct Part {
    /// By [`Format`].
    chunks: [Chunk; 2],
    pub series: usize,
}

impl Part {
    /// `is_last` adds the line that ends an OpenMetrics response.
    pub fn encode(shown: Shown, is_last: bool) -> Result<Self> {
        let series = shown.series();
        let mut registry = Registry::default();
        registry.register_collector(Box::new(shown));
        let (mut classic, mut open_metrics) = (String::new(), String::new());
        prometheus_text::encode(&mut classic, &registry)?;
        text::encode_registry(&mut open_metrics, &registry)?;
        if is_last {
            text::encode_eof(&mut open_metrics)?;
        }
        Ok(Self {
            chunks: [Chunk::new(classic)?, Chunk::new(open_metrics)?],
            series,
        })
    }
}

/// A whole response in every form.
#[derive(Default)]
pub struct Exposition {
    /// By [`Format`], and then plain and gzip.
    bodies: [[Vec<Bytes>; 2]; 2],
}

impl Exposition {
    pub(super) fn join(parts: &[&Part]) -> Self {
        let bodies = [Format::Classic, Format::OpenMetrics].map(|format| {
            let (mut plain, mut gzip) = (Vec::new(), vec![Bytes::from_static(GZIP_HEADER)]);
            let mut checksum = Crc::new();
            let chunks = parts.iter().map(|part| &part.chunks[format as usize]);
            for chunk in chunks.filter(|chunk| !chunk.plain.is_empty()) {
                plain.push(chunk.plain.clone());
                gzip.push(chunk.deflated.clone());
                checksum.combine(&chunk.checksum);
            }
            let (sum, length) = (
                checksum.sum().to_le_bytes(),
                checksum.amount().to_le_bytes(),
            );
            gzip.push([&LAST_BLOCK[..], &sum, &length].concat().into());
            [plain, gzip]
        });
        Self { bodies }
    }

    /// The pieces of one response, in order.
    pub fn body(&self, format: Format, is_gzip: bool) -> &[Bytes] {
        &self.bodies[format as usize][usize::from(is_gzip)]
    }
}
