//! How large a shader may be, and how much stack one takes.
//!
//! naga bounds the nesting of brackets, but not three other things that it recurses over: a chain
//! of `else if`, a chain of operators, and a chain of declarations that name one another. One pass
//! over the tokens bounds all three from above, before naga runs. A shader past a limit is
//! refused, and any other gets a [`Stack`] in proportion to what was counted.
//!
//! naga's validator also walks each struct down to its scalars. That takes exponential time when
//! structs are doubled, so the length of that walk is worked out and limited beforehand.

use naga::{Module, Span, TypeInner};

use crate::report::{Diagnostic, Rule};
use crate::source::{Source, Token, tokens};

/// A browser also bounds the depth of calls, and no [`Stack`] lifts that bound.
const IN_BROWSER: bool = cfg!(target_family = "wasm");

/// The most bytes in all of a shader's pieces.
pub const MAX_BYTES: usize = 64 << 20;
/// The most declarations at module scope.
pub const MAX_DECLARATIONS: usize = if IN_BROWSER { 1 << 10 } else { 1 << 18 };
/// The most `else` branches that lead to one statement.
pub const MAX_BRANCHES: usize = if IN_BROWSER { 1 << 5 } else { 1 << 12 };
/// The most operator characters in one expression. Of a list, only the item with the most counts.
pub const MAX_OPERATORS: usize = if IN_BROWSER { 1 << 7 } else { 1 << 16 };
/// The most members in all of a shader's types, each counted with all those inside it.
pub const MAX_MEMBERS: usize = 1 << 24;
/// The most structs and arrays that a binding's type may have inside one another.
pub const MAX_TYPE_DEPTH: usize = 255;

// Each is at least twice what an unoptimised naga takes on x86-64. Only the pages that are touched
// take memory.
const STACK_FOR_BRACKETS: usize = 32 << 20;
const STACK_PER_DECLARATION: usize = 4 << 10;
const STACK_PER_BRANCH: usize = 128 << 10;
const STACK_PER_OPERATOR: usize = 16 << 10;

/// A stack that is deep enough to parse, analyse and compile one shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Its size.
    pub bytes: usize,
}

impl Stack {
    /// The stack for this shader, unless the shader is past a limit.
    pub fn for_source(source: &Source) -> Result<Self, Diagnostic> {
        let bytes = source.pieces().iter().map(|piece| piece.text().len()).sum();
        check(bytes, MAX_BYTES, "bytes", Span::UNDEFINED, "move tables of data into a buffer")?;

        let mut counter = Counter::default();
        let mut all_tokens = tokens(source.text(), 0).peekable();
        while let Some(token) = all_tokens.next() {
            counter.count(token, all_tokens.peek());
        }
        let declarations = counter.declarations;
        let Depth { branches, operators } = counter.finish();

        let help = "split the shader";
        check(declarations, MAX_DECLARATIONS, "declarations", Span::UNDEFINED, help)?;
        let what = "`else` branches in one chain";
        check(branches.len, MAX_BRANCHES, what, branches.span, "use a `switch`")?;
        let what = "operators in one expression";
        check(operators.len, MAX_OPERATORS, what, operators.span, "split it with `let`")?;

        let bytes = STACK_FOR_BRACKETS
            + declarations * STACK_PER_DECLARATION
            + branches.len * STACK_PER_BRANCH
            + operators.len * STACK_PER_OPERATOR;
        Ok(Self { bytes })
    }
}

/// Refuses a parsed module whose types would take the validator too long.
pub(super) fn check_types(module: &Module) -> Result<(), Diagnostic> {
    let mut members_in: Vec<usize> = Vec::new();
    let mut total: usize = 0;
    for (handle, ty) in module.types.iter() {
        let members = match &ty.inner {
            TypeInner::Array { base, .. } => members_in[base.index()],
            TypeInner::Struct { members, .. } => members
                .iter()
                .map(|member| 1 + members_in[member.ty.index()])
                .fold(0, usize::saturating_add),
            _ => 0,
        };
        members_in.push(members);
        total = total.saturating_add(members);
        if total > MAX_MEMBERS {
            let what = "or more struct members, counting those of nested structs";
            let help = "use an array where a struct repeats one type";
            return check(total, MAX_MEMBERS, what, module.types.get_span(handle), help);
        }
    }
    Ok(())
}

/// Refuses a shader that has more than `limit` of `what`.
fn check(count: usize, limit: usize, what: &str, span: Span, help: &str) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("the shader has {count} {what}, and the limit is {limit}");
    Err(Diagnostic::error(Rule::Limit, message).with_label(span, "").with_help(help))
}

