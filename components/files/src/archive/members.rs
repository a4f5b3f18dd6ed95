//! Files that are several compressed members in a row, perhaps padded with zeros, as tapes and `dd` leave them.

use std::io::{self, BufRead, Read};

/// A decoder that stops at the end of one member.
pub trait Member: Read {
    type Input: BufRead;
    const FIRST_BYTE: u8;

    fn begin(input: Self::Input) -> Self;
    fn end(self) -> Self::Input;
}

impl<R: BufRead> Member for flate2::bufread::GzDecoder<R> {
    type Input = R;
    const FIRST_BYTE: u8 = 0x1F;

    fn begin(input: R) -> Self {
        Self::new(input)
    }

    fn end(self) -> R {
        self.into_inner()
    }
}

impl<R: BufRead> Member for bzip2::bufread::BzDecoder<R> {
    type Input = R;
    const FIRST_BYTE: u8 = b'B';

    fn begin(input: R) -> Self {
        Self::new(input)
    }

    fn end(self) -> R {
        self.into_inner()
    }
}

pub struct Members<M>(Option<M>);

impl<M> Members<M> {
    pub fn new(first: M) -> Self {
        Self(Some(first))
    }
}

impl<M: Member> Read for Members<M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            let Some(ended) = self.0.take_if(|_| count == 0 && !buffer.is_empty()) else { return Ok(count) };
            let mut input = ended.end();
            match skip_zeros(&mut input)? {
                Some(byte) if byte == M::FIRST_BYTE => self.0 = Some(M::begin(input)),
                Some(_) => return Err(io::Error::other("it has other data after its end")),
                None => {}
            }
        }
        Ok(0)
    }
}

/// Gives the byte that follows them.
fn skip_zeros(input: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        let piece = input.fill_buf()?;
        match piece.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(piece.first().copied()),
            zeros => input.consume(zeros),
        }
    }
}
