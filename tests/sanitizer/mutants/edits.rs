//! The mistakes that can be put into a shader. Each keeps every line where it is.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mistake {
    NoBarrier,
    NoGuard,
    HalvedIndex,
    PlainAtomic,
}

pub(super) struct Mutant {
    pub(super) mistake: Mistake,
    pub(super) text: String,
}

pub(super) fn without_comments(text: &str) -> String {
    text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

/// `text` must have no comments.
pub(super) fn mutants(text: &str) -> Vec<Mutant> {
    let all = [
        (Mistake::NoBarrier, without_a_barrier(text)),
        (Mistake::NoGuard, without_a_guard(text)),
        (Mistake::HalvedIndex, with_a_halved_index(text)),
        (Mistake::PlainAtomic, with_a_plain_atomic(text)),
    ];
    let mutants = all
        .into_iter()
        .flat_map(|(mistake, texts)| texts.into_iter().map(move |text| Mutant { mistake, text }));
    mutants.collect()
}

fn without_a_barrier(text: &str) -> Vec<String> {
    let edits =
        [("workgroupBarrier();", ""), ("storageBarrier();", ""), ("workgroupUniformLoad(&", "(")];
    let each = edits.into_iter().flat_map(|(barrier, plain)| {
        find(text, barrier).map(move |range| replaced(text, range, plain))
    });
    each.collect()
}

/// A guard is the condition of an `if`, an operand of `&&` or `||` there, or a `min` that clamps.
fn without_a_guard(text: &str) -> Vec<String> {
    let mut texts = Vec::new();
    for keyword in find(text, " if ") {
        let (condition, rest) = text[keyword.end..].split_once(" {").unwrap();
        let (body, _) = rest.split_once('}').unwrap();
        let leaves = body.contains("return") || body.contains("continue");
        let whole = keyword.end..keyword.end + condition.len();
        texts.push(replaced(text, whole.clone(), if leaves { "false" } else { "true" }));
        for operator in [" && ", " || "].into_iter().filter(|operator| condition.contains(operator))
        {
            let operands: Vec<_> = condition.split(operator).collect();
            for dropped in 0..operands.len() {
                let rest = [&operands[..dropped], &operands[dropped + 1..]].concat();
                texts.push(replaced(text, whole.clone(), &rest.join(operator)));
            }
        }
    }
    for name in find(text, "min(") {
        let clamped = name.end..end_of_operand(text, name.end);
        let call = name.start..end_of_operand(text, clamped.end + 1) + 1;
        // A clamp to the last element has this form. The others limit a number that is no index.
        if text[clamped.end..call.end].contains("- 1u")
            || text[call.clone()].contains("arrayLength")
        {
            texts.push(replaced(text, call, &format!("({})", &text[clamped])));
        }
    }
    texts
}

/// Each index on the left of an assignment, or in the pointer that an atomic addition takes.
fn with_a_halved_index(text: &str) -> Vec<String> {
    let indices = find(text, "[").map(|bracket| bracket.end..end_of_operand(text, bracket.end));
    let of_stores = indices.filter(|index| {
        let array = text[..index.start - 1].trim_end_matches(is_in_name);
        let after = text[index.end..].trim_start_matches(|c| is_in_name(c) || "[].".contains(c));
        array.ends_with("atomicAdd(&")
            || [" = ", " += ", " *= "].iter().any(|sign| after.starts_with(sign))
    });
    of_stores
        .map(|index| replaced(text, index.clone(), &format!("({}) / 2", &text[index])))
        .collect()
}

/// Each atomic variable, with all the operations on it.
fn with_a_plain_atomic(text: &str) -> Vec<String> {
    let each = find(text, "atomic<u32>").map(|ty| {
        let name = text[..ty.start].rsplit_once(':').unwrap().0.rsplit(' ').next().unwrap();
        let mut text = replaced(text, ty, "u32");
        for (function, plain) in [
            ("Load", "PLACE"),
            ("Add", "PLACE += VALUE"),
            ("Store", "PLACE = VALUE"),
            ("Or", "PLACE |= VALUE"),
            ("Xor", "PLACE ^= VALUE"),
            ("Max", "PLACE = max(PLACE, VALUE)"),
        ] {
            while let Some(start) = text.find(&format!("atomic{function}(&{name}")) {
                let place_start = start + format!("atomic{function}(&").len();
                let place = place_start..end_of_operand(&text, place_start);
                let value = match function {
                    "Load" => place.end..place.end,
                    _ => place.end + 1..end_of_operand(&text, place.end + 1),
                };
                let code =
                    plain.replace("PLACE", &text[place]).replace("VALUE", &text[value.clone()]);
                text.replace_range(start..=value.end, &code);
            }
        }
        text
    });
    each.collect()
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn find<'a>(text: &'a str, wanted: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(wanted).map(|(start, found)| start..start + found.len())
}

/// The offset of the comma or closing bracket that ends the operand at `start`.
fn end_of_operand(text: &str, start: usize) -> usize {
    let mut depth = 0;
    let len = text[start..].find(|character| {
        match character {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        depth < 0 || (depth == 0 && character == ',')
    });
    start + len.unwrap()
}

fn replaced(text: &str, range: Range<usize>, new: &str) -> String {
    [&text[..range.start], new, &text[range.end..]].concat()
}
