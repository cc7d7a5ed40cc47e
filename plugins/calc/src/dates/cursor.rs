//! Takes digits, words and marks off the start of a text.

/// The text that is left. A step that finds nothing leaves it as it was.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

/// A run of digits.
#[derive(Clone, Copy)]
pub struct Field {
    pub value: u32,
    pub width: usize,
}

impl Field {
    /// Nobody writes `03` in arithmetic.
    pub fn is_padded(self) -> bool {
        self.width == 2 && self.value < 10
    }
}

impl<'a> Cursor<'a> {
    /// Keeps what `step` took only if it succeeds.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = step(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    pub fn take_while(&mut self, belongs: fn(&u8) -> bool) -> &'a str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take_while(belongs).count());
        taken
    }

    pub fn field(&mut self) -> Option<Field> {
        self.attempt(|cursor| {
            let digits = cursor.take_while(u8::is_ascii_digit);
            Some(Field { value: digits.parse().ok()?, width: digits.len() })
        })
    }

    /// One of the characters in `marks`.
    pub fn mark(&mut self, marks: &str) -> Option<char> {
        let mark = self.0.chars().next().filter(|first| marks.contains(*first))?;
        self.0 = &self.0[mark.len_utf8()..];
        Some(mark)
    }

    pub fn spaces(&mut self) -> &mut Self {
        self.0 = self.0.trim_start();
        self
    }

    /// The index of the word that comes next, in any case.
    pub fn word(&mut self, words: &[&str]) -> Option<usize> {
        self.attempt(|cursor| {
            let written = cursor.take_while(u8::is_ascii_alphabetic);
            words.iter().position(|word| word.eq_ignore_ascii_case(written))
        })
    }

    /// The index of the name that comes next, whole or cut to three letters or more.
    pub fn name(&mut self, names: &[&str]) -> Option<usize> {
        self.attempt(|cursor| {
            let written = cursor.take_while(u8::is_ascii_alphabetic);
            let starts = |name: &&str| {
                name.get(..written.len()).is_some_and(|start| start.eq_ignore_ascii_case(written))
            };
            names.iter().position(starts).filter(|_| written.len() >= 3)
        })
    }

    /// Whether one of `marks` comes next, and then a digit.
    pub fn continues_with(mut self, marks: &str) -> bool {
        self.mark(marks).is_some() && self.0.starts_with(|c: char| c.is_ascii_digit())
    }
}
