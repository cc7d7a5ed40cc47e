//! Turns an expression into steps for a stack machine, with Python's precedence.

use std::iter::Peekable;
use std::vec::IntoIter;

use dashu_ratio::RBig;

use crate::commas;
use crate::dates::TimeUnit;
use crate::failure::{Outcome, excerpt, invalid};
use crate::functions::{self, Function};
use crate::literal::{self, COMMA, SEPARATOR};
use crate::quantity::Quantity;
use crate::tokens::{self, PERCENT, Token};
use crate::value::Value;

const MAX_DEPTH: usize = 100;
/// A spreadsheet's `PERCENTILE` runs from 0 to 1.
const PERCENTILE: &str = "Percentiles run from 0 to 100 here: for the 90th, write 90, not 0.9.";

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// From the loosest binding to the tightest.
const INFIX: [&[&str]; 5] = [&["|"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "//", "%"]];

pub enum Step {
    Push(Quantity),
    /// Makes a list of this many values.
    List(usize),
    /// Takes this many values from the stack.
    Call(&'static Function, usize),
    /// A chain such as `a < b <= c`, which takes one value more than it has symbols.
    Compare(Vec<&'static str>),
}

pub struct Program {
    pub steps: Vec<Step>,
    /// What the expression ends with, as in `(a - b) in weeks`.
    pub unit: Option<&'static TimeUnit>,
    /// How the first thing that has a second reading was taken.
    pub note: Option<String>,
}

pub fn parse(expression: &str) -> Outcome<Program> {
    let text = literal::plain(expression)?;
    let text = text.trim_end().trim_end_matches('=');
    let mut tokens = tokens::split(text)?;
    let note = tokens.note();
    let unit = match tokens.list[..] {
        [.., (Token::Name(_), _), (Token::Unit(unit), _), _] => {
            tokens.list.drain(tokens.list.len() - 3..tokens.list.len() - 1);
            Some(unit)
        }
        _ => None,
    };
    let tokens = tokens.list.into_iter().peekable();
    let mut parser = Parser { text, tokens, steps: Vec::new(), note, depth: 0 };
    parser.comparison()?;
    parser.close(Token::End)?;
    Ok(Program { steps: parser.steps, unit, note: parser.note })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<IntoIter<(Token, &'a str)>>,
    steps: Vec<Step>,
    note: Option<String>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> (Token, &'a str) {
        self.tokens.next().unwrap_or((Token::End, ""))
    }

    fn take(&mut self, symbols: &[&'static str]) -> Option<&'static str> {
        let &(Token::Symbol(symbol), _) = self.tokens.peek()? else { return None };
        self.tokens.next_if(|_| symbols.contains(&symbol)).map(|_| symbol)
    }

    fn push(&mut self, number: RBig) {
        self.steps.push(Step::Push(Quantity::Number(Value::Exact(number))));
    }

    fn call(&mut self, name: &str, count: usize) -> Outcome<()> {
        let function = functions::find(name)?;
        function.check_count(count)?;
        self.steps.push(Step::Call(function, count));
        Ok(())
    }

    fn comparison(&mut self) -> Outcome<()> {
        self.infix(0)?;
        let mut symbols = Vec::new();
        while let Some(symbol) = self.take(&COMPARISONS) {
            symbols.push(symbol);
            self.infix(0)?;
        }
        if !symbols.is_empty() {
            self.steps.push(Step::Compare(symbols));
        }
        Ok(())
    }

    fn infix(&mut self, level: usize) -> Outcome<()> {
        let Some(symbols) = INFIX.get(level) else { return self.signed() };
        self.infix(level + 1)?;
        while let Some(symbol) = self.take(symbols) {
            let is_percentage = symbol == "%"
                && self.tokens.peek().is_some_and(|(token, _)| match token {
                    Token::Symbol(next) => !["(", "+", "-", "~", "√"].contains(next),
                    Token::Name(name) => name == "of",
                    other => *other == Token::End,
                });
            if is_percentage {
                return invalid(PERCENT);
            }
            self.infix(level + 1)?;
            self.call(symbol, 2)?;
        }
        Ok(())
    }

    /// All recursion passes through here.
    fn signed(&mut self) -> Outcome<()> {
        if self.depth > MAX_DEPTH {
            return invalid(format!("The expression nests too deeply: the limit is {MAX_DEPTH}."));
        }
        self.depth += 1;
        if let Some(sign) = self.take(&["+", "-", "~", "√"]) {
            self.signed()?;
            match sign {
                "+" => {}
                "-" => self.call("neg", 1)?,
                other => self.call(other, 1)?,
            }
        } else {
            self.power()?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn power(&mut self) -> Outcome<()> {
        self.operand()?;
        self.duration()?;
        while let Some(suffix) = self.take(&["!", "°"]) {
            self.call(suffix, 1)?;
        }
        let superscript = self.tokens.next_if(|(token, _)| matches!(token, Token::Superscript(_)));
        if let Some((Token::Superscript(exponent), _)) = superscript {
            self.push(exponent);
        } else if self.take(&["^"]).is_some() {
            self.signed()?;
        } else {
            return Ok(());
        }
        self.call("^", 2)
    }

    /// The unit after an operand, and any further parts, as in `1 hour 30 minutes`.
    fn duration(&mut self) -> Outcome<()> {
        if !self.time_unit()? {
            return Ok(());
        }
        while let Some((Token::Number(number), rest)) =
            self.tokens.next_if(|(token, _)| matches!(token, Token::Number(_)))
        {
            self.push(number);
            if !self.time_unit()? {
                return invalid(format!("The number at {} needs a unit of time.", excerpt(rest)));
            }
            self.call("+", 2)?;
        }
        Ok(())
    }

    fn time_unit(&mut self) -> Outcome<bool> {
        let Some(&(Token::Unit(unit), _)) = self.tokens.peek() else { return Ok(false) };
        self.next();
        self.steps.push(Step::Push(Quantity::Duration(unit.duration())));
        self.call("*", 2).map(|()| true)
    }

    fn operand(&mut self) -> Outcome<()> {
        match self.next() {
            (Token::Number(number), _) => self.push(number),
            (Token::Moment(moment), _) => self.steps.push(Step::Push(Quantity::Moment(moment))),
            (Token::Symbol(open @ ("(" | "[")), _) => {
                self.comparison()?;
                self.close(Token::Symbol(if open == "(" { ")" } else { "]" }))?;
            }
            (Token::Name(name), _) => {
                let function = functions::find(&name)?;
                let has_arguments = self.take(&["("]).is_some() && self.take(&[")"]).is_none();
                let count = if has_arguments { self.items(function, ")")? } else { 0 };
                self.call(&name, count)?;
            }
            (Token::Symbol(","), _) => return invalid(COMMA),
            (Token::End, _) => return invalid("The expression ends where a number should be."),
            (_, rest) => return invalid(format!("Expected a number at {}.", excerpt(rest))),
        }
        Ok(())
    }

    /// Reads a call's arguments or a list's numbers, up to the bracket `end`, and counts them.
    fn items(&mut self, function: &Function, end: &'static str) -> Outcome<usize> {
        let mut places = Vec::new();
        loop {
            if end == ")" && function.takes_list() && self.take(&["["]).is_some() {
                let count = self.items(function, "]")?;
                self.steps.push(Step::List(count));
            } else {
                self.comparison()?;
            }
            let comma = self.tokens.next_if(|(token, _)| *token == Token::Symbol(","));
            let Some((_, rest)) = comma else { break };
            places.push(self.text.len() - rest.len());
            // Python takes this argument only by name.
            if function.name() == "quantiles"
                && self.tokens.next_if(|(token, _)| *token == Token::Name("n".into())).is_some()
            {
                self.close(Token::Symbol("="))?;
            }
        }
        if function.name() != "date" {
            let note = commas::check(function.name(), self.text, &places)?;
            self.note = self.note.take().or(note);
        }
        if (function.name(), end) == ("percentile", ")") && self.ends_with_fraction() {
            self.note.get_or_insert_with(|| PERCENTILE.to_owned());
        }
        self.close(Token::Symbol(end))?;
        Ok(places.len() + 1)
    }

    fn ends_with_fraction(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Push(Quantity::Number(Value::Exact(number))))
            if RBig::ZERO < *number && *number < RBig::ONE)
    }

    fn close(&mut self, expected: Token) -> Outcome<()> {
        match self.next() {
            (token, _) if token == expected => Ok(()),
            (Token::End, _) => invalid("A bracket is never closed."),
            (Token::Symbol(","), _) => invalid(COMMA),
            (Token::Symbol("="), _) => {
                invalid("There are no variables or equations. To compare two numbers, write ==.")
            }
            (Token::Symbol(")" | "]"), rest) => {
                invalid(format!("The bracket at {} matches no opening one.", excerpt(rest)))
            }
            (Token::Number(_), rest) if literal::starts_with_group(rest) => {
                invalid(format!("Expected an operator at {}. {SEPARATOR}", excerpt(rest)))
            }
            (_, rest) => invalid(format!(
                "Expected an operator at {}. Write every product with *, as in 2*(3 + 4), and \
                 leave out words and units.",
                excerpt(rest)
            )),
        }
    }
}
