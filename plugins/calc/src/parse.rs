//! Turns an expression into steps for a stack machine, with Python's precedence.

use std::iter::Peekable;
use std::vec::IntoIter;

use dashu_ratio::RBig;

use crate::failure::{Outcome, excerpt, invalid};
use crate::functions::{self, Function};
use crate::literal::{self, COMMA};
use crate::tokens::{self, PERCENT, Token};

const MAX_DEPTH: usize = 100;

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// From the loosest binding to the tightest.
const INFIX: [&[&str]; 5] = [&["|"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "//", "%"]];

pub enum Step {
    Push(RBig),
    /// Takes this many values from the stack.
    Call(&'static Function, usize),
    /// A chain such as `a < b <= c`, which takes one value more than it has symbols.
    Compare(Vec<&'static str>),
}

pub fn parse(expression: &str) -> Outcome<Vec<Step>> {
    let text = literal::plain(expression)?;
    let tokens = tokens::split(text.trim_end().trim_end_matches('='))?;
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), steps: Vec::new(), depth: 0 };
    parser.comparison()?;
    parser.close(Token::End)?;
    Ok(parser.steps)
}

/// Given the text after each comma of a call, spots `sum(1,500, 2,500)` and `round(12,500 * 2)`.
fn has_thousands(function: &str, commas: &[&str]) -> bool {
    let is_group = |rest: &&str| rest.bytes().take_while(u8::is_ascii_digit).count() == 3;
    // Nobody rounds to hundreds of places, or takes such a base.
    let is_unlikely =
        matches!(function, "round" | "log") || commas.iter().any(|rest| rest.starts_with(' '));
    is_unlikely && commas.iter().any(is_group)
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<(Token, &'a str)>>,
    steps: Vec<Step>,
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
        while let Some(suffix) = self.take(&["!", "°"]) {
            self.call(suffix, 1)?;
        }
        let superscript = self.tokens.next_if(|(token, _)| matches!(token, Token::Superscript(_)));
        if let Some((Token::Superscript(exponent), _)) = superscript {
            self.steps.push(Step::Push(exponent));
        } else if self.take(&["^"]).is_some() {
            self.signed()?;
        } else {
            return Ok(());
        }
        self.call("^", 2)
    }

    fn operand(&mut self) -> Outcome<()> {
        match self.next() {
            (Token::Number(number), _) => self.steps.push(Step::Push(number)),
            (Token::Symbol(open @ ("(" | "[")), _) => {
                self.comparison()?;
                self.close(Token::Symbol(if open == "(" { ")" } else { "]" }))?;
            }
            (Token::Name(name), _) => {
                let takes_list = functions::find(&name)?.takes_list();
                let count = if self.take(&["("]).is_some() {
                    self.arguments(&name, takes_list)?
                } else {
                    0
                };
                self.call(&name, count)?;
            }
            (Token::Symbol(","), _) => return invalid(COMMA),
            (Token::End, _) => return invalid("The expression ends where a number should be."),
            (_, rest) => return invalid(format!("Expected a number at {}.", excerpt(rest))),
        }
        Ok(())
    }

    fn arguments(&mut self, function: &str, takes_list: bool) -> Outcome<usize> {
        if self.take(&[")"]).is_some() {
            return Ok(0);
        }
        let is_list = takes_list && self.take(&["["]).is_some();
        let mut commas = Vec::new();
        self.comparison()?;
        while let Some((_, rest)) = self.tokens.next_if(|(token, _)| *token == Token::Symbol(",")) {
            commas.push(&rest[1..]);
            self.comparison()?;
        }
        if has_thousands(function, &commas) {
            return invalid(COMMA);
        }
        if is_list {
            self.close(Token::Symbol("]"))?;
        }
        self.close(Token::Symbol(")"))?;
        Ok(commas.len() + 1)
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
            (_, rest) => invalid(format!(
                "Expected an operator at {}. Write every product with *, as in 2*(3 + 4), and \
                 leave out words and units.",
                excerpt(rest)
            )),
        }
    }
}
