//! Finds the rows that stand anywhere among the data and are none: subtotals, and the header once more.

use std::sync::LazyLock;

use compact_str::CompactString;
use leat_record::{Error, Result, excerpt};

use super::cell::is_words;
use super::row::is_figure_column;
use super::{Bounds, SampleRow, totals};

/// It comes with the header of each file that was joined to the first.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A Bloom filter of the first and the last three bytes of some texts, in any ASCII letter case.
#[derive(Clone)]
struct Edges(Box<[u64; 1024]>);

impl Edges {
    #[inline]
    fn bit(edge: &[u8]) -> (usize, u64) {
        let key = edge.iter().fold(0, |key, byte| key << 8 | u32::from(byte | 0x20));
        let hash = key.wrapping_mul(0x9E37_79B1) >> 16;
        (hash as usize / 64, 1 << (hash % 64))
    }

    #[inline]
    fn of(mut text: &[u8]) -> [&[u8]; 2] {
        let is_decoration = |byte: &u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
        while text.first().is_some_and(is_decoration) {
            text = &text[1..];
        }
        while text.last().is_some_and(is_decoration) {
            text = &text[..text.len() - 1];
        }
        let length = text.len().min(3);
        [&text[..length], &text[text.len() - length..]]
    }

    fn insert(&mut self, text: &str) {
        for (word, mask) in Self::of(text.as_bytes()).map(Self::bit) {
            self.0[word] |= mask;
        }
    }
}

static TOTALS: LazyLock<Edges> = LazyLock::new(|| {
    let mut edges = Edges(Box::new([0; _]));
    for word in totals::words() {
        let capitals = word.to_uppercase();
        edges.insert(word);
        edges.insert(&capitals);
        edges.insert(&capitals.chars().take(1).chain(word.chars().skip(1)).collect::<String>());
    }
    edges
});

pub struct Strays {
    edges: Edges,
    /// The cells of each row of the header, as [`names`] gives them.
    headers: Vec<Vec<CompactString>>,
    /// Then no row of data is all words.
    has_figures: bool,
    seeks_totals: bool,
    /// Labels such as "Total" that the first rows have shown to be data.
    usual_labels: Vec<CompactString>,
}

impl Strays {
    /// `data` are the first rows under the `header`. `None` if the settings say that every row is data.
    pub(super) fn new(header: &[SampleRow], data: &[SampleRow], bounds: Bounds) -> Option<Self> {
        if bounds.footer_rows == Some(0) {
            return None;
        }
        let labelled = data.iter().enumerate().filter(|(_, row)| totals::may_be_subtotal(row));
        let usual = labelled.filter(|(at, row)| !totals::is_subtotal(row, &data[..*at], &data[at + 1..]));
        let mut strays = Self {
            edges: TOTALS.clone(),
            headers: Vec::new(),
            has_figures: header.iter().flat_map(SampleRow::entries).any(|(column, _)| is_figure_column(data, column)),
            seeks_totals: bounds.footer_rows.is_none(),
            usual_labels: usual.map(|(_, row)| row.first().1.into()).collect(),
        };
        for row in header {
            // In a list of words, one may be the name of the list.
            let is_telling = strays.has_figures || row.filled() > 1;
            if is_telling && row.entries().any(|(_, cell)| is_words(cell)) {
                strays.headers.push(names(row));
                for (_, name) in row.entries() {
                    strays.edges.insert(name);
                }
            }
        }
        Some(strays)
    }

    /// False for the first filled cell of nearly every row of data, which then needs no [`Self::check`].
    #[inline]
    pub fn may_start_with(&self, cell: &[u8]) -> bool {
        Edges::of(cell).map(Edges::bit).iter().any(|(word, mask)| self.edges.0[*word] & mask != 0)
    }

    /// Gives the reason if `row` is a bad row, and an error if the rows after it cannot be read either. `above` gives
    /// the rows before it, up to [`super::END_ROWS`].
    pub fn check(&self, row: &SampleRow, above: impl FnOnce() -> Result<Vec<SampleRow>>) -> Result<Option<String>> {
        let stray = |what: &str| {
            Ok(Some(format!(
                "{} {what}; if it is data, set `footer_rows` to 0, and if not, set the step's `bad_rows` to \"reject\"",
                excerpt(&row.text())
            )))
        };
        let names = names(row);
        for header in self.headers.iter().filter(|header| header.len() == names.len()) {
            if header
                .iter()
                .zip(&names)
                .all(|(own, name)| own == name || (self.has_figures && own.eq_ignore_ascii_case(name)))
            {
                return stray("repeats the header");
            }
            if self.has_figures && header.iter().all(|own| names.iter().any(|name| name.eq_ignore_ascii_case(own))) {
                return Err(Error::data(format!(
                    "{} is the header in another order, so the columns change here; split the file at this row, \
                     or set `footer_rows` to 0 if it is data",
                    excerpt(&row.text())
                )));
            }
        }
        let is_usual = self.usual_labels.iter().any(|label| label == row.first().1);
        if self.seeks_totals && !is_usual && totals::may_be_subtotal(row) && totals::is_subtotal(row, &above()?, &[]) {
            return stray("seems to be a total among the data");
        }
        Ok(None)
    }
}

fn names(row: &SampleRow) -> Vec<CompactString> {
    row.entries().map(|(_, cell)| cell.trim_matches([BYTE_ORDER_MARK, '"']).into()).collect()
}
