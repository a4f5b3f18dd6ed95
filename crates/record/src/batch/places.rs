use std::sync::Arc;

use parking_lot::Mutex;

use crate::Position;

/// Where the rows of a batch are in their content, for messages and for `rejected`.
#[derive(Clone, Default)]
pub struct Places {
    origin: Option<Arc<Origin>>,
    /// Which of the origin's rows these are, unless they are its first ones.
    rows: Option<Arc<[u32]>>,
}

enum Origin {
    Text {
        text: Arc<String>,
        spans: Vec<(u32, u32)>,
        /// An offset and its line, from which the next line is counted.
        counted: Mutex<(usize, u64)>,
    },
    Listed(Vec<Position>),
    Numbered {
        first: u64,
    },
}

impl Places {
    /// Rows that are these spans of a text, which starts on `first_line`.
    pub fn in_text(text: Arc<String>, first_line: u64, spans: Vec<(u32, u32)>) -> Self {
        Self::of(Origin::Text { text, spans, counted: Mutex::new((0, first_line)) })
    }

    pub fn listed(positions: Vec<Position>) -> Self {
        Self::of(Origin::Listed(positions))
    }

    pub fn numbered(first: u64) -> Self {
        Self::of(Origin::Numbered { first })
    }

    fn of(origin: Origin) -> Self {
        Self { origin: Some(Arc::new(origin)), rows: None }
    }

    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        let rows = self.origin.as_ref().map(|_| rows.map(|row| self.in_origin(row) as u32).collect());
        Self { origin: self.origin.clone(), rows }
    }

    fn in_origin(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row] as usize)
    }

    pub fn position(&self, row: usize) -> Option<Position> {
        Some(match self.origin.as_deref()? {
            Origin::Listed(positions) => positions[self.in_origin(row)].clone(),
            Origin::Numbered { first } => Position::Record(first + self.in_origin(row) as u64),
            Origin::Text { text, spans, counted } => {
                let start = spans[self.in_origin(row)].0 as usize;
                let mut counted = counted.lock();
                let (offset, line) = *counted;
                let line = match offset <= start {
                    true => line + line_breaks(&text[offset..start]),
                    false => line - line_breaks(&text[start..offset]),
                };
                *counted = (start, line);
                Position::Line(line)
            }
        })
    }

    /// The row as it was written, in a text format.
    pub fn text(&self, row: usize) -> Option<&str> {
        let Origin::Text { text, spans, .. } = self.origin.as_deref()? else { return None };
        let (start, end) = spans[self.in_origin(row)];
        Some(text[start as usize..end as usize].trim_end_matches(['\r', '\n']))
    }
}

/// A file ends its lines with a line feed, a carriage return, or both.
fn line_breaks(text: &str) -> u64 {
    (text.matches(['\n', '\r']).count() - text.matches("\r\n").count()) as u64
}
