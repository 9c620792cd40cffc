use naga::Span;

use super::{Piece, Source};
use crate::reflect::Shader;

const LINE_BREAKS: [&str; 8] =
    ["\n", "\r\n", "\r", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"];

fn span_of(source: &Source, text: &str) -> Span {
    let start = source.text().find(text).unwrap();
    Span::from(start..start + text.len())
}

#[track_caller]
fn assert_parses(pieces: &[&str]) {
    let source = Source::join(pieces.iter().map(|text| Piece::new("piece", *text)));
    if let Err(error) = Shader::parse(&source) {
        panic!("{pieces:?}: {error:?}");
    }
}

#[test]
fn comments_and_blanks_may_be_anywhere_in_a_directive() {
    for directives in [
        "enable f16, // halves; and more\n subgroups;",
        "enable // first\n subgroups, /* a /* nested */ ; */ f16 // last\n;",
        "enable subgroups; enable\u{200e}f16,;",
        "\u{feff}/* é */ diagnostic(off, // ;\n derivative_uniformity); enable f16;",
        "enable subgroups, f16, subgroups;",
    ] {
        assert_parses(&["const A = 1; // no line break", &format!("{directives} const B = 1h;")]);
    }
}

#[test]
fn every_line_break_ends_a_comment_and_a_line() {
    for line_break in LINE_BREAKS {
        let text = ["\u{feff}// halves", "enable f16;", "", "const B = 1h;", ""].join(line_break);
        assert_parses(&["const A = 1;", &text]);

        let source = Source::join([Piece::new("a", "const A = 1;"), Piece::new("b", &text)]);
        let span = span_of(&source, "1h");
        assert_eq!(source.quote(span), "b:4: const B = 1h;", "{line_break:?}");
        assert_eq!(&text[source.locate(span).unwrap().range], "1h");
    }
}

#[test]
fn a_directive_that_was_moved_is_traced_to_its_own_line() {
    let source = Source::join([Piece::new("a", "const A = 1;"), Piece::new("b", "\nenable f61;")]);
    assert_eq!(source.quote(span_of(&source, "f61")), "b:2: enable f61;");
    assert_eq!(source.quote(span_of(&source, "A")), "a:1: const A = 1;");
}

#[test]
fn a_span_past_the_end_of_a_piece_is_cut_short() {
    let source = Source::join([Piece::new("a", "fn é"), Piece::new("b", "x")]);
    assert_eq!(source.locate(Span::new(3, 7)).unwrap().range, 3..5);
    assert_eq!(source.locate(Span::new(99, 99)).unwrap().range, 1..1);
    assert_eq!(source.quote(Span::UNDEFINED), "the shader");
}

#[test]
fn a_vector_of_zeros_gets_an_argument_and_all_else_keeps_its_place() {
    let text =
        "alias A = B; alias B = vec3<bool>; struct S { a: A } fn vec4i() -> S { return S(); }
        const C = vec4(vec2f(), vec2<f32>( ));
        fn f() { let a = A(); let b = vec4i(); let c = vec2(); let last = 1; }";
    let source = Source::new("shader", text);
    assert_parses(&[text]);
    for edited in ["vec2f(vec2(0))", "vec2<f32>( vec2(0))", "A(vec3(0))", "vec4i();", "S();"] {
        assert!(source.text().contains(edited), "{edited}");
    }
    let written = |edited| &text[source.locate(span_of(&source, edited)).unwrap().range.clone()];
    assert_eq!(written("A(vec3(0)); let b"), "A(); let b");
    assert_eq!(written("last"), "last");
}
