//! Splits a stream into lines, in bounded memory.

use std::io::{BufRead, BufReader, Read, Result};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

pub const LONGEST_LINE_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 256 << 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub enum Line<'a> {
    Whole(&'a [u8]),
    /// The last line, with no line break after it.
    Unterminated(&'a [u8]),
    TooLong,
}

pub struct Lines<'a> {
    text: BufReader<Box<dyn Read + 'a>>,
    line: Vec<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(file: impl Read + 'a) -> Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
        // The name cannot tell: R2 may serve a `.gz` object already unpacked.
        let bytes: Box<dyn Read> = if file.fill_buf()?.starts_with(&GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(file))
        } else {
            Box::new(file)
        };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self { text: BufReader::with_capacity(BUFFER_BYTES, Box::new(text)), line: Vec::new() })
    }

    pub fn next(&mut self) -> Result<Option<Line<'_>>> {
        self.line.clear();
        // The usual case, found with a faster search than `read_until` has.
        if let Some(end) = memchr::memchr(b'\n', self.text.buffer()) {
            self.line.extend_from_slice(&self.text.buffer()[..end]);
            self.text.consume(end + 1);
            return Ok(Some(Line::Whole(&self.line)));
        }
        let length =
            (&mut self.text).take(LONGEST_LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.line)?;
        Ok(match self.line.last() {
            None => None,
            Some(b'\n') => Some(Line::Whole(&self.line)),
            Some(_) if length <= LONGEST_LINE_BYTES => Some(Line::Unterminated(&self.line)),
            Some(_) => {
                self.text.skip_until(b'\n')?;
                Some(Line::TooLong)
            }
        })
    }
}
