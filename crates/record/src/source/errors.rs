//! Rewords the errors of a reader.

use std::sync::Arc;

use super::{Piece, Pieces, Source, Wanted};
use crate::{Error, Result, SetAside};

impl Source<'_> {
    /// Changes each error in cutting and decoding the pieces. Those of the stages stay as they are.
    pub fn map_errors(self, change: impl Fn(Error) -> Error + Send + Sync + 'static) -> Self {
        Self { pieces: Box::new(Reworded { pieces: self.pieces, change: Arc::new(change) }), ..self }
    }
}

struct Reworded<F> {
    pieces: Box<dyn Pieces>,
    change: Arc<F>,
}

impl<F: Fn(Error) -> Error + Send + Sync + 'static> Pieces for Reworded<F> {
    fn next(&mut self) -> Result<Option<Piece>> {
        let Some(piece) = self.pieces.next().map_err(&*self.change)? else { return Ok(None) };
        let change = self.change.clone();
        Ok(Some(Box::new(move || piece().map_err(&*change))))
    }

    fn select(&mut self, wanted: Wanted) {
        self.pieces.select(wanted);
    }

    fn set_aside(&self) -> Vec<SetAside> {
        self.pieces.set_aside()
    }
}
