//! What the texts of one column turn out to be. A column is of numbers or of times only if all its values are, and
//! admit just one reading: a single `01234` among postal codes keeps them all text.

use arrow_array::{Array, StringArray};

use super::{Conformer, Detail, NumberRange, Type, Unit};
use crate::spelling::iso;
use crate::spelling::number::{Short, is_plain};
use crate::written_date::{AMBIGUOUS, First, Written};
use crate::{Decimals, Form, NumberStyle, Value, epoch, is_number_with_comma};

const UNSURE_NUMBER: &str = "may have a decimal comma or grouped digits; \
    set the reader's `decimal_separator`, or name the column in its `column_types`";
const UNSURE_ZONE: &str = "is among times with an offset and times without; set the reader's `time_zone`";

/// What a column of text mostly holds, for a step that sorts or computes on it.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Leaning {
    #[default]
    None,
    /// Such as `007`. `kind` holds them all. Unless `all`, some values are no numbers, such as `n/a`.
    Numbers {
        kind: Type,
        style: NumberStyle,
        all: bool,
    },
    Times {
        kind: Type,
        first: First,
        all: bool,
    },
    /// Numbers that can be read in more than one way. The reason follows a value in a message.
    UnsureNumbers(&'static str),
    UnsureTimes(&'static str),
}

/// How a column of text is to be read.
pub(super) struct Reading {
    pub kind: Type,
    pub form: Form,
    pub is_canonical: bool,
    pub leaning: Leaning,
}

/// How closely to look.
#[derive(Clone, Copy)]
pub(super) struct Look<'a> {
    pub detail: Detail,
    /// The format has only text, so `7` and `true` are what they spell.
    pub is_untyped: bool,
    pub conformer: &'a Conformer,
}

#[derive(Clone, Default)]
pub(super) struct Texts {
    count: u64,
    /// Some value is neither a number nor a time, or none was looked at.
    has_other: bool,
    flags: u64,
    /// Numbers as JSON spells them: those with no point, and the others.
    whole: Numbers,
    plain: Numbers,
    /// Those that only grouped digits make numbers, and those with a point or a comma that a decimal comma makes one.
    grouped: Numbers,
    comma: Numbers,
    has_comma: bool,
    /// How many look like numbers with a comma, or with points between their groups.
    punctuated: u64,
    /// Times of day, which stay text.
    clocks: u64,
    /// Numbers that are text all the same, such as `007`, and all those of a format that has types.
    codes: Numbers,
    times: Times,
    /// In a pattern that the reader is given.
    patterned: u64,
    patterned_kind: Option<Type>,
}

#[derive(Clone, Copy, Default)]
struct Numbers {
    count: u64,
    range: NumberRange,
}

#[derive(Clone, Copy, Default)]
struct Times {
    count: u64,
    has_clock: bool,
    has_local: bool,
    has_instant: bool,
    unit: Option<Unit>,
    beyond_nanoseconds: bool,
    has_written: bool,
    has_day_first: bool,
    has_month_first: bool,
    has_doubtful: bool,
    has_short_year: bool,
}

impl Texts {
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether no further value can change what is to be found.
    #[inline]
    pub fn is_decided(&self, detail: Detail) -> bool {
        self.has_other && detail < Detail::Types
    }

    pub fn observe_unseen(&mut self) {
        self.count += 1;
        self.has_other = true;
    }

    /// As [`Self::observe`] for each, with the usual values kept in a tight loop.
    pub fn observe_column(&mut self, texts: &StringArray, look: Look) {
        let is_usual = !look.conformer.dates.is_set();
        for row in (0..texts.len()).filter(|row| texts.is_valid(*row)) {
            if self.is_decided(look.detail) {
                return;
            }
            let text = texts.value(row);
            match text.as_bytes() {
                [b'0'..=b'9', ..] if is_usual && look.is_untyped => match Short::in_column(texts, row) {
                    short @ Some(Short { scale: scale @ (0..=2 | 4..), .. }) => {
                        let numbers = if scale == 0 { &mut self.whole } else { &mut self.plain };
                        self.count += 1;
                        numbers.count += 1;
                        numbers.range.observe_read(text, short);
                    }
                    _ => self.observe(text, look),
                },
                [b'A'..=u8::MAX, ..] if is_usual && self.has_other && !Written::starts_with_month(text) => {
                    self.count += 1
                }
                _ => self.observe(text, look),
            }
        }
    }

