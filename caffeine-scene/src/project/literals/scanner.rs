//! Finds the string literals of a Lua script, and what the engine expects each of them to name.
//!
//! It follows brackets and scopes instead of building a syntax tree. A callee is tracked as a
//! qualified name, such as `input.down`, in which [`UNKNOWN`] stands for any other expression.

use std::ops::Range;

use caffeine_ecs::Registry;
use foldhash::{HashMap, HashSet};

use super::{
    lexer::{Lexer, Token, TokenKind, decode_string},
    role::{Role, get_argument_role, get_field_role},
};

/// Stands for the text of an operand that is computed at run time. No path contains it.
pub(crate) const WILDCARD: char = '\0';

const UNKNOWN: &str = "?";
/// Longer than any qualified name in the API. It bounds the cost of a chain of aliases.
const MAX_NAME_BYTES: usize = 256;
const BINARY_OPERATORS: [&str; 20] = [
    "..", "==", "~=", "<", "<=", ">", ">=", "+", "-", "*", "/", "//", "%", "^", "&", "|", "~",
    "<<", ">>", "and",
];
/// Callbacks whose first two parameters are the actor and the level, whatever their names.
const CALLBACKS: [&str; 7] =
    ["on_spawn", "on_tick", "on_destroy", "on_reload", "on_collision", "on_trigger", "on_click"];

/// A string literal in a script.
#[derive(Debug)]
pub(crate) struct Literal {
    pub(crate) value: String,
    /// The bytes of the source, including the delimiters.
    pub(super) range: Range<usize>,
    pub(crate) line: usize,
    pub(crate) role: Role,
    /// Whether the script fails there if the literal names nothing.
    pub(super) is_required: bool,
    pub(super) is_in_function: bool,
}

#[derive(Debug, Default)]
pub(crate) struct ScanResult {
    /// In source order.
    pub(crate) literals: Vec<Literal>,
    /// The text of each `..` expression that has a literal, with a [`WILDCARD`] for other operands.
    pub(crate) concatenations: Vec<String>,
}

pub(super) fn scan_source(source: &str, registry: &Registry) -> ScanResult {
    // A variable may be assigned after its use, so the first pass only finds the assignments.
    let assigned_names = Scanner::new(source, registry, HashSet::default()).run().assigned_names;
    Scanner::new(source, registry, assigned_names).run().result
}

#[derive(Clone, Copy, Default, PartialEq)]
enum FrameKind {
    #[default]
    Block,
    Parentheses,
    Table,
    Index,
}

/// An open block or bracket.
#[derive(Default)]
struct Frame<'a> {
    kind: FrameKind,
    locals: Vec<&'a str>,
    /// The names of a possible multiple assignment.
    listed_names: Vec<&'a str>,
    /// The role of the current expression's value, and whether that role is certain.
    expected: Option<(Role, bool)>,
    /// The function that is called, until its first argument ends.
    callee: String,
    /// The component whose fields a table here sets.
    component: Option<String>,
    concatenation: Option<String>,
    is_in_protected_call: bool,
    is_in_function: bool,
}

#[derive(Clone)]
enum Binding {
    /// The variable has the value of this qualified name.
    Alias(String),
    /// The variable has the value of the literal at this index.
    Constant(usize),
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    registry: &'a Registry,
    previous: Token<'a>,
    /// The qualified name of the last prefix expression.
    qualified_name: String,
    frame: Frame<'a>,
    outer_frames: Vec<Frame<'a>>,
    bindings: HashMap<&'a str, Vec<Binding>>,
    loop_variables: Vec<&'a str>,
    /// Variables that the script assigns, whose values are therefore unknown.
    assigned_names: HashSet<&'a str>,
    result: ScanResult,
}

impl<'a> Scanner<'a> {
    fn new(source: &'a str, registry: &'a Registry, assigned_names: HashSet<&'a str>) -> Self {
        Self {
            lexer: Lexer::new(source),
            registry,
            previous: Token::default(),
            qualified_name: UNKNOWN.into(),
            frame: Frame::default(),
            outer_frames: Vec::new(),
            bindings: HashMap::default(),
            loop_variables: Vec::new(),
            assigned_names,
            result: ScanResult::default(),
        }
    }

    fn run(mut self) -> Self {
        loop {
            let token = self.lexer.read_token();
            match token.kind {
                TokenKind::Name => self.visit_name(token.text),
                TokenKind::String => self.visit_string(token),
                TokenKind::Keyword => self.visit_keyword(token.text),
                TokenKind::Symbol => self.visit_symbol(token.text),
                TokenKind::Number => {}
                TokenKind::EndOfFile => {
                    self.end_expression();
                    return self;
                }
            }
            self.previous = token;
        }
    }

    fn visit_name(&mut self, name: &'a str) {
        if matches!(self.previous.text, "." | ":") {
            self.qualified_name += self.previous.text;
            self.qualified_name += name;
            return;
        }
        self.qualified_name = self.resolve_variable(name);
        let next = self.lexer.peek_token();
        if self.frame.kind == FrameKind::Block && matches!(next.text, "," | "=") {
            self.frame.listed_names.push(name);
        }
        if let Some(&Binding::Constant(index)) = self.find_binding(name)
            && !is_suffix_start(next)
            && let Some((role, is_certain)) = self.get_value_role(next)
        {
            self.set_role(index, role, is_certain);
        }
    }

