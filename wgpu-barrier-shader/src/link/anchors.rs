//! Ties the linker's output to the modules that it came from.
//!
//! The linker prints its tree anew, and keeps no record of where each node went. So its output is
//! parsed again. The two trees have the same shape: one has spans in the modules, and the other in
//! the output. Both are walked in the same order, and their spans are paired.

use wesl::syntax::{
    CompoundStatement, Expression, ExpressionNode, GlobalDeclaration, GlobalDeclarationNode,
    Statement, StatementNode, TranslationUnit,
};

use super::modules::{Module, place};
use crate::source::{Anchor, tokens};

/// An anchor for each declaration, member, statement and expression.
pub(super) fn anchors(
    linked: &TranslationUnit,
    printed: &TranslationUnit,
    modules: &[Module],
) -> Vec<Anchor> {
    let mut anchors = Vec::new();
    for (linked, printed) in declarations(linked).zip(declarations(printed)) {
        let written = Starts::of(linked);
        let printed = Starts::of(printed);
        // If the shapes ever differ, the declaration's own line is still right.
        let trusted = if written.len() == printed.len() { written.len() } else { 1 };
        for (written, start) in written.into_iter().zip(printed).take(trusted) {
            // A node that the linker made is in no module.
            let Some((original, offset)) = place(modules, written) else { continue };
            let offset = skip_attributes(modules[original].piece.text(), offset);
            anchors.push(Anchor { start, original, range: offset..offset });
        }
    }
    anchors.sort_by_key(|anchor| anchor.start);
    anchors
}

fn declarations(unit: &TranslationUnit) -> impl Iterator<Item = &GlobalDeclarationNode> {
    let all = unit.global_declarations.iter();
    all.filter(|declaration| !matches!(declaration.node(), GlobalDeclaration::Void))
}

/// Where the node at `offset` goes on after its attributes, which may have lines of their own.
fn skip_attributes(text: &str, offset: usize) -> usize {
    let mut depth = 0usize;
    let mut previous = "";
    let mut follows_name = false;
    for token in tokens(text, offset) {
        match token.text {
            "(" if depth > 0 || follows_name => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 || token.text == "@" || previous == "@" => {}
            _ => return token.start,
        }
        follows_name = previous == "@";
        previous = token.text;
    }
    offset
}

/// The offset of each node of a declaration, outer ones first.
struct Starts(Vec<usize>);

impl Starts {
    fn of(declaration: &GlobalDeclarationNode) -> Vec<usize> {
        let mut starts = Self(vec![declaration.span().start]);
        match declaration.node() {
            GlobalDeclaration::Declaration(variable) => starts.expressions(&variable.initializer),
            GlobalDeclaration::Function(function) => starts.block(&function.body),
            GlobalDeclaration::Struct(structure) => {
                starts.0.extend(structure.members.iter().map(|member| member.span().start));
            }
            GlobalDeclaration::ConstAssert(_)
            | GlobalDeclaration::TypeAlias(_)
            | GlobalDeclaration::Void => {}
        }
        starts.0
    }

    fn block(&mut self, block: &CompoundStatement) {
        block.statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &StatementNode) {
        if !matches!(statement.node(), Statement::Void) {
            self.0.push(statement.span().start);
        }
        match statement.node() {
            Statement::Compound(block) => self.block(block),
            Statement::Assignment(assignment) => {
                self.expressions([&assignment.lhs, &assignment.rhs]);
            }
            Statement::Increment(step) => self.expressions([&step.expression]),
            Statement::Decrement(step) => self.expressions([&step.expression]),
            Statement::If(choice) => {
                self.expressions([&choice.if_clause.expression]);
                self.block(&choice.if_clause.body);
                for clause in &choice.else_if_clauses {
                    self.expressions([&clause.expression]);
                    self.block(&clause.body);
                }
                choice.else_clause.iter().for_each(|clause| self.block(&clause.body));
            }
            Statement::Switch(switch) => {
                self.expressions([&switch.expression]);
                switch.clauses.iter().for_each(|clause| self.block(&clause.body));
            }
            Statement::Loop(repeat) => {
                self.block(&repeat.body);
                if let Some(continuing) = &repeat.continuing {
                    self.block(&continuing.body);
                    self.expressions(continuing.break_if.iter().map(|exit| &exit.expression));
                }
            }
            Statement::For(repeat) => {
                repeat.initializer.iter().for_each(|statement| self.statement(statement));
                self.expressions(&repeat.condition);
                repeat.update.iter().for_each(|statement| self.statement(statement));
                self.block(&repeat.body);
            }
            Statement::While(repeat) => {
                self.expressions([&repeat.condition]);
                self.block(&repeat.body);
            }
            Statement::Return(exit) => self.expressions(&exit.expression),
            Statement::FunctionCall(statement) => self.expressions(&statement.call.arguments),
            Statement::Declaration(variable) => self.expressions(&variable.initializer),
            Statement::Break(_)
            | Statement::ConstAssert(_)
            | Statement::Continue(_)
            | Statement::Discard(_)
            | Statement::Void => {}
        }
    }

    fn expressions<'a>(&mut self, expressions: impl IntoIterator<Item = &'a ExpressionNode>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &ExpressionNode) {
        self.0.push(expression.span().start);
        match expression.node() {
            Expression::Parenthesized(inner) => self.expression(&inner.expression),
            Expression::NamedComponent(member) => self.expression(&member.base),
            Expression::Indexing(element) => self.expressions([&element.base, &element.index]),
            Expression::Unary(operation) => self.expression(&operation.operand),
            Expression::Binary(operation) => self.expressions([&operation.left, &operation.right]),
            Expression::FunctionCall(call) => self.expressions(&call.arguments),
            Expression::Literal(_) | Expression::TypeOrIdentifier(_) => {}
        }
    }
}
