//! Compares what encase knows of a type with a shader's.

use super::{Progress, Subject, Walk};
use crate::layout::{Kind, Layout, Member, MemberOutline, Outline, message};

impl Walk<'_> {
    pub(super) const fn compare_outline(
        &mut self,
        outline: Outline,
        rust: &Layout,
        wgsl: &Layout,
    ) -> Progress {
        let parts_agree = match (outline, wgsl.kind) {
            (Outline::ScalarOrVector, Kind::Scalar(_) | Kind::Vector { .. }) => true,
            (Outline::Matrix, Kind::Matrix { .. }) => {
                self.is_same(Subject::Whole, "column stride", rust.align, wgsl.align)
            }
            (Outline::Array { stride }, Kind::Array { element, len: Some(_) }) => {
                self.is_same(Subject::Whole, "stride", stride, element.stride())
            }
            (Outline::Array { stride }, Kind::Vector { len, .. }) => {
                self.is_same(Subject::Whole, "stride", stride, wgsl.size / len)
            }
            (Outline::Struct { members: ours }, Kind::Struct { members: theirs, .. })
                if wgsl.tail_stride().is_none() =>
            {
                self.have_same_members(ours, theirs)
            }
            _ => {
                self.push_path(Subject::Whole);
                message!(self.text, " is ", describe(outline), " in encase but `");
                self.text.push_type(wgsl);
                self.text.push("` in WGSL");
                false
            }
        };
        if parts_agree && self.is_same(Subject::Whole, "size", rust.size, wgsl.size) {
            Progress::Agree
        } else {
            Progress::Differ
        }
    }

    const fn have_same_members(
        &mut self,
        mut ours: &[MemberOutline],
        mut theirs: &[Member],
    ) -> bool {
        if !self.is_same(Subject::Whole, "member count", ours.len(), theirs.len()) {
            return false;
        }
        while let ([our, our_rest @ ..], [their, their_rest @ ..]) = (ours, theirs) {
            let subject = Subject::Member(their.name);
            if !self.is_same(subject, "offset", our.offset, their.offset)
                || !self.is_same(subject, "size", our.size, their.layout.size)
            {
                return false;
            }
            ours = our_rest;
            theirs = their_rest;
        }
        true
    }

    const fn is_same(
        &mut self,
        subject: Subject<'_>,
        what: &str,
        rust: usize,
        wgsl: usize,
    ) -> bool {
        if rust != wgsl {
            self.push_path(subject);
            message!(self.text, " has ", what, " "[rust], " in encase but "[wgsl], " in WGSL");
        }
        rust == wgsl
    }
}

const fn describe(outline: Outline) -> &'static str {
    match outline {
        Outline::ScalarOrVector => "a scalar or a vector",
        Outline::Matrix => "a matrix",
        Outline::Array { .. } => "an array of a fixed length",
        Outline::Struct { .. } => "a struct of a fixed size",
    }
}