    fn visit_string(&mut self, token: Token) {
        let next = self.lexer.peek_token();
        let value = decode_string(token.text).unwrap_or_default();
        let is_call = self.previous.kind == TokenKind::Name;
        let is_fragment = !is_call && (self.previous.text == ".." || next.text == "..");
        if is_fragment {
            if self.previous.text != ".." {
                self.end_concatenation();
            }
            self.frame.concatenation.get_or_insert_default().push_str(&value);
        } else if self.frame.callee.ends_with(":add_component") {
            self.frame.component = Some(value.clone());
        }
        let index = self.result.literals.len();
        self.result.literals.push(Literal {
            value,
            range: token.offset..token.offset + token.text.len(),
            line: token.line,
            role: if is_fragment { Role::Fragment } else { Role::Text },
            is_required: false,
            is_in_function: self.frame.is_in_function,
        });
        let expected = if is_call {
            get_argument_role(&self.qualified_name)
        } else {
            self.get_value_role(next)
        };
        if let Some((role, is_certain)) = expected {
            self.set_role(index, role, is_certain);
        }
        self.qualified_name = UNKNOWN.into();
    }

    fn visit_symbol(&mut self, symbol: &str) {
        match symbol {
            "(" => {
                let is_call = self.previous.kind == TokenKind::Name;
                let callee = if is_call { self.qualified_name.clone() } else { String::new() };
                self.push_frame(FrameKind::Parentheses);
                self.frame.expected = get_argument_role(&callee);
                self.frame.is_in_protected_call |= matches!(&*callee, "pcall" | "xpcall");
                self.frame.callee = callee;
            }
            "{" => {
                let component = match (self.frame.kind, self.previous.text) {
                    (FrameKind::Parentheses, ",") => self.frame.component.take(),
                    _ => None,
                };
                self.push_frame(FrameKind::Table);
                self.frame.component = component;
            }
            "[" => self.push_frame(FrameKind::Index),
            ")" | "}" | "]" => self.pop_frame(),
            "," | ";" => {
                self.end_expression();
                if std::mem::take(&mut self.frame.callee) == "pcall" {
                    self.frame.expected = get_argument_role(&self.qualified_name);
                }
            }
            "=" => {
                self.end_expression();
                self.assigned_names.extend(self.frame.listed_names.drain(..));
                let is_certain = self.frame.kind == FrameKind::Table
                    || self.qualified_name.starts_with("actor.");
                self.frame.expected = self.get_assignment_role().map(|role| (role, is_certain));
            }
            ".." => self.visit_concatenation_operator(),
            _ => {}
        }
    }

    fn visit_concatenation_operator(&mut self) {
        let concatenation = self.frame.concatenation.get_or_insert_with(|| WILDCARD.into());
        if self.lexer.peek_token().kind != TokenKind::String {
            concatenation.push(WILDCARD);
        }
    }

    fn visit_keyword(&mut self, keyword: &str) {
        if matches!(keyword, "and" | "or") {
            return self.end_concatenation();
        } else if matches!(keyword, "not" | "nil" | "true" | "false") {
            return;
        }
        self.end_expression();
        self.frame.listed_names.clear();
        match keyword {
            "local" => self.visit_local(),
            "function" => self.visit_function(),
            "for" => self.loop_variables = self.read_name_list(),
            "do" | "then" | "repeat" => {
                self.push_frame(FrameKind::Block);
                for name in std::mem::take(&mut self.loop_variables) {
                    self.declare(name, Binding::Alias(UNKNOWN.into()));
                }
            }
            "else" => {
                self.pop_frame();
                self.push_frame(FrameKind::Block);
            }
            "elseif" | "end" | "until" => self.pop_frame(),
            _ => {}
        }
    }

    fn visit_local(&mut self) {
        let names = self.read_name_list();
        let initial_value = if names.len() == 1 { self.peek_initializer() } else { None };
        for name in names {
            self.declare(name, initial_value.clone().unwrap_or(Binding::Alias(UNKNOWN.into())));
        }
        self.qualified_name = UNKNOWN.into();
    }

    /// Returns the binding for an initializer that is only a literal or only a qualified name.
    fn peek_initializer(&self) -> Option<Binding> {
        let mut lexer = self.lexer.clone();
        let first = lexer.skip_token("=").then(|| lexer.read_token())?;
        let binding = match first.kind {
            TokenKind::String => Binding::Constant(self.result.literals.len()),
            TokenKind::Name => {
                let mut name = self.resolve_variable(first.text);
                while lexer.skip_token(".") {
                    name.extend([".", lexer.read_name()?]);
                }
                (name.len() <= MAX_NAME_BYTES).then_some(Binding::Alias(name))?
            }
            _ => return None,
        };
        let next = lexer.read_token();
        let is_continued =
            is_suffix_start(next) || next.text == "or" || BINARY_OPERATORS.contains(&next.text);
        (!is_continued).then_some(binding)
    }

