use super::{Layout, Message, compare};
use crate::{Kernel, Matrix, Vec3, WgslType, Write};

#[derive(WgslType)]
struct Pair<A, B = A> {
    a: A,
    b: B,
}

type Doubled4<T> = Pair<Pair<Pair<Pair<T>>>>;

fn difference(rust: &Layout, wgsl: &Layout) -> Option<String> {
    let mut text = Message::new();
    (!compare(rust, wgsl, "x", &mut text)).then(|| text.as_str().to_owned())
}

/// Declares each struct with two members of the type before it.
macro_rules! doubled {
    ($last:ident) => {};
    ($half:ident $whole:ident $($rest:ident)*) => {
        #[derive(WgslType)]
        struct $whole {
            a: $half,
            b: $half,
        }
        doubled!($whole $($rest)*);
    };
}

#[test]
fn a_struct_that_doubles_18_times_is_checked_at_compile_time() {
    doubled!(u32 A B C D E F G H I J K L M N O P Q R);

    #[derive(Kernel)]
    #[kernel(
        one_workgroup,
        source = "
        struct A { a: u32, b: u32 } struct B { a: A, b: A } struct C { a: B, b: B }
        struct D { a: C, b: C } struct E { a: D, b: D } struct F { a: E, b: E }
        struct G { a: F, b: F } struct H { a: G, b: G } struct I { a: H, b: H }
        struct J { a: I, b: I } struct K { a: J, b: J } struct L { a: K, b: K }
        struct M { a: L, b: L } struct N { a: M, b: M } struct O { a: N, b: N }
        struct P { a: O, b: O } struct Q { a: P, b: P } struct R { a: Q, b: Q }
        @group(0) @binding(0) var<storage, read_write> tree: R;
        @compute @workgroup_size(1) fn main() { tree.a = tree.b; }
    "
    )]
    #[allow(dead_code, reason = "the compiler stops a check that visits every member")]
    struct CopyHalf<'p> {
        tree: Write<'p, R>,
    }

    assert_eq!(R::LAYOUT.size, 4 << 18);
}

#[test]
fn a_pair_that_agreed_hides_no_difference_in_a_like_one() {
    let wgsl = <Pair<Doubled4<u32>>>::LAYOUT;
    assert_eq!(difference(wgsl, wgsl), None);
    type Almost =
        Pair<Pair<Pair<Pair<u32>>>, Pair<Pair<Pair<u32>>, Pair<Pair<u32>, Pair<u32, i32>>>>;
    let expected = "`x.b.b.b.b.b` is `i32` in Rust but `u32` in WGSL";
    assert_eq!(difference(<Pair<Doubled4<u32>, Almost>>::LAYOUT, wgsl).unwrap(), expected);
}

#[test]
fn types_are_compared_to_the_depth_that_the_derive_allows() {
    let nested = |mut layout: &'static Layout| {
        for _ in 0..wgpu_barrier_shader::reflect::limits::MAX_TYPE_DEPTH {
            layout = Box::leak(Box::new(Layout::array(layout, Some(1))));
        }
        layout
    };
    assert_eq!(difference(nested(u32::LAYOUT), nested(u32::LAYOUT)), None);
    let text = difference(nested(u32::LAYOUT), nested(f32::LAYOUT)).unwrap();
    assert!(text.ends_with("[][]` is `u32` in Rust but `f32` in WGSL"), "{text}");
}

#[test]
fn an_array_stands_for_a_matrix_only_if_its_columns_line_up() {
    let wgsl = <Matrix<2, 3>>::LAYOUT;
    assert_eq!(difference(<[Vec3; 2]>::LAYOUT, wgsl), None);
    let text = difference(<[[f32; 3]; 2]>::LAYOUT, wgsl).unwrap();
    assert!(text.starts_with("`x` has column stride 12 in Rust but 16 in WGSL"), "{text}");
    let text = difference(<[Vec3<u32>; 2]>::LAYOUT, wgsl).unwrap();
    assert_eq!(text, "`x[]` is `vec3<u32>` in Rust but `vec3<f32>` in WGSL");
}