    pub fn observe(&mut self, text: &str, look: Look) {
        self.count += 1;
        if look.conformer.dates.is_set() && self.observe_patterned(text, look) {
            return;
        }
        let is_known = match text.as_bytes().first() {
            Some(b'0'..=b'9' | b'-' | b'+' | b'.' | b' ') => self.observe_digits(text, look),
            Some(b't' | b'f') if look.is_untyped && matches!(text, "true" | "false") => {
                self.flags += 1;
                true
            }
            Some(_) if Written::starts_with_month(text) => look.detail >= Detail::Kinds && self.times.observe(text),
            Some(_) => false,
            // The empty text says nothing of the others, and stays text.
            None => {
                self.count -= u64::from(self.count > 1);
                false
            }
        };
        self.has_other |= !is_known;
    }

    fn observe_patterned(&mut self, text: &str, look: Look) -> bool {
        let Some(time) = look.conformer.dates.recognize(text) else { return false };
        self.patterned += 1;
        self.add_patterned(&Type::of_scalar(&time));
        true
    }

    fn add_patterned(&mut self, kind: &Type) {
        let wider = self.patterned_kind.as_ref().map_or(Some(kind.clone()), |known| known.finer(kind));
        self.has_other |= wider.is_none();
        self.patterned_kind = wider;
    }

    #[inline]
    fn observe_digits(&mut self, text: &str, look: Look) -> bool {
        let short = Short::read(text.as_bytes());
        if short.is_none() && look.detail >= Detail::Kinds && self.times.observe(text) {
            return true;
        }
        if look.is_untyped && (short.is_some() || is_plain(text)) {
            let is_whole = short.map_or_else(|| !text.contains('.'), |short| short.scale == 0);
            // With a decimal comma, `1.204` is a whole number.
            if short.is_some_and(|short| short.scale == 3) {
                self.observe_comma(text);
            }
            let numbers = if is_whole { &mut self.whole } else { &mut self.plain };
            numbers.count += 1;
            return numbers.range.observe_read(text, short);
        }
        // A plus sign keeps the column text, as it does a leading zero.
        let unsigned = text.strip_prefix('+').unwrap_or(text);
        let is_unsigned = unsigned.len() == text.len();
        if is_number_with_comma(unsigned.trim()) {
            self.punctuated += 1;
            let as_comma = look.is_untyped && self.observe_comma(unsigned);
            let as_grouped = NumberStyle::Grouped.to_plain(unsigned).filter(|_| look.is_untyped);
            self.has_comma |= as_comma;
            return (as_grouped.is_some_and(|plain| self.grouped.observe(&plain)) || as_comma) && is_unsigned;
        }
        if look.is_untyped && text.contains('.') && self.observe_comma(text) {
            self.punctuated += 1;
            return true;
        }
        self.clocks += u64::from(look.detail == Detail::Types && iso::clock(text).is_some());
        if look.detail == Detail::Types
            && let Some(number) = Value::lenient_number(text)
        {
            self.codes.count += 1;
            self.codes.range.observe(&number);
        }
        false
    }

    fn observe_comma(&mut self, text: &str) -> bool {
        NumberStyle::Comma.to_plain(text).is_some_and(|plain| self.comma.observe(&plain))
    }