    fn visit_function(&mut self) {
        let mut name = self.lexer.read_name();
        let mut is_method = false;
        if self.previous.text == "local" {
            self.declare(name.unwrap_or_default(), Binding::Alias(UNKNOWN.into()));
        } else if self.lexer.peek_token().text == "(" {
            self.assigned_names.extend(name);
        }
        while let separator @ ("." | ":") = self.lexer.peek_token().text {
            self.lexer.read_token();
            is_method = separator == ":";
            name = self.lexer.read_name();
        }
        let assigned_name =
            self.qualified_name.rsplit('.').next().filter(|_| self.previous.text == "=");
        let is_callback =
            !is_method && name.or(assigned_name).is_some_and(|name| CALLBACKS.contains(&name));
        self.lexer.skip_token("(");
        let parameters = self.read_name_list();
        self.lexer.skip_token("...");
        self.lexer.skip_token(")");
        self.push_frame(FrameKind::Block);
        self.frame.is_in_function = true;
        for (index, parameter) in parameters.into_iter().enumerate() {
            let value = match parameter {
                "actor" | "level" => parameter,
                _ if is_callback => ["actor", "level"].get(index).copied().unwrap_or(UNKNOWN),
                _ => UNKNOWN,
            };
            self.declare(parameter, Binding::Alias(value.into()));
        }
    }

    fn read_name_list(&mut self) -> Vec<&'a str> {
        let mut names = Vec::new();
        while let Some(name) = self.lexer.read_name() {
            names.push(name);
            if self.lexer.skip_token("<") {
                self.lexer.read_name();
                self.lexer.skip_token(">");
            }
            if !self.lexer.skip_token(",") {
                break;
            }
        }
        names
    }

    /// Returns the role of the value that the `=` just read assigns, if its target is an asset field.
    fn get_assignment_role(&self) -> Option<Role> {
        if self.frame.kind == FrameKind::Table {
            return get_field_role(
                self.registry,
                self.frame.component.as_ref()?,
                self.previous.text,
            );
        }
        let (owner, field) = self.qualified_name.rsplit_once('.')?;
        get_field_role(self.registry, owner.rsplit_once('.')?.1, field)
    }

    /// Returns the current expression's role, if the operand before `next` can be its whole value.
    fn get_value_role(&self, next: Token) -> Option<(Role, bool)> {
        let is_whole_value = matches!(self.previous.text, "(" | "," | "=" | "and" | "or")
            && !BINARY_OPERATORS.contains(&next.text);
        // In a multiple assignment, the first value does not go to the last target.
        let is_in_value_list = self.frame.kind == FrameKind::Block && next.text == ",";
        self.frame.expected.filter(|_| is_whole_value && !is_in_value_list)
    }

    fn set_role(&mut self, index: usize, role: Role, is_certain: bool) {
        if let Some(literal) = self.result.literals.get_mut(index) {
            // The extension tells an actor's field from a script's own `theme.Text.font = "big"`.
            let is_certain =
                is_certain || (matches!(role, Role::Asset(_)) && literal.value.contains('.'));
            literal.role = role;
            literal.is_required |= is_certain && !self.frame.is_in_protected_call;
            literal.is_in_function |= self.frame.is_in_function;
        }
    }

    fn declare(&mut self, name: &'a str, binding: Binding) {
        self.frame.locals.push(name);
        self.bindings.entry(name).or_default().push(binding);
    }

    fn find_binding(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(name)?.last().filter(|_| !self.assigned_names.contains(name))
    }

    fn resolve_variable(&self, name: &str) -> String {
        match self.find_binding(name) {
            Some(Binding::Alias(qualified_name)) => qualified_name.clone(),
            None if !self.assigned_names.contains(name) => name.into(),
            _ => UNKNOWN.into(),
        }
    }

    fn push_frame(&mut self, kind: FrameKind) {
        let Frame { is_in_protected_call, is_in_function, .. } = self.frame;
        let frame = Frame { kind, is_in_protected_call, is_in_function, ..Frame::default() };
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    fn pop_frame(&mut self) {
        self.end_expression();
        self.qualified_name = UNKNOWN.into();
        let Some(outer_frame) = self.outer_frames.pop() else { return };
        for name in std::mem::replace(&mut self.frame, outer_frame).locals {
            self.bindings.entry(name).or_default().pop();
        }
    }

    fn end_expression(&mut self) {
        self.frame.expected = None;
        self.end_concatenation();
    }

    fn end_concatenation(&mut self) {
        let has_literal = |text: &String| text.chars().any(|character| character != WILDCARD);
        self.result.concatenations.extend(self.frame.concatenation.take().filter(has_literal));
    }
}

/// Returns whether `token` indexes or calls the name before it.
fn is_suffix_start(token: Token) -> bool {
    token.kind == TokenKind::String || matches!(token.text, "." | ":" | "(" | "[" | "{")
}
