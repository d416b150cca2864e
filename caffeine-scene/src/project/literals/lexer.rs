//! Splits Lua source into tokens, and decodes and encodes its string literals.

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];
const COMPOUND_SYMBOLS: [&str; 10] = ["...", "..", "==", "~=", "<=", ">=", "<<", ">>", "//", "::"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum TokenKind {
    Name,
    Keyword,
    Number,
    String,
    Symbol,
    #[default]
    EndOfFile,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Token<'a> {
    pub(super) kind: TokenKind,
    /// The source text, which for a string includes its delimiters.
    pub(super) text: &'a str,
    /// The byte offset in the source.
    pub(super) offset: usize,
    pub(super) line: usize,
}

/// A cursor in Lua source. It accepts any text, since a script with a syntax error still has
/// references.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    source: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { source, offset: 0, line: 1 }
    }

    pub(super) fn peek_token(&self) -> Token<'a> {
        self.clone().read_token()
    }

    /// Reads the next token only if its text is `text`, and returns whether it did.
    pub(super) fn skip_token(&mut self, text: &str) -> bool {
        let is_match = self.peek_token().text == text;
        if is_match {
            self.read_token();
        }
        is_match
    }

    /// Reads the next token only if it is a name.
    pub(super) fn read_name(&mut self) -> Option<&'a str> {
        (self.peek_token().kind == TokenKind::Name).then(|| self.read_token().text)
    }

    pub(super) fn read_token(&mut self) -> Token<'a> {
        self.skip_whitespace_and_comments();
        let rest = &self.source[self.offset..];
        let Some(first) = rest.chars().next() else { return Token::default() };
        let (kind, length) = match first {
            '"' | '\'' => (TokenKind::String, measure_quoted_string(rest)),
            '0'..='9' => (TokenKind::Number, measure_word(rest, &['_', '.'])),
            'a'..='z' | 'A'..='Z' | '_' => {
                let length = measure_word(rest, &['_']);
                let is_keyword = KEYWORDS.contains(&&rest[..length]);
                (if is_keyword { TokenKind::Keyword } else { TokenKind::Name }, length)
            }
            _ => measure_long_string(rest)
                .map(|length| (TokenKind::String, length))
                .unwrap_or_else(|| {
                    let symbol = COMPOUND_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                    (TokenKind::Symbol, symbol.map_or(first.len_utf8(), |symbol| symbol.len()))
                }),
        };
        let token = Token { kind, text: &rest[..length], offset: self.offset, line: self.line };
        self.advance(length);
        token
    }

    fn skip_whitespace_and_comments(&mut self) {
        loop {
            let rest = &self.source[self.offset..];
            let code = rest.trim_start_matches(is_whitespace);
            self.advance(rest.len() - code.len());
            let Some(comment) = code.strip_prefix("--") else { return };
            let length = measure_long_string(comment).or_else(|| comment.find(['\n', '\r']));
            self.advance(2 + length.unwrap_or(comment.len()));
        }
    }

    fn advance(&mut self, length: usize) {
        let mut rest = &self.source[self.offset..self.offset + length];
        while let Some(index) = rest.find(['\n', '\r']) {
            rest = strip_line_break(&rest[index..]);
            self.line += 1;
        }
        self.offset += length;
    }
}

fn is_whitespace(character: char) -> bool {
    character.is_ascii_whitespace() || character == '\x0b'
}

fn strip_line_break(text: &str) -> &str {
    let mut line_breaks = ["\r\n", "\n\r", "\n", "\r"].into_iter();
    line_breaks.find_map(|line_break| text.strip_prefix(line_break)).unwrap_or(text)
}

fn measure_word(text: &str, extra_characters: &[char]) -> usize {
    let is_part = |character: char| {
        character.is_ascii_alphanumeric() || extra_characters.contains(&character)
    };
    text.len() - text.trim_start_matches(is_part).len()
}