    /// Counts numbers that stand among the texts, as in JSON.
    pub fn observe_numbers(&mut self, count: u64, range: NumberRange) {
        self.count += count;
        self.has_other = true;
        self.codes.merge(&Numbers { count, range });
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.has_other |= other.has_other;
        self.flags += other.flags;
        self.has_comma |= other.has_comma;
        self.punctuated += other.punctuated;
        self.clocks += other.clocks;
        self.patterned += other.patterned;
        self.whole.merge(&other.whole);
        self.plain.merge(&other.plain);
        self.grouped.merge(&other.grouped);
        self.comma.merge(&other.comma);
        self.codes.merge(&other.codes);
        self.times.merge(&other.times);
        if let Some(kind) = &other.patterned_kind {
            self.add_patterned(kind);
        }
    }

    pub fn reading(&self, decimals: Decimals, detail: Detail) -> Reading {
        self.typed(decimals).unwrap_or_else(|| Reading {
            kind: Type::String,
            form: Form::Native,
            is_canonical: true,
            leaning: self.leaning(decimals, detail),
        })
    }

    fn typed(&self, decimals: Decimals) -> Option<Reading> {
        let reading = |kind, form, is_canonical| Some(Reading { kind, form, is_canonical, leaning: Leaning::None });
        match self.count {
            0 => None,
            _ if self.has_other => None,
            all if all == self.flags => reading(Type::Boolean, Form::Native, true),
            all if all == self.patterned => reading(self.patterned_kind.clone()?, Form::Native, true),
            all if all == self.times.count && self.times.doubt().is_none() => {
                let kind = self.times.kind();
                let is_storable = self.times.unit != Some(Unit::Nanos) || !self.times.beyond_nanoseconds;
                let is_canonical = kind == Type::Date && !self.times.has_written;
                reading(kind, Form::Time(self.times.first()), is_canonical).filter(|_| is_storable)
            }
            _ => {
                let (style, range) = self.numbers(decimals, self.count)?;
                reading(range.kind(), Form::Number(style), style == NumberStyle::Plain && range.is_canonical())
            }
        }
    }

    /// The one style in which `count` values are numbers.
    fn numbers(&self, decimals: Decimals, count: u64) -> Option<(NumberStyle, NumberRange)> {
        let all = |parts: &[Numbers]| Some(Numbers::sum(parts)).filter(|sum| sum.count == count);
        let with_point = all(&[self.whole, self.plain, self.grouped]);
        let with_comma = all(&[self.whole, self.comma]);
        let point_style = if self.grouped.count == 0 { NumberStyle::Plain } else { NumberStyle::Grouped };
        match (decimals, with_point, with_comma) {
            (_, Some(numbers), _) if self.whole.count == count => Some((NumberStyle::Plain, numbers.range)),
            (Decimals::Comma, _, numbers) => Some((NumberStyle::Comma, numbers?.range)),
            (Decimals::Point, numbers, _) => Some((point_style, numbers?.range)),
            (Decimals::ProbablyComma, Some(_), Some(_)) => None,
            (_, Some(numbers), rival) if rival.is_none() || !self.has_comma => Some((point_style, numbers.range)),
            (Decimals::Either | Decimals::ProbablyComma, None, Some(numbers)) if self.has_comma => {
                Some((NumberStyle::Comma, numbers.range))
            }
            _ => None,
        }
    }

    /// The style of the numbers that stand among other text. Where a setting says it, some may not fit.
    fn most_numbers(&self, decimals: Decimals, count: u64) -> Option<(NumberStyle, NumberRange)> {
        let (style, parts) = match decimals {
            Decimals::Comma => (NumberStyle::Comma, [self.whole, self.comma, Numbers::default()]),
            Decimals::Point => (NumberStyle::Grouped, [self.whole, self.plain, self.grouped]),
            _ => return self.numbers(decimals, count),
        };
        Some((style, Numbers::sum(&parts).range))
    }