/// A run of tokens, each of which may take naga one level deeper.
#[derive(Clone, Copy, Default)]
struct Chain {
    len: usize,
    /// One of those tokens.
    span: Span,
}

impl Chain {
    fn extend(&mut self, token: Token<'_>) {
        self.len += 1;
        self.span = token.range().into();
    }

    fn longer(self, other: Self) -> Self {
        if other.len > self.len { other } else { self }
    }

    fn plus(self, other: Self) -> Self {
        Self { len: self.len + other.len, span: self.longer(other).span }
    }
}

#[derive(Clone, Copy, Default)]
struct Depth {
    branches: Chain,
    operators: Chain,
}

impl Depth {
    fn max(self, other: Self) -> Self {
        Self {
            branches: self.branches.longer(other.branches),
            operators: self.operators.longer(other.operators),
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            branches: self.branches.plus(other.branches),
            operators: self.operators.plus(other.operators),
        }
    }
}

/// The inside of a pair of brackets, or the whole module. It is a list of *items*: statements,
/// arguments or declarations. An item is at most as deep as its own chains and its deepest group.
#[derive(Default)]
struct Group {
    deepest_item: Depth,
    own_chains: Depth,
    deepest_group: Depth,
    /// How many `<` have had no `>`.
    open_angles: usize,
    /// The items that a comma ended after such a `<`. If a `>` follows, the commas may have been
    /// those of a template list, and so have ended nothing.
    perhaps_unfinished: Depth,
}

impl Group {
    fn end_item(&mut self) -> Depth {
        let item =
            std::mem::take(&mut self.own_chains).plus(std::mem::take(&mut self.deepest_group));
        self.deepest_item = self.deepest_item.max(item);
        item
    }

    fn comma(&mut self) {
        let item = self.end_item();
        if self.open_angles > 0 {
            self.perhaps_unfinished = self.perhaps_unfinished.plus(item);
        }
    }

    fn close_angle(&mut self) {
        self.open_angles = self.open_angles.saturating_sub(1);
        self.own_chains = self.own_chains.plus(std::mem::take(&mut self.perhaps_unfinished));
    }

    /// No expression goes past a brace, though a chain of `else` does.
    fn end_expression(&mut self) {
        let own = std::mem::take(&mut self.own_chains.operators);
        let nested = std::mem::take(&mut self.deepest_group.operators);
        self.deepest_item.operators = self.deepest_item.operators.longer(own.plus(nested));
    }

    fn end_statement(&mut self) {
        self.end_item();
        *self = Self { deepest_item: self.deepest_item, ..Self::default() };
    }
}

#[derive(Default)]
struct Counter {
    declarations: usize,
    innermost: Group,
    enclosing: Vec<Group>,
}

impl Counter {
    /// naga refuses brackets long before this depth, so deeper ones need not be told apart.
    const MAX_GROUPS: usize = 1 << 12;

    fn count(&mut self, token: Token<'_>, next: Option<&Token<'_>>) {
        let group = &mut self.innermost;
        match token.text.as_bytes() {
            b"(" => self.open(),
            b"{" => {
                group.end_expression();
                self.open();
            }
            b"[" => {
                group.own_chains.operators.extend(token);
                self.open();
            }
            b")" | b"]" => self.close(),
            b"}" => {
                self.close();
                self.innermost.end_expression();
                if next.is_none_or(|next| next.text != "else") {
                    self.end_statement();
                }
            }
            b";" => self.end_statement(),
            b"," => group.comma(),
            b"<" => {
                group.own_chains.operators.extend(token);
                group.open_angles += 1;
            }
            b">" => {
                group.own_chains.operators.extend(token);
                group.close_angle();
            }
            // A decimal point is no operator.
            b"." if next.is_some_and(|next| next.text.as_bytes()[0].is_ascii_digit()) => {}
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'!' | b'~' | b'=' | b'.'] => {
                group.own_chains.operators.extend(token);
            }
            b"else" => group.own_chains.branches.extend(token),
            _ => {}
        }
    }

    fn open(&mut self) {
        if self.enclosing.len() < Self::MAX_GROUPS {
            self.enclosing.push(std::mem::take(&mut self.innermost));
        }
    }

    fn close(&mut self) {
        let Some(outer) = self.enclosing.pop() else { return };
        let mut closed = std::mem::replace(&mut self.innermost, outer);
        closed.end_item();
        self.innermost.deepest_group = self.innermost.deepest_group.max(closed.deepest_item);
    }

    fn end_statement(&mut self) {
        self.innermost.end_statement();
        if self.enclosing.is_empty() {
            self.declarations += 1;
        }
    }

    fn finish(mut self) -> Depth {
        while !self.enclosing.is_empty() {
            self.close();
        }
        self.innermost.end_item();
        self.innermost.deepest_item
    }
}