/// Returns the length of the quoted string that `text` starts with. An unterminated one ends with
/// its line.
fn measure_quoted_string(text: &str) -> usize {
    let quote = char::from(text.as_bytes()[0]);
    let mut rest = &text[1..];
    while let Some(index) = rest.find([quote, '\\', '\n', '\r']) {
        rest = &rest[index..];
        let Some(escape) = rest.strip_prefix('\\') else {
            return text.len() - rest.len() + usize::from(rest.starts_with(quote));
        };
        rest = match escape.strip_prefix('z') {
            Some(continuation) => continuation.trim_start_matches(is_whitespace),
            None => escape.strip_prefix([quote, '\\']).unwrap_or_else(|| strip_line_break(escape)),
        };
    }
    text.len()
}

/// Returns the closing bracket for the long bracket that `text` starts with, such as `]==]`.
fn get_closing_bracket(text: &str) -> Option<String> {
    let rest = text.strip_prefix('[')?;
    let (level, rest) = rest.split_at(rest.len() - rest.trim_start_matches('=').len());
    rest.starts_with('[').then(|| format!("]{level}]"))
}

fn measure_long_string(text: &str) -> Option<usize> {
    let bracket = get_closing_bracket(text)?;
    Some(text.find(&bracket).map_or(text.len(), |index| index + bracket.len()))
}

/// Returns the value of the string token `text`, or `None` if it is malformed or not UTF-8.
pub(super) fn decode_string(text: &str) -> Option<String> {
    if let Some(bracket) = get_closing_bracket(text) {
        return Some(strip_line_break(text[bracket.len()..].strip_suffix(&bracket)?).to_owned());
    }
    let mut rest = text[1..].strip_suffix(&text[..1])?;
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        rest = decode_escape(escape, &mut bytes)?;
    }
    bytes.extend(rest.bytes());
    String::from_utf8(bytes).ok()
}

/// Appends the value of the escape sequence that `text` starts with, after its backslash, to
/// `bytes`. Returns the rest of `text`.
fn decode_escape<'a>(text: &'a str, bytes: &mut Vec<u8>) -> Option<&'a str> {
    let (byte, rest) = match *text.as_bytes().first()? {
        b'z' => return Some(text[1..].trim_start_matches(is_whitespace)),
        b'u' => {
            let (digits, rest) = text.strip_prefix("u{")?.split_once('}')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            bytes.extend(character.to_string().bytes());
            return Some(rest);
        }
        b'x' => (u8::from_str_radix(text.get(1..3)?, 16).ok()?, &text[3..]),
        b'0'..=b'9' => {
            let (digits, rest) =
                text.split_at(text.bytes().take(3).take_while(u8::is_ascii_digit).count());
            (digits.parse().ok()?, rest)
        }
        b'\n' | b'\r' => (b'\n', strip_line_break(text)),
        letter => {
            let index = b"abfnrtv\\\"'".iter().position(|&known| known == letter)?;
            (b"\x07\x08\x0c\n\r\t\x0b\\\"'"[index], &text[1..])
        }
    };
    bytes.push(byte);
    Some(rest)
}

/// Returns a literal for `value`, with the delimiters of the string token `original` if they can
/// enclose it.
pub(super) fn encode_string(original: &str, value: &str) -> String {
    if let Some(bracket) = get_closing_bracket(original) {
        let opening_length = original.len() - strip_line_break(&original[bracket.len()..]).len();
        let literal = format!("{}{value}{bracket}", &original[..opening_length]);
        if measure_long_string(&literal) == Some(literal.len()) {
            return literal;
        }
    }
    let quote = if original.starts_with('\'') { '\'' } else { '"' };
    let mut literal = String::from(quote);
    for character in value.chars() {
        match character {
            _ if character == quote || character == '\\' => literal.extend(['\\', character]),
            _ if character.is_ascii_control() => literal += &format!("\\{:03}", character as u8),
            _ => literal.push(character),
        }
    }
    literal.push(quote);
    literal
}