    pub fn leaning(&self, decimals: Decimals, detail: Detail) -> Leaning {
        let styled = self.whole.count + self.plain.count + self.punctuated;
        let prevails = |count: u64| count > 0 && count * 2 >= self.count;
        if detail < Detail::Types {
            Leaning::None
        } else if prevails(styled + self.codes.count) {
            let Some((style, mut range)) = self.most_numbers(decimals, styled) else {
                return Leaning::UnsureNumbers(UNSURE_NUMBER);
            };
            range.merge(&self.codes.range);
            Leaning::Numbers { kind: range.kind(), style, all: styled + self.codes.count == self.count }
        } else if self.clocks > 0 && self.clocks == self.count {
            Leaning::Times { kind: Type::Time(Unit::Micros), first: First::Unknown, all: true }
        } else if prevails(self.times.count) {
            let all = self.times.count == self.count;
            let sure = Leaning::Times { kind: self.times.kind(), first: self.times.first(), all };
            self.times.doubt().map_or(sure, Leaning::UnsureTimes)
        } else {
            Leaning::None
        }
    }
}

impl Numbers {
    #[inline]
    fn observe(&mut self, plain: &str) -> bool {
        self.count += 1;
        self.range.observe_text(plain)
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.range.merge(&other.range);
    }

    fn sum(parts: &[Self]) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum.merge(part);
        }
        sum
    }
}

impl Times {
    #[inline]
    fn observe(&mut self, text: &str) -> bool {
        match iso::read(text) {
            Some(Value::Date(_)) => self.has_local = true,
            Some(time) => self.observe_clock(&time),
            None => {
                let Some(written) = Written::read(text) else { return false };
                self.has_written = true;
                self.has_local = true;
                self.has_doubtful |= written.meaning(First::Unknown).is_none();
                self.has_short_year |= matches!(written, Written::ShortYear);
                if let Written::Either { day_first, month_first } = written {
                    self.has_day_first |= month_first.is_none();
                    self.has_month_first |= day_first.is_none();
                }
                if text.contains(':')
                    && let Some(civil) = written.meaning(First::Day).or_else(|| written.meaning(First::Month))
                {
                    self.observe_clock(&Value::LocalTimestamp(civil));
                }
            }
        }
        self.count += 1;
        true
    }

    fn observe_clock(&mut self, time: &Value) {
        let is_instant = matches!(time, Value::Timestamp(_));
        let finest = if is_instant { Type::Timestamp(Unit::Nanos) } else { Type::LocalTimestamp(Unit::Nanos) };
        self.has_clock = true;
        self.has_instant |= is_instant;
        self.has_local |= !is_instant;
        self.unit = self.unit.max(Some(Unit::of(time)));
        self.beyond_nanoseconds |= epoch::to_integer::<i64>(time, &finest).is_none();
    }

    fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.has_clock |= other.has_clock;
        self.has_local |= other.has_local;
        self.has_instant |= other.has_instant;
        self.unit = self.unit.max(other.unit);
        self.beyond_nanoseconds |= other.beyond_nanoseconds;
        self.has_written |= other.has_written;
        self.has_day_first |= other.has_day_first;
        self.has_month_first |= other.has_month_first;
        self.has_doubtful |= other.has_doubtful;
        self.has_short_year |= other.has_short_year;
    }

    fn kind(&self) -> Type {
        let unit = self.unit.unwrap_or(Unit::Millis);
        match (self.has_instant, self.has_clock) {
            (true, _) => Type::Timestamp(unit),
            (false, true) => Type::LocalTimestamp(unit),
            (false, false) => Type::Date,
        }
    }

    fn first(&self) -> First {
        match (self.has_day_first, self.has_month_first) {
            (true, false) => First::Day,
            (false, true) => First::Month,
            _ => First::Unknown,
        }
    }

    fn doubt(&self) -> Option<&'static str> {
        let is_split = self.has_day_first && self.has_month_first;
        if self.has_short_year || is_split || (self.has_doubtful && self.first() == First::Unknown) {
            return Some(AMBIGUOUS);
        }
        (self.has_instant && self.has_local).then_some(UNSURE_ZONE)
    }
}
