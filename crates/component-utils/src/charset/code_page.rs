//! The DOS and EBCDIC code pages, which the web's standard leaves out.

use std::array;
use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use oem_cp::code_table::DECODING_TABLE_CP_MAP;

/// Mainframes end their lines in NL, and the files that are converted for them in LF.
pub const EBCDIC_LINE_FEEDS: [u8; 2] = [0x15, 0x25];

const EBCDIC: [u16; 15] = [37, 273, 277, 278, 280, 284, 285, 297, 420, 424, 500, 870, 871, 880, 1026];
/// From 1140 on, each is one of these with the euro sign in place of `¤`.
const BEFORE_THE_EURO: [u16; 10] = [37, 273, 277, 278, 280, 284, 285, 297, 500, 871];
/// The bytes that change places between 037 and 1047, the page of z/OS UNIX.
const SWAPPED_IN_1047: [(usize, usize); 3] = [(0x5F, 0xB0), (0xAD, 0xBA), (0xBB, 0xBD)];

type Table = [Option<char>; 256];

static PAGES: LazyLock<BTreeMap<u16, CodePage>> = LazyLock::new(|| {
    let mut tables = BTreeMap::new();
    for (number, dos) in DECODING_TABLE_CP_MAP.entries() {
        tables.insert(*number, array::from_fn(|byte| dos.decode_char_checked(byte as u8)));
    }
    tables.extend(EBCDIC.map(|number| (number, ebcdic(number))));
    for (number, older) in (1140..).zip(BEFORE_THE_EURO) {
        tables
            .insert(number, ebcdic(older).map(|character| if character == Some('¤') { Some('€') } else { character }));
    }
    let mut unix = ebcdic(37);
    for (one, other) in SWAPPED_IN_1047 {
        unix.swap(one, other);
    }
    tables.insert(1047, unix);
    tables.into_iter().map(|(number, table)| (number, CodePage::new(number, table))).collect()
});

pub struct CodePage {
    pub name: String,
    characters: Table,
    bytes: HashMap<char, u8>,
}

impl CodePage {
    fn new(number: u16, characters: Table) -> Self {
        let bytes = (0..=u8::MAX).zip(characters).filter_map(|(byte, character)| Some((character?, byte))).collect();
        // The registered names of the pages with the euro have five digits.
        let digits = if number == 858 || number >= 1140 { 5 } else { 3 };
        Self { name: format!("IBM{number:0digits$}"), characters, bytes }
    }

    /// `label` is in lower case, such as `ibm850`, `cp037` or `x-ibm737`.
    pub fn for_label(label: &str) -> Option<&'static Self> {
        let number = ["ibm-", "ibm", "x-ibm", "cp"].iter().find_map(|prefix| label.strip_prefix(prefix))?;
        PAGES.get(&number.parse::<u16>().ok()?)
    }

    pub fn character(&self, byte: u8) -> Option<char> {
        self.characters[usize::from(byte)]
    }

    pub fn byte(&self, character: char) -> Option<u8> {
        self.bytes.get(&character).copied()
    }

    pub fn is_ebcdic(&self) -> bool {
        self.character(b'\n') != Some('\n')
    }
}

impl PartialEq for CodePage {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn ebcdic(number: u16) -> Table {
    let mut decoder = anyxml_encoding::find_decoder(&format!("IBM{number:03}")).expect("a page that the library has");
    let mut table: Table = array::from_fn(|byte| {
        let mut text = String::with_capacity(4);
        decoder.decode(&[byte as u8], &mut text, true).ok()?;
        text.pop()
    });
    for byte in EBCDIC_LINE_FEEDS {
        table[usize::from(byte)] = Some('\n');
    }
    table
}
