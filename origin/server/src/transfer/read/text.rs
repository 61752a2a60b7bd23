//! Feeds a parser a line at a time, so that the line that it has reached is known and no row outgrows memory.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

const LARGEST_ROW_BYTES: usize = 1024 * 1024;

#[derive(Default)]
pub struct Position {
    line: Cell<u64>,
    row_began_after: Cell<u64>,
    row_bytes: Cell<usize>,
}

impl Position {
    pub fn line(&self) -> u64 {
        self.line.get()
    }

    pub fn end_row(&self) {
        self.row_began_after.set(self.line());
        self.row_bytes.set(0);
    }
}

pub struct Text<R> {
    source: BufReader<R>,
    last_byte: u8,
    pub position: Rc<Position>,
}

impl<R: Read> Text<R> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(64 * 1024, source),
            last_byte: b'\n',
            position: Rc::default(),
        }
    }
}

impl<R: Read> Read for Text<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Position { line, row_began_after, row_bytes } = &*self.position;
        if row_bytes.get() > LARGEST_ROW_BYTES {
            return Err(io::Error::other(format!(
                "a row is at most 1 MiB, and the one after line {} is larger; is a quote left open?",
                row_began_after.get()
            )));
        }
        let ready = self.source.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let length =
            ready.iter().position(|byte| matches!(byte, b'\n' | b'\r')).map_or(ready.len(), |end| end + 1);
        if length > 0 {
            let begins_line = self.last_byte == b'\n' || (self.last_byte == b'\r' && ready[0] != b'\n');
            line.set(line.get() + u64::from(begins_line));
            row_bytes.set(row_bytes.get() + length);
            self.last_byte = ready[length - 1];
            buffer[..length].copy_from_slice(&ready[..length]);
            self.source.consume(length);
        }
        Ok(length)
    }
}
